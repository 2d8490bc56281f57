#include "base/calendar.h"
#include "base/crypto.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "core/jobs/events.h"
#include "messages/channels/phone.h"
#include "messages/policy/opt_out_words.h"
#include "messages/policy/opt_outs.h"
#include "messages/providers/redact.h"
#include "messages/records/store.h"
#include "messages/replies/replies.h"

/* A repeated push is recognised for this long. Without an id or a time it looks like a customer who
 * writes the same again, so the window then only just covers a vendor's retries. */
#define REPEAT_WINDOW_MS (2 * DAY_MS)
#define SHORT_REPEAT_WINDOW_MS (20 * MINUTE_MS)

/* The message that a reply answers is sought among this many of each tenant's newest. */
#define MESSAGES_SEARCHED 50

struct reception {
    const struct messages *messages;
    struct txn *txn;
    const struct provider *provider;
    struct list replies;
    struct list events;
};

/* Vendors write a foreign number with its calling code, but without a "+". */
static const char *sender_of(const struct reception *reception, const struct inbound_text *text)
{
    struct arena *arena = reception->txn->arena;
    const char *country = text_or(text->country, reception->messages->settings->default_country);
    const char *fault = NULL;

    if (strlen(text->from) > PHONE_MAX_TYPED_SIZE)
        return NULL;

    const char *number = phone_normalize(arena, text->from, country, &fault);

    if (number != NULL)
        return number;
    return phone_normalize(arena, arena_printf(arena, "+%s", text->from), country, &fault);
}

static bool is_identified(const struct inbound_text *text)
{
    return text->vendor_id != NULL || text->date_ms != 0;
}

static const char *counter_name(const struct reception *reception, const struct inbound_text *text)
{
    struct arena *arena = reception->txn->arena;
    const char *whole =
        arena_printf(arena, "%s %s %s %" PRId64 " %s", reception->provider->name, text->from,
                     text_or(text->vendor_id, ""), text->date_ms, text->text);

    return arena_printf(arena, "@reply %s", crypto_sha256_hex(arena, slice_of(whole)));
}

/* Returns whether the text is new, and remembers it. */
static bool admit(const struct txn *txn, struct window_counter *counter,
                  const struct inbound_text *text)
{
    struct window once = { 1, is_identified(text) ? REPEAT_WINDOW_MS : SHORT_REPEAT_WINDOW_MS };

    if (window_counter_wait_ms(counter, once, txn->now_ms) > 0)
        return false;
    window_counter_add(counter, moment_of(txn), once);
    return true;
}

static bool may_have_arrived(const struct message *message, const struct provider *provider)
{
    const struct job *job = message->job;

    return text_is(job->provider, provider->name) &&
           (job->state == JOB_SUCCEEDED || job->state == JOB_RUNNING ||
            job->error_class == CLASS_UNKNOWN);
}

/* This is what the provider has lately sent to one phone, for any tenant. */
struct conversation {
    const struct message *last; /* These two may be NULL. */
    const struct message *last_promotion;
    bool has_live_code;
};

static const struct message *later_of(const struct message *known, const struct message *other)
{
    return known == NULL || other->job->started_at > known->job->started_at ? other : known;
}

static void note_message(const struct reception *reception, struct conversation *conversation,
                         const struct message *message)
{
    if (message->is_secret && message->job->expires_at > reception->txn->now_ms)
        conversation->has_live_code = true;
    if (!may_have_arrived(message, reception->provider))
        return;
    conversation->last = later_of(conversation->last, message);
    if (message->kind == KIND_PROMOTION)
        conversation->last_promotion = later_of(conversation->last_promotion, message);
}

static struct conversation find_conversation(const struct reception *reception, const char *sender)
{
    struct txn *txn = reception->txn;
    const struct list *tenants = reception->messages->node->tenants;
    struct conversation conversation = { 0 };

    LIST_EACH (const char, tenant, tenants) {
        if (!provider_serves(reception->provider, tenant))
            continue;

        struct message_filter filter = { .tenant = tenant, .recipient = sender };
        struct list newest = message_store_read(
            txn, message_store_newest(txn, &filter, MESSAGES_SEARCHED), DB_NO_LOCK);

        LIST_EACH (struct message, message, &newest)
            note_message(reception, &conversation, message);
    }
    return conversation;
}

/* People do send their code back, and no reply may show it. */
static struct customer_reply *make_reply(const struct reception *reception,
                                         const struct inbound_text *text, const char *sender,
                                         const struct conversation *conversation)
{
    struct txn *txn = reception->txn;
    const struct message *answered = conversation->last;
    const struct map *words = &reception->messages->settings->opt_out_words;
    struct customer_reply *reply = arena_alloc(txn->arena, sizeof *reply);

    *reply = (struct customer_reply){
        .id = txn_new_id(txn),
        .tenant = answered != NULL ? answered->tenant
                                   : text_or(reception->provider->tenant, DEFAULT_TENANT),
        .sender = sender,
        .body = conversation->has_live_code ? redact_numbers(txn->arena, text->text) : text->text,
        .provider = reception->provider->name,
        .message_id = answered != NULL ? answered->id : 0,
        .is_opt_out = text->effect == REPLY_STOPS ||
                      map_get(words, slice_of(text_fold(txn->arena, text->text))) != NULL,
        .written_at = text->date_ms == 0 ? txn->now_ms
                                         : min_i64(calendar_time_of(text->date_ms), txn->now_ms),
        .created_at = txn->now_ms,
    };
    return reply;
}

/* The vendor's block covers its sender, and so every tenant that shares the provider. */
static void lift_block(const struct reception *reception, const char *sender)
{
    const struct list *tenants = reception->messages->node->tenants;

    LIST_EACH (const char, tenant, tenants) {
        if (provider_serves(reception->provider, tenant))
            opt_outs_lift(reception->txn, tenant, sender, reception->provider->name);
    }
}

static void apply_wish(const struct reception *reception, const struct customer_reply *reply,
                       enum reply_effect effect, const struct message *last_promotion)
{
    struct suppression_cause cause = {
        .kind = SUPPRESSION_OPT_OUT,
        .actor = reply->provider,
        .reason = effect == REPLY_STOPS ? OPT_OUT_BY_STOP : OPT_OUT_BY_WORD,
    };

    if (reply->is_opt_out)
        opt_outs_add(reception->txn, reply->tenant, reply->sender, cause);
    else if (effect == REPLY_STARTS)
        lift_block(reception, reply->sender);

    /* Another tenant's notice may have come between the promotion and the answer to it. */
    if (reply->is_opt_out && last_promotion != NULL &&
        !text_is(last_promotion->tenant, reply->tenant))
        opt_outs_add(reception->txn, last_promotion->tenant, reply->sender, cause);
}

static void keep(struct reception *reception, const struct customer_reply *reply)
{
    struct txn *txn = reception->txn;
    struct buf data = buf_in(txn->arena);

    list_append(&reception->replies, reply);
    counters_change(txn, REPLY_COUNTS, reply->tenant, reply->provider)->of[reply->is_opt_out]++;
    reply_view_put(&data, reply, false);
    events_make(
        reception->messages->jobs, txn, &reception->events,
        (struct event){ reply->tenant, REPLY_EVENT, NULL, buf_slice(&data), reply->sender });
}

/* Returns false if its sender is no phone number. */
static bool receive(struct reception *reception, const struct inbound_text *text,
                    struct window_counter *counter)
{
    const char *sender = sender_of(reception, text);

    if (sender == NULL)
        return false;

    bool is_new = admit(reception->txn, counter, text);

    /* What only looks like a repeat may be a second opt-out, and that must hold. */
    if (!is_new && is_identified(text))
        return true;

    struct conversation conversation = find_conversation(reception, sender);
    const struct customer_reply *reply = make_reply(reception, text, sender, &conversation);

    apply_wish(reception, reply, text->effect, conversation.last_promotion);
    if (is_new)
        keep(reception, reply);
    return true;
}

size_t replies_receive(const struct messages *messages, struct txn *txn,
                       const struct provider *provider, const struct list *texts)
{
    struct reception reception = { messages, txn, provider, list_in(txn->arena),
                                   list_in(txn->arena) };
    struct list names = list_in(txn->arena);
    size_t unreadable_count = 0;

    LIST_EACH (struct inbound_text, text, texts)
        list_append(&names, counter_name(&reception, text));

    struct map counters = window_counters_lock(txn, &names);

    for (size_t i = 0; i < texts->count; i++) {
        if (!receive(&reception, list_at(texts, i),
                     map_get(&counters, slice_of(list_at(&names, i)))))
            unreadable_count++;
    }
    window_counters_write(txn, &counters, &names);
    reply_store_insert(txn, &reception.replies);
    jobs_save(messages->jobs, txn, &reception.events);
    return unreadable_count;
}
