<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Illuminate\Broadcasting\BroadcastEvent;
use Illuminate\Database\Eloquent\Collection;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Events\CallQueuedListener;
use Illuminate\Mail\SendQueuedMailable;
use Illuminate\Notifications\SendQueuedNotifications;

/** A job's tags are what its tags() returns, or else its models, as in App\Models\Order:7. */
final class Tags
{
    /** @return list<string> */
    public static function of(object $job): array
    {
        $tags = [];
        foreach (self::subjectsOf($job) as $subject) {
            foreach (method_exists($subject, 'tags') ? collect($subject->tags()) : self::modelsIn($subject) as $tag) {
                if (is_scalar($tag) && (string) $tag !== '' && mb_check_encoding((string) $tag)) {
                    $tags[] = (string) $tag;
                }
            }
        }
        return $tags;
    }

    /** @return list<object> The job, and what it carries if it is one of Laravel's own. */
    private static function subjectsOf(object $job): array
    {
        $carried = match (true) {
            $job instanceof SendQueuedNotifications => [$job->notification],
            $job instanceof SendQueuedMailable => [$job->mailable],
            $job instanceof BroadcastEvent => [$job->event],
            $job instanceof CallQueuedListener && is_array($job->data) => array_values($job->data),
            default => [],
        };

        // A model's tags() is a relation, and says nothing about the job.
        $subjects = [$job];
        foreach ($carried as $value) {
            if (is_object($value) && !$value instanceof Model) {
                $subjects[] = $value;
            }
        }
        return $subjects;
    }

    /** @return list<string> */
    private static function modelsIn(object $subject): array
    {
        $tags = [];
        foreach ((array) $subject as $value) {
            if (!is_object($value)) {
                continue;
            }
            foreach ($value instanceof Collection ? $value : [$value] as $model) {
                $key = $model instanceof Model ? $model->getKey() : null;
                if (is_scalar($key) || $key instanceof \Stringable) {
                    $tags[] = $model::class . ":$key";
                }
            }
        }
        return $tags;
    }
}
