/* Puts the parts of the feature together. */
#include "packets/packets.h"

#include "base/crypto.h"
#include "base/text.h"
#include "engine/counters.h"
#include "jobs/chore.h"
#include "packets/expiry.h"
#include "packets/payouts.h"
#include "packets/rolls.h"
#include "packets/routes.h"
#include "packets/throttle.h"

void packets_init(struct packets *packets, const struct packet_settings *settings,
                  const struct alerts *alerts)
{
    struct jobs *jobs = alerts->jobs;

    *packets = (struct packets){
        .settings = settings,
        .jobs = jobs,
        .alerts = alerts,
        .expiry_queue = expiry_queue(packets),
        .rolls = rolls_new(),
        .throttle_salt = crypto_random(),
    };
    if (settings->public_key.data != NULL)
        packets->key = crypto_key_new(settings->public_key);
    if (settings->ip_max > 0)
        packets->throttle = throttle_new(settings->ip_max, settings->ip_window_ms);

    jobs_add_builtin(jobs, &packets->expiry_queue);
    chores_add(jobs,
               (struct chore){ CHORE_WATCH_PAYOUTS, "@watch-payouts", payouts_watch, packets });
    chores_add(jobs,
               (struct chore){ CHORE_PRUNE_PACKETS, "@prune-packets", expiry_prune, packets });
}

void packets_fini(struct packets *packets)
{
    if (packets->rolls != NULL)
        rolls_free(packets->rolls);
    crypto_key_free(packets->key);
    throttle_free(packets->throttle);
}

void packets_add_routes(struct packets *packets, struct router *router)
{
    router_add(router, claim_routes, packets);
    router_add(router, packet_routes, packets);
    router_add(router, block_routes, packets);
}

void packets_count(struct txn *txn, const struct packet *packet, enum packet_count count,
                   int64_t times)
{
    const char *queue = text_or(packet->payout_queue, "");

    counters_change(txn, PACKET_COUNTS, packet->tenant, queue)->of[count] += times;
}

static void write_metrics(void *context, struct txn *txn, struct buf *out)
{
    static const struct text_pair families[] = {
        [COUNT_PACKETS] = { "bida_packets_total", "Red packets created." },
        [COUNT_CLAIMS] = { "bida_claims_total", "Shares claimed." },
        [COUNT_REFUNDS] = { "bida_refunds_total", "Packets that expired with money left." },
    };
    struct list queues = metrics_counts(txn, PACKET_COUNTS);

    (void)context;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        metrics_describe(out, families[i].name, "counter", families[i].value);
        LIST_EACH (struct counts, counts, &queues) {
            metrics_put(out, families[i].name,
                        LABELS("tenant", counts->tenant, "queue", counts->subject),
                        (double)counts->of[i]);
        }
    }
}

const struct metrics_source packet_metrics = { write_metrics, NULL };
