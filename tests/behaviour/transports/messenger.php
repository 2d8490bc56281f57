<?php

// Sends three messages through Symfony's own transport and worker, and prints what becomes of them.

use Symfony\Component\Messenger;
use Symfony\Component\Messenger\Bridge\Beanstalkd\Transport\BeanstalkdTransportFactory;

require 'Symfony/Component/Messenger/Bridge/Beanstalkd/autoload.php';

$serializer = new Messenger\Transport\Serialization\PhpSerializer();
$transport = (new BeanstalkdTransportFactory())->createTransport($argv[1], [], $serializer);

$delay = [new Messenger\Stamp\DelayStamp(1000)];
foreach (['late' => $delay, 'good' => [], 'bad' => []] as $name => $stamps) {
    $transport->send(new Messenger\Envelope((object) ['name' => $name], $stamps));
}
echo "ready {$transport->getMessageCount()}\n";

$handle = function (stdClass $message) use (&$worker): void {
    echo "handling $message->name\n";
    match ($message->name) {
        'good' => null,
        'bad' => throw new RuntimeException('the worker rejects this one'),
        'late' => $worker->stop(),
    };
};
$handlers = new Messenger\Handler\HandlersLocator([stdClass::class => [$handle]]);
$bus = new Messenger\MessageBus([new Messenger\Middleware\HandleMessageMiddleware($handlers)]);
$worker = new Messenger\Worker([$transport], $bus);
$worker->run(['sleep' => 0]);
