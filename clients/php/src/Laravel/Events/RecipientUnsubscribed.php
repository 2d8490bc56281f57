<?php

declare(strict_types=1);

namespace Bida\Laravel\Events;

/** A customer has stopped promotions with an unsubscribe link. */
final class RecipientUnsubscribed extends EventReceived
{
}
