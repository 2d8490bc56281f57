<?php

declare(strict_types=1);

namespace Bida\Laravel\Queue;

use Bida\Error\BadSignature;
use Bida\Job;
use Bida\Laravel\BidaManager;
use Bida\PushReceiver;
use Illuminate\Container\Container;
use Illuminate\Http\JsonResponse;
use Illuminate\Http\Request;
use Illuminate\Http\Response;
use Illuminate\Queue\WorkerOptions;

/** Runs a job that bida has pushed. A job is serialized PHP, so nothing is read before the signature holds. */
final class PushController
{
    /** A job that crashes PHP-FPM also gets 502, and must not run for ever. */
    private const MOST_UNREACHED = 10;

    public function __construct(private readonly Container $app)
    {
    }

    public function __invoke(Request $request): Response|JsonResponse
    {
        // A cached route can outlive its secret.
        $config = $this->app['config']['bida.push'];
        $receiver = new PushReceiver($config['secret'] ?: abort(404));

        try {
            $source = $receiver->verify($request->headers->all(), $request->getContent());
        } catch (BadSignature $error) {
            return new JsonResponse(['error' => $error->getMessage()], 401);
        }

        $reply = new PushReply();
        $connection = $this->app[BidaConnector::class]->connectionName() ?? 'bida';
        $this->process(new BidaJob($this->app, $connection, $source, $reply, $this->unreached($source)), $config);

        return $reply->toResponse();
    }

    /** Counts the attempts that the web server answered itself, as it does while PHP-FPM restarts. */
    private function unreached(Job $job): int
    {
        if ($job->attempt === 1) {
            return 0;
        }

        $count = 0;
        foreach ($this->app[BidaManager::class]->client()->jobs->get($job->id)['attempts'] as $attempt) {
            $isSinceRetry = $job->retriedAt === null || $attempt['started_at'] >= $job->retriedAt;
            $count += (int) ($isSinceRetry && preg_match('/^HTTP (404|502)\b/', $attempt['error'] ?? '') === 1);
        }
        return min($count, $job->attempt - 1, self::MOST_UNREACHED);
    }

    /** @param array<string, mixed> $config */
    private function process(BidaJob $job, array $config): void
    {
        $options = new WorkerOptions();
        $options->maxTries = $config['tries'];
        $options->backoff = $config['backoff'];
        set_time_limit($job->timeout() ?? $config['timeout']);

        // Output would send the status early, and exit() or dd() must not count as success.
        http_response_code(500);
        ob_start(static fn (): string => '');

        try {
            $worker = $this->app['queue.worker']->setCache($this->app['cache.store']);
            $worker->process($job->getConnectionName(), $job, $options);
        } catch (\Throwable $exception) {
            report($exception);
        } finally {
            ob_end_clean();
        }
    }
}
