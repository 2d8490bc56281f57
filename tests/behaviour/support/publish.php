<?php

// Publishes each line of standard input, as a shop's PHP code would, and waits for the confirmations.
// A line is a JSON list of the body in Base64 and the message_id, which may be null.
// With no lines, it prints how many messages the queue of that name has ready.
// With no exchange, they go to a quorum queue of that name, which drops what is handed back to it.
// The exchange "transient" and its queue are not durable.

declare(strict_types=1);

use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Message\AMQPMessage;
use PhpAmqpLib\Wire\AMQPTable;

require '/usr/share/php/PhpAmqpLib/autoload.php';

[, $port, $exchange, $key] = $argv;
$connection = new AMQPStreamConnection('127.0.0.1', (int) $port, 'shop', 'p@ss/word', 'orders');
$channel = $connection->channel();
$channel->confirm_select();
$count = 0;

if ($exchange === 'transient') {
    $channel->exchange_declare($exchange, 'fanout', durable: false, auto_delete: false);
    $channel->queue_declare($key, durable: false, auto_delete: false);
    $channel->queue_bind($key, $exchange);
}

while (($line = fgets(STDIN)) !== false) {
    if ($exchange === '' && $count === 0) {
        $arguments = new AMQPTable(['x-queue-type' => 'quorum', 'x-delivery-limit' => 0]);
        $channel->queue_declare($key, durable: true, auto_delete: false, arguments: $arguments);
    }
    [$body, $id] = json_decode($line);
    $properties = ['delivery_mode' => 2] + ($id === null ? [] : ['message_id' => $id]);
    $channel->basic_publish(new AMQPMessage(base64_decode($body), $properties), $exchange, $key);
    if (++$count % 1000 === 0) {
        $channel->wait_for_pending_acks(60);
    }
}
$channel->wait_for_pending_acks(60);

if ($count === 0) {
    echo $channel->queue_declare($key, passive: true)[1];
}
$connection->close();
