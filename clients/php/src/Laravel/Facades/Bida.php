<?php

declare(strict_types=1);

namespace Bida\Laravel\Facades;

use Bida\Laravel\BidaManager;
use Illuminate\Support\Facades\Facade;

/**
 * @method static \Bida\Api\Jobs jobs()
 * @method static \Bida\Api\Queues queues()
 * @method static \Bida\Api\Schedules schedules()
 * @method static \Bida\Api\Messages messages()
 * @method static \Bida\Api\Files files()
 * @method static \Bida\Api\Verifications verifications()
 * @method static \Bida\Api\Recipients recipients()
 * @method static \Bida\Api\Batches batches()
 * @method static \Bida\Api\Parcels parcels()
 * @method static \Bida\Api\Carriers carriers()
 * @method static \Bida\Api\Collectors collectors()
 * @method static \Bida\Api\Packets packets()
 * @method static \Bida\Api\System system()
 * @method static \Bida\Client client()
 * @method static \Bida\Client outbox()
 * @method static \Bida\Testing\Fake fake(array $replies = [])
 * @method static array sent(string|\Closure|null $match = null)
 * @method static array posted(string|\Closure|null $match = null)
 * @method static string code(string $to, string $purpose = 'login')
 * @method static void assertSent(string|\Closure|null $match = null)
 * @method static void assertNotSent(string|\Closure $match)
 * @method static void assertSentCount(int $count)
 * @method static void assertNothingSent()
 * @method static void assertPosted(string|\Closure|null $match = null)
 * @method static void assertNotPosted(string|\Closure $match)
 * @method static void assertNothingPosted()
 * @method static void assertTracked(string|\Closure|null $match = null)
 * @method static void assertRequested(string $route, ?\Closure $match = null)
 *
 * @see BidaManager
 */
final class Bida extends Facade
{
    protected static function getFacadeAccessor(): string
    {
        return BidaManager::class;
    }
}
