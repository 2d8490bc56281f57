<?php

declare(strict_types=1);

namespace Bida\Api;

use Bida\Request;

/** Files, such as attachments. One that nothing uses is deleted after a day. */
final class Files extends Section
{
    /** A slow link gets a second more for each this many bytes. */
    private const BYTES_PER_SECOND = 1_000_000;

    /**
     * The same name and content give the same file, so it is safe to repeat.
     *
     * @return array<string, mixed>
     */
    public function upload(string $content, ?string $name = null): array
    {
        $path = self::path('files') . ($name === null ? '' : '?name=' . rawurlencode($name));
        return $this->ask(new Request('POST', $path, $content, wait: strlen($content) / self::BYTES_PER_SECOND));
    }

    /** @return array<string, mixed> */
    public function get(string $id): array
    {
        return $this->read(self::path('files', $id));
    }

    /** @return array<string, mixed> */
    public function delete(string $id): array
    {
        return $this->write('DELETE', self::path('files', $id));
    }
}
