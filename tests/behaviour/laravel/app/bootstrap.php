<?php

// The smallest Laravel application, on Debian's unmodified packages. The tests write its settings.

use Illuminate\Contracts;
use Illuminate\Foundation;

require 'Illuminate/autoload.php';
require 'Pheanstalk/autoload.php';
require __DIR__ . '/../../../../clients/php/autoload.php';

spl_autoload_register(function (string $class): void {
    $file = __DIR__ . '/' . substr($class, strlen('App\\')) . '.php';
    if (str_starts_with($class, 'App\\') && is_file($file)) {
        require $file;
    }
});

chdir($folder);
$app = new Foundation\Application($folder);
$app->singleton(Contracts\Http\Kernel::class, Foundation\Http\Kernel::class);
$app->singleton(Contracts\Console\Kernel::class, App\Kernel::class);
$app->singleton(Contracts\Debug\ExceptionHandler::class, Foundation\Exceptions\Handler::class);
$app->booted(function () use ($app): void {
    $app['events']->listen('Bida\Laravel\Events\*', function (string $name, array $events): void {
        App\Notes::add('events', class_basename($name) . ' ' . $events[0]->type);
    });
});

return $app;
