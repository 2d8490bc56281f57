<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Contracts;
use Bida\Repeat;

/** Jobs or messages that are counted together, and retried by their failures. */
final class Batches extends Section implements Contracts\Batches
{
    /**
     * With queue, jobs and messages; name, payload, allow_failures, open, then, catch and finally.
     *
     * @return array<string, mixed>
     */
    public function post(mixed ...$fields): array
    {
        return $this->create(self::path('batches'), $fields);
    }

    /**
     * With jobs and messages; and open, which also lets it add to a sealed batch.
     *
     * @return array<string, mixed>
     */
    public function add(string $id, mixed ...$fields): array
    {
        return $this->create(self::path('batches', $id, 'items'), $fields);
    }

    /** @return array<string, mixed> */
    public function seal(string $id): array
    {
        return $this->write('POST', self::path('batches', $id, 'seal'));
    }

    /** @return array<string, mixed> */
    public function cancel(string $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('batches', $id, 'cancel'), $fields);
    }

    /**
     * With reason and idempotency_checked, which are required; class and dry_run.
     *
     * @return array<string, mixed>
     */
    public function retry(string $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('batches', $id, 'retry'), $fields, Repeat::IfRefused);
    }

    /** @return array<string, mixed> */
    public function get(string $id): array
    {
        return $this->read(self::path('batches', $id));
    }

    /**
     * By state and name.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('batches'), $filters);
    }

    /**
     * By state and class.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function members(string $id, mixed ...$filters): \Generator
    {
        return $this->items(self::path('batches', $id, 'items'), $filters);
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function steps(string $id): \Generator
    {
        return $this->items(self::path('batches', $id, 'steps'));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function failures(string $id): \Generator
    {
        return $this->items(self::path('batches', $id, 'failures'));
    }
}
