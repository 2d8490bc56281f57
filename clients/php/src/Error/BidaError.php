<?php

declare(strict_types=1);

namespace Bida\Error;

/** The base of every error. Only after an OutcomeUnknown may anything have been stored. */
class BidaError extends \RuntimeException
{
    /**
     * @param string $reason The API's stable `code`, such as key_conflict or sold_out.
     * @param int $status Of HTTP, or 0. getCode() gives it too.
     * @param ?string $field A JSON pointer to the input at fault.
     * @param ?string $customerMessage To show to a customer who reads Chinese.
     * @param ?float $retryAfter In seconds.
     * @param ?string $key With which the request can safely be made again.
     * @param ?int $triesLeft Of a login code.
     */
    final public function __construct(
        string $message,
        public readonly string $reason,
        public readonly int $status = 0,
        public readonly ?string $field = null,
        public readonly ?string $customerMessage = null,
        public readonly ?float $retryAfter = null,
        public readonly ?string $key = null,
        public readonly ?int $triesLeft = null,
    ) {
        parent::__construct($message, $status);
    }

    /** The body may also be a proxy's. */
    public static function fromReply(int $status, string $body, ?float $retryAfter, ?string $key): self
    {
        $problem = json_decode($body, true);
        $problem = is_string($problem['code'] ?? null) ? $problem : ['code' => 'not_from_bida'];
        $class = self::classOf($status, $problem['code']);

        return new $class(
            $problem['detail'] ?? "the reply has the status $status, and is not from bida's API",
            $problem['code'],
            $status,
            $problem['field'] ?? null,
            $problem['message'] ?? null,
            $retryAfter,
            $key,
            $problem['tries_left'] ?? null,
        );
    }

    /** @return class-string<self> */
    private static function classOf(int $status, string $code): string
    {
        return match (true) {
            $code === 'outcome_unknown', $code === 'not_from_bida' && $status >= 500 => OutcomeUnknown::class,
            $code === 'wrong_code' => WrongCode::class,
            $code === 'lease_lost' => LeaseLost::class,
            $status === 400, $status === 413 => InvalidRequest::class,
            $status === 401 => Unauthorized::class,
            $status === 403 => Forbidden::class,
            $status === 404 => NotFound::class,
            $status === 409 => Conflict::class,
            $status === 410 => Expired::class,
            $status === 429 => RateLimited::class,
            $status >= 500 => Unavailable::class,
            default => self::class,
        };
    }
}
