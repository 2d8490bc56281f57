<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Contracts;
use Bida\Repeat;
use Bida\Request;

/** Texts, e-mails, WeChat messages, webhooks and in-site messages, with their templates and providers. */
final class Messages extends Section implements Contracts\Messages
{
    /**
     * With template and params in place of a text; channel, subject, kind, key, wait, fallback and more.
     *
     * @return array<string, mixed>
     */
    public function send(string $to, ?string $text = null, mixed ...$fields): array
    {
        return $this->create(self::path('messages'), ['to' => $to, 'text' => $text] + $fields);
    }

    /**
     * They commit together or not at all.
     *
     * @param array<array<string, mixed>> $messages Each has the fields of one.
     * @return list<array<string, mixed>>
     */
    public function sendAll(array $messages): array
    {
        return $this->createAll(self::path('messages'), $messages);
    }

    /** @return array<string, mixed> */
    public function get(string|int $id): array
    {
        return $this->read(self::path('messages', $id));
    }

    /**
     * By to, state, channel, reference and topic.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('messages'), $filters);
    }

    /** @return array<string, mixed> */
    public function counts(): array
    {
        return $this->read(self::path('messages', 'counts'));
    }

    /**
     * What texts have cost, in fen. With from, to and by.
     *
     * @return array<string, mixed>
     */
    public function usage(mixed ...$filters): array
    {
        return $this->read(self::path('usage'), $filters);
    }

    /** The same as CSV. */
    public function exportUsage(mixed ...$filters): string
    {
        $query = http_build_query($filters, '', '&', PHP_QUERY_RFC3986);
        return $this->transport->send(new Request('GET', rtrim(self::path('usage.csv') . "?$query", '?')));
    }

    /** @return array<string, mixed> What the text would be billed as, in the mainland and abroad. */
    public function segments(string $text): array
    {
        return $this->write('POST', self::path('messages', 'segments'), ['text' => $text]);
    }

    /**
     * What customers have written back. By from.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function replies(mixed ...$filters): \Generator
    {
        return $this->items(self::path('replies'), $filters);
    }

    /**
     * With reason, and a new text or params.
     *
     * @return array<string, mixed>
     */
    public function retry(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('messages', $id, 'retry'), $fields, Repeat::IfRefused);
    }

    /**
     * With reason, class, channel, since and dry_run.
     *
     * @return array<string, mixed>
     */
    public function retryFailed(mixed ...$fields): array
    {
        return $this->write('POST', self::path('messages', 'retry'), $fields, Repeat::IfRefused);
    }

    /** @return array<string, mixed> */
    public function cancel(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('messages', $id, 'cancel'), $fields);
    }

    /**
     * With text, subject, html, providers and kind.
     *
     * @return array<string, mixed>
     */
    public function putTemplate(string $name, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('templates', $name), $fields);
    }

    /** @return array<string, mixed> */
    public function template(string $name): array
    {
        return $this->read(self::path('templates', $name));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function templates(mixed ...$filters): \Generator
    {
        return $this->items(self::path('templates'), $filters);
    }

    /** @return array<string, mixed> */
    public function deleteTemplate(string $name): array
    {
        return $this->write('DELETE', self::path('templates', $name));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function providers(): \Generator
    {
        return $this->items(self::path('providers'));
    }

    /** @return array<string, mixed> */
    public function pauseProvider(string $name, mixed ...$fields): array
    {
        return $this->write('POST', self::path('providers', $name, 'pause'), $fields);
    }

    /** @return array<string, mixed> */
    public function resumeProvider(string $name, mixed ...$fields): array
    {
        return $this->write('POST', self::path('providers', $name, 'resume'), $fields);
    }
}
