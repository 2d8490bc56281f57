<?php

declare(strict_types=1);

namespace App\Wallet;

use Bida\Job;
use Illuminate\Support\Facades\DB;

/** A payout can arrive twice, so its id is the entry's key. */
final class CreditPayout
{
    public function __invoke(Job $job): void
    {
        ['user' => $user, 'amount' => $amount] = $job->payload;

        DB::table('wallet_entries')->insertOrIgnore(['job_id' => $job->id, 'user' => $user, 'amount' => $amount]);
    }
}
