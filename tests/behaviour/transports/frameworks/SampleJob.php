<?php

namespace App;

use Illuminate\Bus\Batchable;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;

/** A Laravel job that notes each attempt. It lasts, or throws, while a file of its name exists. */
class SampleJob implements ShouldQueue
{
    use Batchable;
    use InteractsWithQueue;
    use Queueable;

    public function __construct(
        public string $name,
        public ?int $tries = null,
        public array|int|null $backoff = null,
        public ?float $retryUntil = null,
    ) {
    }

    public function handle(): void
    {
        self::note([$this->name, $this->attempts(), microtime(true)]);
        while (file_exists("slow-$this->name")) {
            usleep(20_000);
        }
        if (file_exists("broken-$this->name")) {
            throw new \RuntimeException("$this->name is broken");
        }
    }

    public static function note(array $entry): void
    {
        file_put_contents('notes', json_encode($entry) . "\n", FILE_APPEND);
    }
}
