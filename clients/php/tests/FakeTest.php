<?php

declare(strict_types=1);

namespace Bida\Tests;

use Bida\Client;
use Bida\Error\Expired;
use Bida\Error\NotFound;
use Bida\Testing\Fake;
use PHPUnit\Framework\AssertionFailedError;
use PHPUnit\Framework\TestCase;

final class FakeTest extends TestCase
{
    private static function used(): Fake
    {
        $bida = new Client($fake = new Fake());
        $bida->messages->sendAll([['to' => '1', 'text' => 'a']]);
        $bida->batches->post(queue: 'in-batch', jobs: [['payload' => 1]], messages: [['to' => '2']]);
        $bida->jobs->post('a/b', 7);
        $bida->parcels->track('sf', 'SF1');

        return $fake;
    }

    /** Each has a call that holds, and one that does not. */
    public static function assertions(): array
    {
        return [
            ['assertSent', ['2'], ['3']],
            ['assertNotSent', ['3'], [fn (array $message) => $message['to'] === '1']],
            ['assertSentCount', [2], [1]],
            ['assertPosted', ['a/b'], [fn (array $job) => $job['payload'] === 8]],
            ['assertNotPosted', ['a'], ['in-batch']],
            ['assertTracked', ['SF1'], ['SF2']],
            ['assertRequested', ['PUT /v1/parcels/*'], ['PUT /v1/packets/*']],
        ];
    }

    /** @dataProvider assertions */
    public function testAnAssertionHoldsOnlyIfItIsTrue(string $name, array $true, array $false): void
    {
        self::used()->$name(...$true);

        $this->expectException(AssertionFailedError::class);
        self::used()->$name(...$false);
    }

    /**
     * @testWith ["assertNothingSent"]
     *           ["assertNothingPosted"]
     */
    public function testNothingHoldsOnlyForAFakeThatWasNotUsed(string $name): void
    {
        (new Fake())->$name();

        $this->expectException(AssertionFailedError::class);
        self::used()->$name();
    }

    public function testItReadsBackWhatItWasGivenAndNothingElse(): void
    {
        $bida = new Client(new Fake());
        self::assertSame(7, $bida->jobs->get($bida->jobs->post('q', 7)['id'])['payload']);

        $this->expectException(NotFound::class);
        $bida->jobs->get(99);
    }

    public function testAReplyCanBeAnError(): void
    {
        $bida = new Client(new Fake(['POST /v1/packets/*' => new Expired('too late', 'expired', 410)]));

        $this->expectException(Expired::class);
        $bida->packets->claim('gift', 'li');
    }
}
