<?php

// The smallest Laravel application, in the working directory, which has its settings.

declare(strict_types=1);

use Illuminate\Contracts;
use Illuminate\Foundation;
use Illuminate\Support\Facades\Artisan;
use Symfony\Component\Console\Input\ArgvInput;
use Symfony\Component\Console\Output\ConsoleOutput;

require 'Illuminate/autoload.php';
require __DIR__ . '/../../clients/php/autoload.php';
require __DIR__ . '/EmptyJob.php';

/** Prints how many jobs it has dispatched between two Unix times. */
$dispatch = function (string $start, string $end): void {
    for ($count = 0; ($now = microtime(true)) < (float) $end; $count += $now >= (float) $start ? 1 : 0) {
        dispatch(new Bench\EmptyJob());
    }
    echo $count;
};

$fill = function (string $count): void {
    foreach (array_chunk(range(1, (int) $count), 1000) as $part) {
        app('queue')->bulk(array_map(fn (): object => new Bench\EmptyJob(), $part));
    }
};

$app = new Foundation\Application(getcwd());
$app->singleton(Contracts\Console\Kernel::class, Foundation\Console\Kernel::class);
$app->singleton(Contracts\Debug\ExceptionHandler::class, Foundation\Exceptions\Handler::class);
$app->booted(function () use ($dispatch, $fill): void {
    Artisan::command('dispatch {start} {end}', $dispatch);
    Artisan::command('fill {count}', $fill);
});

exit($app->make(Contracts\Console\Kernel::class)->handle(new ArgvInput(), new ConsoleOutput()));
