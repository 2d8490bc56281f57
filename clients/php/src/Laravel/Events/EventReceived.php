<?php

declare(strict_types=1);

namespace Bida\Laravel\Events;

/** It is raised for every event that bida posts to a queue of this application. */
class EventReceived
{
    /**
     * @param string $id The same if the event arrives twice.
     * @param string $type Such as message.failed.
     * @param array<string, mixed> $data The job, the message or the parcel's change, as the API shows it.
     */
    final public function __construct(
        public readonly string $id,
        public readonly string $type,
        public readonly string $at,
        public readonly array $data,
    ) {
    }
}
