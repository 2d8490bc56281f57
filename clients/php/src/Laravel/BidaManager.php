<?php

declare(strict_types=1);

namespace Bida\Laravel;

use Bida\Api;
use Bida\Client;
use Bida\Error\Forbidden;
use Bida\Http;
use Bida\Outbox;
use Bida\Testing\Fake;
use Illuminate\Config\Repository;
use Illuminate\Contracts\Container\Container;

/** Makes the clients that the application's settings describe. The facade Bida stands for it. */
final class BidaManager
{
    private ?Client $client = null;
    private ?Fake $fake = null;

    public function __construct(private readonly Container $app, private readonly Repository $config)
    {
    }

    public function client(): Client
    {
        return $this->client ??= new Client($this->http());
    }

    /** A new connection to the real server. */
    public function http(#[\SensitiveParameter] ?string $token = null): Http
    {
        $config = $this->config['bida'];
        $token ??= (string) $config['token'];

        return new Http($config['url'], $token, $config['timeout'], $config['retries'], $config['curl']);
    }

    /**
     * Makes a call with the admin token, or with the site's own if none is set.
     *
     * @template Result
     * @param \Closure(Client): Result $call
     * @return Result
     */
    public function asAdmin(\Closure $call): mixed
    {
        $token = $this->config['bida.admin_token'] ?: null;

        try {
            return $call($this->fake === null && $token !== null ? new Client($this->http($token)) : $this->client());
        } catch (Forbidden $error) {
            throw new Forbidden("{$error->getMessage()}; set BIDA_ADMIN_TOKEN to such a token", $error->reason, 403);
        }
    }

    /** A client whose calls commit with the open transaction of the outbox's connection. */
    public function outbox(): Client
    {
        if ($this->fake !== null) {
            return $this->client();
        }

        $config = $this->config['bida.outbox'];
        $name = $config['connection'] ?: throw new \LogicException('set BIDA_OUTBOX to a database connection');

        return new Client(new Outbox($this->app['db']->connection($name)->getPdo(), $config['table']));
    }

    public function hasOutbox(): bool
    {
        return (bool) $this->config->get('bida')['outbox']['connection'];
    }

    public function isInOutboxTransaction(): bool
    {
        $name = $this->config->get('bida')['outbox']['connection'];
        return $name && $this->app['db']->connection($name)->transactionLevel() > 0;
    }

    /** The callback runs at once, unless the outbox's connection is in a transaction. */
    public function afterOutboxCommit(\Closure $callback): void
    {
        if ($this->isInOutboxTransaction()) {
            $this->app['db']->connection($this->config['bida.outbox.connection'])->afterCommit($callback);
        } else {
            $callback();
        }
    }

    public function isFaked(): bool
    {
        return $this->fake !== null;
    }

    /**
     * From now on no request reaches bida.
     *
     * @param array<string, mixed> $replies As for a Fake.
     */
    public function fake(array $replies = []): Fake
    {
        $this->fake = new Fake($replies);
        $this->client = new Client($this->fake);

        return $this->fake;
    }

    /**
     * Gives a part of the client, such as messages(), or calls the fake, as with assertSent().
     *
     * @param array<mixed> $arguments
     */
    public function __call(string $name, array $arguments): mixed
    {
        if (property_exists(Client::class, $name) && $this->client()->$name instanceof Api\Section) {
            return $this->client()->$name;
        }
        if (!method_exists(Fake::class, $name)) {
            throw new \BadMethodCallException("Bida has no method $name()");
        }
        return ($this->fake ?? throw new \LogicException("call Bida::fake() before $name()"))->$name(...$arguments);
    }
}
