<?php

declare(strict_types=1);

namespace Bida;

/** A `device` for a claim, where the shop has no better one. It is a random id, kept in a cookie. */
final class Device
{
    private const COOKIE = 'bida_device';
    private const LIFETIME_SECONDS = 365 * 86400;

    /** Of the browser that PHP is serving. Call it before any output, so that the cookie can be set. */
    public static function current(): string
    {
        $known = $_COOKIE[self::COOKIE] ?? null;
        if (is_string($known) && preg_match('/^[0-9a-f]{32}$/D', $known) === 1) {
            return $known;
        }

        $id = bin2hex(random_bytes(16));
        $_COOKIE[self::COOKIE] = $id;
        if (!headers_sent()) {
            $lifetime = ['expires' => time() + self::LIFETIME_SECONDS, 'path' => '/'];
            setcookie(self::COOKIE, $id, $lifetime + ['httponly' => true, 'samesite' => 'Lax']);
        }
        return $id;
    }
}
