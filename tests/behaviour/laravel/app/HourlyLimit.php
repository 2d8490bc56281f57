<?php

namespace App;

use Illuminate\Cache\RateLimiter;
use Illuminate\Cache\RateLimiting\Limit;
use Illuminate\Queue\Middleware\RateLimited;

/** Laravel's RateLimited, with one job an hour. It releases the others without a wait. */
class HourlyLimit extends RateLimited
{
    public function __construct()
    {
        parent::__construct('hourly');
    }

    public function handle($job, $next)
    {
        app(RateLimiter::class)->for('hourly', fn () => Limit::perHour(1));
        return parent::handle($job, $next);
    }

    protected function getTimeUntilNextRetry($key)
    {
        return 0;
    }
}
