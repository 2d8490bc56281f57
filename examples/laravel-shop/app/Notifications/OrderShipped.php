<?php

declare(strict_types=1);

namespace App\Notifications;

use App\Models\Order;
use Bida\Laravel\Notifications\BidaMessage;
use Illuminate\Notifications\Notification;

final class OrderShipped extends Notification
{
    public function __construct(private string $number)
    {
    }

    /** @return list<string> */
    public function via(Order $order): array
    {
        return ['bida'];
    }

    public function toBida(Order $order): BidaMessage
    {
        return BidaMessage::text("Order $order->id has shipped as $this->number")->with(reference: $order->id);
    }
}
