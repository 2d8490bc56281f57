<?php

declare(strict_types=1);

namespace Bida;

final class Request
{
    /**
     * @param list<string> $headers
     * @param float $wait For how many seconds the server may rightly hold its reply back.
     * @param ?string $key The one in the body, for errors to carry.
     */
    public function __construct(
        public readonly string $method,
        public readonly string $path,
        public readonly ?string $body = null,
        public readonly Repeat $repeat = Repeat::Always,
        public readonly array $headers = [],
        public readonly float $wait = 0.0,
        public readonly ?string $key = null,
    ) {
    }

    /** Whether the two differ in nothing but their bodies and keys. */
    public function isLike(self $other): bool
    {
        return $this->path === $other->path
            && $this->method === $other->method
            && $this->repeat === $other->repeat
            && $this->headers === $other->headers
            && $this->wait === $other->wait;
    }
}
