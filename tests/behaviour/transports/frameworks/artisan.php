<?php

// The smallest Laravel application, in the working directory, on Debian's unmodified packages.

use Illuminate\Contracts\Console\Kernel;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Illuminate\Foundation;
use Illuminate\Support\Facades\Artisan;
use Symfony\Component\Console\Input\ArgvInput;
use Symfony\Component\Console\Output\ConsoleOutput;

require 'Illuminate/autoload.php';
require 'Pheanstalk/autoload.php';
require __DIR__ . '/SampleJob.php';

$app = new Foundation\Application(getcwd());
$app->singleton(Kernel::class, Foundation\Console\Kernel::class);
$app->singleton(ExceptionHandler::class, Foundation\Exceptions\Handler::class);
$app->booted(fn () => Artisan::command('do {code}', fn (string $code) => eval($code)));

exit($app->make(Kernel::class)->handle(new ArgvInput(), new ConsoleOutput()));
