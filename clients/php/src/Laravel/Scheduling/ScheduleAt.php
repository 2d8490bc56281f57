<?php

declare(strict_types=1);

namespace Bida\Laravel\Scheduling;

use Illuminate\Console\Scheduling\Event;
use Illuminate\Console\Scheduling\Schedule;
use Illuminate\Support\Carbon;
use Illuminate\Support\Collection;

/** The application's schedule, as schedule:run would have seen it at an earlier time. */
final class ScheduleAt extends Schedule
{
    public function __construct(private readonly Schedule $schedule, private readonly Carbon $time)
    {
        parent::__construct();
    }

    /** Laravel has no other way to ask what is due at a time. */
    public function dueEvents(mixed $app): Collection
    {
        Carbon::setTestNow($this->time);

        try {
            return $this->schedule->dueEvents($app);
        } finally {
            Carbon::setTestNow();
        }
    }

    public function serverShouldRun(Event $event, \DateTimeInterface $time): bool
    {
        return $this->schedule->serverShouldRun($event, $this->time);
    }
}
