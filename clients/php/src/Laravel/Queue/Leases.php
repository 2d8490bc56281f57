<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Api\Jobs;
use Bida\Error\LeaseLost;
use Bida\Error\NotFound;
use Bida\Error\OutcomeUnknown;
use Bida\Error\Unavailable;
use Bida\Http;
use Bida\Job;
use Bida\LeaseKeeper;
use Bida\WorkerIdentity;

/**
 * Leases one job at a time for a worker, keeps that lease alive, and reports on it.
 *
 * An ack travels with the next request for a job, which halves the requests and the syncs. If that
 * request does not follow at once, or the worker dies, the keeper's process sends the ack.
 */
final class Leases implements Reporter
{
    private const LONGEST_WAIT = 60.0;

    /** Laravel has its own time limits, and kills a worker whose job hangs. */
    private const NO_TIME_LIMIT = 1e9;

    private readonly Jobs $jobs;
    private readonly LeaseKeeper $keeper;
    private readonly WorkerIdentity $identity;
    private ?Job $running = null;
    private ?Job $unacked = null;
    private ?string $firstQueue = null;
    private bool $hasHadJob = false;

    /** Until then, a job that was popped and never reported on may still have its lease. */
    private float $busyUntil = 0.0;

    public function __construct(Http $http, private readonly float $lease, private readonly float $blockFor)
    {
        $this->jobs = new Jobs($http);
        $this->keeper = new LeaseKeeper($http, $lease, self::NO_TIME_LIMIT);
        $this->identity = new WorkerIdentity($http);
    }

    public function __destruct()
    {
        $this->flush();
        $this->keeper->close();
    }

    public function next(string $queue): ?Job
    {
        if ($this->firstQueue === null) {
            $this->keeper->keep(null); // if it cannot start, that must not cost a job an attempt
        }
        if ($this->running !== null) {
            $this->busyUntil = microtime(true) + $this->lease;
        }

        $fields = $this->identity->fields($queue, microtime(true) > $this->busyUntil);
        $fields += ['lease' => $this->lease, 'wait' => $this->waitFor($queue)];
        if ($this->unacked !== null) {
            $fields['ack'] = ['id' => $this->unacked->id, 'token' => $this->unacked->token];
        }

        $this->running = $this->jobs->lease($queue, ...$fields)[0] ?? null;
        $this->unacked = null;
        $this->hasHadJob = $this->hasHadJob || $this->running !== null;
        $this->keeper->keep($this->running);

        return $this->running;
    }

    public function succeed(Job $job): void
    {
        // The callbacks of a batch read its counts next.
        if ($job !== $this->running || $job->batch !== null) {
            $this->report($job, fn () => $this->jobs->ack($job));
            return;
        }
        $this->running = null;
        $this->unacked = $job;
        $this->keeper->ackSoon($job);
    }

    public function fail(Job $job, array $fields): void
    {
        $this->report($job, fn () => $this->jobs->fail($job, ...$fields));
    }

    /** Sends the ack that is waiting, if there is one. */
    public function flush(): void
    {
        $job = $this->unacked;
        $this->unacked = null;

        if ($job !== null) {
            $this->report($job, fn () => $this->jobs->ack($job));
        }
    }

    /** A worker stops in the middle of a job only when Laravel kills it for a time-out. */
    public function stop(): void
    {
        $this->flush();
        if ($this->running !== null) {
            $this->fail($this->running, ['class' => 'transient', 'error' => 'the job has timed out']);
        }
    }

    /** A worker with several queues waits only on its first, and only once all were empty. */
    private function waitFor(string $queue): float
    {
        $this->firstQueue ??= $queue;
        if ($queue !== $this->firstQueue) {
            return 0.0;
        }

        $wereAllEmpty = !$this->hasHadJob;
        $this->hasHadJob = false;
        return $wereAllEmpty ? min($this->blockFor, self::LONGEST_WAIT) : 0.0;
    }

    /** Work that is done and not reported is done again, so it is worth waiting for bida. */
    private function report(Job $job, \Closure $send): void
    {
        $giveUpAt = microtime(true) + $this->lease;

        while (!self::trySending($job, $send) && microtime(true) < $giveUpAt) {
            sleep(1);
        }
        if ($job === $this->running) {
            $this->running = null;
            $this->keeper->keep(null);
        }
    }

    /** False if it is worth trying again. An exception here would make Laravel fail a job that has run. */
    private static function trySending(Job $job, \Closure $send): bool
    {
        try {
            $send();
            return true;
        } catch (LeaseLost | NotFound | Unavailable | OutcomeUnknown $error) {
            error_log("bida: cannot report the result of job $job->id: {$error->getMessage()}");
            return $error instanceof LeaseLost || $error instanceof NotFound;
        }
    }
}
