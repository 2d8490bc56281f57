<?php

namespace App;

class QueuedText extends Text implements \Illuminate\Contracts\Queue\ShouldQueue
{
    use \Illuminate\Bus\Queueable;
}
