<?php

declare(strict_types=1);

namespace Bida\Laravel\Bus;

use Bida\Api\Batches;
use Bida\Error\Conflict;
use Bida\Error\NotFound;
use Bida\Laravel\BidaManager;
use Bida\Laravel\Queue\BidaConnector;
use Carbon\CarbonImmutable;
use Illuminate\Bus\Batch;
use Illuminate\Bus\BatchRepository;
use Illuminate\Bus\PendingBatch;
use Illuminate\Bus\PrunableBatchRepository;
use Illuminate\Bus\UpdatedBatchJobCounts;
use Illuminate\Contracts\Container\Container;
use Illuminate\Database\QueryException;

/**
 * Keeps a batch in bida if its jobs go there. Any other stays with the application's own repository.
 *
 * bida counts a batch's jobs as they change, so the methods that count are only for the others.
 */
final class BidaBatchRepository implements PrunableBatchRepository
{
    private const LONGEST_NAME = 255;

    public function __construct(private readonly Container $app, private readonly BatchRepository $others)
    {
    }

    /** bida's are UUIDs of version 8, and Laravel's have another version. */
    public static function isOwnId(string $id): bool
    {
        return strlen($id) === 36 && $id[14] === '8';
    }

    public function store(PendingBatch $batch): Batch
    {
        if (!$this->app[BidaConnector::class]->serves($batch->connection())) {
            return $this->others->store($batch);
        }

        $queue = $this->app['queue']->connection($batch->connection())->getQueue($batch->queue());
        $callback = ['queue' => $queue, 'payload' => BatchCallbacks::PAYLOAD];
        $payload = ['laravel_options' => base64_encode(serialize($batch->options))];
        $stored = $this->batches()->post(
            name: mb_strcut($batch->name, 0, self::LONGEST_NAME),
            queue: $queue,
            open: true,
            allow_failures: $batch->allowsFailures(),
            payload: $payload,
            catch: $batch->catchCallbacks() === [] ? null : $callback,
            finally: $callback,
        );

        return $this->toBatch(['payload' => $payload] + $stored);
    }

    public function find(string $batchId): ?Batch
    {
        if (!self::isOwnId($batchId)) {
            return $this->others->find($batchId);
        }

        try {
            return $this->toBatch($this->batches()->get($batchId));
        } catch (NotFound) {
            return null;
        }
    }

    /** @return list<Batch> Those in bida, newest first. */
    public function get(mixed $limit = 50, mixed $before = null): array
    {
        $found = [];
        $hasStarted = $before === null;

        foreach ($this->batches()->list() as $batch) {
            if (count($found) >= $limit) {
                break;
            }
            if ($hasStarted) {
                $found[] = $this->find($batch['id']);
            }
            $hasStarted = $hasStarted || $batch['id'] === $before;
        }
        return array_values(array_filter($found));
    }

    /** A batch is sealed by the request that brings its jobs. With no jobs there is no such request. */
    public function incrementTotalJobs(string $batchId, int $amount): void
    {
        if (!self::isOwnId($batchId)) {
            $this->others->incrementTotalJobs($batchId, $amount);
        } elseif ($amount === 0) {
            $this->batches()->seal($batchId);
        }
    }

    public function decrementPendingJobs(string $batchId, string $jobId): UpdatedBatchJobCounts
    {
        return $this->others->decrementPendingJobs($batchId, $jobId);
    }

    public function incrementFailedJobs(string $batchId, string $jobId): UpdatedBatchJobCounts
    {
        return $this->others->incrementFailedJobs($batchId, $jobId);
    }

    public function markAsFinished(string $batchId): void
    {
        $this->others->markAsFinished($batchId);
    }

    public function cancel(string $batchId): void
    {
        if (!self::isOwnId($batchId)) {
            $this->others->cancel($batchId);
            return;
        }

        try {
            $this->batches()->cancel($batchId);
        } catch (Conflict | NotFound) {
            return; // it has ended, so there is nothing left to stop
        }
    }

    /** bida deletes a batch once its retention has passed, so this only stops it. */
    public function delete(string $batchId): void
    {
        self::isOwnId($batchId) ? $this->cancel($batchId) : $this->others->delete($batchId);
    }

    /** Only a batch in bida calls this, as any other is made by its own repository. */
    public function transaction(\Closure $callback): mixed
    {
        return $callback();
    }

    public function rollBack(): void
    {
        $this->others->rollBack();
    }

    /** An application that uses only bida need not have the table job_batches. */
    public function prune(\DateTimeInterface $before): int
    {
        try {
            return $this->others instanceof PrunableBatchRepository ? $this->others->prune($before) : 0;
        } catch (QueryException) {
            return 0;
        }
    }

    /** @return list<string> */
    public function failedJobIds(string $batchId): array
    {
        $ids = [];
        foreach ($this->batches()->members($batchId, state: 'failed', limit: 1000) as $job) {
            $ids[] = $job['payload']['uuid'] ?? $job['id'];
        }
        return $ids;
    }

    private function batches(): Batches
    {
        return $this->app[BidaManager::class]->client()->batches;
    }

    /**
     * As in Laravel, a failed job is still pending. A skipped one is not.
     *
     * @param array<string, mixed> $batch
     */
    private function toBatch(array $batch): BidaBatch
    {
        $counts = $batch['counts'];
        $options = $batch['payload']['laravel_options'] ?? null;
        $lastTimes = array_column($batch['actions'] ?? [], 'at', 'action');
        $cancelledAt = $batch['state'] === 'cancelled' ? $lastTimes['cancel'] ?? $batch['created_at'] : null;

        return new BidaBatch(
            $this->app['queue'],
            $this,
            $batch['id'],
            $batch['name'] ?? '',
            $counts['total'],
            $counts['pending'] + $counts['failed'],
            $counts['failed'],
            [],
            $options === null ? [] : unserialize(base64_decode($options)),
            self::timeOf($batch['created_at']),
            self::timeOf($cancelledAt),
            self::timeOf($batch['finished_at'] ?? $cancelledAt),
        );
    }

    private static function timeOf(?string $at): ?CarbonImmutable
    {
        return $at === null ? null : CarbonImmutable::parse($at)->setTimezone(date_default_timezone_get());
    }
}
