<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Job;

/** The way by which bida learns how an attempt has ended. */
interface Reporter
{
    public function succeed(Job $job): void;

    /** @param array<string, mixed> $fields Those of a failure report: class, error, trace and delay. */
    public function fail(Job $job, array $fields): void;
}
