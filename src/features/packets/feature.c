/* Plugs red packets into the server. */
#include "base/crypto.h"
#include "base/text/text.h"
#include "core/blocks/rate_limiter.h"
#include "core/engine/counters.h"
#include "core/jobs/maintenance.h"
#include "features/packets/packets.h"
#include "features/packets/records/store.h"

#define WATCH_PAYOUTS_JOB_ID 6
#define PRUNE_JOB_ID 7

static void init(void *self, struct node *node)
{
    struct packets *packets = AS_FEATURE(packets, self);
    struct jobs *jobs = node->jobs;

    packets->jobs = jobs;
    packets->alerts = node->alerts;
    packets->expiry_queue = expiry_queue(packets);
    packets->claimant_cache = claimant_cache_new();
    packets->rate_limiter_salt = crypto_random();
    if (packets->public_key.data != NULL)
        packets->encryptor = crypto_encryptor_new(packets->public_key);
    if (packets->ip_max > 0)
        packets->rate_limiter = rate_limiter_new(packets->ip_max, packets->ip_window_ms);

    jobs_observe(jobs, payouts_observer);
    jobs_observe(jobs,
                 (struct job_observer){ .context = packets, .following_date = expiry_follow_date });
    jobs_add_builtin(jobs, &packets->expiry_queue);
    periodic_add(jobs, (struct periodic_job){ WATCH_PAYOUTS_JOB_ID, "@watch-payouts", payouts_watch,
                                              packets });
    periodic_add(jobs,
                 (struct periodic_job){ PRUNE_JOB_ID, "@prune-packets", expiry_prune, packets });
}

static void fini(void *self)
{
    struct packets *packets = AS_FEATURE(packets, self);

    claimant_cache_free(packets->claimant_cache);
    crypto_encryptor_free(packets->encryptor);
    rate_limiter_free(packets->rate_limiter);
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

/* Shares may have been claimed since the backup. They would be given out or refunded again. */
static bool secure_restored(void *self, struct txn *txn, struct restore_cursor *cursor,
                            struct restore_mark *mark)
{
    (void)self;
    (void)cursor;
    mark->counts[UNDECIDED_PACKETS] += packet_store_freeze_open(txn);
    return false;
}

const struct feature packets_feature = {
    .name = "packets",
    .size = sizeof(struct packets),
    .settings = packet_settings,
    .configure = packets_configure,
    .init = init,
    .routes = ROUTE_TABLES(claim_routes, packet_routes),
    .write_metrics = write_metrics,
    .erasers = packet_erasers,
    .audit = packets_audit,
    .secure_restored = secure_restored,
    .fini = fini,
};
