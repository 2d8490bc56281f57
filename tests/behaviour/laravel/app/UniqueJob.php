<?php

namespace App;

class UniqueJob extends Job implements \Illuminate\Contracts\Queue\ShouldBeUnique
{
}
