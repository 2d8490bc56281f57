<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Repeat;

/** A message to each row of a spreadsheet. */
final class Campaigns extends Section
{
    /**
     * Checks an uploaded list, and sends nothing. With name, params, column, sheet, encoding and wait.
     *
     * @return array<string, mixed>
     */
    public function check(string $file, string $template, mixed ...$fields): array
    {
        $body = ['file' => $file, 'template' => $template] + $fields;
        return $this->write('POST', self::path('campaigns'), $body);
    }

    /** @return array<string, mixed> */
    public function get(string|int $id): array
    {
        return $this->read(self::path('campaigns', $id));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('campaigns'), $filters);
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function leftOut(string|int $id): \Generator
    {
        return $this->items(self::path('campaigns', $id, 'left-out'));
    }

    /** @return array<string, mixed> */
    public function test(string|int $id, string $to): array
    {
        return $this->write('POST', self::path('campaigns', $id, 'test'), ['to' => $to], Repeat::IfRefused);
    }

    /**
     * With run_at and rate.
     *
     * @return array<string, mixed>
     */
    public function start(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('campaigns', $id, 'start'), $fields);
    }

    /**
     * With reason.
     *
     * @return array<string, mixed>
     */
    public function pause(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('campaigns', $id, 'pause'), $fields);
    }

    /**
     * With reason.
     *
     * @return array<string, mixed>
     */
    public function resume(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('campaigns', $id, 'resume'), $fields);
    }

    /**
     * With reason.
     *
     * @return array<string, mixed>
     */
    public function cancel(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('campaigns', $id, 'cancel'), $fields);
    }

    /** The format is csv or xlsx. */
    public function report(string|int $id, string $format = 'csv'): string
    {
        return $this->download(self::path('campaigns', $id, "report.$format"));
    }

    /** @return array<string, mixed> */
    public function delete(string|int $id): array
    {
        return $this->write('DELETE', self::path('campaigns', $id));
    }
}
