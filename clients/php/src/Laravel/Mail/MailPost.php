<?php

declare(strict_types=1);

namespace Bida\Laravel\Mail;

use Bida\Contracts\Messages;
use Bida\Error\Conflict;
use Bida\Json;
use Bida\Laravel\BidaManager;
use Bida\Laravel\Notifications\Origin;

/** Posts a mail to bida, whichever library has made it. */
final class MailPost
{
    /** Once a mail has this many bytes of attachments inside it, the rest are uploaded as files. */
    private const INLINE_BYTES = 4 * 1024 * 1024;

    /** Each of these headers sets a field of the message. */
    private const FIELD_HEADERS = ['x-bida-kind' => 'kind', 'x-bida-key' => 'key', 'x-bida-reference' => 'reference'];

    /** bida writes these from the fields, or by itself. */
    private const OWN_HEADERS = [
        'from', 'sender', 'to', 'cc', 'bcc', 'reply-to', 'subject', 'date', 'message-id', 'mime-version',
        'content-type', 'content-transfer-encoding', 'content-disposition', 'return-path',
    ];

    public function __construct(private readonly BidaManager $bida, private readonly Origin $origin)
    {
    }

    /**
     * @param array<string, list<array{address: string, name: ?string}>> $addresses By to, cc, bcc, from and reply_to.
     * @param array<string, ?string> $content The subject, the text and the html.
     * @param list<array{string, string}> $headers Names and values.
     * @param list<array{filename: string, content: string, content_type: string, content_id: ?string}> $attachments
     * @return list<array<string, mixed>> The messages.
     */
    public function send(array $addresses, array $content, array $headers, array $attachments): array
    {
        $content['subject'] = $content['subject'] ?: ' ';
        $content['text'] = $content['text'] ?: ($content['html'] ? null : ' ');
        $fields = ['channel' => 'email'] + $content + self::headerFields($headers);
        $attached = $this->attach($attachments);

        $recipients = self::addressFields($addresses);
        $client = $this->bida->isInOutboxTransaction() ? $this->bida->outbox() : $this->bida->client();

        $sent = [];
        foreach ($recipients as $own) {
            if (isset($fields['key']) && count($recipients) > 1) {
                $own['key'] = $fields['key'] . ':' . substr(hash('sha256', $own['to']), 0, 16);
            }
            $message = $this->withKey($own + $fields, $attachments) + ['attachments' => $attached];
            $sent[] = self::sendUnlessSuppressed($client->messages, $message);
        }
        return array_values(array_filter($sent));
    }

    /**
     * A suppressed recipient is left out, as a mail server would bounce only that one.
     *
     * @param array<string, mixed> $message
     * @return ?array<string, mixed>
     */
    private static function sendUnlessSuppressed(Messages $messages, array $message): ?array
    {
        try {
            return $messages->send(...$message);
        } catch (Conflict $error) {
            if ($error->reason !== 'suppressed') {
                throw $error;
            }
        }

        foreach (['other_to', 'cc'] as $field) {
            if (($message[$field] ?? []) !== []) {
                $next = array_shift($message[$field]);
                $named = ['to' => $next['address'], 'to_name' => $next['name']];
                return self::sendUnlessSuppressed($messages, $named + $message);
            }
        }
        return null;
    }

    /**
     * A message's `to` is shown to all. So a mail with only blind copies becomes a message for each.
     *
     * @param array<string, list<array{address: string, name: ?string}>> $addresses
     * @return list<array<string, mixed>>
     */
    private static function addressFields(array $addresses): array
    {
        ['to' => $to, 'cc' => $cc, 'bcc' => $bcc] = $addresses;
        $senders = ['from' => array_slice($addresses['from'], 0, 1), 'reply_to' => $addresses['reply_to']];
        $named = static fn (array $first): array => ['to' => $first['address'], 'to_name' => $first['name']] + $senders;

        $first = array_shift($to) ?? array_shift($cc);
        if ($first === null) {
            return array_map($named, $bcc);
        }
        return [$named($first) + ['other_to' => $to, 'cc' => $cc, 'bcc' => $bcc]];
    }

    /**
     * @param list<array{string, string}> $headers
     * @return array<string, mixed>
     */
    private static function headerFields(array $headers): array
    {
        $fields = [];
        foreach ($headers as [$name, $value]) {
            $lower = strtolower($name);
            if (isset(self::FIELD_HEADERS[$lower])) {
                $fields[self::FIELD_HEADERS[$lower]] = $value;
            } elseif (!in_array($lower, self::OWN_HEADERS, true)) {
                $earlier = $fields['headers'][$name] ?? null;
                $fields['headers'][$name] = $earlier === null ? $value : "$earlier, $value";
            }
        }
        return $fields;
    }

    /**
     * @param list<array<string, ?string>> $attachments
     * @return list<array<string, ?string>>
     */
    private function attach(array $attachments): array
    {
        $inlineBytes = 0;
        $attached = [];
        foreach ($attachments as $attachment) {
            $content = $attachment['content'];
            unset($attachment['content']);

            if ($inlineBytes + strlen($content) <= self::INLINE_BYTES) {
                $inlineBytes += strlen($content);
                $attached[] = $attachment + ['content_base64' => base64_encode($content)];
            } else {
                $attached[] = $attachment + ['file' => $this->bida->client()->files->upload($content)['id']];
            }
        }
        return $attached;
    }

    /**
     * A job that runs again makes the same mail, except that its embedded images get new ids.
     *
     * @param array<string, mixed> $fields
     * @param list<array<string, ?string>> $attachments
     * @return array<string, mixed>
     */
    private function withKey(array $fields, array $attachments): array
    {
        $origin = $this->origin->mailUuid();
        if (isset($fields['key']) || $origin === null) {
            return $fields + ['first_wins' => true];
        }

        $sameness = [
            ['html' => preg_replace('/cid:[\w@.+=-]+/', '', (string) $fields['html'])] + $fields,
            array_map(static fn (array $attachment): string => hash('sha256', $attachment['content']), $attachments),
        ];
        $key = $origin . ':' . substr(hash('sha256', Json::encode($sameness)), 0, 32);
        return $fields + ['key' => $key, 'first_wins' => true];
    }
}
