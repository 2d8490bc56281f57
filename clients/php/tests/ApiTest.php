<?php

declare(strict_types=1);

namespace Bida\Tests;

use Bida\Client;
use Bida\Error;
use Bida\Http;
use Bida\Job;
use Bida\Key;
use Bida\Request;
use Bida\Transport;
use PHPUnit\Framework\TestCase;

/** Against the server at BIDA_URL, with the admin's token in BIDA_TOKEN. */
final class ApiTest extends TestCase
{
    private Client $bida;
    private string $name;

    protected function setUp(): void
    {
        $this->bida = new Client();
        $this->name = Key::make();
    }

    private function errorOf(string $class, callable $call): Error\BidaError
    {
        try {
            $call();
        } catch (Error\BidaError $error) {
            $this->assertSame($class, $error::class, $error->getMessage());
            return $error;
        }
        $this->fail("no $class was thrown");
    }

    /** Calls every method with arguments of the right types, and gives what each would send. */
    private function allRequests(): array
    {
        $recorder = new class implements Transport {
            public array $lines = [];

            public function send(Request $request): string
            {
                $this->lines[] = "$request->method $request->path";
                return '{"items": [], "secret": "", "count": 0}';
            }
        };
        $samples = ['array' => [[]], 'int' => 1, Job::class => new Job('x', 'x', 1, null)];

        foreach (array_diff_key(get_object_vars(new Client($recorder)), ['transport' => 0]) as $section) {
            foreach (array_diff(get_class_methods($section), ['__construct']) as $method) {
                $arguments = [];
                foreach ((new \ReflectionMethod($section, $method))->getParameters() as $parameter) {
                    $type = str_replace('object|', '', (string) $parameter->getType());
                    if (!$parameter->isOptional() || $type === Job::class) {
                        $arguments[] = $parameter->getName() === 'ids' ? [1] : $samples[$type] ?? 'x';
                    }
                }
                $result = $section->$method(...$arguments);
                $result instanceof \Generator && $result->current();
            }
        }
        return array_unique($recorder->lines);
    }

    public function testItHasAMethodForEveryRouteAndNoOther(): void
    {
        $forPrograms = '#^/v1/(?!hooks/|routes$|backup$|sign-|change-password$|.*\.xlsx$)#';
        $routes = [];
        foreach (json_decode((new Http())->send(new Request('GET', '/v1/routes')), true)['items'] as $route) {
            if (preg_match($forPrograms, $route['path']) === 1) {
                $routes[] = "{$route['method']} " . preg_replace('/\{\w+\}/', 'x', $route['path']);
            }
        }
        $this->assertEqualsCanonicalizing($routes, $this->allRequests());
    }

    public function testAJobGoesFromPostToAck(): void
    {
        $jobs = $this->bida->jobs;
        $queue = "a/b+$this->name";
        $payload = ['price' => 19.99, 'whole' => 1.0, 'name' => '张三'];
        $posted = $jobs->post($queue, $payload, priority: 1, reference: 1042);

        [$job] = $jobs->lease($queue, wait: 5);
        $this->assertSame([$posted['id'], $payload, '1042'], [$job->id, $job->payload, $job->reference]);
        $jobs->extend($job, lease: '5m');
        $jobs->snooze($job, 0);
        $this->errorOf(Error\LeaseLost::class, fn () => $jobs->ack($job));

        $jobs->fail($jobs->lease($queue)[0], error: 'no stock', class: 'permanent');
        $this->assertSame(1, $this->bida->queues->retryFailed($queue, reason: 'restocked')['count']);
        $this->assertSame(200, $jobs->ackAll(...$jobs->lease($queue))[0]['status']);
        $this->assertSame('succeeded', $jobs->get($job->id)['state']);
    }

    public function testEachWriteGetsAKeyUnlessItHasOne(): void
    {
        $jobs = [3 => ['payload' => 1], ['payload' => 2, 'key' => 'mine'], ['payload' => 3, 'key' => '']];
        $keys = array_column($this->bida->jobs->postAll($this->name, $jobs), 'key');

        $this->assertSame([36, 4, 36], array_map('strlen', $keys));
        $this->assertSame('cancelled', $this->bida->jobs->cancelByKey($this->name, $keys[0])['state']);
        $this->assertSame([], $this->bida->jobs->postAll($this->name, []));
    }

    public function testAListRunsThroughItsPages(): void
    {
        $this->bida->jobs->postAll($this->name, array_fill(0, 7, ['payload' => null]));
        $this->assertCount(7, iterator_to_array($this->bida->jobs->list(queue: $this->name, limit: 3)));
    }

    public function testErrorsHaveTypesAndTheirCauses(): void
    {
        $jobs = $this->bida->jobs;
        $jobs->post($this->name, 1, key: 'k');

        $error = $this->errorOf(Error\InvalidRequest::class, fn () => $jobs->post('q', 1, dealy: 5));
        $this->assertSame('/dealy', $error->field);
        $this->assertStringContainsString('did you mean "delay"', $error->getMessage());

        $error = $this->errorOf(Error\Conflict::class, fn () => $jobs->post($this->name, 2, key: 'k'));
        $this->assertSame(['key_conflict', 409, 'k'], [$error->reason, $error->status, $error->key]);

        $this->errorOf(Error\NotFound::class, fn () => $jobs->get(1));
        $this->errorOf(Error\NotFound::class, fn () => $this->bida->messages->template('..x'));
        $this->errorOf(Error\Unauthorized::class, fn () => (new Client(token: 'wrong'))->jobs->get(1));
    }

    public function testMessagesUseTemplatesAndHonourOptOuts(): void
    {
        $messages = $this->bida->messages;
        $messages->putTemplate($this->name, text: 'Hello {{name}}');

        $sent = $messages->send('+86 139 0013 9000', template: $this->name, params: ['name' => '李'], wait: '5s');
        $this->assertSame(['sent', '+8613900139000'], [$sent['state'], $sent['to']]);

        $this->bida->recipients->suppress('+8613900139000');
        $this->errorOf(Error\Conflict::class, fn () => $messages->send('13900139000', 'Hi'));
        $this->bida->recipients->unsuppress('+8613900139000');

        $messages->send($this->name, 'Hi', channel: 'inbox', wait: 5);
        $this->assertCount(1, iterator_to_array($this->bida->recipients->inbox($this->name, unread: true)));
        $this->bida->recipients->markRead($this->name);
        $this->assertCount(0, iterator_to_array($this->bida->recipients->inbox($this->name, unread: true)));
    }

    public function testAnOpenBatchGrowsUntilItIsSealed(): void
    {
        $batches = $this->bida->batches;
        $id = $batches->post(queue: $this->name, open: true, finally: ['queue' => 'done', 'payload' => 1])['id'];
        $batches->add($id, jobs: [['payload' => 1], ['payload' => 2]]);

        $this->assertSame(2, $batches->seal($id)['counts']['total']);
        $this->assertCount(2, iterator_to_array($batches->members($id, state: 'pending')));
    }

    public function testAMappedCodeMovesAParcel(): void
    {
        $this->bida->carriers->put($this->name, name: 'Local');
        $this->bida->carriers->importCodes($this->name, "code,status\nA/1,in_transit\n");
        self::assertSame(0, $this->bida->carriers->checkCode($this->name, 8, 'delivered')['notices']);
        $this->bida->carriers->mapCode($this->name, 9, 'delivered');
        $this->assertStringContainsString('A/1', $this->bida->carriers->exportCodes($this->name));

        $this->bida->parcels->addEvents($this->name, 'N1', [['code' => 'A/1'], ['code' => 9]]);
        $this->assertSame('delivered', $this->bida->parcels->get($this->name, 'N1')['status']);
    }

    public function testAClaimIsGuardedAndSpeaksToTheCustomer(): void
    {
        $packets = $this->bida->packets;
        $packets->put($this->name, 'shop', 100, 2, split: 'equal');
        $claim = fn ($user) => $packets->claim($this->name, $user, "zh-CN\r\nX: y", ip: '192.0.2.1');

        $this->assertSame(50, $claim(1)['amount']);
        $packets->block('user', $this->name);
        $this->errorOf(Error\Forbidden::class, fn () => $claim($this->name));
        $packets->close($this->name);
        $this->errorOf(Error\Expired::class, fn () => $claim(2));

        $error = $this->errorOf(Error\RateLimited::class, fn () => $claim(3));
        $this->assertGreaterThan(0, $error->retryAfter);
        $this->assertTrue($this->bida->system->runAudit()['ok']);
    }
}
