<?php

declare(strict_types=1);

namespace Bida\Laravel;

use Bida\Client;
use Bida\Contracts;
use Illuminate\Bus\BatchRepository;
use Illuminate\Contracts\Container\Container;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Mail\MailManager;
use Illuminate\Notifications\ChannelManager;
use Illuminate\Queue\Console\RetryBatchCommand;
use Illuminate\Queue\Events\JobExceptionOccurred;
use Illuminate\Queue\Events\JobProcessed;
use Illuminate\Queue\Events\JobProcessing;
use Illuminate\Queue\Events\JobRetryRequested;
use Illuminate\Queue\Events\WorkerStopping;
use Illuminate\Queue\Failed\FailedJobProviderInterface;
use Illuminate\Queue\Queue as BaseQueue;
use Illuminate\Queue\QueueManager;
use Illuminate\Support\ServiceProvider;

final class BidaServiceProvider extends ServiceProvider
{
    private const CONFIG = __DIR__ . '/../../config/bida.php';

    private const CONTRACTS = [
        Contracts\Jobs::class => 'jobs',
        Contracts\Messages::class => 'messages',
        Contracts\Verifications::class => 'verifications',
        Contracts\Batches::class => 'batches',
        Contracts\Parcels::class => 'parcels',
        Contracts\Packets::class => 'packets',
    ];

    public function register(): void
    {
        $this->mergeConfigFrom(self::CONFIG, 'bida');
        $this->registerClient();
        $this->registerChannel();
        $this->registerMailer();
        $this->registerQueue();
    }

    public function boot(Dispatcher $events): void
    {
        $this->listenToJobs($events);

        if ($this->app['config']['bida.push.secret'] && !$this->app->routesAreCached()) {
            $path = $this->app['config']['bida.push.path'];
            $this->app['router']->post($path, Queue\PushController::class)->name('bida.jobs');
        }
        if ($this->app->runningInConsole()) {
            $this->publishes([self::CONFIG => $this->app->configPath('bida.php')], 'bida-config');
            $this->commands([Scheduling\ScheduleCommand::class, Scheduling\RunScheduleCommand::class]);
        }
    }

    private function registerClient(): void
    {
        $client = static fn (Container $app): Client => $app[BidaManager::class]->client();

        $this->app->singleton(BidaManager::class, static fn (Container $app) => new BidaManager($app, $app['config']));
        $this->app->bind(Client::class, $client);
        foreach (self::CONTRACTS as $contract => $part) {
            $this->app->bind($contract, static fn (Container $app): object => $client($app)->$part);
        }
    }

    private function registerChannel(): void
    {
        $this->app->singleton(Notifications\Origin::class);
        $this->callAfterResolving(ChannelManager::class, static function (ChannelManager $channels): void {
            $channels->extend('bida', fn (Container $app): object => $app->make(Notifications\BidaChannel::class));
        });
    }

    private function registerMailer(): void
    {
        if (!$this->app['config']->has('mail.mailers.bida')) {
            $this->app['config']->set('mail.mailers.bida', ['transport' => 'bida']);
        }

        $this->callAfterResolving('mail.manager', function (MailManager $mailers): void {
            $usesSymfony = method_exists($mailers, 'createSymfonyTransport');
            $transport = $usesSymfony ? Mail\SymfonyTransport::class : Mail\SwiftTransport::class;
            $mailers->extend('bida', fn (): object => $this->app->make($transport));
        });
    }

    private function registerQueue(): void
    {
        $config = $this->app['config'];
        if ($config['queue.default'] === 'bida' && !$config->has('queue.connections.bida')) {
            $config->set('queue.connections.bida', ['driver' => 'bida', 'queue' => 'default']);
        }

        $this->app->singleton(Queue\BidaConnector::class);
        $this->callAfterResolving('queue', function (QueueManager $queues): void {
            $queues->addConnector('bida', fn (): object => $this->app[Queue\BidaConnector::class]);
        });

        // An application that only sends messages through bida keeps its own lists.
        if ($this->app[Queue\BidaConnector::class]->connectionName() !== null) {
            $this->takeOverFailedJobsAndBatches();
        }
    }

    private function takeOverFailedJobsAndBatches(): void
    {
        $this->app->extend(
            'queue.failer',
            static fn (FailedJobProviderInterface $own, Container $app): object => new Queue\FailedJobs($app, $own),
        );
        $this->app->extend(
            BatchRepository::class,
            static fn (BatchRepository $own, Container $app): object => new Bus\BidaBatchRepository($app, $own),
        );

        // The second name is that of Laravel 8.
        foreach ([RetryBatchCommand::class, 'command.queue.retry-batch'] as $name) {
            $this->app->extend($name, static fn (): object => new Bus\RetryBatchCommand());
        }
    }

    private function listenToJobs(Dispatcher $events): void
    {
        $origin = $this->app[Notifications\Origin::class];

        BaseQueue::createPayloadUsing($origin->payloadFields(...));
        $events->listen(JobProcessing::class, fn (JobProcessing $event) => $origin->enter($event->job));
        $events->listen(JobProcessed::class, function (JobProcessed $event) use ($origin): void {
            $origin->leave($event->job);
            if ($event->job instanceof Queue\BidaJob) {
                $event->job->runAfterCallbacks();
            }
        });
        $events->listen(JobExceptionOccurred::class, function (JobExceptionOccurred $event) use ($origin): void {
            $origin->leave($event->job);
            if ($event->job instanceof Queue\BidaJob) {
                $event->job->noteException($event->exception);
            }
        });
        $events->listen(JobRetryRequested::class, function (JobRetryRequested $event): void {
            if ($this->app['queue.failer'] instanceof Queue\FailedJobs) {
                $this->app['queue.failer']->noteRetry((string) $event->job->id);
            }
        });
        $events->listen(WorkerStopping::class, fn () => $this->app[Queue\BidaConnector::class]->stopWorking());
    }
}
