<?php

declare(strict_types=1);

namespace Bida\Laravel\Scheduling;

use Illuminate\Console\Command;
use Illuminate\Console\Scheduling\Schedule;
use Illuminate\Support\Carbon;

/** Does what schedule:run does, but for a given minute. A job that starts late then misses no task. */
final class RunScheduleCommand extends Command
{
    /** @var string */
    protected $signature = 'bida:run-schedule {time : In Unix seconds}';

    /** @var string */
    protected $description = 'Run the scheduled commands that were due at a time';

    /** @var bool */
    protected $hidden = true;

    public function handle(Schedule $schedule): int
    {
        $time = Carbon::createFromTimestamp((int) $this->argument('time'), date_default_timezone_get());

        $this->laravel->instance(Schedule::class, new ScheduleAt($schedule, $time));
        return $this->call('schedule:run');
    }
}
