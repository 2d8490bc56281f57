<?php

declare(strict_types=1);

use Illuminate\Database\Migrations\Migration;
use Illuminate\Database\Schema\Blueprint;
use Illuminate\Support\Facades\Schema;

return new class extends Migration {
    public function up(): void
    {
        Schema::create('orders', function (Blueprint $table): void {
            $table->id();
            $table->string('phone');
            $table->string('state');
            $table->string('invoice')->nullable();
            $table->timestamps();
        });
        Schema::create('wallet_entries', function (Blueprint $table): void {
            $table->string('job_id')->primary();
            $table->string('user');
            $table->integer('amount');
        });
    }
};
