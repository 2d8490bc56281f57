<?php

declare(strict_types=1);

namespace Bida\Testing;

use Bida\Error\BidaError;
use Bida\Error\NotFound;
use Bida\Json;
use Bida\Request;
use Bida\Transport;
use PHPUnit\Framework\Assert;

/**
 * Stands in for bida in a test. It records each request, and answers without a server.
 *
 * An assertion's `$match` is the recipient, queue or parcel number, or a closure that gets the fields.
 */
final class Fake implements Transport
{
    private const NO_COUNTS = ['total' => 0, 'pending' => 0, 'succeeded' => 0, 'failed' => 0, 'skipped' => 0];

    /** @var list<array{string, array<string, mixed>}> The route, as "POST /v1/messages", and one item's fields. */
    private array $requests = [];

    /** @var array<string, array<string, mixed>> By the route that reads each. */
    private array $records = [];

    private readonly FakeCodes $codes;

    /**
     * @param array<string, array<mixed>|BidaError|\Closure> $replies By a route, in which * stands for
     *     anything. A closure gets the request's fields, and returns the reply.
     */
    public function __construct(private readonly array $replies = [])
    {
        $this->codes = new FakeCodes();
    }

    public function send(Request $request): string
    {
        $route = $request->method . ' ' . rawurldecode(explode('?', $request->path)[0]);
        $isFile = $route === 'POST /v1/files';
        $body = $isFile ? ['size' => strlen((string) $request->body)] : Json::decode($request->body ?? '[]');
        $isList = $body !== [] && array_is_list($body);
        $answers = array_map(fn (array $fields): array => $this->answer($route, $fields), $isList ? $body : [$body]);

        return Json::encode($isList ? ['items' => $answers] : $answers[0]);
    }

    /** @return list<array<string, mixed>> The messages, including those of batches. */
    public function sent(string|\Closure|null $match = null): array
    {
        $messages = [...$this->requested('POST /v1/messages'), ...$this->inBatches('messages')];
        return self::matching($messages, 'to', $match);
    }

    /** @return list<array<string, mixed>> The jobs, including those of batches. Each has its `queue`. */
    public function posted(string|\Closure|null $match = null): array
    {
        $jobs = [...$this->withParts('#^POST /v1/queues/(?<queue>.+)/jobs$#'), ...$this->inBatches('jobs')];
        return self::matching($jobs, 'queue', $match);
    }

    /** @return list<array<string, mixed>> The parcels. Each has its `carrier` and `number`. */
    public function tracked(string|\Closure|null $match = null): array
    {
        $parcels = $this->withParts('#^PUT /v1/parcels/(?<carrier>[^/]+)/(?<number>.+)$#');
        return self::matching($parcels, 'number', $match);
    }

    /** @return list<array<string, mixed>> The fields of each request to a route, in which * stands for anything. */
    public function requested(string $route): array
    {
        return $this->withParts(self::patternOf($route));
    }

    /** The login code that the recipient would have got. */
    public function code(string $to, string $purpose = 'login'): string
    {
        return $this->codes->find($to, $purpose) ?? throw new \LogicException("no $purpose code was sent to $to");
    }

    public function assertSent(string|\Closure|null $match = null): void
    {
        Assert::assertNotEmpty($this->sent($match), 'The expected message was not sent.');
    }

    public function assertNotSent(string|\Closure $match): void
    {
        Assert::assertSame([], $this->sent($match), 'An unexpected message was sent.');
    }

    public function assertSentCount(int $count): void
    {
        Assert::assertCount($count, $this->sent(), 'Another number of messages was sent.');
    }

    public function assertNothingSent(): void
    {
        Assert::assertSame([], $this->sent(), 'Messages were sent.');
    }

    public function assertPosted(string|\Closure|null $match = null): void
    {
        Assert::assertNotEmpty($this->posted($match), 'The expected job was not posted.');
    }

    public function assertNotPosted(string|\Closure $match): void
    {
        Assert::assertSame([], $this->posted($match), 'An unexpected job was posted.');
    }

    public function assertNothingPosted(): void
    {
        Assert::assertSame([], $this->posted(), 'Jobs were posted.');
    }

    public function assertTracked(string|\Closure|null $match = null): void
    {
        Assert::assertNotEmpty($this->tracked($match), 'The expected parcel was not tracked.');
    }

    public function assertRequested(string $route, ?\Closure $match = null): void
    {
        $found = self::matching($this->requested($route), '', $match);
        Assert::assertNotEmpty($found, "The expected request to $route was not made.");
    }

    /**
     * @param array<string, mixed> $fields
     * @return array<mixed>
     */
    private function answer(string $route, array $fields): array
    {
        $this->requests[] = [$route, $fields];

        foreach ($this->replies as $stubbed => $reply) {
            if (preg_match(self::patternOf($stubbed), $route) === 1) {
                $reply = $reply instanceof \Closure ? $reply($fields) : $reply;
                return $reply instanceof BidaError ? throw $reply : $reply;
            }
        }
        if (str_starts_with($route, 'GET ')) {
            return $this->records[$route]
                ?? throw new NotFound("the fake has no reply for \"$route\"; give it one", 'not_found', 404);
        }
        return match ($route) {
            'POST /v1/verifications' => $this->codes->start($fields, (string) count($this->requests)),
            'POST /v1/verifications/check' => $this->codes->check($fields),
            default => $this->makeRecord($route, $fields),
        };
    }

    /**
     * @param array<string, mixed> $fields
     * @return array<string, mixed> The same, with what bida would add.
     */
    private function makeRecord(string $route, array $fields): array
    {
        [$method, $path] = explode(' ', $route, 2);
        $number = count($this->requests);
        $isJob = str_ends_with($path, '/jobs');
        $record = match (true) {
            $path === '/v1/messages' => ['state' => 'queued'],
            $path === '/v1/batches' => [
                'id' => sprintf('00000000-0000-8000-8000-%012d', $number),
                'state' => 'running',
                'counts' => self::NO_COUNTS,
            ],
            $isJob => ['state' => 'waiting'],
            default => [],
        } + $fields + ['id' => (string) $number, 'created_at' => gmdate('Y-m-d\TH:i:s\Z')];

        $collection = $isJob ? '/v1/jobs' : $path;
        $this->records[$method === 'PUT' ? "GET $path" : "GET $collection/{$record['id']}"] = $record;
        return $record;
    }

    /** @return list<array<string, mixed>> The fields of the matching requests, with the pattern's named parts. */
    private function withParts(string $pattern): array
    {
        $found = [];
        foreach ($this->requests as [$route, $fields]) {
            if (preg_match($pattern, $route, $parts) === 1) {
                $found[] = array_filter($parts, is_string(...), ARRAY_FILTER_USE_KEY) + $fields;
            }
        }
        return $found;
    }

    /** @return list<array<string, mixed>> */
    private function inBatches(string $kind): array
    {
        $items = [];
        foreach ($this->requested('POST /v1/batches*') as $fields) {
            foreach ($fields[$kind] ?? [] as $item) {
                $items[] = $item + ['queue' => $fields['queue'] ?? null];
            }
        }
        return $items;
    }

    /**
     * @param list<array<string, mixed>> $items
     * @return list<array<string, mixed>>
     */
    private static function matching(array $items, string $field, string|\Closure|null $match): array
    {
        $test = is_string($match) ? fn (array $item): bool => (string) $item[$field] === $match : $match;
        return $test === null ? $items : array_values(array_filter($items, $test));
    }

    private static function patternOf(string $route): string
    {
        return '#^' . str_replace('\*', '.*', preg_quote($route, '#')) . '$#';
    }
}
