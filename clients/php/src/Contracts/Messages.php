<?php

declare(strict_types=1);

namespace Bida\Contracts;

/** Sending messages. Depend on this where a test should mock it. Api\Messages explains each method. */
interface Messages
{
    /** @return array<string, mixed> */
    public function send(string $to, ?string $text = null, mixed ...$fields): array;

    /**
     * @param array<array<string, mixed>> $messages
     * @return list<array<string, mixed>>
     */
    public function sendAll(array $messages): array;

    /** @return array<string, mixed> */
    public function get(string|int $id): array;

    /** @return array<string, mixed> */
    public function cancel(string|int $id, mixed ...$fields): array;
}
