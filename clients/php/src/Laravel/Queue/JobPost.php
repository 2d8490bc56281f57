<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Json;
use Bida\Key;
use Illuminate\Contracts\Queue\ShouldBeUnique;

/** One Laravel job, with the fields that bida stores it under. */
final class JobPost
{
    /** Laravel counts the tries, so bida must not give up first. */
    private const ENDLESS_RETRY = '"retry":{"max_attempts":null,"within":null}';

    private const LONGEST_LABEL = 255;
    private const MOST_TAGS = 20;

    /** @param array<string, mixed> $fields */
    private function __construct(
        public readonly string $payload,
        public readonly string $uuid,
        public readonly array $fields,
    ) {
    }

    /**
     * @param mixed $job An object, a closure or the name of a class.
     * @param array<string, mixed> $decoded What the payload was made from.
     */
    public static function of(mixed $job, string $payload, array $decoded, int $delay): self
    {
        ['uuid' => $uuid, 'displayName' => $name] = $decoded;
        $fields = ['key' => $uuid, 'name' => self::cut($name)];

        if ($delay > 0) {
            $fields['delay'] = $delay;
        }
        if (!is_object($job)) {
            return new self($payload, $uuid, $fields);
        }

        $post = new self($payload, $uuid, $fields + self::optionalFieldsOf($job, $delay));
        $key = self::ask($job, 'bidaKey');

        if ($key !== null && $job instanceof ShouldBeUnique) {
            // A repeat would never run, so nothing would release its lock.
            throw new \LogicException($job::class . ' has a bidaKey(), so it must not implement ShouldBeUnique');
        }
        return $key === null ? $post : $post->withKey(self::identityOf($job, $key));
    }

    /** The same payload may be pushed again on purpose, so its UUID cannot be the key. */
    public static function raw(string $payload): self
    {
        $decoded = Json::decode($payload);
        $key = Key::make();
        $post = new self($payload, $decoded['uuid'] ?? $key, ['name' => self::cut($decoded['displayName'] ?? null)]);

        return $post->withKey($key);
    }

    /** Two payloads of the same job differ in their UUIDs, so only the key is compared. */
    public function withKey(string $key): self
    {
        $tags = array_slice([$this->uuid, ...$this->fields['tags'] ?? []], 0, self::MOST_TAGS);
        $fields = ['key' => self::shorten($key), 'first_wins' => true, 'tags' => $tags];

        return new self($this->payload, $this->uuid, $fields + $this->fields);
    }

    public function hasOwnKey(): bool
    {
        return $this->fields['key'] !== $this->uuid;
    }

    /** Whether it matters in which order it reaches bida. */
    public function isOrdered(): bool
    {
        return isset($this->fields['group']) || isset($this->fields['unique']);
    }

    public function toJson(): string
    {
        return substr(Json::encode($this->fields), 0, -1) . ',' . self::ENDLESS_RETRY . ",\"payload\":$this->payload}";
    }

    /** @return array<string, mixed> */
    private static function optionalFieldsOf(object $job, int $delay): array
    {
        $fields = $delay > 0 || isset($job->batchId) ? [] : self::debounceOf($job);

        foreach (array_slice(Tags::of($job), 0, self::MOST_TAGS) as $tag) {
            $fields['tags'][] = self::cut($tag);
        }
        foreach (['group' => 'bidaGroup', 'reference' => 'bidaReference'] as $field => $method) {
            if (method_exists($job, $method)) {
                $fields[$field] = self::ask($job, $method);
            }
        }
        return $fields;
    }

    private static function ask(object $job, string $method): ?string
    {
        $answer = method_exists($job, $method) ? (string) $job->$method() : '';
        return $answer === '' ? null : $answer;
    }

    /** @return array<string, mixed> */
    private static function debounceOf(object $job): array
    {
        $wait = method_exists($job, 'bidaDebounce') ? $job->bidaDebounce() : null;
        if ($wait === null) {
            return [];
        }

        if ($wait instanceof \DateInterval) {
            $wait = (new \DateTimeImmutable('@0'))->add($wait)->getTimestamp();
        }
        $sameness = self::ask($job, 'bidaUnique') ?? hash('sha256', serialize(clone $job));

        return ['debounce' => $wait, 'unique' => self::shorten(self::identityOf($job, $sameness))];
    }

    /** A job carries the rest of its chain, which must not be dropped for another chain's. */
    private static function identityOf(object $job, string $label): string
    {
        $rest = empty($job->chained) ? '' : ':' . hash('sha256', implode($job->chained));
        return $job::class . ":$label$rest";
    }

    /** This is for a label that people read. One that tells jobs apart is shortened by the next method. */
    private static function cut(?string $label): ?string
    {
        return strlen($label ?? '') <= self::LONGEST_LABEL ? $label : mb_strcut($label, 0, self::LONGEST_LABEL);
    }

    private static function shorten(string $label): string
    {
        return strlen($label) <= self::LONGEST_LABEL ? $label : hash('sha256', $label);
    }
}
