<?php

declare(strict_types=1);

namespace Bida\Api;

/** Carriers, and the maps from their codes to statuses. */
final class Carriers extends Section
{
    /**
     * With name, tracking_url, timezone and known_as.
     *
     * @return array<string, mixed>
     */
    public function put(string $carrier, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('carriers', $carrier), $fields);
    }

    /** @return array<string, mixed> */
    public function get(string $carrier): array
    {
        return $this->read(self::path('carriers', $carrier));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('carriers'), $filters);
    }

    /** @return array<string, mixed> */
    public function delete(string $carrier): array
    {
        return $this->write('DELETE', self::path('carriers', $carrier));
    }

    /**
     * With name, visible and rank.
     *
     * @return array<string, mixed>
     */
    public function mapCode(string $carrier, string|int $code, string $status, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('carriers', $carrier, 'codes', $code), ['status' => $status] + $fields);
    }

    /**
     * Counts the parcels that mapCode would move, and the notices that it would send.
     *
     * @return array<string, mixed>
     */
    public function checkCode(string $carrier, string|int $code, string $status, mixed ...$fields): array
    {
        $path = self::path('carriers', $carrier, 'codes', $code, 'check');

        return $this->write('POST', $path, ['status' => $status] + $fields);
    }

    /** @return array<string, mixed> */
    public function code(string $carrier, string|int $code): array
    {
        return $this->read(self::path('carriers', $carrier, 'codes', $code));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function codes(string $carrier, mixed ...$filters): \Generator
    {
        return $this->items(self::path('carriers', $carrier, 'codes'), $filters);
    }

    /** @return array<string, mixed> */
    public function deleteCode(string $carrier, string|int $code): array
    {
        return $this->write('DELETE', self::path('carriers', $carrier, 'codes', $code));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function unmappedCodes(mixed ...$filters): \Generator
    {
        return $this->items(self::path('unmapped-codes'), $filters);
    }

    /** As CSV. */
    public function exportCodes(string $carrier): string
    {
        return $this->download(self::path('carriers', $carrier, 'codes.csv'));
    }

    /**
     * Takes CSV or .xlsx. With sheet and encoding.
     *
     * @return array<string, mixed>
     */
    public function importCodes(string $carrier, string $csv, mixed ...$options): array
    {
        return $this->import(self::path('carriers', $carrier, 'codes.csv'), $csv, $options);
    }
}
