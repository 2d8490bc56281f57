<?php

declare(strict_types=1);

use App\Jobs\MakeInvoice;
use App\Jobs\ShipOrder;
use App\Models\Order;
use Bida\Error\BidaError;
use Bida\Laravel\Facades\Bida;
use Bida\Laravel\Rules\VerificationCode;
use Illuminate\Bus\Batch;
use Illuminate\Http\JsonResponse;
use Illuminate\Http\Request;
use Illuminate\Support\Facades\Bus;
use Illuminate\Support\Facades\Log;
use Illuminate\Support\Facades\Route;

// A real shop would put these behind its sign-in, and take the user from the session.

Route::post('codes', function (Request $request): JsonResponse {
    $phone = $request->validate(['phone' => 'required|string'])['phone'];

    try {
        return new JsonResponse(Bida::verifications()->start($phone, $request->ip()));
    } catch (BidaError $error) {
        return new JsonResponse(['error' => $error->reason, 'wait' => $error->retryAfter], $error->status ?: 503);
    }
});

Route::post('login', function (Request $request): array {
    $request->validate(['code' => new VerificationCode('phone'), 'name' => 'required']);

    return ['signed_in' => $request->input('phone')];
});

Route::post('orders', function (Request $request): Order {
    $order = Order::create($request->validate(['phone' => 'required|digits:11']) + ['state' => 'paid']);
    dispatch(new ShipOrder($order));

    return $order;
});

Route::get('orders/{id}', fn (string $id): Order => Order::findOrFail($id));

Route::post('invoices', function (): array {
    $batch = Bus::batch(Order::whereNull('invoice')->get()->mapInto(MakeInvoice::class))
        ->name('Invoices')
        ->allowFailures()
        ->then(fn (Batch $batch) => Log::info("All $batch->totalJobs invoices are made."))
        ->dispatch();

    return ['batch' => $batch->id];
});

Route::post('packets/{id}', function (string $id): array {
    return Bida::packets()->put($id, sender: 'shop', amount: 888, count: 3, payout_queue: 'wallet');
});

Route::post('packets/{id}/claims', function (Request $request, string $id): JsonResponse {
    $user = $request->validate(['user' => 'required|string'])['user'];

    try {
        $share = Bida::packets()->claim($id, $user, $request->header('Accept-Language'), ip: $request->ip());
        return new JsonResponse(['amount' => $share['amount']]);
    } catch (BidaError $error) {
        return new JsonResponse(['error' => $error->customerMessage ?? $error->reason], $error->status ?: 503);
    }
});
