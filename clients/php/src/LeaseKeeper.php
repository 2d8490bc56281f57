<?php

declare(strict_types=1);

namespace Bida;

use Bida\Error\BidaError;

/**
 * Extends a worker's lease from a second process. A signal could not: PHP runs no handler during a
 * query or a transfer. That process reads one line for each job, and ends when the worker does.
 *
 * @internal
 */
final class LeaseKeeper
{
    /** Two extensions in a row can then fail, and the lease still holds. */
    private const TURNS_A_LEASE = 4;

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
        if ($this->process === null || !proc_get_status($this->process)['running']) {
            $this->close();
            $this->open();
        }
        $this->tell($job === null ? null : [$job->id, $job->token]);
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
        $this->tell([$this->http->arguments(), $this->lease, $this->timeLimit]);
    }

    /** @param list<mixed>|null $line */
    private function tell(?array $line): void
    {
        fwrite($this->pipes[0], Json::encode($line) . "\n");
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

        while (($line = fgets(STDIN)) !== false) {
            $held = Json::decode($line);
            if ($held !== null) {
                $keeper->extendUntilTold(new Job($held[0], '', 0, null, token: $held[1]));
            }
        }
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

    private static function hasNews(float $seconds): bool
    {
        $readable = [STDIN];
        $none = null;

        return stream_select($readable, $none, $none, 0, (int) ($seconds * 1e6)) !== 0;
    }
}
