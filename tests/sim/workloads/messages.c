/* SMS and e-mails of each kind, for customers who opt out, reach their caps and ask to be erased.
 */
#include "workloads/messages.h"

#define ENDS "sent delivered undelivered unknown held failed expired cancelled"
#define SENT "sent delivered undelivered"

#define CAP_PERIOD_MS (10 * MINUTE_MS)
#define ATTEMPTS_KEPT 100

/* A send starts once its lease is synced, which a stalling disk delays. */
#define LONGEST_COMMIT_MS MINUTE_MS

/* The quiet hours are from midnight until this time, in UTC. */
#define QUIET_UNTIL_MS (8 * HOUR_MS)

static struct list messages;
static struct list customers;
static int64_t cap;
static bool has_quiet_hours;
static bool is_template_saved;

struct sent_message *sent_message_numbered(int64_t number)
{
    return list_at(&messages, (size_t)number);
}

static bool is_promotion(const struct sent_message *message)
{
    return strcmp(message->kind, "promotion") == 0;
}

static bool is_quiet(void)
{
    int64_t time_of_day_ms = machine_date_ms() % DAY_MS;

    return has_quiet_hours && machine.date_stepped_at_ms < sim_now_ms() - LONGEST_COMMIT_MS &&
           time_of_day_ms > LONGEST_COMMIT_MS && time_of_day_ms < QUIET_UNTIL_MS;
}

void sent_message_check_start(struct sent_message *message)
{
    int64_t number = message->number;
    int64_t deadline_ms = message->answered_at_ms + message->delay_ms + message->ttl_ms;
    bool has_deadline =
        message->ttl_ms > 0 && message->fate == FATE_CONFIRMED && !message->is_retried_manually;

    message->starts++;
    EXPECT(message->fate != FATE_REFUSED, "message %" PRId64 " is sent, but was refused", number);
    EXPECT(!message->is_over, "message %" PRId64 " is sent, but was cancelled or erased", number);
    EXPECT(sim_now_ms() >= message->first_sent_at_ms + message->delay_ms - machine_rounding_ms(),
           "message %" PRId64 " is sent early", number);
    EXPECT(!has_deadline || sim_now_ms() <= deadline_ms + LONGEST_COMMIT_MS,
           "message %" PRId64 " is sent after its ttl", number);
    if (!is_promotion(message))
        return;
    EXPECT(message->is_email || !message->customer->has_opted_out,
           "promotion %" PRId64 " is sent to a customer who has opted out", number);
    EXPECT(!is_quiet(), "promotion %" PRId64 " is sent in the quiet hours", number);
}

static void configure(void)
{
    cap = random_percent(40) ? random_between(2, 6) : 1000;
    has_quiet_hours = random_percent(30);
    vendors_configure();
    codes_configure();
    settings_add("messages:\n  concurrency: %" PRId64, random_scale(1, 64));
    settings_add("  caps: [{kind: notice, max: %" PRId64 ", per: %" PRId64 "ms}]", cap,
                 CAP_PERIOD_MS);
    budget_configure();
    if (has_quiet_hours)
        settings_add("  quiet_hours: {from: \"00:00\", to: \"08:00\", timezone: UTC}");
    if (random_percent(50))
        settings_add_entry(
            "events",
            "{queue: message-events, types: [message.sent, message.failed, message.undelivered]}");
}

static void save_template(void *unused)
{
    (void)unused;
    put("/v1/templates/note",
        TEXT("{'text': '{{what}} at %" PRId64 "', 'subject': 'Hello', 'providers': %s}",
             sim_now_ms(), vendors_template_ids()));
    is_template_saved = true;
}

static const char *body_of(struct sent_message *message)
{
    struct buf body = buf_in(run_arena());

    buf_printf(&body,
               "{'key': 'm%" PRId64
               "', 'kind': '%s', 'template': 'note', 'params': {'what': 'no.%" PRId64 "'}",
               message->number, message->kind, message->number);
    buf_printf(&body,
               message->is_email ? ", 'channel': 'email', 'to': '%s@example.com'" : ", 'to': '%s'",
               message->customer->phone);

    message->delay_ms = random_percent(25) ? random_scale(SECOND_MS, HOUR_MS) : 0;
    buf_printf(&body, ", 'delay': '%" PRId64 "ms'", message->delay_ms);
    if (strcmp(message->kind, "code") == 0 || random_percent(20)) {
        message->ttl_ms = random_scale(5 * SECOND_MS, HOUR_MS);
        buf_printf(&body, ", 'ttl': '%" PRId64 "ms'", message->ttl_ms);
    }
    if (budget_is_set() && is_promotion(message))
        buf_add_text(&body, ", 'retry': {'within': '1h'}");
    if (random_percent(20))
        buf_add_text(&body, ", 'topic': 'news'");
    if (random_percent(20))
        buf_add_text(&body, ", 'wait': 5");
    buf_add_char(&body, '}');
    return buf_text(&body);
}

static void send_message(struct sent_message *message)
{
    while (!is_template_saved)
        sim_sleep_ms(MINUTE_MS);
    message->first_sent_at_ms = sim_now_ms();

    struct answer answer = call("POST", "/v1/messages", body_of(message));

    EXPECT(answer.fate == FATE_CONFIRMED ||
               text_matches_any("suppressed recipient_capped", text_at(answer.body, "/code")),
           "message %" PRId64 " is refused: %s", message->number, shown(answer.body));
    EXPECT(answer.fate == FATE_CONFIRMED || message->starts == 0,
           "message %" PRId64 " is refused after it was sent", message->number);
    message->fate = answer.fate;
    message->id = int_at(answer.body, "/id");
    message->answered_at_ms = sim_now_ms();
}

static const char *path_of(const struct sent_message *message)
{
    return TEXT("/v1/messages/%" PRId64, message->id);
}

static void check_end(const struct sent_message *message, struct slice seen, bool was_delivered)
{
    struct slice attempts = json_at(seen, "/attempts");
    int64_t unknowns = count_with(attempts, "/outcome", "unknown");
    bool is_sent = seen.data == NULL || text_matches_any(SENT, text_at(seen, "/state"));
    int64_t number = message->number;

    EXPECT(!is_promotion(message) || message->is_retried_manually || message->times_taken <= 1,
           "promotion %" PRId64 " has arrived twice: %s", number, shown(seen));
    if (seen.data == NULL || json_count(attempts) > ATTEMPTS_KEPT)
        return;

    EXPECT(!is_sent || message->times_taken > 0,
           "message %" PRId64 " is said to be sent, but is not: %s", number, shown(seen));
    EXPECT(message->times_taken <= unknowns + (is_sent ? 1 : 0),
           "message %" PRId64 " has arrived %" PRId64 " times, with no cause on record: %s", number,
           message->times_taken, shown(seen));
    EXPECT(!was_delivered || is_at(seen, "/state", "delivered"),
           "message %" PRId64 " has lost its receipt: %s", number, shown(seen));
}

static void cancel(struct sent_message *message)
{
    struct answer answer =
        call("POST", TEXT("%s/cancel", path_of(message)), "{'reason': 'a mistake'}");

    message->is_over = answer.fate == FATE_CONFIRMED;
}

static void retry(struct sent_message *message)
{
    message->is_retried_manually = true;
    message->has_bad_content = false;
    try_once(
        TEXT("%s/retry", path_of(message)),
        TEXT("{'reason': 'fixed', 'params': {'what': 'no.%" PRId64 " again'}}", message->number));
}

static void tell(void *context)
{
    struct sent_message *message = context;

    send_message(message);
    if (message->fate == FATE_REFUSED)
        return;
    if (random_percent(10))
        cancel(message);

    struct slice seen = watch(path_of(message), ENDS, message->first_sent_at_ms);

    if (text_matches_any("unknown held failed", text_at(seen, "/state")) && random_percent(50)) {
        retry(message);
        watch(path_of(message), ENDS, message->first_sent_at_ms);
    }
}

static void retry_all_failures(void *unused)
{
    (void)unused;
    sim_sleep_ms(random_scale(MINUTE_MS, HOUR_MS));
    try_once("/v1/messages/retry",
             "{'reason': 'the gateway is back', 'since': '2h', 'dry_run': true}");
    try_once("/v1/messages/retry", "{'reason': 'the gateway is back'}");
}

static void opt_out(void *context)
{
    struct customer *customer = context;
    const char *path = TEXT("/v1/suppressions/%s", customer->phone);

    put(path, "{'scope': 'promotion', 'reason': 'replied N'}");
    customer->has_opted_out = true;
    if (random_percent(70))
        return;

    sim_sleep_ms(random_scale(SECOND_MS, 3 * HOUR_MS));
    customer->has_opted_out = false;
    call("DELETE", path, "{'cause': 'opt_out'}");
}

static struct sent_message *add_message(struct customer *customer)
{
    static const char *const kinds[] = { "code", "notice", "notice", "promotion", "promotion" };
    struct sent_message *message = NEW(sent_message);

    message->number = (int64_t)messages.count;
    message->customer = customer;
    message->kind = RANDOM_ITEM(kinds);
    message->has_bad_content = random_percent(4);
    list_append(&messages, message);
    return message;
}

static void send_and_erase(void *context)
{
    struct customer *customer = context;
    struct list own = list_in(run_arena());

    for (int64_t count = random_between(1, 5); count > 0; count--) {
        list_append(&own, add_message(customer));
        send_message(list_at(&own, own.count - 1));
    }
    sim_sleep_ms(random_scale(1, 10 * MINUTE_MS));

    struct answer answer =
        call("DELETE", TEXT("/v1/recipients/%s", customer->phone), "{'reason': 'asked'}");

    EXPECT(answer.fate == FATE_CONFIRMED, "an erasure is refused: %s", shown(answer.body));
    LIST_EACH (struct sent_message, message, &own) {
        message->is_over = true;
        message->id = 0;
    }
    sim_sleep_ms(random_scale(1, HOUR_MS));

    struct slice left = get(TEXT("/v1/messages?to=%s", customer->phone));

    EXPECT(json_count(json_at(left, "/items")) == 0, "an erased customer has messages: %s",
           shown(left));
}

static struct customer *add_customer(void)
{
    struct customer *customer = NEW(customer);

    customer->phone = TEXT("138%08zu", customers.count);
    customer->is_unreachable = random_percent(5);
    list_append(&customers, customer);
    return customer;
}

static void start(void)
{
    messages = list_in(run_arena());
    customers = list_in(run_arena());
    fiber_start(FIBER_OF_STORY, "template", save_template, NULL);
    story_start("template's edit", save_template, NULL);
    story_start("bulk retry", retry_all_failures, NULL);
    vendors_start();
    codes_start();

    for (int64_t i = 0; i <= plan.size / 4; i++) {
        struct customer *customer = add_customer();

        if (random_percent(40))
            story_start(TEXT("opt-out %s", customer->phone), opt_out, customer);
    }
    for (int64_t i = 0; i < 2 * plan.size; i++) {
        struct sent_message *message =
            add_message(list_at(&customers, (size_t)random_below((int64_t)customers.count)));

        message->is_email = random_percent(15);
        story_start(TEXT("message %" PRId64, message->number), tell, message);
    }
    for (int64_t i = 0; i <= plan.size / 10; i++)
        story_start(TEXT("erasure %" PRId64, i), send_and_erase, add_customer());
}

static bool counts_for_cap(const struct sent_message *message)
{
    return message->id != 0 && !message->is_email && strcmp(message->kind, "notice") == 0;
}

/* Counts the notices that were surely stored within one period from this one. */
static void check_cap(const struct sent_message *first)
{
    int64_t count = 0;

    LIST_EACH (struct sent_message, other, &messages) {
        if (counts_for_cap(other) && other->customer == first->customer &&
            other->first_sent_at_ms >= first->first_sent_at_ms &&
            other->answered_at_ms < first->first_sent_at_ms + CAP_PERIOD_MS)
            count++;
    }
    EXPECT(count <= cap, "%s has had %" PRId64 " notices, past the cap", first->customer->phone,
           count);
}

static void check(void)
{
    LIST_EACH (struct sent_message, message, &messages) {
        bool was_delivered = message->is_delivery_confirmed;

        if (message->id != 0)
            check_end(message, watch(path_of(message), ENDS, message->first_sent_at_ms),
                      was_delivered);
        if (counts_for_cap(message))
            check_cap(message);
    }
    budget_check(&messages);
}

const struct workload messages_workload = { "messages", configure, start, check };
