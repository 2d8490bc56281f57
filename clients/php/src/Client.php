<?php

declare(strict_types=1);

namespace Bida;

/**
 * The API, by feature. Optional fields and filters are named arguments, spelled as the API spells
 * them, and replies are its JSON as arrays:
 *
 *     $job = $bida->jobs->post('orders', ['order' => 1042], delay: '30m');
 *
 * Every method may throw an Error\BidaError.
 */
final class Client
{
    public readonly Api\Jobs $jobs;
    public readonly Api\Queues $queues;
    public readonly Api\Schedules $schedules;
    public readonly Api\Messages $messages;
    public readonly Api\Files $files;
    public readonly Api\Verifications $verifications;
    public readonly Api\Recipients $recipients;
    public readonly Api\Batches $batches;
    public readonly Api\Campaigns $campaigns;
    public readonly Api\Parcels $parcels;
    public readonly Api\Carriers $carriers;
    public readonly Api\Collectors $collectors;
    public readonly Api\Packets $packets;
    public readonly Api\Accounts $accounts;
    public readonly Api\System $system;
    public readonly Transport $transport;

    /**
     * @param string|Transport|null $server A URL, or an Http with more options, or an Outbox.
     *     By default it is BIDA_URL, or else this machine.
     * @param ?string $token With a URL. By default it is BIDA_TOKEN.
     */
    public function __construct(string|Transport|null $server = null, #[\SensitiveParameter] ?string $token = null)
    {
        $this->transport = $server instanceof Transport ? $server : new Http($server, $token);
        $this->jobs = new Api\Jobs($this->transport);
        $this->queues = new Api\Queues($this->transport);
        $this->schedules = new Api\Schedules($this->transport);
        $this->messages = new Api\Messages($this->transport);
        $this->files = new Api\Files($this->transport);
        $this->verifications = new Api\Verifications($this->transport);
        $this->recipients = new Api\Recipients($this->transport);
        $this->batches = new Api\Batches($this->transport);
        $this->campaigns = new Api\Campaigns($this->transport);
        $this->parcels = new Api\Parcels($this->transport);
        $this->carriers = new Api\Carriers($this->transport);
        $this->collectors = new Api\Collectors($this->transport);
        $this->packets = new Api\Packets($this->transport);
        $this->accounts = new Api\Accounts($this->transport);
        $this->system = new Api\System($this->transport);
    }
}
