<?php

declare(strict_types=1);

return [
    'handlers' => ['wallet' => App\Wallet\CreditPayout::class],
];
