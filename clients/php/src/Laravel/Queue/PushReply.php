<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Job;
use Illuminate\Http\JsonResponse;
use Illuminate\Http\Response;

/** Collects the outcome of a pushed job, which bida reads from the response. */
final class PushReply implements Reporter
{
    /** @var array<string, mixed>|null Null once the job has succeeded. */
    private ?array $failure = ['class' => 'transient', 'error' => 'the job was neither deleted nor released'];

    public function succeed(Job $job): void
    {
        $this->failure = null;
    }

    public function fail(Job $job, array $fields): void
    {
        $this->failure = $fields;
    }

    public function toResponse(): Response|JsonResponse
    {
        if ($this->failure === null) {
            return new Response('', 204);
        }

        $wait = $this->failure['retry_after'] ?? null;
        return new JsonResponse($this->failure, 500, $wait === null ? [] : ['Retry-After' => $wait]);
    }
}
