<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Job;
use Bida\Laravel\Bus\BatchCallbacks;

/** Gives every job of a queue the payload that Laravel's worker needs, whoever has posted it. */
final class Payloads
{
    public static function isFromLaravel(Job $job): bool
    {
        $payload = $job->payload;
        return is_array($payload) && is_string($payload['job'] ?? null) && array_key_exists('maxTries', $payload);
    }

    /** @return array<string, mixed> */
    public static function of(Job $job): array
    {
        if (self::isFromLaravel($job)) {
            return $job->payload + ['uuid' => $job->id, 'displayName' => $job->name, 'data' => []];
        }

        $isCallback = is_array($job->payload) && ($job->payload['payload'] ?? null) === BatchCallbacks::PAYLOAD;

        // With no limit of tries here, bida's own retry policy applies.
        return [
            'uuid' => $job->id,
            'displayName' => $isCallback ? 'Batch callbacks' : $job->name ?? "Job of $job->queue",
            'job' => ($isCallback ? BatchCallbacks::class : OtherJobs::class) . '@handle',
            'maxTries' => 0,
            'data' => ['payload' => $job->payload],
        ];
    }
}
