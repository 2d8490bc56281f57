<?php

declare(strict_types=1);

namespace App\Providers;

use App\Models\Order;
use Bida\Laravel\Events\MessageFailed;
use Bida\Laravel\Events\ParcelChanged;
use Illuminate\Support\Facades\Event;
use Illuminate\Support\Facades\Log;
use Illuminate\Support\ServiceProvider;

final class AppServiceProvider extends ServiceProvider
{
    public function boot(): void
    {
        $this->loadRoutesFrom(base_path('routes/web.php'));

        Event::listen(function (ParcelChanged $event): void {
            Order::whereKey($event->data['reference'])->update(['state' => $event->data['status']]);
        });
        Event::listen(function (MessageFailed $event): void {
            Log::warning("The SMS about order {$event->data['reference']} has failed.");
        });
    }
}
