<?php

declare(strict_types=1);

namespace Bida\Laravel\Bus;

use Bida\Client;
use Bida\Error\Conflict;
use Bida\Error\NotFound;
use Bida\Laravel\BidaManager;
use Illuminate\Queue\Console\RetryBatchCommand as LaravelCommand;

/** Retries a batch in one round, so that its skipped jobs run too, and its callbacks run once. */
final class RetryBatchCommand extends LaravelCommand
{
    public function handle(): int
    {
        $ids = (array) $this->argument('id');
        $ownIds = array_filter($ids, BidaBatchRepository::isOwnId(...));
        $results = array_map($this->retry(...), $ownIds);

        if ($ownIds !== [] && count($ownIds) < count($ids)) {
            $this->input->setArgument('id', array_diff($ids, $ownIds));
        }
        if ($ownIds === [] || count($ownIds) < count($ids)) {
            $results[] = (int) parent::handle();
        }
        return max($results);
    }

    private function retry(string $id): int
    {
        $fields = ['reason' => 'queue:retry-batch', 'idempotency_checked' => true];

        try {
            $reply = $this->laravel[BidaManager::class]->asAdmin(
                static fn (Client $admin): array => $admin->batches->retry($id, ...$fields),
            );
        } catch (Conflict | NotFound $error) {
            $this->error("The batch [$id] cannot be retried: {$error->getMessage()}");
            return self::FAILURE;
        }

        $this->info("Jobs of the batch [$id] that will run again: {$reply['count']}");
        return self::SUCCESS;
    }
}
