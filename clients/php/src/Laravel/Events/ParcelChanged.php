<?php

declare(strict_types=1);

namespace Bida\Laravel\Events;

/** A parcel has a new status. */
final class ParcelChanged extends EventReceived
{
}
