<?php

namespace App;

/** What has happened, for the tests to read. */
class Notes
{
    public static function add(string $name, string|int $what): void
    {
        file_put_contents('notes', json_encode([$name, (string) $what, microtime(true)]) . "\n", FILE_APPEND);
    }

    public function __invoke(\Bida\Job $job): void
    {
        self::add('handler', "{$job->payload['n']} $job->attempt");
        $job->attempt === 1 ? throw new \RuntimeException('again') : throw new \Bida\Failure('no such user');
    }
}
