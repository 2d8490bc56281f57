<?php

declare(strict_types=1);

namespace Bida\Laravel\Bus;

use Bida\Laravel\Queue\BidaJob;
use Illuminate\Bus\Batch;

/** A batch that bida counts. Its `then`, `catch` and `finally` are run by BatchCallbacks. */
final class BidaBatch extends Batch
{
    public function __construct(mixed ...$arguments)
    {
        parent::__construct(...$arguments);

        // Each job reads its batch, and the list can be long, so __get fetches it when it is used.
        unset($this->failedJobIds);
    }

    public function __get(mixed $key): mixed
    {
        if ($key !== 'failedJobIds') {
            return parent::__get($key);
        }
        return $this->failedJobIds = $this->failedJobs === 0 ? [] : $this->repository->failedJobIds($this->id);
    }

    public function __isset(string $key): bool
    {
        return $key === 'failedJobIds';
    }

    public function recordSuccessfulJob(string $jobId): void
    {
        if (isset($this->options['progress'])) {
            BidaJob::running()?->after(fn () => $this->fresh()?->runCallbacks('progress'));
        }
    }

    public function recordFailedJob(string $jobId, mixed $e): void
    {
        if ($this->allowsFailures()) {
            $this->runCallbacks('progress', $e);
            $this->runCallbacks('failure', $e);
        }
    }

    public function runCallbacks(string $type, ?\Throwable $exception = null): void
    {
        foreach ($this->options[$type] ?? [] as $handler) {
            $this->invokeHandlerCallback($handler, $this, $exception);
        }
    }
}
