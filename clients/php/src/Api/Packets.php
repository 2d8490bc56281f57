<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Contracts;
use Bida\Json;
use Bida\Repeat;
use Bida\Request;

/** Red packets, and the block list that guards them. */
final class Packets extends Section implements Contracts\Packets
{
    /**
     * The amount is in fen. With split, opens_at, expires_in and payout_queue.
     *
     * @return array<string, mixed>
     */
    public function put(string|int $id, string|int $sender, int $amount, int $count, mixed ...$fields): array
    {
        $terms = ['sender' => $sender, 'amount' => $amount, 'count' => $count];
        return $this->write('PUT', self::path('packets', $id), $terms + $fields);
    }

    /**
     * With ip and device. A repeat gives the first answer.
     *
     * @param ?string $language The customer's Accept-Language, for a message that can be shown to them.
     * @return array<string, mixed>
     */
    public function claim(string|int $id, string|int $user, ?string $language = null, mixed ...$fields): array
    {
        $headers = $language === null ? [] : ['Accept-Language: ' . preg_replace('/[^ -~]/', '', $language)];
        $path = self::path('packets', $id, 'claims');
        $body = Json::encode(['user' => $user] + $fields);

        return $this->ask(new Request('POST', $path, $body, Repeat::IfUnknown, $headers));
    }

    /** @return array<string, mixed> */
    public function close(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('packets', $id, 'close'), $fields);
    }

    /**
     * Opens a packet again that a restore has frozen.
     *
     * @return array<string, mixed>
     */
    public function resume(string|int $id, mixed ...$fields): array
    {
        return $this->write('POST', self::path('packets', $id, 'resume'), $fields);
    }

    /** @return array<string, mixed> */
    public function get(string|int $id): array
    {
        return $this->read(self::path('packets', $id));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('packets'), $filters);
    }

    /**
     * By user.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function claims(string|int $id, mixed ...$filters): \Generator
    {
        return $this->items(self::path('packets', $id, 'claims'), $filters);
    }

    /**
     * The kind is user, ip or device.
     *
     * @return array<string, mixed>
     */
    public function block(string $kind, string|int $value, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('blocks', $kind, $value), $fields);
    }

    /** @return array<string, mixed> */
    public function unblock(string $kind, string|int $value, mixed ...$fields): array
    {
        return $this->write('DELETE', self::path('blocks', $kind, $value), $fields);
    }

    /** @return array<string, mixed> */
    public function blockOf(string $kind, string|int $value): array
    {
        return $this->read(self::path('blocks', $kind, $value));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function blocks(mixed ...$filters): \Generator
    {
        return $this->items(self::path('blocks'), $filters);
    }
}
