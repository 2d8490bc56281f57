<?php

declare(strict_types=1);

namespace Bida\Laravel\Events;

/** A receipt says that a message has not arrived. */
final class MessageUndelivered extends EventReceived
{
}
