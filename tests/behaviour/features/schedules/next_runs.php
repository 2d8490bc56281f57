<?php

declare(strict_types=1);

// Reads a list of [expression, zone, Unix time], and prints the next three runs of each.
require 'Cron/autoload.php';

$runs = [];
foreach (json_decode((string) file_get_contents('php://stdin')) as [$expression, $zone, $after]) {
    $dates = (new Cron\CronExpression($expression))->getMultipleRunDates(3, "@$after", false, false, $zone);
    $runs[] = array_map(fn (DateTime $date): int => $date->getTimestamp(), $dates);
}
echo json_encode($runs);
