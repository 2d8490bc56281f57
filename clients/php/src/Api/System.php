<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Repeat;

/** The server as a whole. */
final class System extends Section
{
    /** @return array<string, mixed> */
    public function status(): array
    {
        return $this->read(self::path('status'));
    }

    /** @return array<string, mixed> The nodes are its `items`. */
    public function nodes(): array
    {
        return $this->read(self::path('nodes'));
    }

    /** @return array<string, mixed> */
    public function finishUpgrade(): array
    {
        return $this->write('POST', self::path('nodes', 'finish-upgrade'));
    }

    /**
     * With period.
     *
     * @return array<string, mixed>
     */
    public function activity(mixed ...$filters): array
    {
        return $this->read(self::path('activity'), $filters);
    }

    /**
     * By type and state.
     *
     * @return \Generator<int, array<string, mixed>>
     */
    public function alerts(mixed ...$filters): \Generator
    {
        return $this->items(self::path('alerts'), $filters);
    }

    /** @return array<string, mixed> */
    public function testAlert(): array
    {
        return $this->write('POST', self::path('alerts', 'test'), [], Repeat::IfRefused);
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function actions(mixed ...$filters): \Generator
    {
        return $this->items(self::path('actions'), $filters);
    }

    /**
     * With wait.
     *
     * @return array<string, mixed>
     */
    public function runAudit(mixed ...$fields): array
    {
        return $this->write('POST', self::path('audits'), $fields + ['wait' => self::LONGEST_WAIT], Repeat::IfRefused);
    }

    /**
     * With wait.
     *
     * @return array<string, mixed>
     */
    public function audit(string|int $id, mixed ...$filters): array
    {
        return $this->read(self::path('audits', $id), $filters);
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function audits(mixed ...$filters): \Generator
    {
        return $this->items(self::path('audits'), $filters);
    }
}
