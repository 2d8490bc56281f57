<?php

declare(strict_types=1);

namespace Bida\Tests;

use Bida\Client;
use Bida\Device;
use Bida\Error\BadSignature;
use Bida\Key;
use Bida\Outbox;
use Bida\PushReceiver;
use PHPUnit\Framework\TestCase;

/** What needs no server. */
final class RulesTest extends TestCase
{
    private const BODY = '{"id":"7","queue":"q","attempt":1,"payload_base64":"/w==","reference":null,"batch":null}';

    private static function signed(string $key, int $time): array
    {
        $signature = base64_encode(hash_hmac('sha256', "job_7.$time." . self::BODY, $key, true));
        return ['Webhook-Id' => ['job_7'], 'webhook-timestamp' => "$time", 'WEBHOOK-SIGNATURE' => "v1,x v1,$signature"];
    }

    public function testKeysAreUuidsOfVersion7ThatRiseWithTime(): void
    {
        $first = Key::make();
        usleep(2000);

        $this->assertMatchesRegularExpression('/^\w{8}-\w{4}-7\w{3}-[89ab]\w{3}-\w{12}$/', $first);
        $this->assertEqualsWithDelta(time(), hexdec(substr(strtr($first, ['-' => '']), 0, 12)) / 1000, 60);
        $this->assertLessThan(0, strcmp($first, Key::make()));
    }

    public function testTwoCustomersWithTheSameBrowserHaveTwoDevices(): void
    {
        $_COOKIE = [];
        $first = Device::current();
        $this->assertSame($first, Device::current());

        $_COOKIE = [];
        $this->assertNotSame($first, Device::current());

        $_COOKIE = ['bida_device' => $first];
        $this->assertSame($first, Device::current());
    }

    public function testADeviceIsNeverWhatACustomerMadeUp(): void
    {
        foreach (['<script>', ['a']] as $cookie) {
            $_COOKIE = ['bida_device' => $cookie];
            $this->assertMatchesRegularExpression('/^[0-9a-f]{32}$/', Device::current());
        }
    }

    public function testASignedPushIsAJob(): void
    {
        $job = (new PushReceiver('whsec_' . base64_encode('key')))->verify(self::signed('key', time()), self::BODY);
        $this->assertSame(['7', "\xff"], [$job->id, $job->payload]);
    }

    public function badPushes(): array
    {
        return [
            'another key' => [self::signed('other', time()), self::BODY],
            'another body' => [self::signed('key', time()), self::BODY . ' '],
            'stale' => [self::signed('key', time() - 400), self::BODY],
            'unsigned' => [[], self::BODY],
        ];
    }

    /** @dataProvider badPushes */
    public function testAnyOtherPushIsRefused(array $headers, string $body): void
    {
        $this->expectException(BadSignature::class);
        (new PushReceiver('whsec_' . base64_encode('key')))->verify($headers, $body);
    }

    public function testAnOutboxThrowsEvenIfItsPdoIsSilent(): void
    {
        $db = new \PDO('sqlite::memory:', options: [\PDO::ATTR_ERRMODE => \PDO::ERRMODE_SILENT]);

        $this->expectExceptionMessage('no such table');
        (new Client(new Outbox($db)))->jobs->post('q', 1);
    }
}
