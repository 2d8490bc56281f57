<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Failure;
use Bida\Job;
use Bida\Laravel\Events;
use Illuminate\Contracts\Container\Container;

/** Runs a job that Laravel has not dispatched: one for a handler in the settings, or an event of bida's. */
final class OtherJobs
{
    private const EVENTS = [
        'message.sent' => Events\MessageSent::class,
        'message.delivered' => Events\MessageDelivered::class,
        'message.undelivered' => Events\MessageUndelivered::class,
        'message.failed' => Events\MessageFailed::class,
        'message.replied' => Events\MessageReplied::class,
        'recipient.unsubscribed' => Events\RecipientUnsubscribed::class,
        'parcel.changed' => Events\ParcelChanged::class,
    ];

    public function __construct(private readonly Container $app)
    {
    }

    public function handle(BidaJob $job): void
    {
        $source = $job->source;
        $handler = $this->app['config']['bida.handlers'][$source->queue] ?? null;

        if (self::isEvent($source)) {
            $this->raise($source);
        } elseif ($handler !== null) {
            $this->app->make($handler)($source);
        } else {
            throw new Failure("this is not a Laravel job; name a handler for $source->queue in config/bida.php");
        }
        $job->delete();
    }

    private static function isEvent(Job $job): bool
    {
        $payload = $job->payload;

        return is_array($payload)
            && array_keys($payload) === ['type', 'at', 'data']
            && is_string($payload['type'])
            && preg_match('/^(job|message|parcel)\.\w+$/D', $payload['type']) === 1;
    }

    private function raise(Job $job): void
    {
        ['type' => $type, 'at' => $at, 'data' => $data] = $job->payload;

        foreach (array_filter([Events\EventReceived::class, self::EVENTS[$type] ?? null]) as $class) {
            $this->app['events']->dispatch(new $class($job->id, $type, $at, $data));
        }
    }
}
