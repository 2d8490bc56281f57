<?php

namespace App;

use Illuminate\Bus\Batchable;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Queue\SerializesModels;
use Illuminate\Support\Facades\DB;
use Illuminate\Support\Facades\Notification;

/** It notes each attempt, and does what its script says for that attempt. A file "fixed-NAME" overrides that. */
class Job implements ShouldQueue
{
    use Batchable;
    use InteractsWithQueue;
    use Queueable;
    use SerializesModels;

    public function __construct(
        public string $name,
        public array $script = ['return'],
        public ?int $tries = null,
        public array|int|null $backoff = null,
        public ?int $timeout = null,
        public ?int $maxExceptions = null,
        public bool $failOnTimeout = false,
        public ?int $seconds = null,
        public array $bida = [],
        protected ?Order $order = null,
    ) {
    }

    public function handle(): void
    {
        if ($this->batch()?->cancelled()) {
            return;
        }
        $attempt = $this->attempts(); // beanstalk asks the server, which a test may stop once it has the note
        Notes::add($this->name, $attempt);

        $script = file_exists("fixed-$this->name") ? ['return'] : $this->script;
        foreach (explode(',', $script[$attempt - 1] ?? last($script)) as $step) {
            $this->perform(...explode(' ', $step));
        }
    }

    private function perform(string $verb, string $argument = '0'): void
    {
        match ($verb) {
            'return' => null,
            'throw' => throw new \DomainException("$this->name is broken"),
            'fail' => $this->fail(new \LogicException('given up')),
            'release' => $this->release((int) $argument),
            'delete' => $this->delete(),
            'sleep' => sleep((int) $argument),
            'await' => self::await($argument),
            'echo' => print('noise'),
            'exit' => exit(),
            'kill' => posix_kill(getmypid(), SIGKILL),
            'add' => $this->batch()->add([new Job($argument)]),
            'add-in-transaction' => DB::transaction(fn () => $this->perform('add', $argument)),
            'cancel' => $this->batch()->cancel(),
            'chain' => (clone $this)->dispatchNextJobInChain(),
            'notify' => Notification::route('bida', '13800138000')->notify(new Text($argument)),
            'notify-later' => Notification::route('bida', '13800138000')->notify(new QueuedText($argument)),
        };
    }

    private static function await(string $file): void
    {
        while (!file_exists($file)) {
            usleep(20_000);
        }
    }

    public function failed(?\Throwable $error): void
    {
        $isOutOfTries = $error instanceof \Illuminate\Queue\MaxAttemptsExceededException;
        Notes::add($this->name, 'failed: ' . ($isOutOfTries ? 'out of tries' : $error->getMessage()));
    }

    public function retryUntil(): ?int
    {
        return $this->seconds === null ? null : time() + $this->seconds;
    }

    public function bidaKey(): ?string
    {
        return $this->bida['key'] ?? null;
    }

    public function bidaGroup(): ?string
    {
        return $this->bida['group'] ?? null;
    }

    public function bidaReference(): ?string
    {
        return $this->bida['reference'] ?? null;
    }

    public function bidaDebounce(): mixed
    {
        return $this->bida['debounce'] ?? null;
    }

    public function bidaUnique(): ?string
    {
        return $this->bida['unique'] ?? null;
    }
}
