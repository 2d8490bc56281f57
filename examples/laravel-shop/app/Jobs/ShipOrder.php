<?php

declare(strict_types=1);

namespace App\Jobs;

use App\Models\Order;
use App\Notifications\OrderShipped;
use Bida\Laravel\Facades\Bida;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Queue\SerializesModels;

final class ShipOrder implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;
    use SerializesModels;

    public function __construct(public Order $order)
    {
    }

    public function bidaKey(): int
    {
        return $this->order->id;
    }

    public function bidaGroup(): string
    {
        return "order-{$this->order->id}";
    }

    public function handle(): void
    {
        $number = sprintf('SF%013d', $this->order->id);

        Bida::parcels()->track('sf', $number, reference: $this->order->id);
        $this->order->update(['state' => 'shipped']);
        $this->order->notify(new OrderShipped($number));
    }
}
