<?php

declare(strict_types=1);

namespace Bida;

use Bida\Error\BadSignature;

/** The endpoint of a pushed queue. It checks the Standard Webhooks signature of each job. */
final class PushReceiver
{
    private const PREFIX = 'whsec_';
    private const TOLERANCE_SECONDS = 300;

    private readonly string $key;

    /** @param string $secret The queue's, as in bida's settings. */
    public function __construct(#[\SensitiveParameter] string $secret)
    {
        $key = base64_decode(substr($secret, strlen(self::PREFIX)), true);
        if (!str_starts_with($secret, self::PREFIX) || $key === false || $key === '') {
            throw new \InvalidArgumentException('the secret must be "whsec_" followed by Base64');
        }
        $this->key = $key;
    }

    /**
     * @param array<string, string|list<string>> $headers In any letter case, as frameworks give them.
     * @throws BadSignature
     */
    public function verify(array $headers, string $body): Job
    {
        $headers = array_change_key_case($headers);
        $header = static fn (string $name): string => implode(' ', (array) ($headers["webhook-$name"] ?? ''));

        $signed = "{$header('id')}.{$header('timestamp')}.$body";
        $expected = 'v1,' . base64_encode(hash_hmac('sha256', $signed, $this->key, true));
        $matches = static fn (string $given): bool => hash_equals($expected, $given);

        if (array_filter(explode(' ', $header('signature')), $matches) === []) {
            throw new BadSignature('the push is not signed with this secret', 'bad_signature');
        }
        if (abs(time() - (int) $header('timestamp')) > self::TOLERANCE_SECONDS) {
            throw new BadSignature('the timestamp is off by more than 5 minutes; check the clocks', 'bad_timestamp');
        }
        return Job::fromItem(Json::decode($body));
    }

    /**
     * Answers the request that PHP is serving. The job succeeds if `$handler` returns.
     *
     * @param callable(Job): mixed $handler
     */
    public function handle(callable $handler): void
    {
        try {
            $job = $this->verify(getallheaders(), (string) file_get_contents('php://input'));
        } catch (BadSignature $error) {
            // It names no class, so the queue waits until the secret or the clock is put right.
            self::answer(401, ['error' => $error->getMessage()]);
            return;
        }

        // Output would send the status early, and exit() or a fatal error must not count as success.
        self::setStatus(500);
        ob_start(static fn (): string => '');
        $failure = Failure::from($handler, $job, $result);
        ob_end_clean();

        if ($failure !== null) {
            self::answer(500, $failure->fields() + ['trace' => $failure->trace()], $failure->retryAfter);
        } elseif ($result !== null) {
            self::answer(200, ['result' => $result]);
        } else {
            self::setStatus(204);
        }
    }

    /** Unlike http_response_code, this also replaces a status line that the handler has set. */
    private static function setStatus(int $status): void
    {
        header("HTTP/1.1 $status", true, $status);
    }

    /** @param array<string, mixed> $fields */
    private static function answer(int $status, array $fields, ?int $retryAfter = null): void
    {
        self::setStatus($status);
        header('Content-Type: application/json');
        if ($retryAfter !== null) {
            header("Retry-After: $retryAfter");
        }
        echo Json::encode($fields);
    }
}
