<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Laravel\BidaManager;
use Illuminate\Contracts\Container\Container;
use Illuminate\Queue\Connectors\ConnectorInterface;

/** Makes the queue connections whose driver is bida. */
final class BidaConnector implements ConnectorInterface
{
    private const DEFAULTS = ['queue' => 'default', 'retry_after' => 90, 'block_for' => 0, 'after_commit' => false];

    /** @var list<Leases> */
    private array $leases = [];

    public function __construct(private readonly Container $app)
    {
    }

    /** @param array<string, mixed> $config */
    public function connect(array $config): BidaQueue
    {
        $config = array_filter($config, static fn (mixed $value): bool => $value !== null) + self::DEFAULTS;
        $bida = $this->app[BidaManager::class];
        $leases = new Leases($bida->http(), (float) $config['retry_after'], (float) $config['block_for']);

        $this->leases[] = $leases;
        return new BidaQueue($bida, $leases, $config['queue'], (bool) $config['after_commit']);
    }

    /** @param ?string $connection Null is the default one. */
    public function serves(?string $connection): bool
    {
        $config = $this->app['config'];
        return $config['queue.connections.' . ($connection ?? $config['queue.default']) . '.driver'] === 'bida';
    }

    /** The default connection if it is bida's, or else the first that is. */
    public function connectionName(): ?string
    {
        $config = $this->app['config'];
        $names = [$config['queue.default'], ...array_keys($config['queue.connections'] ?? [])];

        return array_values(array_filter($names, $this->serves(...)))[0] ?? null;
    }

    public function stopWorking(): void
    {
        foreach ($this->leases as $leases) {
            $leases->stop();
        }
    }
}
