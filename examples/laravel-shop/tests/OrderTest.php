<?php

declare(strict_types=1);

namespace Tests;

use Bida\Laravel\Facades\Bida;
use Illuminate\Contracts\Console\Kernel;
use Illuminate\Foundation\Application;
use Illuminate\Foundation\Testing\RefreshDatabase;
use Illuminate\Foundation\Testing\TestCase;

final class OrderTest extends TestCase
{
    use RefreshDatabase;

    public function createApplication(): Application
    {
        $app = require __DIR__ . '/../bootstrap/app.php';
        $app->make(Kernel::class)->bootstrap();

        return $app;
    }

    public function testAnOrderIsShipped(): void
    {
        Bida::fake();

        $this->postJson('orders', ['phone' => '13800138000'])->assertCreated();

        Bida::assertSent('13800138000');
        Bida::assertTracked(fn (array $parcel) => $parcel['carrier'] === 'sf');
    }

    public function testACustomerSignsInOnceWithTheirCode(): void
    {
        Bida::fake();
        $this->postJson('codes', ['phone' => '+86 138 0013 8000'])->assertOk();
        $form = ['phone' => '13800138000', 'name' => 'Li', 'code' => Bida::code('13800138000')];

        $this->postJson('login', ['name' => ''] + $form)->assertJsonValidationErrors('name');
        foreach ([null, '', 'wrong', ['1']] as $code) {
            $this->postJson('login', ['code' => $code] + $form)->assertJsonValidationErrors('code');
        }
        $this->postJson('login', $form)->assertOk();
        $this->postJson('login', $form)->assertJsonValidationErrors(['code' => 'expired']);
    }

    public function testAWinnerSeesTheAmount(): void
    {
        Bida::fake(['POST /v1/packets/*/claims' => ['amount' => 88]]);

        $this->postJson('packets/gift/claims', ['user' => 'li'])->assertJson(['amount' => 88]);

        Bida::assertNothingSent();
    }
}
