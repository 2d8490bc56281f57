<?php

declare(strict_types=1);

namespace Bida;

/**
 * Writes each request as a row of the shop's own database, inside whatever transaction is open.
 * bida applies the row if that commits. There is no reply, so the client's methods return [].
 */
final class Outbox implements Transport
{
    private const NEEDS_REPLY = '#/(claims|leases)$|^/v1/verifications#';

    public function __construct(private readonly \PDO $db, private readonly string $table = 'bida_outbox')
    {
        if (preg_match('/^\w+(\.\w+)?$/D', $table) !== 1) {
            throw new \InvalidArgumentException("\"$table\" is not a valid table name");
        }
    }

    public function send(Request $request): string
    {
        if ($request->method === 'GET' || preg_match(self::NEEDS_REPLY, $request->path) === 1) {
            throw new \LogicException("$request->path needs a reply, so it cannot go through an outbox");
        }

        // In ASCII, it does not depend on the connection's character set, which is often latin1.
        $escape = static fn (array $match): string => trim((string) json_encode($match[0]), '"');
        $body = preg_replace_callback('/[^\x00-\x7f]+/u', $escape, (string) $request->body);

        $insert = $this->db->prepare("INSERT INTO $this->table (method, path, body) VALUES (?, ?, ?)");

        // The caller's PDO may be set not to throw, and the row must not go missing in silence.
        if ($insert === false || !$insert->execute([$request->method, $request->path, $body])) {
            throw new \PDOException("cannot write to $this->table: " . ($insert ?: $this->db)->errorInfo()[2]);
        }
        return '[]';
    }
}
