<?php

declare(strict_types=1);

namespace Bida\Laravel\Scheduling;

use Bida\Error\NotFound;
use Bida\Laravel\BidaManager;
use Bida\Laravel\Queue\BidaConnector;
use Illuminate\Console\Command;

/** Saves the schedule that takes the place of Laravel's line in the crontab. */
final class ScheduleCommand extends Command
{
    /** @var string */
    protected $signature = 'bida:schedule
        {--queue= : The queue whose worker runs the scheduler}
        {--name=laravel : The name of the schedule in bida}
        {--delete : Delete the schedule}';

    /** @var string */
    protected $description = "Have bida run Laravel's scheduler every minute";

    public function handle(BidaManager $bida, BidaConnector $connector): int
    {
        $name = $this->option('name');
        $connection = $connector->connectionName();

        if ($this->option('delete')) {
            return $this->delete($bida, $name);
        }
        if ($connection === null) {
            $this->error('No queue connection uses bida. Set QUEUE_CONNECTION=bida first.');
            return self::FAILURE;
        }

        $queue = $this->laravel['queue']->connection($connection)->getQueue($this->option('queue'));
        $bida->client()->schedules->put(
            $name,
            cron: '* * * * *',
            timezone: 'UTC',
            queue: $queue,
            payload: ['job' => RunScheduler::class . '@handle', 'maxTries' => 1, 'timeout' => 0],
            overlap: 'allow',
            missed: 'all',
        );
        $this->info("bida runs the scheduler every minute, as a job in the queue [$queue].");
        return self::SUCCESS;
    }

    private function delete(BidaManager $bida, string $name): int
    {
        try {
            $bida->client()->schedules->delete($name);
            $this->info("The schedule [$name] is deleted.");
        } catch (NotFound) {
            $this->info("There is no schedule [$name].");
        }
        return self::SUCCESS;
    }
}
