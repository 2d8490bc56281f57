<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Error\NotFound;
use Bida\Json;
use Bida\Key;
use Bida\Laravel\BidaManager;
use Bida\Request;

/** Posts jobs, by HTTP or through the outbox. Laravel's payload goes into the request as it is. */
final class JobSender
{
    private const JOBS_A_PART = 1000;
    private const BYTES_A_PART = 2 << 20;

    private static ?string $onceKey = null;

    public function __construct(private readonly BidaManager $bida)
    {
    }

    /** Runs a callback that dispatches one job. A later call with the same key posts nothing. */
    public static function once(string $key, \Closure $dispatch): void
    {
        self::$onceKey = $key;
        try {
            $dispatch();
        } finally {
            self::$onceKey = null;
        }
    }

    /** @return string The job's id. The outbox gives no reply, so it is then its UUID. */
    public function send(string $queue, JobPost $post): string
    {
        if (self::$onceKey !== null && !$post->hasOwnKey()) {
            $post = $post->withKey(self::$onceKey);
        }
        $reply = $this->post(self::queuePath($queue), $post->toJson(), [$post]);

        // The id comes first. Decoding the whole job would cost a tenth of the dispatch.
        return preg_match('/^\{"id":"(\d+)"/', $reply, $match) === 1 ? $match[1] : $post->uuid;
    }

    /** @param list<JobPost> $posts */
    public function sendAll(string $queue, array $posts): void
    {
        foreach (self::partsOf($posts) as $part) {
            $this->post(self::queuePath($queue), self::listOf($part), $part);
        }
    }

    /**
     * A job's own batch must get its additions before its ack, and the outbox could be slower. They cannot be
     * lost meanwhile, as the job would then run again.
     *
     * @param list<JobPost> $posts
     */
    public function addToBatch(string $batchId, string $queue, array $posts): void
    {
        $parts = self::partsOf($posts);
        $path = "/v1/batches/$batchId/items";
        $isOwnBatch = BidaJob::running()?->source->batch === $batchId;

        foreach ($parts as $index => $part) {
            // The batch stays open until the last part, so that it cannot end between two of them.
            $fields = Json::encode(['key' => Key::make(), 'queue' => $queue, 'open' => $index < count($parts) - 1]);
            $body = substr($fields, 0, -1) . ',"jobs":' . self::listOf($part) . '}';

            if ($isOwnBatch) {
                $request = new Request('POST', $path, $body);
                $this->bida->afterOutboxCommit(fn () => $this->bida->client()->transport->send($request));
            } else {
                $this->post($path, $body, $part);
            }
        }
    }

    /**
     * Adds the next job of a chain to the chain's batch. If the job before it runs twice, it is added once.
     *
     * @param ?string $previousId Of the job that is running.
     */
    public function sendInChain(string $batchId, string $queue, JobPost $post, ?string $previousId): string
    {
        if ($previousId !== null && !$post->hasOwnKey()) {
            $command = json_decode($post->payload, true)['data']['command'];
            $post = $post->withKey("after:$previousId:" . hash('sha256', $command));
        }

        try {
            $this->addToBatch($batchId, $queue, [$post]);
            return $post->uuid;
        } catch (NotFound) {
            return $this->send($queue, $post);
        }
    }

    /**
     * A job that must keep its order always takes the outbox, or it could pass one that is still there.
     *
     * @param list<JobPost> $posts
     */
    private function post(string $path, string $body, array $posts): string
    {
        $isOrdered = static fn (JobPost $post): bool => $post->isOrdered();
        $takesOutbox = $this->bida->hasOutbox()
            && ($this->bida->isInOutboxTransaction() || array_filter($posts, $isOrdered) !== []);
        $client = $takesOutbox ? $this->bida->outbox() : $this->bida->client();

        return $client->transport->send(new Request('POST', $path, $body));
    }

    private static function queuePath(string $queue): string
    {
        return '/v1/queues/' . rawurlencode($queue) . '/jobs';
    }

    /** @param list<JobPost> $posts */
    private static function listOf(array $posts): string
    {
        return '[' . implode(',', array_map(static fn (JobPost $post): string => $post->toJson(), $posts)) . ']';
    }

    /**
     * @param list<JobPost> $posts
     * @return list<list<JobPost>>
     */
    private static function partsOf(array $posts): array
    {
        $parts = [];
        $count = 0;
        $bytes = 0;

        foreach ($posts as $post) {
            if ($parts === [] || $count === self::JOBS_A_PART || $bytes >= self::BYTES_A_PART) {
                $parts[] = [];
                $count = 0;
                $bytes = 0;
            }
            $parts[array_key_last($parts)][] = $post;
            $count++;
            $bytes += strlen($post->payload);
        }
        return $parts;
    }
}
