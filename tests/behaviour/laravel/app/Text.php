<?php

namespace App;

class Text extends \Illuminate\Notifications\Notification
{
    public function __construct(public string $text)
    {
    }

    public function via(): array
    {
        return ['bida'];
    }

    public function toBida(): string
    {
        return $this->text;
    }
}
