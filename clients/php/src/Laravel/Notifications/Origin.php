<?php

declare(strict_types=1);

namespace Bida\Laravel\Notifications;

use Illuminate\Contracts\Queue\Job;
use Illuminate\Mail\SendQueuedMailable;
use Illuminate\Notifications\SendQueuedNotifications;
use Illuminate\Queue\Jobs\SyncJob;

/**
 * Knows which job has caused a notification, on any queue driver.
 *
 * A job that runs again makes its notifications anew, with new ids. Only its own UUID stays the same.
 */
final class Origin
{
    private const FIELD = 'bidaOrigin';

    private ?string $uuid = null;
    private ?string $mailUuid = null;

    public function uuid(): ?string
    {
        return $this->uuid;
    }

    /** A queued notification that no job has caused has an id of its own, but a mail cannot see that. */
    public function mailUuid(): ?string
    {
        return $this->mailUuid;
    }

    /** A job on the sync driver is part of whatever has dispatched it. */
    public function enter(Job $job): void
    {
        if ($job instanceof SyncJob) {
            return;
        }

        $payload = $job->payload();
        $isNotification = is_a($payload['data']['commandName'] ?? '', SendQueuedNotifications::class, true);
        $this->uuid = $payload[self::FIELD] ?? ($isNotification ? null : $payload['uuid'] ?? null);
        $this->mailUuid = $this->uuid ?? $payload['uuid'] ?? null;
    }

    public function leave(Job $job): void
    {
        if (!$job instanceof SyncJob) {
            $this->uuid = null;
            $this->mailUuid = null;
        }
    }

    /**
     * A queued notification or mail takes its origin along.
     *
     * @param array<string, mixed> $payload
     * @return array<string, string>
     */
    public function payloadFields(mixed $connection, mixed $queue, array $payload): array
    {
        $command = is_array($payload['data'] ?? null) ? $payload['data']['command'] ?? null : null;
        $isMessage = $command instanceof SendQueuedNotifications || $command instanceof SendQueuedMailable;
        return $this->uuid !== null && $isMessage ? [self::FIELD => $this->uuid] : [];
    }
}
