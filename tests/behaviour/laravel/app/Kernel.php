<?php

namespace App;

use Illuminate\Console\Scheduling\Schedule;
use Illuminate\Queue\Events\Looping;
use Illuminate\Support\Facades\Event;

class Kernel extends \Illuminate\Foundation\Console\Kernel
{
    protected function commands(): void
    {
        // A closure can be serialized only if its code is in a file.
        $this->command('do {file}', function (string $file): void {
            require $file;
        });

        Event::listen(Looping::class, function (): void {
            if (file_exists('die-between-jobs') && filesize('notes') > 0) {
                posix_kill(getmypid(), SIGKILL);
            }
        });
    }

    protected function schedule(Schedule $schedule): void
    {
        foreach (range(0, 59) as $minute) {
            $schedule->call(fn () => Notes::add('schedule', "minute $minute"))->hourlyAt($minute);
        }
    }
}
