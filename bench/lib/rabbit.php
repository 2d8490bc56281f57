<?php

// The peer of the collectors' benchmark, and the filling of its queue.
// Usage: php rabbit.php fill AMQP_PORT COUNT | php rabbit.php consume AMQP_PORT COUNT MYSQL_PORT

// phpcs:disable PSR1.Files.SideEffects -- it is a script

declare(strict_types=1);

use PhpAmqpLib\Channel\AMQPChannel;
use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Message\AMQPMessage;

require '/usr/share/php/PhpAmqpLib/autoload.php';

const ROWS = 50;
const PREFETCH = 2000;
const COLUMNS = ['mailno', 'callTime', 'ringTime', 'note'];

function fill(AMQPChannel $channel, int $count): void
{
    $channel->confirm_select();
    for ($n = 1; $n <= $count; $n++) {
        $call = ['mailno' => 'SF' . (10 ** 12 + $n), 'callTime' => $n, 'ringTime' => 12];
        $body = json_encode($call + ['businessType' => 'delivery', 'note' => str_repeat('x', 100)]);
        $channel->batch_basic_publish(new AMQPMessage($body, ['delivery_mode' => 2]), '', 'calls');
        if ($n % 1000 === 0 || $n === $count) {
            $channel->publish_batch();
            $channel->wait_for_pending_acks(60);
        }
    }
}

// One prepared insert and then one ack for each 50 messages, with many more on their way.
function consume(AMQPChannel $channel, int $count, int $mysqlPort): void
{
    $db = new PDO("mysql:host=127.0.0.1;port=$mysqlPort;dbname=test", 'root');
    $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, false);
    $rows = implode(',', array_fill(0, ROWS, '(?,?,?,?)'));
    $insert = $db->prepare("INSERT INTO call_log (mailno, call_time, ring_time, note) VALUES $rows");
    $values = [];

    $take = function (AMQPMessage $message) use ($insert, &$values, &$count): void {
        $call = json_decode($message->getBody(), true);
        foreach ($call['businessType'] === 'delivery' ? COLUMNS : [] as $column) {
            $values[] = $call[$column];
        }
        if (count($values) === ROWS * count(COLUMNS)) {
            $insert->execute($values);
            $message->ack(true);
            $values = [];
        }
        $count--;
    };

    $channel->basic_qos(0, PREFETCH, false);
    $channel->basic_consume('calls', callback: $take);
    while ($count > 0) {
        $channel->wait();
    }
}

$connection = new AMQPStreamConnection('127.0.0.1', (int) $argv[2], 'guest', 'guest');
$channel = $connection->channel();
$channel->queue_declare('calls', durable: true, auto_delete: false);

if ($argv[1] === 'fill') {
    fill($channel, (int) $argv[3]);
} else {
    consume($channel, (int) $argv[3], (int) $argv[4]);
}
$connection->close();
