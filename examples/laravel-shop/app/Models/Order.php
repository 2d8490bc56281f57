<?php

declare(strict_types=1);

namespace App\Models;

use Illuminate\Database\Eloquent\Model;
use Illuminate\Notifications\Notifiable;

final class Order extends Model
{
    use Notifiable;

    /** @var list<string> */
    protected $fillable = ['phone', 'state', 'invoice'];

    public function routeNotificationForBida(): string
    {
        return $this->phone;
    }
}
