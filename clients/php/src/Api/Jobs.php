<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Contracts;
use Bida\Job;
use Bida\Repeat;

/** Posting jobs, working on them, and dealing with one by hand. */
final class Jobs extends Section implements Contracts\Jobs
{
    /**
     * With delay or run_at, priority, retry, key, first_wins, reference, name, tags, group, unique and debounce.
     *
     * @return array<string, mixed>
     */
    public function post(string $queue, mixed $payload, mixed ...$fields): array
    {
        return $this->create(self::path('queues', $queue, 'jobs'), ['payload' => $payload] + $fields);
    }

    /**
     * They commit together or not at all.
     *
     * @param array<array<string, mixed>> $jobs Each has a payload, and any other field.
     * @return list<array<string, mixed>>
     */
    public function postAll(string $queue, array $jobs): array
    {
        return $this->createAll(self::path('queues', $queue, 'jobs'), $jobs);
    }

    /** @return array<string, mixed> */
    public function get(string|int $id): array
    {
        return $this->read(self::path('jobs', $id));
    }

    /**
     * By queue, state, reference, name, tag, key, group and class.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('jobs'), $filters);
    }

    /**
     * With reason and payload.
     *
     * @return array<string, mixed>
     */
    public function retry(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('jobs', $id, 'retry'), $fields, Repeat::IfRefused);
    }

    /** @return array<string, mixed> */
    public function cancel(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('jobs', $id, 'cancel'), $fields);
    }

    /** @return array<string, mixed> */
    public function cancelByKey(string $queue, string $key, mixed ...$fields): array
    {
        return $this->write('POST', self::path('queues', $queue, 'cancel'), ['key' => $key] + $fields);
    }

    /**
     * With max, wait, lease, host, worker, idle and ack. A Worker does this and the rest for you.
     *
     * @return list<Job>
     */
    public function lease(string $queue, mixed ...$fields): array
    {
        $reply = $this->write('POST', self::path('queues', $queue, 'leases'), $fields);
        return array_map(fn (array $item): Job => Job::fromItem($item + ['queue' => $queue]), $reply['items']);
    }

    /**
     * With result.
     *
     * @return array<string, mixed>
     */
    public function ack(Job $job, mixed ...$fields): array
    {
        return $this->write('POST', self::path('jobs', $job->id, 'ack'), ['token' => $job->token] + $fields);
    }

    /**
     * Each has its own result.
     *
     * @return list<array<string, mixed>>
     */
    public function ackAll(Job ...$jobs): array
    {
        $acks = array_map(fn (Job $job): array => ['id' => $job->id, 'token' => $job->token], $jobs);
        return $this->writeAll(self::path('acks'), $acks);
    }

    /**
     * With error, trace, class, and retry_after or delay.
     *
     * @return array<string, mixed>
     */
    public function fail(Job $job, mixed ...$fields): array
    {
        return $this->write('POST', self::path('jobs', $job->id, 'fail'), ['token' => $job->token] + $fields);
    }

    /** @return array<string, mixed> */
    public function snooze(Job $job, float|string $delay): array
    {
        $fields = ['token' => $job->token, 'delay' => $delay];
        return $this->write('POST', self::path('jobs', $job->id, 'snooze'), $fields);
    }

    /**
     * With lease.
     *
     * @return array<string, mixed>
     */
    public function extend(Job $job, mixed ...$fields): array
    {
        return $this->write('POST', self::path('jobs', $job->id, 'extend'), ['token' => $job->token] + $fields);
    }
}
