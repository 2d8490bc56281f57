<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Client;
use Bida\Error\NotFound;
use Bida\Key;
use Bida\Laravel\BidaManager;
use Bida\Laravel\Bus\BidaBatchRepository;
use Illuminate\Contracts\Queue\ClearableQueue;
use Illuminate\Contracts\Queue\Queue as QueueContract;
use Illuminate\Queue\Queue;

/** Laravel's queue driver for bida. */
final class BidaQueue extends Queue implements QueueContract, ClearableQueue
{
    private readonly JobSender $sender;

    /** @var array<string, mixed> Laravel hands on only its JSON, and decoding that again is slow. */
    private array $lastPayload = [];

    public function __construct(
        private readonly BidaManager $bida,
        private readonly Leases $leases,
        private readonly string $default,
        bool $dispatchAfterCommit,
    ) {
        $this->sender = new JobSender($bida);
        $this->dispatchAfterCommit = $dispatchAfterCommit;
    }

    public function push(mixed $job, mixed $data = '', mixed $queue = null): ?string
    {
        return $this->later(null, $job, $data, $queue);
    }

    public function later(mixed $delay, mixed $job, mixed $data = '', mixed $queue = null): ?string
    {
        $queue = $this->getQueue($queue);
        $post = $this->postOf($job, $data, $queue, $delay);
        $batchId = self::batchIdOf($job);
        $previousId = BidaJob::running()?->getJobId();

        $send = fn (): string => $batchId === null
            ? $this->sender->send($queue, $post)
            : $this->sender->sendInChain($batchId, $queue, $post, $previousId);

        return $this->enqueueUsing($job, $post->payload, $queue, $delay, $send);
    }

    public function bulk(mixed $jobs, mixed $data = '', mixed $queue = null): void
    {
        $jobs = array_values((array) $jobs);
        $send = fn () => $this->sendAll($jobs, $data, $this->getQueue($queue));

        if (array_filter($jobs, $this->shouldDispatchAfterCommit(...)) && $this->container->bound('db.transactions')) {
            $this->container->make('db.transactions')->addCallback($send);
        } else {
            $send();
        }
    }

    /**
     * queue:retry comes here too. A dead letter is then retried, and not posted anew.
     *
     * @param array<string, mixed> $options
     */
    public function pushRaw(mixed $payload, mixed $queue = null, array $options = []): string
    {
        $id = json_decode($payload, true)[FailedJobs::ID_FIELD] ?? null;
        if ($id === null) {
            return $this->sender->send($this->getQueue($queue), JobPost::raw($payload));
        }

        $this->bida->asAdmin(
            static fn (Client $admin) => $admin->jobs->retry($id, reason: 'queue:retry', idempotency_checked: true),
        );
        return $id;
    }

    public function pop(mixed $queue = null): ?BidaJob
    {
        $job = $this->bida->isFaked() ? null : $this->leases->next($this->getQueue($queue));
        return $job === null ? null : new BidaJob($this->container, $this->connectionName, $job, $this->leases);
    }

    public function clear(mixed $queue = null): int
    {
        $queue = $this->getQueue($queue);
        $clear = static fn (Client $admin): array => $admin->queues->clear($queue, 'waiting', reason: 'queue:clear');

        return $this->bida->asAdmin($clear)['count'];
    }

    public function size(mixed $queue = null): int
    {
        $counts = $this->read($queue)['counts'];
        return $counts['waiting'] + $counts['running'];
    }

    public function pendingSize(mixed $queue = null): int
    {
        $status = $this->read($queue);
        return $status['counts']['waiting'] - $status['delayed'];
    }

    public function delayedSize(mixed $queue = null): int
    {
        return $this->read($queue)['delayed'];
    }

    public function reservedSize(mixed $queue = null): int
    {
        return $this->read($queue)['counts']['running'];
    }

    public function creationTimeOfOldestPendingJob(mixed $queue = null): ?int
    {
        $at = $this->read($queue)['oldest_due_at'];
        return $at === null ? null : (int) strtotime($at);
    }

    public function getQueue(mixed $queue): string
    {
        $name = ($queue instanceof \BackedEnum ? $queue->value : $queue) ?: $this->default;
        $name = method_exists($this, 'resolveQueue') ? $this->resolveQueue($name) : $name;

        return trim((string) $name, '{}'); // Redis Cluster needs those braces
    }

    /** @return array<string, mixed> */
    protected function createPayloadArray(mixed $job, mixed $queue, mixed $data = ''): array
    {
        return $this->lastPayload = parent::createPayloadArray($job, $queue, $data);
    }

    /**
     * The UUID is also the job's key, and bida stores keys faster if they rise with time.
     *
     * @param array<string, mixed> $payload
     * @return array<string, mixed>
     */
    protected function withCreatePayloadHooks(mixed $queue, array $payload): array
    {
        return parent::withCreatePayloadHooks($queue, ['uuid' => Key::make()] + $payload);
    }

    /** A row in the outbox waits for the commit by itself, and survives if PHP dies right after it. */
    protected function shouldDispatchAfterCommit(mixed $job): bool
    {
        return parent::shouldDispatchAfterCommit($job) && !$this->bida->isInOutboxTransaction();
    }

    /** @param list<mixed> $jobs */
    private function sendAll(array $jobs, mixed $data, string $queue): void
    {
        $posts = array_map(fn (mixed $job): JobPost => $this->postOf($job, $data, $queue, $job->delay ?? null), $jobs);
        $batchId = self::batchIdOf($jobs[0] ?? null);
        if ($batchId === null) {
            $this->sender->sendAll($queue, $posts);
        } else {
            $this->sender->addToBatch($batchId, $queue, $posts);
        }

        // They are stored, so this only has Laravel raise its events.
        foreach ($posts as $index => $post) {
            $job = $jobs[$index];
            $this->enqueueUsing($job, $post->payload, $queue, $job->delay ?? null, fn (): string => $post->uuid);
        }
    }

    private function postOf(mixed $job, mixed $data, string $queue, mixed $delay): JobPost
    {
        $payload = $this->createPayload($job, $queue, $data, $delay);
        return JobPost::of($job, $payload, $this->lastPayload, $delay === null ? 0 : $this->secondsUntil($delay));
    }

    private static function batchIdOf(mixed $job): ?string
    {
        $id = $job->batchId ?? null;
        return is_string($id) && BidaBatchRepository::isOwnId($id) ? $id : null;
    }

    /** @return array<string, mixed> */
    private function read(mixed $queue): array
    {
        $this->leases->flush();

        try {
            return $this->bida->client()->queues->get($this->getQueue($queue));
        } catch (NotFound) {
            return ['counts' => ['waiting' => 0, 'running' => 0], 'delayed' => 0, 'oldest_due_at' => null];
        }
    }
}
