<?php

declare(strict_types=1);

return [
    'url' => env('BIDA_URL', 'http://127.0.0.1:8740'),

    // The site's own token, which has the role "app".
    'token' => env('BIDA_TOKEN'),

    // The commands that retry or clear jobs use this token, which has the role "admin".
    'admin_token' => env('BIDA_ADMIN_TOKEN'),

    // Each try may take this many seconds. 12 retries outlast a restart of about 20 seconds.
    'timeout' => 10,
    'retries' => 12,

    // Options for cURL, such as [CURLOPT_CAINFO => '/etc/ssl/shop-ca.pem'].
    'curl' => [],

    // Name a database connection here, and what you dispatch in its transactions commits with them.
    'outbox' => [
        'connection' => env('BIDA_OUTBOX'),
        'table' => 'bida_outbox',
    ],

    // With a secret, the site has a route that runs the jobs which bida pushes to it.
    // The last three are the defaults for a job that has none, as with the options of queue:work.
    'push' => [
        'secret' => env('BIDA_PUSH_SECRET'),
        'path' => 'bida/jobs',
        'tries' => 1,
        'backoff' => 0,
        'timeout' => 60,
    ],

    // For jobs that Laravel has not dispatched, such as the payouts of red packets: the name of
    // each queue, with an invokable class that gets the Bida\Job.
    'handlers' => [],
];
