<?php

declare(strict_types=1);

namespace Bida\Contracts;

/** Login codes. Depend on this where a test should mock it. Api\Verifications explains each method. */
interface Verifications
{
    /** @return array<string, mixed> */
    public function start(string $to, ?string $ip = null, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function check(string $to, string|int $code, mixed ...$fields): array;
}
