<?php

declare(strict_types=1);

namespace Bida\Error;

/** 410: the packet's time is up, or the login code is used, too old or out of tries. */
final class Expired extends BidaError
{
}
