<?php

declare(strict_types=1);

namespace Bida\Api;

/** The people who sign in to the console. These need the role admin. */
final class Accounts extends Section
{
    /**
     * With role and disabled. What is not given stays as it is.
     *
     * @return array<string, mixed>
     */
    public function put(string $name, #[\SensitiveParameter] ?string $password = null, mixed ...$fields): array
    {
        return $this->write('PUT', self::path('accounts', $name), ['password' => $password] + $fields);
    }

    /** @return array<string, mixed> */
    public function get(string $name): array
    {
        return $this->read(self::path('accounts', $name));
    }

    /** @return \Generator<int, array<string, mixed>> */
    public function list(mixed ...$filters): \Generator
    {
        return $this->items(self::path('accounts'), $filters);
    }

    /** @return array<string, mixed> */
    public function delete(string $name): array
    {
        return $this->write('DELETE', self::path('accounts', $name));
    }
}
