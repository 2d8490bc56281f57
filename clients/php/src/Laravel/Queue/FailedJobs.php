<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Client;
use Bida\Error\NotFound;
use Bida\Job;
use Bida\Json;
use Bida\Laravel\BidaManager;
use Illuminate\Contracts\Container\Container;
use Illuminate\Database\QueryException;
use Illuminate\Queue\Failed\FailedJobProviderInterface;
use Illuminate\Queue\Failed\PrunableFailedJobProvider;
use Illuminate\Support\Carbon;

/** Shows bida's dead letters to Laravel's commands, together with the failed jobs of other connections. */
final class FailedJobs implements FailedJobProviderInterface, PrunableFailedJobProvider
{
    /** queue:retry hands only the payload back to the driver, so the id is put there. */
    public const ID_FIELD = 'bidaDeadLetter';

    private readonly BidaManager $bida;
    private readonly BidaConnector $connector;
    private ?string $retriedId = null;

    public function __construct(Container $app, private readonly FailedJobProviderInterface $others)
    {
        $this->bida = $app[BidaManager::class];
        $this->connector = $app[BidaConnector::class];
    }

    public function log(mixed $connection, mixed $queue, mixed $payload, mixed $exception): mixed
    {
        return $this->connector->serves($connection) ? null : $this->others->log(...func_get_args());
    }

    /** @return list<object> */
    public function all(): array
    {
        $own = array_map($this->recordOf(...), iterator_to_array($this->deadLetters()));
        return [...$own, ...$this->askOthers(fn (): array => $this->others->all()) ?? []];
    }

    /** @return list<mixed> */
    public function ids(mixed $queue = null): array
    {
        $ids = [];
        foreach ($this->deadLetters(queue: $queue) as $job) {
            $ids[] = $job['id'];
        }
        return [...$ids, ...$this->askOthers(fn (): array => $this->others->ids($queue)) ?? []];
    }

    public function count(mixed $connection = null, mixed $queue = null): int
    {
        $isOwn = $connection === null || $this->connector->serves($connection);
        $others = $this->askOthers(fn (): int => $this->others->count($connection, $queue));

        return ($isOwn ? iterator_count($this->deadLetters(queue: $queue)) : 0) + $others;
    }

    /** @param mixed $id The job's id in bida, or its UUID. */
    public function find(mixed $id): ?object
    {
        $job = $this->findOwn((string) $id);
        return $job !== null ? $this->recordOf($job) : $this->askOthers(fn (): ?object => $this->others->find($id));
    }

    /** queue:retry calls forget() next. By then the job may have failed again, and must stay. */
    public function noteRetry(string $id): void
    {
        $this->retriedId = self::isOwnId($id) ? $id : null;
    }

    public function forget(mixed $id): bool
    {
        if ($this->retriedId !== null) {
            $this->retriedId = null;
            return true;
        }

        $job = $this->findOwn((string) $id);
        if ($job === null) {
            return (bool) $this->askOthers(fn (): bool => $this->others->forget($id));
        }
        $this->bida->client()->jobs->cancel($job['id'], reason: 'queue:forget');
        return true;
    }

    public function flush(mixed $hours = null): void
    {
        $this->clear($hours ? Carbon::now()->subHours((int) $hours) : null, 'queue:flush');
        $this->askOthers(fn () => $this->others->flush($hours));
    }

    public function prune(\DateTimeInterface $before): int
    {
        $canPrune = $this->others instanceof PrunableFailedJobProvider;
        $others = $canPrune ? $this->askOthers(fn (): int => $this->others->prune($before)) : 0;

        return $this->clear($before, 'queue:prune-failed') + $others;
    }

    /** An application that uses only bida need not have the table failed_jobs. */
    private function askOthers(\Closure $call): mixed
    {
        try {
            return $call();
        } catch (QueryException) {
            return null;
        }
    }

    /** bida's ids have 16 digits, which no table of failed jobs reaches. */
    private static function isOwnId(string $id): bool
    {
        return preg_match('/^\d{16,19}$/D', $id) === 1;
    }

    /** @return \Generator<int, array<string, mixed>> */
    private function deadLetters(mixed ...$filters): \Generator
    {
        return $this->bida->client()->jobs->list(...$filters, state: 'failed', limit: 1000);
    }

    /** @return array<string, mixed>|null */
    private function findOwn(string $id): ?array
    {
        if (!self::isOwnId($id)) {
            return $this->deadLetters(key: $id)->current() ?? $this->deadLetters(tag: $id)->current();
        }

        try {
            $job = $this->bida->client()->jobs->get($id);
            return $job['state'] === 'failed' ? $job : null;
        } catch (NotFound) {
            return null;
        }
    }

    /** @param array<string, mixed> $job */
    private function recordOf(array $job): object
    {
        $payload = Payloads::of(Job::fromItem(['attempt' => 0] + $job)) + [self::ID_FIELD => $job['id']];
        $trace = array_filter(array_column($job['attempts'], 'trace'));

        return (object) [
            'id' => $job['id'],
            'connection' => $this->connector->connectionName(),
            'queue' => $job['queue'],
            'payload' => Json::encode($payload, JSON_INVALID_UTF8_SUBSTITUTE),
            'exception' => rtrim("{$job['error']}\n" . end($trace)),
            'failed_at' => date('Y-m-d H:i:s', (int) strtotime($job['finished_at'])),
        ];
    }

    /** Other programs may have dead letters in the same bida, and those stay. */
    private function clear(?\DateTimeInterface $before, string $reason): int
    {
        return $this->bida->asAdmin(function (Client $admin) use ($before, $reason): int {
            $count = 0;
            foreach ($this->deadLetters() as $job) {
                $isOld = $before === null || new \DateTimeImmutable($job['finished_at']) < $before;
                if ($isOld && Payloads::isFromLaravel(Job::fromItem(['attempt' => 0] + $job))) {
                    $admin->jobs->cancel($job['id'], reason: $reason);
                    $count++;
                }
            }
            return $count;
        });
    }
}
