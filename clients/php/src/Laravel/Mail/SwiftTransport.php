<?php

declare(strict_types=1);

namespace Bida\Laravel\Mail;

use Illuminate\Mail\Transport\Transport;

/** The mailer `bida`, for Laravel 8. */
final class SwiftTransport extends Transport
{
    public function __construct(private readonly MailPost $post)
    {
    }

    /** @param list<string>|null $failedRecipients */
    public function send(\Swift_Mime_SimpleMessage $message, &$failedRecipients = null): int
    {
        $this->beforeSendPerformed($message);

        $content = ['subject' => $message->getSubject(), 'text' => null, 'html' => null];
        $attachments = [];
        foreach ([$message, ...$message->getChildren()] as $part) {
            if ($part instanceof \Swift_Mime_Attachment) {
                $attachments[] = self::attachmentOf($part);
            } else {
                $content[$part->getBodyContentType() === 'text/html' ? 'html' : 'text'] ??= $part->getBody();
            }
        }
        $headers = array_map(self::headerOf(...), $message->getHeaders()->getAll());

        $this->post->send(self::addressesOf($message), $content, $headers, $attachments);
        $this->sendPerformed($message);
        return $this->numberOfRecipients($message);
    }

    /** @return array<string, list<array{address: string, name: ?string}>> */
    private static function addressesOf(\Swift_Mime_SimpleMessage $message): array
    {
        $named = static fn (string $address, ?string $name): array => ['address' => $address, 'name' => $name];
        $lists = [
            'to' => (array) $message->getTo(),
            'cc' => (array) $message->getCc(),
            'bcc' => (array) $message->getBcc(),
            'from' => (array) $message->getFrom(),
            'reply_to' => (array) $message->getReplyTo(),
        ];
        return array_map(static fn (array $names): array => array_map($named, array_keys($names), $names), $lists);
    }

    /** @return array{string, string} */
    private static function headerOf(\Swift_Mime_Header $header): array
    {
        $value = $header->getFieldBodyModel();
        return [$header->getFieldName(), is_string($value) ? $value : $header->getFieldBody()];
    }

    /** @return array{filename: string, content: string, content_type: string, content_id: ?string} */
    private static function attachmentOf(\Swift_Mime_Attachment $part): array
    {
        return [
            'filename' => $part->getFilename() ?: 'attachment',
            'content' => (string) $part->getBody(),
            'content_type' => $part->getContentType(),
            'content_id' => $part->getDisposition() === 'inline' ? $part->getId() : null,
        ];
    }
}
