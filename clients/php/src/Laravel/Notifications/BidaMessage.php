<?php

declare(strict_types=1);

namespace Bida\Laravel\Notifications;

/** What a notification's toBida() returns. with() takes any other field of a message. */
final class BidaMessage
{
    /** @param array<string, mixed> $fields */
    private function __construct(public readonly array $fields)
    {
    }

    public static function text(string $text): self
    {
        return new self(['text' => $text]);
    }

    /** @param array<string, mixed> $params */
    public static function template(string $name, array $params = []): self
    {
        return new self(['template' => $name, 'params' => $params]);
    }

    /** In place of the notifiable's routeNotificationForBida(). */
    public function to(string $recipient): self
    {
        return $this->with(to: $recipient);
    }

    /** Such as kind: 'promotion', reference: '1042', or a key of your own. */
    public function with(mixed ...$fields): self
    {
        return new self($fields + $this->fields);
    }
}
