<?php

declare(strict_types=1);

namespace Bida\Laravel\Events;

/** A provider has accepted a message. */
final class MessageSent extends EventReceived
{
}
