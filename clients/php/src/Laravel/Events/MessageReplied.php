<?php

declare(strict_types=1);

namespace Bida\Laravel\Events;

/** A customer has written back. */
final class MessageReplied extends EventReceived
{
}
