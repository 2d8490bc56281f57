<?php

declare(strict_types=1);

namespace Bida\Error;

/** 422: the login code is wrong. `triesLeft` says how many more guesses it allows. */
final class WrongCode extends BidaError
{
}
