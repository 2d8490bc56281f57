<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Contracts;

/** Login codes. bida makes each code, sends it and judges the guesses, and never shows it. */
final class Verifications extends Section implements Contracts\Verifications
{
    /**
     * Sends a code. With purpose, channel, template, params and key.
     *
     * @param ?string $ip The customer's address.
     * @return array<string, mixed>
     */
    public function start(string $to, ?string $ip = null, mixed ...$fields): array
    {
        return $this->create(self::path('verifications'), ['to' => $to, 'ip' => $ip] + $fields);
    }

    /**
     * Returns only if the code is right, and otherwise throws WrongCode or Expired. With purpose and key.
     *
     * @return array<string, mixed>
     */
    public function check(string $to, #[\SensitiveParameter] string|int $code, mixed ...$fields): array
    {
        return $this->create(self::path('verifications', 'check'), ['to' => $to, 'code' => $code] + $fields);
    }

    /**
     * With by, which is provider or country, and since.
     *
     * @return list<array<string, mixed>>
     */
    public function stats(mixed ...$filters): array
    {
        return $this->read(self::path('verifications', 'stats'), $filters)['items'];
    }
}
