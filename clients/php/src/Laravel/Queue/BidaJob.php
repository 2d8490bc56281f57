<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Failure;
use Bida\Job as Source;
use Bida\Json;
use Illuminate\Container\Container;
use Illuminate\Contracts\Encryption\Encrypter;
use Illuminate\Contracts\Queue\Job as JobContract;
use Illuminate\Queue\Jobs\Job;
use Illuminate\Queue\ManuallyFailedException;

/** One attempt at a job, as Laravel's worker sees it. */
final class BidaJob extends Job implements JobContract
{
    private static ?self $running = null;

    /** @var array<string, mixed> */
    private array $decoded;

    private ?\Throwable $exception = null;
    private bool $isReported = false;

    /** @var list<\Closure> */
    private array $afterCallbacks = [];

    public function __construct(
        Container $container,
        string $connectionName,
        public readonly Source $source,
        private readonly Reporter $reporter,
        private readonly int $unreachedAttempts = 0,
    ) {
        $this->container = $container;
        $this->connectionName = $connectionName;
        $this->queue = $source->queue;
        $this->decoded = Payloads::of($source);

        if ($source->retriedAt !== null && isset($this->decoded['retryUntil'])) {
            $this->decoded['retryUntil'] = $this->renewedRetryUntil($this->decoded['retryUntil']);
        }
    }

    /** The job whose handler is running in this process. */
    public static function running(): ?self
    {
        return self::$running;
    }

    public function fire(): void
    {
        $outer = self::$running;
        self::$running = $this;

        try {
            parent::fire();
        } finally {
            self::$running = $outer;
            if ($this->isDeleted()) {
                $this->reportSuccess();
            }
        }
    }

    public function getJobId(): string
    {
        return $this->source->id;
    }

    public function attempts(): int
    {
        return $this->source->attempt - $this->unreachedAttempts;
    }

    /** @return array<string, mixed> */
    public function payload(): array
    {
        return $this->decoded;
    }

    public function getRawBody(): string
    {
        return Json::encode($this->decoded, JSON_INVALID_UTF8_SUBSTITUTE);
    }

    /** Laravel also deletes a job that has failed for good. That one becomes a dead letter. */
    public function delete(): void
    {
        parent::delete();

        if ($this->hasFailed()) {
            $this->reportFailure(Failure::of($this->exception ?? new ManuallyFailedException(), 'permanent'));
        } elseif ($this->source->batch === null || self::$running !== $this) {
            $this->reportSuccess(); // otherwise fire() does it, once the next job of a chain is in the batch
        }
    }

    public function release(mixed $delay = 0): void
    {
        parent::release($delay);

        $exception = $this->exception;
        $wait = ['delay' => max(0, $this->secondsUntil($delay))];

        if ($exception === null) {
            $this->report(['class' => 'transient', 'error' => 'released by the job'] + $wait);
        } elseif (Payloads::isFromLaravel($this->source)) {
            $this->reportFailure(Failure::of($exception, 'transient'), $wait);
        } else {
            $failure = $exception instanceof Failure ? $exception : Failure::of($exception, 'transient');
            $this->reportFailure($failure, ['retry_after' => $failure->retryAfter]);
        }
    }

    public function fail(mixed $e = null): void
    {
        $this->exception = $e;
        parent::fail($e);
    }

    /** Laravel releases a job that has thrown, but does not tell it why. */
    public function noteException(\Throwable $exception): void
    {
        $this->exception = $exception;
    }

    /** The callback runs once the job has been reported as done. */
    public function after(\Closure $callback): void
    {
        $this->afterCallbacks[] = $callback;
    }

    public function runAfterCallbacks(): void
    {
        foreach (array_splice($this->afterCallbacks, 0) as $callback) {
            $callback();
        }
    }

    private function reportSuccess(): void
    {
        if (!$this->isReported) {
            $this->isReported = true;
            $this->reporter->succeed($this->source);
        }
    }

    /** @param array<string, mixed> $fields */
    private function reportFailure(Failure $failure, array $fields = []): void
    {
        $this->report($failure->fields() + ['trace' => $failure->trace()] + $fields);
    }

    /** @param array<string, mixed> $fields */
    private function report(array $fields): void
    {
        if (!$this->isReported) {
            $this->isReported = true;
            $this->reporter->fail($this->source, $fields);
        }
    }

    /** After a retry by hand, a job has the time that retryUntil() would have given it at that retry. */
    private function renewedRetryUntil(int|float $stored): int|float
    {
        try {
            $text = $this->decoded['data']['command'];
            $isPlain = str_starts_with($text, 'O:');
            $command = unserialize($isPlain ? $text : $this->resolve(Encrypter::class)->decrypt($text));
            $until = method_exists($command, 'retryUntil') ? $command->retryUntil() : null;
        } catch (\Throwable) {
            return $stored; // the worker meets the same error, and fails the job with it
        }

        $fresh = $until instanceof \DateTimeInterface ? $until->getTimestamp() : $until;
        $isFixed = $fresh === null || $fresh === $stored;

        return $isFixed ? $stored : $fresh - (time() - (int) strtotime((string) $this->source->retriedAt));
    }
}
