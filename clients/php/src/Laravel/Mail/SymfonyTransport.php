<?php

declare(strict_types=1);

namespace Bida\Laravel\Mail;

use Bida\Error\BidaError;
use Symfony\Component\Mailer\Exception\TransportException;
use Symfony\Component\Mailer\SentMessage;
use Symfony\Component\Mailer\Transport\AbstractTransport;
use Symfony\Component\Mime\Address;
use Symfony\Component\Mime\Email;
use Symfony\Component\Mime\Header\HeaderInterface;
use Symfony\Component\Mime\Header\UnstructuredHeader;
use Symfony\Component\Mime\MessageConverter;
use Symfony\Component\Mime\Part\DataPart;

/** The mailer `bida`, for Laravel 9 and later. */
final class SymfonyTransport extends AbstractTransport
{
    public function __construct(private readonly MailPost $post)
    {
        parent::__construct();
    }

    public function __toString(): string
    {
        return 'bida';
    }

    protected function doSend(SentMessage $message): void
    {
        $email = MessageConverter::toEmail($message->getOriginalMessage());
        $html = self::textOf($email->getHtmlBody());
        $attachments = [];

        foreach ($email->getAttachments() as $part) {
            $attachments[] = self::attachmentOf($part, $html);
        }
        $content = ['subject' => $email->getSubject(), 'text' => self::textOf($email->getTextBody()), 'html' => $html];
        $headers = array_map(self::headerOf(...), iterator_to_array($email->getHeaders()->all(), false));

        try {
            $messages = $this->post->send(self::addressesOf($email), $content, $headers, $attachments);
        } catch (BidaError $error) {
            throw new TransportException($error->getMessage(), 0, $error);
        }
        $message->setMessageId((string) ($messages[0]['id'] ?? ''));
    }

    /** @param resource|string|null $body */
    private static function textOf(mixed $body): ?string
    {
        return is_resource($body) ? (string) stream_get_contents($body, null, 0) : $body;
    }

    /** @return array<string, list<array{address: string, name: ?string}>> */
    private static function addressesOf(Email $email): array
    {
        $named = static fn (Address $one): array => [
            'address' => $one->getAddress(),
            'name' => $one->getName() ?: null,
        ];
        $lists = [
            'to' => $email->getTo(),
            'cc' => $email->getCc(),
            'bcc' => $email->getBcc(),
            'from' => $email->getFrom(),
            'reply_to' => $email->getReplyTo(),
        ];
        return array_map(static fn (array $list): array => array_map($named, array_values($list)), $lists);
    }

    /** @return array{string, string} */
    private static function headerOf(HeaderInterface $header): array
    {
        $value = $header instanceof UnstructuredHeader ? $header->getValue() : $header->getBodyAsString();
        return [$header->getName(), $value];
    }

    /**
     * The HTML may name an embedded image by its name. Symfony replaces that only as it writes a mail.
     *
     * @return array{filename: string, content: string, content_type: string, content_id: ?string}
     */
    private static function attachmentOf(DataPart $part, ?string &$html): array
    {
        $headers = $part->getPreparedHeaders();
        $name = $headers->getHeaderParameter('Content-Type', 'name');
        $isInline = $headers->getHeaderBody('Content-Disposition') === 'inline';

        if ($isInline && $name !== null && $html !== null) {
            $byName = '/cid:' . preg_quote($name, '/') . '(?=["\'\s)>])/';
            $html = preg_replace($byName, 'cid:' . $part->getContentId(), $html);
        }
        return [
            'filename' => $headers->getHeaderParameter('Content-Disposition', 'filename') ?? $name ?? 'attachment',
            'content' => $part->getBody(),
            'content_type' => $part->getMediaType() . '/' . $part->getMediaSubtype(),
            'content_id' => $isInline ? $part->getContentId() : null,
        ];
    }
}
