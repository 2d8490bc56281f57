#include "core/jobs/maintenance.h"
#include "features/packets/packets.h"
#include "features/packets/records/store.h"

#define PACKETS_PER_SLICE 50
#define CLAIMS_PER_SLICE 2000

#define MIN_PAUSE_MS 100

/* The job first waits for the date of the opening, if that is to come, and then for the lifetime.
 */
void expiry_schedule(const struct packets *packets, struct txn *txn, const struct packet *packet)
{
    bool is_open = packet_has_opened(packet, txn->now_ms);
    struct job model = {
        .tenant = SYSTEM_TENANT,
        .queue = packets->expiry_queue.name,
        .run_at = is_open ? packet->expires_at : packet_opening_time(packet),
        .run_date = is_open ? 0 : packet->opens_at,
        .payload = slice_of(packet->name),
    };

    jobs_save_one(packets->jobs, txn, jobs_make(txn, model, 0));
}

void expiry_apply(const struct packets *packets, struct txn *txn, struct packet *packet)
{
    struct list changed = list_of(txn->arena, packet);
    struct list refunds = list_in(txn->arena);

    packet_expire(packet, txn->now_ms);
    packet->refund_job_id = payout_add(txn, &refunds, packet, NULL);
    packet_store_write(txn, DB_UPDATE, &changed);
    jobs_save(packets->jobs, txn, &refunds);
    packets_count(txn, packet, COUNT_REFUNDS, 1);
}

void expiry_follow_date(void *context, struct txn *txn, const struct job *job)
{
    const struct packets *packets = AS_FEATURE(packets, context);

    if (strcmp(job->queue, packets->expiry_queue.name) != 0)
        return;

    struct packet *packet = packet_store_find(txn, arena_text(txn->arena, job->payload), DB_LOCK);

    if (packet == NULL || packet->claimed_count > 0)
        return;

    struct list changed = list_of(txn->arena, packet);

    packet->expires_at = job->run_at + packet->lifetime_ms;
    packet_store_write(txn, DB_UPDATE, &changed);
}

static void start(void *context, struct runner *runner, struct txn *txn, const struct list *started)
{
    struct list names = list_in(txn->arena);

    (void)runner;
    LIST_EACH (struct job, job, started)
        list_append(&names, arena_text(txn->arena, job->payload));

    struct map by_name = packet_store_fetch(txn, &names, DB_LOCK);

    LIST_EACH (struct job, job, started) {
        struct packet *packet = map_get(&by_name, job->payload);
        bool is_open = packet != NULL && packet->state == PACKET_OPEN;

        if (is_open && txn->now_ms < packet->expires_at) {
            job_snooze(job, moment_of(txn), packet->expires_at - txn->now_ms);
            continue;
        }
        if (is_open)
            expiry_apply(context, txn, packet);
        job_succeed(job, moment_of(txn));
    }
}

struct queue expiry_queue(struct packets *packets)
{
    static const struct job_handler handler = { .noun = "expiry", .start = start };

    return (struct queue){
        .tenant = SYSTEM_TENANT,
        .name = "@expire-packets",
        .retry = retry_default,
        .handler = &handler,
        .handler_context = packets,
    };
}

int64_t expiry_prune(void *context, struct txn *txn)
{
    const struct packets *packets = AS_FEATURE(packets, context);
    int64_t retention_ms = packets->retention_ms;
    struct list prunable =
        packet_store_prunable(txn, txn->now_ms - retention_ms, PACKETS_PER_SLICE);
    struct list changed = list_in(txn->arena);
    int64_t left = CLAIMS_PER_SLICE;

    LIST_EACH (struct packet, packet, &prunable) {
        packet->is_pruned = true;
        list_append(&changed, packet);
        left -= claim_store_prune(txn, packet, left);
        if (left == 0)
            break;
        shares_delete(txn, packet);
        packet->kept_since = 0;
    }
    packet_store_write(txn, DB_UPDATE, &changed);
    return prunable.count > 0 ? 0 : max_i64(MIN_PAUSE_MS, min_i64(retention_ms / 4, HOUR_MS));
}
