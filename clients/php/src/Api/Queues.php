<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Repeat;

/** Whole queues. */
final class Queues extends Section
{
    /** @return array<string, mixed> */
    public function get(string $queue): array
    {
        return $this->read(self::path('queues', $queue));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('queues'), $filters);
    }

    /** @return array<string, mixed> */
    public function pause(string $queue, mixed ...$fields): array
    {
        return $this->write('POST', self::path('queues', $queue, 'pause'), $fields);
    }

    /** @return array<string, mixed> */
    public function resume(string $queue, mixed ...$fields): array
    {
        return $this->write('POST', self::path('queues', $queue, 'resume'), $fields);
    }

    /**
     * One that has no waiting, running or failed job. With reason.
     *
     * @return array<string, mixed>
     */
    public function delete(string $queue, mixed ...$fields): array
    {
        return $this->write('DELETE', self::path('queues', $queue), $fields);
    }

    /**
     * With reason, class, since and dry_run.
     *
     * @return array<string, mixed>
     */
    public function retryFailed(string $queue, mixed ...$fields): array
    {
        return $this->write('POST', self::path('queues', $queue, 'retry'), $fields, Repeat::IfRefused);
    }
}
