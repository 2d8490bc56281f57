#include "messages/health_store.h"

#include "jobs/lane.h"

#define ALARMING_THROTTLE_MS MINUTE_MS

static const struct db_column columns[] = {
    DB_COLUMN(struct health, name, FIELD_TEXT, COLUMN_KEY),
    DB_ENUM(struct health, state, PROVIDER_STATE_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct health, epoch, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, failures, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, changed_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, rest_ms, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, probe_at, FIELD_INT64, COLUMN_CHANGING),
    DB_COLUMN(struct health, rate_clock_us, FIELD_INT64, COLUMN_CHANGING),
    DB_ENUM(struct health, error_class, CLASS_COUNT, COLUMN_CHANGING),
    DB_COLUMN(struct health, error, FIELD_TEXT, COLUMN_CHANGING),
};

static const struct db_table table = DB_TABLE("bida_providers", struct health, columns);

static struct health *fresh_health(struct txn *txn, const struct provider *provider)
{
    struct health *health = arena_zalloc(txn->arena, sizeof *health);

    health->name = provider->name;
    return health;
}

struct list health_store_read(struct txn *txn, const struct list *providers)
{
    struct list names = list_in(txn->arena);
    struct list healths = list_in(txn->arena);

    LIST_EACH (struct provider, provider, providers) {
        if (!provider->is_stand_in)
            list_append(&names, provider->name);
    }

    struct map stored = db_fetch_named(txn->db, txn->arena, &table, &names, DB_NO_LOCK);

    LIST_EACH (struct provider, provider, providers) {
        const struct health *health =
            provider->is_stand_in ? NULL : map_get(&stored, slice_of(provider->name));

        list_append(&healths, health != NULL ? health : fresh_health(txn, provider));
    }
    return healths;
}

struct health *health_store_lock(struct txn *txn, const struct provider *provider)
{
    struct list name = list_of(txn->arena, provider->name);
    struct map claimed = db_claim_named(txn->db, txn->arena, &table, &name);

    return map_get(&claimed, slice_of(provider->name));
}

struct health *health_store_try_lock(struct txn *txn, const struct provider *provider)
{
    struct db_args name = DB_ARGS(db_text(provider->name));
    struct health *health =
        list_first(db_select(txn->db, txn->arena, &table, "WHERE name = ? {lock_free}", name));

    if (health == NULL && db_fetch(txn->db, txn->arena, &table, name, DB_NO_LOCK).count == 0)
        return health_store_lock(txn, provider);
    return health;
}

void health_store_write(struct txn *txn, const struct health *health)
{
    struct list rows = list_of(txn->arena, health);

    db_write(txn->db, &table, DB_UPDATE, &rows);
}

static void raise_alert(const struct messages *messages, struct txn *txn, struct alert_cause cause,
                        const struct health *health)
{
    const char *trouble =
        health->error_class == CLASS_BALANCE ? "is out of credit" : "was refused access";
    struct alarm alarm = {
        .cause = cause,
        .subject = arena_printf(txn->arena, "providers/%s", health->name),
        .detail = arena_printf(txn->arena,
                               "The provider %s %s (%s: %s) and is paused. Messages go to the next "
                               "provider, or wait. Once that is fixed: bida providers resume %s",
                               health->name, trouble, error_class_names[health->error_class],
                               health->error, health->name),
    };

    alerts_raise(messages->alerts, txn, alarm);
}

/* A limit for the second is over before anyone could act, but one for the day is not. */
static void watch_throttle(const struct messages *messages, struct txn *txn,
                           const struct provider *provider, const struct health *health,
                           enum provider_state before)
{
    struct alarm alarm = { .cause = { provider->tenant, "provider_throttled", provider->name } };

    if (health->state != PROVIDER_THROTTLED && before == PROVIDER_THROTTLED)
        alerts_resolve(txn, alarm.cause);
    if (health->state != PROVIDER_THROTTLED || health->rest_ms < ALARMING_THROTTLE_MS)
        return;

    alarm.subject = arena_printf(txn->arena, "providers/%s", health->name);
    alarm.detail = arena_printf(txn->arena,
                                "The provider %s is limiting the account (%s). Messages go to the "
                                "next provider, or wait.",
                                health->name, health->error);
    alerts_raise(messages->alerts, txn, alarm);
}

static void wake_lanes(const struct messages *messages, struct txn *txn,
                       const struct provider *provider)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        LIST_EACH (struct lane, lane, &messages->jobs->lanes) {
            if (lane->queue == &messages->queues[channel] &&
                provider_has_channel(provider, channel) && provider_serves(provider, lane->tenant))
                txn_signal(txn, queue_topic(lane->tenant, lane->queue->name), 0);
        }
    }
}

void health_store_save(const struct messages *messages, struct txn *txn,
                       const struct provider *provider, const struct health *health,
                       enum provider_state before)
{
    struct alert_cause cause = { provider->tenant, "provider_paused", provider->name };

    health_store_write(txn, health);
    watch_throttle(messages, txn, provider, health, before);
    if (health->state == before)
        return;

    if (health->state == PROVIDER_UP) {
        txn_log(txn, LOG_INFO, "provider is up name=%s", provider->name);
    } else {
        txn_log(txn, LOG_WARN, "provider is %s name=%s cause=%s",
                provider_state_names[health->state], provider->name,
                log_quote(txn->arena, health->error));
    }

    if (health->state == PROVIDER_PAUSED && health->error_class != CLASS_NONE)
        raise_alert(messages, txn, cause, health);
    else if (before == PROVIDER_PAUSED)
        alerts_resolve(txn, cause);
    wake_lanes(messages, txn, provider);
}
