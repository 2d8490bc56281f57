<?php

declare(strict_types=1);

namespace Bida;

use Bida\Error\BidaError;
use Bida\Error\OutcomeUnknown;
use Bida\Error\Unavailable;

/**
 * Extends a worker's lease from a second process. A signal could not: PHP runs no handler during a
 * query or a transfer. That process gets a line for each change, and ends when the worker does.
 *
 * @internal
 */
final class LeaseKeeper
{
    /** Two extensions in a row can then fail, and the lease still holds. */
    private const TURNS_A_LEASE = 4;

    /** It reads no more often than this, so quick jobs do not each wake it. */
    private const REST_MICROSECONDS = 20_000;

    /** A finished job is acked by the worker's next request, or else by the keeper after this wait. */
    private const ACK_AFTER_SECONDS = 0.05;

    /** @var resource|null */
    private $process = null;

    /** @var array<int, resource> */
    private array $pipes = [];

    public function __construct(
        private readonly Http $http,
        private readonly float $lease,
        private readonly float $timeLimit,
    ) {
    }

    /** From now on it keeps this job's lease, or none. */
    public function keep(?Job $job): void
    {
        $this->tell($job === null ? null : [$job->id, $job->token, false]);
    }

    /** It acks this job soon, unless it is told something else first. It does so even if the worker dies. */
    public function ackSoon(Job $job): void
    {
        $this->tell([$job->id, $job->token, true]);
    }

    public function close(): void
    {
        if ($this->process !== null) {
            proc_terminate($this->process, 9); // it may be in a request, and has nothing to lose
            proc_close($this->process);
            $this->process = null;
        }
    }

    private function open(): void
    {
        if (!function_exists('proc_open')) {
            throw new \RuntimeException('a worker needs proc_open; remove it from disable_functions in php.ini');
        }

        $code = 'require $argv[1]; Bida\LeaseKeeper::serve();';
        $command = [PHP_BINARY, '-r', $code, dirname(__DIR__) . '/autoload.php'];

        $this->process = proc_open($command, [['pipe', 'r']], $this->pipes)
            ?: throw new \RuntimeException('cannot start the process that extends leases');

        // Not as arguments, where anyone could read the token.
        $this->write([$this->http->arguments(), $this->lease, $this->timeLimit]);
    }

    /** @param list<mixed>|null $line */
    private function tell(?array $line): void
    {
        if (!$this->write($line)) {
            $this->close();
            $this->open();
            $this->write($line);
        }
    }

    /**
     * False if the process has not been started, or has ended.
     *
     * @param list<mixed>|null $line
     */
    private function write(?array $line): bool
    {
        return $this->process !== null && @fwrite($this->pipes[0], ' ' . Json::encode($line) . "\n") !== false;
    }

    /** The second process. */
    public static function serve(): void
    {
        // A signal to the whole group lets the worker finish its job, which still needs its lease.
        if (function_exists('pcntl_signal')) {
            pcntl_signal(SIGTERM, SIG_IGN);
            pcntl_signal(SIGINT, SIG_IGN);
        }

        [$arguments, $lease, $timeLimit] = Json::decode((string) fgets(STDIN));
        $keeper = new self(new Http(...$arguments), $lease, $timeLimit);
        stream_set_blocking(STDIN, false);

        while (!feof(STDIN)) {
            usleep(self::REST_MICROSECONDS);
            $held = self::readLatest();
            if ($held === null) {
                continue;
            }

            [$id, $token, $isDone] = $held;
            $job = new Job($id, '', 0, null, token: $token);
            $isDone ? $keeper->ackUnlessTold($job) : $keeper->extendUntilTold($job);
        }
    }

    /**
     * Waits for lines, and decodes the last of them.
     *
     * @return array{string, string, bool}|null
     */
    private static function readLatest(): ?array
    {
        self::hasNews(null);
        $lines = explode("\n", trim((string) stream_get_contents(STDIN)));

        return end($lines) === '' ? null : Json::decode(end($lines));
    }

    private function ackUnlessTold(Job $job): void
    {
        $jobs = new Api\Jobs($this->http);
        $limit = microtime(true) + $this->lease;

        // The end of the input is not news here: the worker has died, and cannot ack the job itself.
        while ((!self::hasNews(self::ACK_AFTER_SECONDS) || self::isAtEnd()) && microtime(true) < $limit) {
            try {
                $jobs->ack($job);
                return;
            } catch (Unavailable | OutcomeUnknown) {
                sleep(1);
            } catch (BidaError) {
                return;
            }
        }
    }

    /** It may use up the first byte of a line, which is why each line starts with a space. */
    private static function isAtEnd(): bool
    {
        return fgetc(STDIN) === false && feof(STDIN);
    }

    private function extendUntilTold(Job $job): void
    {
        $jobs = new Api\Jobs($this->http);
        $limit = microtime(true) + $this->timeLimit;

        while (!self::hasNews($this->lease / self::TURNS_A_LEASE) && microtime(true) < $limit) {
            try {
                $jobs->extend($job, lease: $this->lease);
            } catch (BidaError) {
                continue; // the worker learns what became of the lease when it reports
            }
        }
    }

    /** @param ?float $seconds Null waits for as long as it takes. */
    private static function hasNews(?float $seconds): bool
    {
        $readable = [STDIN];
        $none = null;
        $timeout = $seconds === null ? [null] : [0, (int) ($seconds * 1e6)];

        return stream_select($readable, $none, $none, ...$timeout) !== 0;
    }
}
