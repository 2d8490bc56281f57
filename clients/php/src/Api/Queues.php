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
     * For each name of job. With name, and since, which is by default an hour ago.
     *
     * @return list<array<string, mixed>>
     */
    public function stats(string $queue, mixed ...$filters): array
    {
        return $this->read(self::path('queues', $queue, 'stats'), $filters)['items'];
    }

    /**
     * The dead letters, counted by name and cause.
     *
     * @return list<array<string, mixed>>
     */
    public function failures(string $queue): array
    {
        return $this->read(self::path('queues', $queue, 'failures'))['items'];
    }

    /**
     * Cancels all the jobs that are `waiting`, or all that are `failed`. With before and reason.
     *
     * @return array<string, mixed>
     */
    public function clear(string $queue, string $state, mixed ...$fields): array
    {
        $fields = ['state' => $state] + $fields;
        return $this->write('POST', self::path('queues', $queue, 'clear'), $fields, Repeat::IfRefused);
    }

    /** @return list<array<string, mixed>> */
    public function workers(): array
    {
        return $this->read(self::path('workers'))['items'];
    }

    /**
     * With reason, class, error, name, since and dry_run.
     *
     * @return array<string, mixed>
     */
    public function retryFailed(string $queue, mixed ...$fields): array
    {
        return $this->write('POST', self::path('queues', $queue, 'retry'), $fields, Repeat::IfRefused);
    }
}
