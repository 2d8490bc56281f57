<?php

declare(strict_types=1);

namespace Bida\Contracts;

/** Tracking parcels. Depend on this where a test should mock it. Api\Parcels explains each method. */
interface Parcels
{
    /** @return array<string, mixed> */
    public function track(string $carrier, string $number, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function addEvent(string $carrier, string $number, string|int $code, mixed ...$fields): array;

    /** @return array<string, mixed> */
    public function get(string $carrier, string $number): array;
}
