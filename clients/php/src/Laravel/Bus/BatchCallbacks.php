<?php

declare(strict_types=1);

namespace Bida\Laravel\Bus;

use Bida\Laravel\BidaManager;
use Bida\Laravel\Queue\BidaJob;
use Illuminate\Bus\BatchRepository;
use Illuminate\Bus\Events\BatchFinished;

/** Runs a batch's callbacks. bida posts them as jobs, so a worker that dies cannot lose them. */
final class BatchCallbacks
{
    /** This marks such a job. */
    public const PAYLOAD = 'laravel';

    private const TURN_MICROSECONDS = 100_000;
    private const MOST_TURNS = 300;

    public function __construct(private readonly BatchRepository $batches, private readonly BidaManager $bida)
    {
    }

    public function handle(BidaJob $job): void
    {
        ['event' => $event, 'batch' => $asItWas] = $job->source->payload;
        $batch = $this->batches->find($asItWas['id']);

        // Laravel runs no callback for a batch that never had a job.
        if ($batch instanceof BidaBatch && $asItWas['counts']['total'] > 0) {
            $event === 'catch'
                ? $batch->runCallbacks('catch', self::exceptionOf($job->source->payload['item']['error'] ?? ''))
                : $this->finish($batch, $asItWas['state'] === 'succeeded');
        }
        $job->delete();
    }

    private function finish(BidaBatch $batch, bool $hasSucceeded): void
    {
        if ($hasSucceeded && class_exists(BatchFinished::class)) {
            event(new BatchFinished($batch));
        }
        if ($hasSucceeded) {
            $batch->runCallbacks('then');
        } elseif ($batch->hasCatchCallbacks()) {
            $this->awaitCatch($batch);
        }
        $batch->runCallbacks('finally');
    }

    /** `catch` was queued first, but another worker may still be running it. */
    private function awaitCatch(BidaBatch $batch): void
    {
        for ($turn = 0; $turn < self::MOST_TURNS; $turn++) {
            $running = iterator_to_array($this->bida->client()->jobs->list(reference: $batch->id, state: 'running'));

            if (!in_array('catch', array_column(array_column($running, 'payload'), 'event'), true)) {
                return;
            }
            usleep(self::TURN_MICROSECONDS);
        }
    }

    /** Only the class and the message of the job's exception have been kept. */
    private static function exceptionOf(string $error): \Throwable
    {
        [$class, $message] = explode(': ', $error, 2) + ['', ''];

        try {
            $base = is_a($class, \Error::class, true) ? \Error::class : \Exception::class;
            if (is_a($class, $base, true)) {
                $exception = (new \ReflectionClass($class))->newInstanceWithoutConstructor();
                (new \ReflectionProperty($base, 'message'))->setValue($exception, $message);
                return $exception;
            }
        } catch (\ReflectionException | \Error) {
            return new \RuntimeException($error); // some classes cannot be made that way
        }
        return new \RuntimeException($error);
    }
}
