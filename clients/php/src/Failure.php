<?php

declare(strict_types=1);

namespace Bida;

/** A handler throws this to name the class of its failure. Any other exception is transient. */
final class Failure extends \RuntimeException
{
    private const CLASSES = [
        'transient', 'rate_limited', 'balance', 'auth', 'invalid_recipient', 'content', 'permanent', 'unknown',
    ];
    private const LONGEST_WAIT = 365 * 86400;

    public readonly ?int $retryAfter;

    /**
     * @param string $class Such as transient, rate_limited or permanent.
     * @param ?int $retryAfter The least wait before the next attempt, in seconds.
     */
    public function __construct(string $message, public readonly string $class = 'permanent', ?int $retryAfter = null)
    {
        if (!in_array($class, self::CLASSES, true)) {
            throw new \InvalidArgumentException("\"$class\" is not a valid error class; the failure was: $message");
        }
        parent::__construct($message);
        $this->retryAfter = $retryAfter === null ? null : max(0, min($retryAfter, self::LONGEST_WAIT));
    }

    /**
     * Runs a handler. Null if it returns.
     *
     * @param callable(Job): mixed $handler
     */
    public static function from(callable $handler, Job $job): ?self
    {
        try {
            $handler($job);
            return null;
        } catch (Failure $failure) {
            return $failure;
        } catch (\Throwable $thrown) {
            return new self($thrown::class . ': ' . $thrown->getMessage(), 'transient');
        }
    }

    /**
     * As bida takes them. The message may quote any bytes, and must not keep the report from leaving.
     *
     * @return array{error: string, class: string}
     */
    public function fields(): array
    {
        $error = Json::decode(Json::encode(substr($this->getMessage(), 0, 2000), JSON_INVALID_UTF8_SUBSTITUTE));
        return ['error' => str_replace("\0", '?', $error), 'class' => $this->class];
    }
}
