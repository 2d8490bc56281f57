<?php

declare(strict_types=1);

namespace Bida\Contracts;

/** Making and watching batches. Depend on this where a test should mock it. Api\Batches explains each method. */
interface Batches
{
    /** @return array<string, mixed> */
    public function post(mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function add(string $id, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function seal(string $id): array;

    /** @return array<string, mixed> */
    public function cancel(string $id, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function get(string $id): array;
}
