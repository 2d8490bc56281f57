<?php

declare(strict_types=1);

// Laravel needs a session to report a failed validation. This shop keeps nothing in it.
return ['driver' => 'array'];
