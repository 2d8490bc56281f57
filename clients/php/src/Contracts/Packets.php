<?php

declare(strict_types=1);

namespace Bida\Contracts;

/** Making and claiming red packets. Depend on this where a test should mock it. Api\Packets explains each method. */
interface Packets
{
    /** @return array<string, mixed> */
    public function put(string|int $id, string|int $sender, int $amount, int $count, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function claim(string|int $id, string|int $user, ?string $language = null, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function close(string|int $id, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function get(string|int $id): array;
}
