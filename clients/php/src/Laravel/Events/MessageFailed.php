<?php

declare(strict_types=1);

namespace Bida\Laravel\Events;

/** A message could not be sent, and will not be tried again. */
final class MessageFailed extends EventReceived
{
}
