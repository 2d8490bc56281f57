<?php

namespace App;

class SecretJob extends Job implements \Illuminate\Contracts\Queue\ShouldBeEncrypted
{
}
