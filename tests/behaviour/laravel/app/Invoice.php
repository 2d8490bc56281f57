<?php

namespace App;

class Invoice extends \Illuminate\Mail\Mailable
{
    public function __construct(public int $size)
    {
    }

    public function build(): self
    {
        $addHeaders = static function (object $message): void {
            $message->getHeaders()->addTextHeader('X-Order', '第1042号');
            $message->getHeaders()->addTextHeader('X-Bida-Reference', '1042');
        };
        $hook = method_exists($this, 'withSymfonyMessage') ? 'withSymfonyMessage' : 'withSwiftMessage';

        return $this->subject('您的发票')
            ->view('invoice')
            ->text('invoice-text')
            ->replyTo('kf@shop.example', '客服')
            ->attachData(str_repeat("\xff", $this->size), '发票 1042.pdf', ['mime' => 'application/pdf'])
            ->$hook($addHeaders);
    }
}
