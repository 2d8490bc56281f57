<?php

declare(strict_types=1);

namespace Bida;

use Bida\Error\LeaseLost;
use Bida\Error\NotFound;
use Bida\Error\OutcomeUnknown;
use Bida\Error\Unavailable;

/** Works through a queue, one job at a time, and keeps each job's lease while its handler runs. */
final class Worker
{
    /** A stop is noticed between polls. */
    private const POLL_SECONDS = 3;

    private readonly LeaseKeeper $keeper;
    private readonly WorkerIdentity $identity;
    private bool $isStopping = false;

    /**
     * @param float $lease In seconds. If this process dies, its job is offered again within that time.
     * @param float $timeLimit In seconds. A handler that takes longer is taken to hang, and loses its lease.
     */
    public function __construct(
        private readonly Client $bida,
        private readonly string $queue,
        private readonly float $lease = 60.0,
        float $timeLimit = 3600.0,
    ) {
        if (!$bida->transport instanceof Http) {
            throw new \LogicException('a worker needs a client that uses HTTP, not an outbox');
        }
        $this->keeper = new LeaseKeeper($bida->transport, $lease, $timeLimit);
        $this->identity = new WorkerIdentity($bida->transport);
    }

    /**
     * Runs until stop(), SIGTERM or SIGINT, and outlasts a restart of bida. A job succeeds if
     * `$handler` returns, and fails if it throws. What it returns for a step is that step's result.
     *
     * @param callable(Job): mixed $handler
     * @param bool $untilEmpty Also stop when no job is due.
     * @return int How many attempts it has made.
     */
    public function run(callable $handler, int $maxJobs = PHP_INT_MAX, bool $untilEmpty = false): int
    {
        $this->keeper->keep(null); // if it cannot start, that must not cost a job an attempt
        $restoreSignals = $this->stopOnSignals();
        $this->isStopping = false;
        $count = 0;

        try {
            while (!$this->isStopping && $count < $maxJobs) {
                foreach ($this->poll($untilEmpty) as $job) {
                    $this->attempt($handler, $job);
                    $count++;
                }
            }
        } finally {
            $this->keeper->close();
            $restoreSignals();
        }
        return $count;
    }

    /** The job in hand is finished first. */
    public function stop(): void
    {
        $this->isStopping = true;
    }

    /** @return callable(): void What puts the former handlers back. */
    private function stopOnSignals(): callable
    {
        if (!function_exists('pcntl_signal') || !function_exists('pcntl_async_signals')) {
            return static fn () => null;
        }

        $wereAsync = pcntl_async_signals(true);
        $canLook = function_exists('pcntl_signal_get_handler'); // hosts disable these one by one
        $former = [];
        foreach ([SIGTERM, SIGINT] as $signal) {
            $former[$signal] = $canLook ? pcntl_signal_get_handler($signal) : SIG_DFL;
            pcntl_signal($signal, fn () => $this->stop());
        }

        return static function () use ($former, $wereAsync): void {
            foreach ($former as $signal => $handler) {
                pcntl_signal($signal, $handler);
            }
            pcntl_async_signals($wereAsync);
        };
    }

    /** @return list<Job> */
    private function poll(bool $untilEmpty): array
    {
        $wait = $untilEmpty ? 0 : self::POLL_SECONDS;
        $identity = $this->identity->fields($this->queue);

        try {
            $jobs = $this->bida->jobs->lease($this->queue, ...$identity, lease: $this->lease, wait: $wait);
        } catch (Unavailable | OutcomeUnknown $error) {
            if ($untilEmpty) {
                throw $error;
            }
            error_log("bida worker: {$error->getMessage()}");
            sleep(1);
            return [];
        }

        if ($jobs === [] && $untilEmpty) {
            $this->stop();
        }
        return $jobs;
    }

    private function attempt(callable $handler, Job $job): void
    {
        $this->keeper->keep($job);
        $failure = Failure::from($handler, $job, $result);
        $giveUpAt = microtime(true) + $this->lease;

        // Work that is done and not reported is done again, so it is worth waiting for bida.
        while (!$this->report($job, $failure, $result) && microtime(true) < $giveUpAt) {
            sleep(1);
        }
        $this->keeper->keep(null);
    }

    /** False if it is worth trying again. */
    private function report(Job $job, ?Failure $failure, mixed $result): bool
    {
        try {
            if ($failure === null) {
                $this->bida->jobs->ack($job, result: $result);
            } else {
                $more = ['trace' => $failure->trace(), 'retry_after' => $failure->retryAfter];
                $this->bida->jobs->fail($job, ...$failure->fields(), ...$more);
            }
            return true;
        } catch (LeaseLost | NotFound | Unavailable | OutcomeUnknown $error) {
            error_log("bida worker: cannot report the result of job $job->id: {$error->getMessage()}");
            return $error instanceof LeaseLost || $error instanceof NotFound;
        }
    }
}
