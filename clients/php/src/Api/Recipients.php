<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Repeat;

/** What belongs to one recipient: an opt-out, an inbox, and the right to be erased. */
final class Recipients extends Section
{
    /**
     * With scope and reason.
     *
     * @return array<string, mixed>
     */
    public function suppress(string $to, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('suppressions', $to), $fields);
    }

    /**
     * Lifts one cause. With cause and reason.
     *
     * @return array<string, mixed>
     */
    public function unsuppress(string $to, mixed ...$fields): array
    {
        // Without a cause, a repeat would lift the next one too.
        $repeat = isset($fields['cause']) ? Repeat::Always : Repeat::IfRefused;
        return $this->write('DELETE', self::path('suppressions', $to), $fields, $repeat);
    }

    /** @return array<string, mixed> */
    public function suppression(string $to): array
    {
        return $this->read(self::path('suppressions', $to));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function suppressions(mixed ...$filters): \Generator
    {
        return $this->items(self::path('suppressions'), $filters);
    }

    /**
     * Takes CSV or .xlsx. With scope, reason, column, sheet and encoding.
     *
     * @return array<string, mixed>
     */
    public function importSuppressions(string $content, mixed ...$options): array
    {
        return $this->import(self::path('suppressions.csv'), $content, $options);
    }

    /** The format is csv or xlsx. */
    public function exportSuppressions(string $format = 'csv'): string
    {
        return $this->download(self::path("suppressions.$format"));
    }

    /** The secret with which the receiver at this URL checks its webhooks. */
    public function secret(string $url): string
    {
        return $this->read(self::path('recipients', $url, 'secret'))['secret'];
    }

    /**
     * By unread.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function inbox(string|int $user, mixed ...$filters): \Generator
    {
        return $this->items(self::path('inbox', $user), $filters);
    }

    /**
     * All of them, or those in ids.
     *
     * @return array<string, mixed>
     */
    public function markRead(string|int $user, mixed ...$fields): array
    {
        return $this->write('POST', self::path('inbox', $user, 'read'), $fields);
    }

    /**
     * With reason and keep_suppression.
     *
     * @return array<string, mixed>
     */
    public function erase(string $to, mixed ...$fields): array
    {
        return $this->write('DELETE', self::path('recipients', $to), $fields);
    }
}
