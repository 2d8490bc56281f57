<?php

declare(strict_types=1);

namespace Bida;

use Bida\Error\BidaError;
use Bida\Error\OutcomeUnknown;
use Bida\Error\RateLimited;
use Bida\Error\Unavailable;

/** Sends requests on one kept connection, and repeats those that it is safe to repeat. */
final class Http implements Transport
{
    private const DEFAULT_URL = 'http://127.0.0.1:8740';
    private const CONNECT_TIMEOUT_MS = 2000;
    private const FIRST_PAUSE = 0.1;
    private const LONGEST_PAUSE = 2.0;

    private readonly string $url;
    private readonly string $token;
    private ?\CurlHandle $curl = null;
    private ?Request $lastRequest = null;
    private int $failureCount = 0;

    /**
     * @param float $timeout In seconds, for each try.
     * @param int $retries How many more tries may follow the first.
     * @param array<int, mixed> $curlOptions Such as CURLOPT_CAINFO, for a private CA.
     */
    public function __construct(
        ?string $url = null,
        #[\SensitiveParameter] ?string $token = null,
        private readonly float $timeout = 10.0,
        private readonly int $retries = 2,
        private readonly array $curlOptions = [],
    ) {
        $this->url = rtrim($url ?? (getenv('BIDA_URL') ?: self::DEFAULT_URL), '/');
        $this->token = trim($token ?? (string) getenv('BIDA_TOKEN'));
    }

    /**
     * The arguments with which another process makes the same.
     *
     * @return array{string, string, float, int, array<int, mixed>}
     */
    public function arguments(): array
    {
        return [$this->url, $this->token, $this->timeout, $this->retries, $this->curlOptions];
    }

    /** How many tries have failed so far, including those that a later try made up for. */
    public function failureCount(): int
    {
        return $this->failureCount;
    }

    public function send(Request $request): string
    {
        $doubt = null;

        for ($retry = 0;; $retry++) {
            try {
                return $this->sendOnce($request);
            } catch (OutcomeUnknown $error) {
                $doubt = $error;
                $mayRepeat = $request->repeat !== Repeat::IfRefused;
            } catch (Unavailable $error) {
                $mayRepeat = $request->repeat !== Repeat::IfUnknown || $doubt !== null;
            } catch (RateLimited $error) {
                $mayRepeat = false;
            }
            $this->failureCount++;

            // That a later try was turned away says nothing of an earlier one.
            if (!$mayRepeat || $retry >= $this->retries) {
                throw $doubt ?? $error;
            }
            $this->pause($error->retryAfter ?? self::FIRST_PAUSE * 2 ** $retry);
        }
    }

    /** The jitter keeps clients that failed together from coming back together. */
    private function pause(float $seconds): void
    {
        $microseconds = (int) (min($seconds, self::LONGEST_PAUSE) * 1e6);
        usleep($microseconds + random_int(0, intdiv($microseconds, 4)));
    }

    private function sendOnce(Request $request): string
    {
        $curl = $this->curl ??= $this->connect();
        $this->prepare($curl, $request);

        $reply = curl_exec($curl);
        if (!is_string($reply)) {
            throw $this->brokenError($curl, $request);
        }

        $status = curl_getinfo($curl, CURLINFO_RESPONSE_CODE);
        $headSize = curl_getinfo($curl, CURLINFO_HEADER_SIZE);
        $body = substr($reply, $headSize);
        if ($status >= 200 && $status <= 299) {
            return $body;
        }

        $hasWait = preg_match('/^retry-after: *(\d+)/im', substr($reply, 0, $headSize), $match) === 1;
        throw BidaError::fromReply($status, $body, $hasWait ? (float) $match[1] : null, $request->key);
    }

    /** The headers come with the body. In a callback, a signal's handler could not use this handle. */
    private function connect(): \CurlHandle
    {
        $curl = curl_init();
        curl_setopt_array($curl, [
            CURLOPT_PATH_AS_IS => true,
            CURLOPT_RETURNTRANSFER => true,
            CURLOPT_HEADER => true,
            CURLOPT_NOSIGNAL => true,
            CURLOPT_CONNECTTIMEOUT_MS => self::CONNECT_TIMEOUT_MS,
        ]);
        return $curl;
    }

    /** Requests often differ only in their bodies, and setting the other options again is slow. */
    private function prepare(\CurlHandle $curl, Request $request): void
    {
        $last = $this->lastRequest;
        $this->lastRequest = $request;

        if ($request->body !== null && $last?->body !== null && $request->isLike($last)) {
            curl_setopt($curl, CURLOPT_POSTFIELDS, $request->body);
        } else {
            curl_setopt_array($curl, $this->curlOptions + $this->options($request));
        }
    }

    /** @return array<int, mixed> */
    private function options(Request $request): array
    {
        $headers = [...$request->headers, 'Expect:'];
        if ($this->token !== '') {
            $headers[] = "Authorization: Bearer $this->token";
        }

        $body = $request->body === null ? [CURLOPT_HTTPGET => true] : [CURLOPT_POSTFIELDS => $request->body];
        return $body + [
            CURLOPT_URL => $this->url . $request->path,
            CURLOPT_CUSTOMREQUEST => $request->method,
            CURLOPT_HTTPHEADER => $headers,
            CURLOPT_TIMEOUT_MS => (int) (($this->timeout + $request->wait) * 1000),
            // When a kept connection breaks, libcurl sends the request again by itself.
            CURLOPT_FRESH_CONNECT => $request->repeat === Repeat::IfRefused,
        ];
    }

    private function brokenError(\CurlHandle $curl, Request $request): BidaError
    {
        $cause = curl_error($curl);
        $wasSent = curl_getinfo($curl, CURLINFO_REQUEST_SIZE) > 0;

        if ($wasSent && $request->method !== 'GET') {
            return new OutcomeUnknown("$this->url did not reply: $cause", 'no_reply', key: $request->key);
        }
        return new Unavailable("$this->url cannot be reached: $cause", 'unreachable', key: $request->key);
    }
}
