<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Repeat;

/** Jobs that are made at the times of a cron expression, or at an interval. */
final class Schedules extends Section
{
    /**
     * With cron and timezone, or every; queue, payload, retry, overlap and missed.
     *
     * @return array<string, mixed>
     */
    public function put(string $name, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('schedules', $name), $fields);
    }

    /** @return array<string, mixed> */
    public function get(string $name): array
    {
        return $this->read(self::path('schedules', $name));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('schedules'), $filters);
    }

    /**
     * Makes one more run now, and returns its job.
     *
     * @return array<string, mixed>
     */
    public function run(string $name, mixed ...$fields): array
    {
        return $this->write('POST', self::path('schedules', $name, 'run'), $fields, Repeat::IfRefused);
    }

    /** @return array<string, mixed> */
    public function pause(string $name, mixed ...$fields): array
    {
        return $this->write('POST', self::path('schedules', $name, 'pause'), $fields);
    }

    /** @return array<string, mixed> */
    public function resume(string $name, mixed ...$fields): array
    {
        return $this->write('POST', self::path('schedules', $name, 'resume'), $fields);
    }

    /** @return array<string, mixed> */
    public function delete(string $name, mixed ...$fields): array
    {
        return $this->write('DELETE', self::path('schedules', $name), $fields);
    }
}
