<?php

declare(strict_types=1);

namespace Bench;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;

final class EmptyJob implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;

    public int $order = 1042;

    public function handle(): void
    {
    }
}
