<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Contracts;
use Bida\Repeat;

/** Parcels, and the events that move them. */
final class Parcels extends Section implements Contracts\Parcels
{
    /**
     * With reference, notify and via.
     *
     * @return array<string, mixed>
     */
    public function track(string $carrier, string $number, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('parcels', $carrier, $number), $fields);
    }

    /**
     * With at, location and description.
     *
     * @return array<string, mixed>
     */
    public function addEvent(string $carrier, string $number, string|int $code, mixed ...$fields): array
    {
        return $this->write('POST', self::path('parcels', $carrier, $number, 'events'), ['code' => $code] + $fields);
    }

    /**
     * @param array<array<string, mixed>> $events Each has a code, and any other field.
     * @return list<array<string, mixed>>
     */
    public function addEvents(string $carrier, string $number, array $events): array
    {
        // An event has no key. Its time is what tells a repeat of it from a new one.
        $areDated = count(array_filter(array_column($events, 'at'))) === count($events);
        $path = self::path('parcels', $carrier, $number, 'events');

        return $this->writeAll($path, $events, $areDated ? Repeat::Always : Repeat::IfRefused);
    }

    /** @return array<string, mixed> */
    public function get(string $carrier, string $number): array
    {
        return $this->read(self::path('parcels', $carrier, $number));
    }

    /**
     * By status, carrier, reference, silent and silent_for; or by number, or to.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('parcels'), $filters);
    }

    /** @return array<string, mixed> */
    public function delete(string $carrier, string $number): array
    {
        return $this->write('DELETE', self::path('parcels', $carrier, $number));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function statuses(): \Generator
    {
        return $this->items(self::path('parcel-statuses'));
    }
}
