<?php

declare(strict_types=1);

namespace Bida;

/**
 * What a worker says of itself when it asks for a job.
 *
 * If the reply to a lease is lost, bida believes that this worker has the job. So the worker says
 * that it is idle after each failed request, and bida takes such a job back with no attempt spent.
 *
 * @internal
 */
final class WorkerIdentity
{
    /** libcurl may also repeat a request without telling us, so it says so this often anyway. */
    private const IDLE_EVERY_SECONDS = 2.0;

    /** @var array{host: ?string, worker: string} */
    private readonly array $names;

    /** @var array<string, array{float, int}> By queue: when it last said so, and the failures until then. */
    private array $lastIdle = [];

    public function __construct(private readonly Http $http)
    {
        // In containers, two workers can have the same host name and process id.
        $process = function_exists('getmypid') ? getmypid() : 0;
        $this->names = ['host' => gethostname() ?: null, 'worker' => "$process-" . bin2hex(random_bytes(3))];
    }

    /** @return array<string, mixed> Fields for a request for a lease. */
    public function fields(string $queue, bool $isIdle = true): array
    {
        [$saidAt, $failureCount] = $this->lastIdle[$queue] ?? [0.0, 0];
        $isDue = $failureCount !== $this->http->failureCount() || microtime(true) > $saidAt + self::IDLE_EVERY_SECONDS;

        if (!$isIdle || !$isDue) {
            return $this->names;
        }
        $this->lastIdle[$queue] = [microtime(true), $this->http->failureCount()];
        return $this->names + ['idle' => true];
    }
}
