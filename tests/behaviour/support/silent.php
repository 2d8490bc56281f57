<?php

// Connects to RabbitMQ with a heartbeat of a second, sends nothing, and ends once the broker hangs up.

declare(strict_types=1);

use PhpAmqpLib\Connection\AMQPStreamConnection;

require '/usr/share/php/PhpAmqpLib/autoload.php';

$connection = new AMQPStreamConnection('127.0.0.1', (int) $argv[1], 'shop', 'p@ss/word', 'orders', heartbeat: 1);
$connection->set_close_on_destruct(false);
$socket = $connection->getIO()->getSocket();
stream_set_blocking($socket, true);

while (!feof($socket)) {
    fread($socket, 1024);
}
