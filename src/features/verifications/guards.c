#include "features/verifications/guards.h"

#include "base/crypto.h"
#include "base/net/ip.h"
#include "base/text/text.h"
#include "core/blocks/blocks.h"
#include "messages/channels/phone.h"

#define IP_MAX_TYPED_SIZE 100

static void read_ip(struct requester *requester, struct fields *body)
{
    struct arena *arena = body->arena;
    const char *tenant = requester->message->tenant;
    const char *typed = fields_text(body, "ip", IP_MAX_TYPED_SIZE);
    struct ip ip;

    if (typed == NULL)
        return;
    if (!ip_parse(typed, &ip)) {
        fields_refuse(body, "ip", IP_RULE);
        return;
    }
    requester->ip_counter =
        arena_printf(arena, "@codes %s %s", tenant, hex_encode(arena, ip_network(&ip)));
    list_append(&requester->block_names, block_name(arena, tenant, BLOCK_IP, ip_text(arena, &ip)));
}

struct requester requester_read(const struct verifications *verifications, struct fields *body,
                                const struct message *message)
{
    struct arena *arena = body->arena;
    const char *country = verifications->node->messages->settings->default_country;
    struct requester requester = {
        .message = message,
        .recipient_counter = window_counter_name(arena, message, WINDOW_COUNTER_VERIFICATIONS),
        .block_names =
            list_of(arena, block_name(arena, message->tenant, BLOCK_USER, message->recipient)),
    };

    if (channel_of(message)->has_phone_numbers) {
        list_append(&requester.block_names,
                    block_name(arena, message->tenant, BLOCK_USER,
                               phone_national(message->recipient, country)));
    }
    read_ip(&requester, body);
    if (verifications->per_ip.count == 0)
        requester.ip_counter = NULL;
    else if (requester.ip_counter == NULL)
        fields_refuse(body, "ip", "is required: give the IP address of the customer who asks");
    return requester;
}

struct guards guards_open(const struct verifications *verifications, struct txn *txn,
                          const struct list *requesters)
{
    struct list block_names = list_in(txn->arena);
    struct list counter_names = list_in(txn->arena);

    LIST_EACH (struct requester, requester, requesters) {
        LIST_EACH (const char, name, &requester->block_names)
            list_append(&block_names, name);
        list_append(&counter_names, requester->recipient_counter);
        if (requester->ip_counter != NULL)
            list_append(&counter_names, requester->ip_counter);
    }
    return (struct guards){
        .verifications = verifications,
        .txn = txn,
        .blocks = blocks_fetch(txn, &block_names),
        .counters = window_counters_lock(txn, &counter_names),
        .changed = list_in(txn->arena),
    };
}

static bool is_country_allowed(const struct list *prefixes, const struct message *message)
{
    LIST_EACH (const char, prefix, prefixes) {
        if (text_starts_with(message->recipient, prefix))
            return true;
    }
    return !channel_of(message)->has_phone_numbers;
}

/* Returns how long it is until each of `limits` has room. `name` may be NULL if there are none. */
static int64_t wait_ms_of(const struct guards *guards, const struct list *limits, const char *name)
{
    int64_t wait_ms = 0;

    LIST_EACH (struct window, window, limits) {
        const struct window_counter *counter = map_get(&guards->counters, slice_of(name));

        wait_ms = max_i64(wait_ms, window_counter_wait_ms(counter, *window, guards->txn->now_ms));
    }
    return wait_ms;
}

static enum verification_count check_rates(const struct guards *guards,
                                           const struct requester *requester,
                                           const struct verification *verification, struct err *err)
{
    const struct verifications *settings = guards->verifications;
    int64_t resend_ms = verification->resend_at - guards->txn->now_ms;
    int64_t recipient_ms =
        wait_ms_of(guards, &settings->per_recipient, requester->recipient_counter);
    int64_t ip_ms = wait_ms_of(guards, &settings->per_ip, requester->ip_counter);

    if (recipient_ms > 0)
        err_set(err, RC_TOO_MANY,
                "this recipient has got as many codes as \"per_recipient\" allows");
    else if (ip_ms > 0)
        err_set(err, RC_TOO_MANY, "this address has asked for as many codes as \"per_ip\" allows");
    else if (resend_ms > 0 && settings->rules.resend_after_ms > 0)
        err_coded(err, RC_TOO_MANY, "too_soon", "a code has just been sent to this recipient");
    else
        return COUNT_OF_STARTS;

    err->retry_after_ms = max_i64(resend_ms, max_i64(recipient_ms, ip_ms));
    return err->code == NULL ? COUNT_OF_RATE_LIMITED : COUNT_OF_TOO_SOON;
}

/* Returns the counter of its refusal, or else COUNT_OF_STARTS. */
static enum verification_count check_all(const struct guards *guards,
                                         const struct requester *requester,
                                         const struct verification *verification, struct err *err)
{
    const struct message *message = requester->message;

    if (!is_country_allowed(&guards->verifications->countries, message)) {
        err_coded(err, RC_FORBIDDEN, "country_not_allowed",
                  "this number in %s is not among \"verifications.countries\" in the settings",
                  phone_country(guards->txn->arena, message->recipient));
        err_at(err, "/to");
        err->for_customer = "暂不支持该地区的手机号";
        return COUNT_OF_BARRED_COUNTRIES;
    }
    LIST_EACH (const char, name, &requester->block_names) {
        if (map_get(&guards->blocks, slice_of(name)) != NULL) {
            err_coded(err, RC_FORBIDDEN, "blocked", "this recipient or address is blocked");
            return COUNT_OF_BLOCKED_STARTS;
        }
    }
    return check_rates(guards, requester, verification, err);
}

enum rc guards_check(const struct guards *guards, const struct requester *requester,
                     const struct verification *verification, struct err *err)
{
    enum verification_count outcome = check_all(guards, requester, verification, err);

    if (outcome != COUNT_OF_STARTS)
        verification_count(guards->txn, requester->message->tenant, outcome);
    return err->rc;
}

static void count_in(struct guards *guards, const struct list *limits, const char *name)
{
    struct window widest = { 0, 0 };

    if (limits->count == 0)
        return;
    LIST_EACH (struct window, window, limits) {
        widest.max = max_i64(widest.max, window->max);
        widest.period_ms = max_i64(widest.period_ms, window->period_ms);
    }
    window_counter_add(map_get(&guards->counters, slice_of(name)), moment_of(guards->txn), widest);
    list_append(&guards->changed, name);
}

void guards_count(struct guards *guards, const struct requester *requester)
{
    count_in(guards, &guards->verifications->per_recipient, requester->recipient_counter);
    count_in(guards, &guards->verifications->per_ip, requester->ip_counter);
    verification_count(guards->txn, requester->message->tenant, COUNT_OF_STARTS);
}

void guards_close(const struct guards *guards)
{
    window_counters_write(guards->txn, &guards->counters, &guards->changed);
}
