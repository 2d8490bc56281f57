<?php

declare(strict_types=1);

namespace Bida\Laravel\Notifications;

use Bida\Json;
use Bida\Laravel\BidaManager;
use Illuminate\Notifications\Notification;

/** The notification channel `bida`. */
final class BidaChannel
{
    public function __construct(private readonly BidaManager $bida, private readonly Origin $origin)
    {
    }

    /** @return array<string, mixed>|null The message, or null if there is nobody to send it to. */
    public function send(object $notifiable, Notification $notification): ?array
    {
        $message = $notification->toBida($notifiable);
        if ($message === null) {
            return null;
        }

        $fields = is_string($message) ? ['text' => $message] : $message->fields;
        $fields['to'] = (string) ($fields['to'] ?? $notifiable->routeNotificationFor('bida', $notification));
        if ($fields['to'] === '') {
            return null;
        }

        $fields += isset($fields['key']) ? [] : ['key' => $this->keyOf($notification, $fields), 'first_wins' => true];
        $client = $this->bida->isInOutboxTransaction() ? $this->bida->outbox() : $this->bida->client();

        return $client->messages->send(...$fields);
    }

    /**
     * One job may send many notifications of one class to one person, so their content counts there.
     *
     * @param array<string, mixed> $fields
     */
    private function keyOf(Notification $notification, array $fields): string
    {
        $origin = $this->origin->uuid();
        $sameness = $origin === null ? [$fields['to']] : [$notification::class, $fields];

        return ($origin ?? $notification->id) . ':' . substr(hash('sha256', Json::encode($sameness)), 0, 32);
    }
}
