<?php

declare(strict_types=1);

namespace Bida\Laravel\Bus;

use Bida\Laravel\Queue\BidaJob;
use Bida\Laravel\Queue\JobSender;
use Illuminate\Bus\Batch;
use Illuminate\Bus\ChainedBatch;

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
            $invoke = fn () => $this->invokeHandlerCallback($handler, $this, $exception);
            self::continuesChain($handler) ? JobSender::once("after:$this->id", $invoke) : $invoke();
        }
    }

    /** Laravel goes on with a chain from the `finally` of a batch in it, which runs again after a retry. */
    private static function continuesChain(mixed $handler): bool
    {
        return is_object($handler)
            && method_exists($handler, 'getClosure')
            && (new \ReflectionFunction($handler->getClosure()))->getClosureScopeClass()?->name === ChainedBatch::class;
    }
}
