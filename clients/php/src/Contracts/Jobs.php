<?php

declare(strict_types=1);

namespace Bida\Contracts;

/** Posting and cancelling jobs. Depend on this where a test should mock it. Api\Jobs explains each method. */
interface Jobs
{
    /** @return array<string, mixed> */
    public function post(string $queue, mixed $payload, mixed ...$fields): array;

    /**
     * @param array<array<string, mixed>> $jobs
     * @return list<array<string, mixed>>
     */
    public function postAll(string $queue, array $jobs): array;

    /** @return array<string, mixed> */
    public function get(string|int $id): array;

    /** @return array<string, mixed> */
    public function cancel(string|int $id, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function cancelByKey(string $queue, string $key, mixed ...$fields): array;
}
