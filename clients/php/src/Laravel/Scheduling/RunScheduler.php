<?php

declare(strict_types=1);

namespace Bida\Laravel\Scheduling;

use Bida\Laravel\Queue\BidaJob;
use Illuminate\Console\Application;
use Illuminate\Support\Facades\Log;
use Symfony\Component\Process\Process;

/** The job that stands for one minute of the scheduler. */
final class RunScheduler
{
    /** After a longer outage, a burst of old runs would do more harm than the gap that cron leaves. */
    private const MOST_SECONDS_LATE = 600;

    /** It needs a new process, as Laravel reads the time while it defines the schedule. */
    public function handle(BidaJob $job): void
    {
        $minute = (int) strtotime($job->source->scheduledFor ?? 'now');

        if (time() - $minute > self::MOST_SECONDS_LATE) {
            Log::warning("The scheduler's run for {$job->source->scheduledFor} is too late, and was skipped.");
        } else {
            $command = Application::formatCommandString("bida:run-schedule $minute");
            Process::fromShellCommandline($command, base_path(), timeout: null)->mustRun();
        }
        $job->delete();
    }
}
