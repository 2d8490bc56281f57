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
    private const LARGEST_RESULT = 65536;

    public readonly ?int $retryAfter;

    /**
     * @param string $class Such as transient, rate_limited or permanent.
     * @param ?int $retryAfter The least wait before the next attempt, in seconds.
     */
    public function __construct(
        string $message,
        public readonly string $class = 'permanent',
        ?int $retryAfter = null,
        ?\Throwable $previous = null,
    ) {
        if (!in_array($class, self::CLASSES, true)) {
            throw new \InvalidArgumentException("\"$class\" is not a valid error class; the failure was: $message");
        }
        parent::__construct($message, 0, $previous);
        $this->retryAfter = $retryAfter === null ? null : max(0, min($retryAfter, self::LONGEST_WAIT));
    }

    /**
     * Runs a handler. Null if it returns.
     *
     * @param callable(Job): mixed $handler
     * @param mixed $result Gets what the handler returns, if the job is a step.
     */
    public static function from(callable $handler, Job $job, mixed &$result = null): ?self
    {
        try {
            $returned = $handler($job);
            $result = $job->step === null ? null : self::checkResult($returned);
            return null;
        } catch (Failure $failure) {
            return $failure;
        } catch (\Throwable $thrown) {
            return self::of($thrown, 'transient');
        }
    }

    /** Its message starts with the name of the exception's class. */
    public static function of(\Throwable $thrown, string $class): self
    {
        $name = strstr($thrown::class . "\0", "\0", true); // that of an anonymous class goes on with a path
        return new self("$name: {$thrown->getMessage()}", $class, null, $thrown);
    }

    /** The step has done its work, so a result that cannot be sent must not make it run again. */
    private static function checkResult(mixed $result): mixed
    {
        try {
            $size = strlen(Json::encode($result));
        } catch (\Throwable $error) {
            throw new self("the step's result cannot be sent as JSON: {$error->getMessage()}");
        }
        if ($size > self::LARGEST_RESULT) {
            throw new self("the step's result has $size bytes, and the limit is 64 KB");
        }
        return $result;
    }

    /** It leaves out the arguments of the calls, as they may be secrets. */
    public function trace(): string
    {
        $thrown = $this->getPrevious() ?? $this;
        $lines = ["{$thrown->getFile()}({$thrown->getLine()})"];

        foreach ($thrown->getTrace() as $frame) {
            $place = isset($frame['file']) ? "{$frame['file']}({$frame['line']})" : '[internal]';
            $lines[] = "$place: " . ($frame['class'] ?? '') . ($frame['type'] ?? '') . $frame['function'];
        }
        return self::excerpt(implode("\n", $lines), 16384);
    }

    /**
     * As bida takes them. The message may quote any bytes, and must not keep the report from leaving.
     *
     * @return array{error: string, class: string}
     */
    public function fields(): array
    {
        return ['error' => self::excerpt($this->getMessage(), 2000), 'class' => $this->class];
    }

    private static function excerpt(string $text, int $size): string
    {
        $valid = Json::decode(Json::encode(substr($text, 0, $size), JSON_INVALID_UTF8_SUBSTITUTE));
        return str_replace("\0", '?', $valid);
    }
}
