/* Batches of jobs and of webhooks, which are added in parts, cancelled, and retried for several
 * rounds. */
#include "workloads/workload.h"

#define MOST_ROUNDS 8

enum callback {
    THEN,
    CATCH,
    FINALLY,
    CALLBACK_COUNT,
};

static const char *const callback_names[CALLBACK_COUNT] = { "then", "catch", "finally" };

struct item {
    bool is_broken;
    bool is_done;      /* its worker or its receiver has done the work */
    bool is_confirmed; /* and the server has taken the ack */
};

struct record {
    int64_t number;
    const char *path;
    bool has_messages;
    int64_t began_at_ms;
    struct item *items;
    int64_t item_count;
    int64_t cancelled_at_ms; /* 0 unless a cancellation is confirmed, and no retry has followed */
    int64_t callback_ids[MOST_ROUNDS + 1][CALLBACK_COUNT];
};

static struct list records;

static struct item *begin_item(struct slice payload, int64_t started_after_ms)
{
    struct record *record = list_at(&records, (size_t)int_at(payload, "/0"));
    struct item *item = &record->items[int_at(payload, "/1")];

    EXPECT(!item->is_confirmed, "the item %s runs again after its success", shown(payload));
    EXPECT(record->cancelled_at_ms == 0 || started_after_ms <= record->cancelled_at_ms,
           "the item %s starts after its batch was cancelled", shown(payload));
    return item;
}

static void work(const struct lease *lease)
{
    struct item *item = begin_item(json_at(lease->job, "/payload"), lease->granted_after_ms);

    sim_sleep_ms(random_scale(1, 5 * SECOND_MS));
    if (item->is_broken) {
        lease_report(lease, "fail",
                     TEXT(", 'class': 'auth', 'error': 'key %" PRId64 " is wrong'", lease->id));
    } else if (random_percent(10)) {
        lease_report(lease, random_percent(50) ? "fail" : "extend", "");
    } else {
        item->is_done = true;
        if (lease_report(lease, "ack", "").fate == FATE_CONFIRMED)
            item->is_confirmed = true;
    }
}

static void on_start(struct peer *peer, const struct peer_request *request)
{
    (void)peer;
    begin_item(json_at(request->body, "/data/payload"), sim_now_ms());
}

static struct peer_reply handle(struct peer *peer, const struct peer_request *request)
{
    struct item *item = begin_item(json_at(request->body, "/data/payload"), 0);

    (void)peer;
    item->is_done = item->is_done || !item->is_broken;
    return (struct peer_reply){ .status = item->is_broken ? 400 : 200 };
}

static int64_t count_done(const struct record *record, bool only_confirmed)
{
    int64_t count = 0;

    for (int64_t i = 0; i < record->item_count; i++)
        count +=
            (only_confirmed ? record->items[i].is_confirmed : record->items[i].is_done) ? 1 : 0;
    return count;
}

static void take_callback(const struct lease *lease)
{
    struct slice payload = json_at(lease->job, "/payload");
    struct record *record = list_at(&records, (size_t)int_at(payload, "/payload"));
    enum callback kind = THEN;

    while (!is_at(payload, "/event", callback_names[kind]))
        REQUIRE(++kind < COUNT_OF(callback_names));

    int64_t *id = &record->callback_ids[int_at(payload, "/batch/round")][kind];

    EXPECT(*id == 0 || *id == lease->id, "batch %" PRId64 " has two of %s in a round",
           record->number, callback_names[kind]);
    EXPECT(kind != THEN || count_done(record, false) == record->item_count,
           "batch %" PRId64 " says that all is done, but it is not", record->number);
    *id = lease->id;
    lease_report(lease, "ack", "");
}

static void configure(void)
{
    static struct peer partner = { .host = "partner.example",
                                   .on_start = on_start,
                                   .handle = handle };

    network_add(&partner);
    settings_add_entry("queues", "{name: callbacks, retry: {max_attempts: null, within: null}}");
}

static const char *items_of(const struct record *record, int64_t first, int64_t end)
{
    struct buf list = buf_in(run_arena());

    buf_add_text(&list, record->has_messages ? "'messages': [" : "'jobs': [");
    for (int64_t i = first; i < end; i++) {
        buf_printf(&list, "%s{'payload': [%" PRId64 ", %" PRId64 "]", i == first ? "" : ",",
                   record->number, i);
        if (record->has_messages)
            buf_printf(&list, ", 'channel': 'webhook', 'to': 'http://partner.example/%" PRId64 "'",
                       i % 3);
        buf_add_text(&list, i % 7 == 6 ? ", 'delay': '5m'}" : "}");
    }
    buf_add_char(&list, ']');
    return buf_text(&list);
}

static void create(struct record *record)
{
    int64_t first_part =
        random_percent(60) ? record->item_count : random_between(1, record->item_count);
    struct buf body = buf_in(run_arena());

    buf_printf(
        &body, "{'key': 'batch-%" PRId64 "', 'name': 'sync', 'allow_failures': %s, 'open': %s, %s",
        record->number, first_part < record->item_count || random_percent(70) ? "true" : "false",
        first_part < record->item_count ? "true" : "false", items_of(record, 0, first_part));
    for (enum callback kind = 0; kind < CALLBACK_COUNT; kind++)
        buf_printf(&body, ", '%s': {'queue': 'callbacks', 'payload': %" PRId64 "}",
                   callback_names[kind], record->number);
    buf_add_text(&body, record->has_messages ? "}" : ", 'queue': 'items'}");
    record->path = TEXT("/v1/batches/%s", text_at(post("/v1/batches", buf_text(&body)), "/id"));

    if (first_part < record->item_count) {
        sim_sleep_ms(random_scale(1, MINUTE_MS));
        post(TEXT("%s/items", record->path),
             TEXT("{'key': 'rest', %s}", items_of(record, first_part, record->item_count)));
        call("POST", TEXT("%s/seal", record->path), NULL);
    }
}

/* An unknown message keeps its batch running until a person deals with it. */
static void cancel_unknown(struct record *record)
{
    struct list pending = get_all(TEXT("%s/items?class=unknown&", record->path));

    LIST_EACH (struct slice, item, &pending) {
        if (is_at(*item, "/state", "unknown"))
            try_once(TEXT("/v1/messages/%s/cancel", text_at(*item, "/id")), NULL);
    }
}

/* Returns absent if the batch has been deleted. */
static struct slice await_round(struct record *record)
{
    for (int64_t pause_ms = 0;; wait_longer(&pause_ms)) {
        struct slice batch =
            watch(record->path, "running succeeded failed cancelled", record->began_at_ms);

        if (batch.data == NULL || !is_at(batch, "/finished_at", ""))
            return batch;
        if (int_at(batch, "/unknown") > 0)
            cancel_unknown(record);
    }
}

static void check_round(const struct record *record, struct slice batch)
{
    struct slice counts = json_at(batch, "/counts");
    int64_t succeeded = int_at(counts, "/succeeded");
    const int64_t *callback_ids = record->callback_ids[int_at(batch, "/round")];
    bool has_succeeded = is_at(batch, "/state", "succeeded");

    EXPECT(int_at(counts, "/total") == record->item_count && int_at(counts, "/pending") == 0 &&
               succeeded + int_at(counts, "/failed") + int_at(counts, "/skipped") ==
                   record->item_count,
           "the counts of batch %" PRId64 " do not add up: %s", record->number, shown(batch));
    EXPECT(succeeded >= count_done(record, true) && succeeded <= count_done(record, false),
           "batch %" PRId64 " miscounts its successes: %s", record->number, shown(batch));

    /* A callback that is lost keeps the story from ending. */
    for (int64_t pause_ms = 0;
         callback_ids[FINALLY] == 0 || (has_succeeded && callback_ids[THEN] == 0);)
        wait_longer(&pause_ms);
}

static void cancel(struct record *record)
{
    sim_sleep_ms(random_scale(1, 20 * SECOND_MS));
    if (call("POST", TEXT("%s/cancel", record->path), "{'reason': 'a mistake'}").fate ==
        FATE_CONFIRMED)
        record->cancelled_at_ms = sim_now_ms();
}

static void retry_one_item(const struct record *record)
{
    struct slice item =
        json_at(call("GET", TEXT("%s/items?state=failed", record->path), NULL).body, "/items/0");

    if (item.data != NULL)
        try_once(TEXT("/v1/%s/%s/retry", record->has_messages ? "messages" : "jobs",
                      text_at(item, "/id")),
                 "{'reason': 'fixed', 'idempotency_checked': true}");
}

static void mend_and_retry(struct record *record)
{
    static const char *const scopes[] = { "", ", 'class': 'auth'", ", 'delay': '1m'",
                                          ", 'error': 'key # is wrong'", ", 'dry_run': true" };

    call("GET", TEXT("%s/failures", record->path), NULL);
    for (int64_t i = 0; i < record->item_count; i++)
        record->items[i].is_broken = record->items[i].is_broken && random_percent(30);
    record->cancelled_at_ms = 0;
    if (random_percent(20)) {
        retry_one_item(record);
        return;
    }
    try_once(TEXT("%s/retry", record->path),
             TEXT("{'reason': 'fixed', 'idempotency_checked': true%s}", RANDOM_ITEM(scopes)));
}

static void tell(void *context)
{
    struct record *record = context;

    record->began_at_ms = sim_now_ms();
    create(record);
    for (int64_t tries = random_between(1, MOST_ROUNDS / 2); tries > 0; tries--) {
        if (random_percent(20))
            cancel(record);

        struct slice batch = await_round(record);

        if (batch.data == NULL)
            return;
        check_round(record, batch);
        if (tries == 1 || is_at(batch, "/state", "succeeded"))
            return;
        mend_and_retry(record);
    }
}

static void start(void)
{
    records = list_in(run_arena());
    for (int64_t number = 0; number <= plan.size / 6; number++) {
        struct record *record = NEW(record);
        int64_t broken_percent = random_percent(50) ? 0 : 20;

        record->number = number;
        record->has_messages = random_percent(35);
        record->item_count = random_percent(2) ? 700 : random_scale(1, 30);
        record->items = arena_zalloc(run_arena(), (size_t)record->item_count * sizeof(struct item));
        for (int64_t i = 0; i < record->item_count; i++)
            record->items[i].is_broken = random_percent(broken_percent);
        list_append(&records, record);
        story_start(TEXT("batch %" PRId64, number), tell, record);
    }
    workers_start("items", random_between(1, 2), work);
    workers_start("callbacks", 1, take_callback);
}

const struct workload batches_workload = { "batches", configure, start, NULL };
