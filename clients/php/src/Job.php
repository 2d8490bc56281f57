<?php

declare(strict_types=1);

namespace Bida;

/** One attempt at a job, as a worker or a pushed endpoint gets it. */
final class Job
{
    /**
     * @param string $id The same for every attempt, so it is what recognises a repeat.
     * @param int $attempt From 1.
     * @param mixed $payload Its JSON, decoded; or its bytes, if it is not JSON.
     * @param string $token Of the lease. A pushed job has none.
     * @param array<string, mixed> $inputs For a step: the results of the steps that it has waited for, by name.
     * @param ?string $scheduledFor For a run of a schedule: the time that it stands for.
     * @param ?string $retriedAt If a person has retried it: when.
     */
    public function __construct(
        public readonly string $id,
        public readonly string $queue,
        public readonly int $attempt,
        public readonly mixed $payload,
        public readonly ?string $reference = null,
        public readonly ?string $batch = null,
        public readonly string $token = '',
        public readonly ?string $name = null,
        public readonly ?string $group = null,
        public readonly ?string $step = null,
        public readonly array $inputs = [],
        public readonly ?string $scheduledFor = null,
        public readonly ?string $retriedAt = null,
    ) {
    }

    /** @param array<string, mixed> $item An item of a lease with its queue, or the body of a push. */
    public static function fromItem(array $item): self
    {
        return new self(
            $item['id'],
            $item['queue'],
            $item['attempt'],
            isset($item['payload_base64']) ? base64_decode($item['payload_base64']) : $item['payload'],
            $item['reference'],
            $item['batch'],
            $item['token'] ?? '',
            $item['name'] ?? null,
            $item['group'] ?? null,
            $item['step'] ?? null,
            $item['inputs'] ?? [],
            $item['scheduled_for'] ?? null,
            $item['retried_at'] ?? null,
        );
    }
}
