<?php

declare(strict_types=1);

namespace Bida\Testing;

use Bida\Error\Expired;
use Bida\Error\WrongCode;

/**
 * The login codes of a Fake. Each is approved once, and allows as many guesses as bida does by default.
 *
 * @internal
 */
final class FakeCodes
{
    private const TRIES = 5;
    private const TTL = 300;
    private const RESEND_AFTER = 60;

    /** @var array<string, array{id: string, code: string, tries: int, approvedKey?: ?string}> */
    private array $codes = [];

    /**
     * @param array<string, mixed> $fields
     * @return array<string, mixed>
     */
    public function start(array $fields, string $id): array
    {
        $name = self::nameOf($fields);
        if (($this->codes[$name]['tries'] ?? 0) === 0) {
            $code = sprintf('%06d', random_int(0, 999_999));
            $this->codes[$name] = ['id' => $id, 'code' => $code, 'tries' => self::TRIES];
        }

        return [
            'id' => $this->codes[$name]['id'],
            'expires_at' => gmdate('Y-m-d\TH:i:s\Z', time() + self::TTL),
            'resend_at' => gmdate('Y-m-d\TH:i:s\Z', time() + self::RESEND_AFTER),
            'message' => $id,
        ];
    }

    /**
     * @param array<string, mixed> $fields
     * @return array<string, mixed>
     */
    public function check(array $fields): array
    {
        $name = self::nameOf($fields);
        $stored = $this->codes[$name] ?? ['code' => '', 'tries' => 0];
        $isRight = sprintf('%06s', self::fold((string) $fields['code'])) === $stored['code'];
        $isRepeat = $isRight && ($stored['approvedKey'] ?? null) === $fields['key'];

        if ($stored['tries'] === 0 && !$isRepeat) {
            throw new Expired('there is no such code, or it is used or out of tries', 'expired', 410);
        }
        if (!$isRight) {
            $triesLeft = --$this->codes[$name]['tries'];
            throw new WrongCode('the code is wrong', 'wrong_code', 422, '/code', triesLeft: $triesLeft);
        }
        $this->codes[$name] = ['tries' => 0, 'approvedKey' => $fields['key']] + $stored;

        return ['id' => $stored['id'], 'state' => 'approved'];
    }

    public function find(string $to, string $purpose): ?string
    {
        return $this->codes[self::nameOf(['to' => $to, 'purpose' => $purpose])]['code'] ?? null;
    }

    /** @param array<string, mixed> $fields */
    private static function nameOf(array $fields): string
    {
        $to = preg_replace('/^(00)?86(?=1\d{10}$)/', '', self::fold($fields['to']));
        return $to . ' ' . ($fields['purpose'] ?? 'login');
    }

    /** As bida does, it ignores width, letter case, spaces and dashes. */
    private static function fold(string $typed): string
    {
        return strtolower((string) preg_replace('/[\s+()-]/', '', mb_convert_kana($typed, 'as')));
    }
}
