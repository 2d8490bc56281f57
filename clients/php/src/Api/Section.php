<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Error\BidaError;
use Bida\Json;
use Bida\Key;
use Bida\Repeat;
use Bida\Request;
use Bida\Transport;

/** A part of the API. Its methods name the routes, and these make the requests. */
abstract class Section
{
    /** The longest `wait` that bida allows, in seconds. */
    protected const LONGEST_WAIT = 60;

    /** A spreadsheet of a million rows can take minutes to write or to store. */
    private const SHEET_WAIT = 600;

    final public function __construct(protected readonly Transport $transport)
    {
    }

    /** A path under /v1. Each part is escaped, so a name may hold a slash. */
    protected static function path(string|int ...$parts): string
    {
        $escape = static fn (string|int $part): string => rawurlencode((string) $part);
        return '/v1/' . implode('/', array_map($escape, $parts));
    }

    /**
     * @param array<string, mixed> $filters
     * @return array<string, mixed>
     */
    protected function read(string $path, array $filters = []): array
    {
        $spell = static fn (mixed $value): mixed => is_bool($value) ? var_export($value, true) : $value;
        $query = http_build_query(array_map($spell, $filters), '', '&', PHP_QUERY_RFC3986);

        return $this->ask(new Request('GET', $query === '' ? $path : "$path?$query", wait: self::wait($filters)));
    }

    /**
     * Every item of a list. A page is fetched when the one before it is used up.
     *
     * @param array<string, mixed> $filters
     * @return \Generator<int, array<string, mixed>>
     */
    protected function items(string $path, array $filters = []): \Generator
    {
        do {
            $page = $this->read($path, $filters);
            foreach ($page['items'] as $item) {
                yield $item;
            }
            $filters['cursor'] = $page['next'] ?? null;
        } while ($filters['cursor'] !== null);
    }

    /**
     * @param array<mixed> $fields
     * @return array<string, mixed>
     */
    protected function write(string $method, string $path, array $fields = [], Repeat $repeat = Repeat::Always): array
    {
        $key = isset($fields['key']) ? (string) $fields['key'] : null;
        return $this->ask(new Request($method, $path, Json::encode($fields), $repeat, [], self::wait($fields), $key));
    }

    /**
     * @param array<string, mixed> $fields
     * @return array<string, mixed>
     */
    protected function create(string $path, array $fields): array
    {
        return $this->write('POST', $path, self::withKey($fields));
    }

    /**
     * @param array<array<string, mixed>> $items
     * @return list<array<string, mixed>>
     */
    protected function createAll(string $path, array $items): array
    {
        return $this->writeAll($path, array_map(self::withKey(...), $items));
    }

    /**
     * @param array<array<string, mixed>> $items
     * @return list<array<string, mixed>>
     */
    protected function writeAll(string $path, array $items, Repeat $repeat = Repeat::Always): array
    {
        return $items === [] ? [] : $this->write('POST', $path, array_values($items), $repeat)['items'] ?? [];
    }

    /**
     * @param array<string, mixed> $options
     * @return array<string, mixed>
     */
    protected function import(string $path, string $content, array $options): array
    {
        $query = http_build_query($options, '', '&', PHP_QUERY_RFC3986);
        return $this->ask(new Request('POST', rtrim("$path?$query", '?'), $content, wait: self::SHEET_WAIT));
    }

    protected function download(string $path): string
    {
        return $this->transport->send(new Request('GET', $path, wait: self::SHEET_WAIT));
    }

    /** @return array<string, mixed> */
    protected function ask(Request $request): array
    {
        try {
            return Json::decode($this->transport->send($request));
        } catch (\JsonException $error) {
            throw new BidaError("the reply to $request->path is not JSON: {$error->getMessage()}", 'not_from_bida');
        }
    }

    /**
     * An empty key is none to bida, so it is replaced too.
     *
     * @param array<string, mixed> $fields
     * @return array<string, mixed>
     */
    private static function withKey(array $fields): array
    {
        if (array_key_exists(0, $fields)) {
            throw new \InvalidArgumentException('optional fields must be named arguments: delay: 5, or ...$fields');
        }
        return ($fields['key'] ?? '') === '' ? ['key' => Key::make()] + $fields : $fields;
    }

    /** @param array<mixed> $fields */
    private static function wait(array $fields): float
    {
        $wait = $fields['wait'] ?? 0;
        return is_numeric($wait) ? max(0, (float) $wait) : self::LONGEST_WAIT;
    }
}
