/* WeChat messages with fallbacks. WeChat ends its tokens early, refuses some customers, and reports
 * that it could not deliver to others. A chain must reach its customer, and only once. */
#include <glib.h>

#include "workloads/workload.h"
#include "world/network.h"

#define ENDS "sent delivered undelivered unknown held failed expired cancelled"
#define HOOK_SECRET "a-long-enough-hook-secret"
#define MARK "chain."
#define ATTEMPTS_KEPT 100

/* This is the signature of the token "t", the timestamp "1" and the nonce "n". */
#define SIGNED_QUERY "timestamp=1&nonce=n&signature=398bfe7627050416ec030766223864d8e756c09e"

struct chain {
    int64_t number;
    int64_t id;
    int64_t posted_at_ms;
    bool holds_unknown;
    bool is_following;
    bool has_blocked_account;
    bool is_first_webhook_gone;
    bool is_cancelled;
    int64_t times_reached;
};

static struct list chains;
static int64_t token_number;
static int64_t taken_count;

static struct chain *chain_of(const struct peer_request *request)
{
    const char *mark = strstr(TEXT("%.*s", (int)request->body.size, request->body.data), MARK);

    return mark == NULL ? NULL
                        : list_at(&chains, (size_t)g_ascii_strtoll(mark + strlen(MARK), NULL, 10));
}

static void on_start(struct peer *peer, const struct peer_request *request)
{
    const struct chain *chain = chain_of(request);

    (void)peer;
    EXPECT(chain == NULL || !chain->is_cancelled, "a cancelled chain goes on: %s",
           shown(request->body));
}

static void report_undelivered(void *vendor_id)
{
    sim_sleep_ms(random_scale(1, 10 * MINUTE_MS));
    post("/v1/hooks/wx/" HOOK_SECRET "?" SIGNED_QUERY,
         TEXT("{'MsgType': 'event', 'Event': 'TEMPLATESENDJOBFINISH', 'MsgID': %s,"
              " 'Status': 'failed:user block'}",
              (const char *)vendor_id));
}

static struct peer_reply answer(const char *body)
{
    return (struct peer_reply){ .status = 200, .body = body };
}

static struct peer_reply handle_at_wechat(struct peer *peer, const struct peer_request *request)
{
    struct chain *chain = chain_of(request);

    (void)peer;
    if (chain == NULL)
        return answer(TEXT("{'access_token': 'T%" PRId64 "', 'expires_in': 7200}", token_number));
    if (!g_str_has_suffix(request->url, TEXT("access_token=T%" PRId64, token_number)))
        return answer("{'errcode': 40001}");
    if (!chain->is_following)
        return answer("{'errcode': 43004}");
    if (random_percent(10))
        return answer("{'errcode': -1}");

    const char *vendor_id = TEXT("%" PRId64, ++taken_count);

    if (chain->has_blocked_account)
        fiber_start(FIBER_OF_STORY, TEXT("event %s", vendor_id), report_undelivered,
                    (void *)vendor_id);
    else
        chain->times_reached++;
    return answer(TEXT("{'errcode': 0, 'msgid': %s}", vendor_id));
}

static struct peer_reply handle_webhook(struct peer *peer, const struct peer_request *request)
{
    struct chain *chain = chain_of(request);

    (void)peer;
    if (chain->is_first_webhook_gone && strstr(request->url, "/first") != NULL)
        return (struct peer_reply){ .status = 400 };

    chain->times_reached++;
    return answer(NULL);
}

static void configure(void)
{
    static struct peer peers[] = {
        { .host = "wechat.example", .on_start = on_start, .handle = handle_at_wechat },
        { .host = "reserve.example", .on_start = on_start, .handle = handle_webhook },
    };

    for (size_t i = 0; i < COUNT_OF(peers); i++)
        network_add(&peers[i]);
    settings_add_entry("providers",
                       "{name: wx, type: wechat, url: \"http://wechat.example\", app_id: a, "
                       "app_secret: wechat-secret, token: t, hook_secret: " HOOK_SECRET "}");
}

static const char *fallback_to(const char *path)
{
    const char *wait = random_percent(50) ? TEXT(", 'fallback_after': '%" PRId64 "ms'",
                                                 random_scale(10, 10 * MINUTE_MS))
                                          : "";

    return TEXT("{'channel': 'webhook', 'to': 'http://reserve.example/%s'%s}", path, wait);
}

static const char *path_of(int64_t id)
{
    return TEXT("/v1/messages/%" PRId64, id);
}

/* Follows the chain to its end, and holds what it says against what the customer has got. */
static void check_chain(const struct chain *chain)
{
    struct slice seen = NO_SLICE;
    int64_t unknowns = 0;
    int64_t sent = 0;

    for (int64_t id = chain->id; id != 0; id = int_at(seen, "/fell_back_to")) {
        seen = watch(path_of(id), ENDS, chain->posted_at_ms);
        if (seen.data == NULL || json_count(json_at(seen, "/attempts")) > ATTEMPTS_KEPT)
            return;
        unknowns += count_with(json_at(seen, "/attempts"), "/outcome", "unknown");
        sent += is_at(seen, "/state", "sent") ? 1 : 0;
    }

    bool has_stopped = chain->is_cancelled || (chain->holds_unknown && unknowns > 0);

    EXPECT(chain->times_reached <= unknowns + 1 && sent <= 1,
           "chain %" PRId64 " has reached its customer %" PRId64 " times: %s", chain->number,
           chain->times_reached, shown(seen));
    EXPECT(sent == 1 || has_stopped || json_count(json_at(seen, "/fallback")) == 0,
           "chain %" PRId64 " has ended with a fallback unused: %s", chain->number, shown(seen));
    EXPECT(sent == 0 || chain->has_blocked_account || chain->times_reached > 0,
           "chain %" PRId64 " is said to be sent, but is not: %s", chain->number, shown(seen));
}

static void tell(void *context)
{
    struct chain *chain = context;

    put("/v1/templates/chained",
        "{'text': '{{what}}', 'providers': {'wx': {'id': 'T', 'data': {'thing1': '{{what}}'}}}}");
    chain->posted_at_ms = sim_now_ms();

    struct answer posted = call(
        "POST", "/v1/messages",
        TEXT("{'key': 'chain%" PRId64 "', 'channel': 'wechat', 'to': 'o%" PRId64 "', 'template':"
             " 'chained', 'params': {'what': '" MARK "%" PRId64 "'}, 'on_unknown': '%s',"
             " 'fallback': [%s, %s]}",
             chain->number, chain->number, chain->number, chain->holds_unknown ? "hold" : "retry",
             fallback_to("first"), fallback_to("second")));

    EXPECT(posted.fate == FATE_CONFIRMED, "a chain is refused: %s", shown(posted.body));
    chain->id = int_at(posted.body, "/id");
    if (random_percent(15)) {
        sim_sleep_ms(random_scale(1, MINUTE_MS));
        chain->is_cancelled =
            call("POST", TEXT("%s/cancel", path_of(chain->id)), "{}").fate == FATE_CONFIRMED;
    }
    watch(path_of(chain->id), ENDS, chain->posted_at_ms);
}

static void end_token(void *unused)
{
    (void)unused;
    token_number++;
}

static void start(void)
{
    chains = list_in(run_arena());
    for (int64_t i = 0; i < plan.size; i++) {
        struct chain *chain = NEW(chain);

        *chain = (struct chain){
            .number = i,
            .holds_unknown = random_percent(40),
            .is_following = random_percent(65),
            .has_blocked_account = random_percent(20),
            .is_first_webhook_gone = random_percent(30),
        };
        list_append(&chains, chain);
        story_start(TEXT("chain %" PRId64, i), tell, chain);
        if (random_percent(15))
            story_start(TEXT("token's end %" PRId64, i), end_token, NULL);
    }
}

static void check(void)
{
    LIST_EACH (struct chain, chain, &chains) {
        check_chain(chain);
        EXPECT(!chain->holds_unknown || chain->times_reached <= 1,
               "chain %" PRId64 " holds unknown outcomes, but has reached its customer twice",
               chain->number);
    }
}

const struct workload fallbacks_workload = { "fallbacks", configure, start, check };
