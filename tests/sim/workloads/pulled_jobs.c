/* Jobs that workers lease. They are posted with keys and without, delayed, cancelled and retried,
 * and their workers fail, snooze, extend and die. */
#include "workloads/workload.h"

#define QUEUE "/v1/queues/pull"

/* A waiting worker gets a due job within this time. It is below the timers' longest sleep, so that
 * a lost wake-up shows. */
#define PROMPT_MS 200

/* A job's history drops its oldest attempts past about this many. */
#define ATTEMPTS_KEPT 100

struct record {
    int64_t number;
    enum fate fate;
    int64_t id;
    int64_t first_sent_at_ms;
    int64_t confirmed_at_ms;
    int64_t delay_ms;
    int64_t run_date_ms;

    int64_t runs;
    int64_t snoozes;
    int64_t leased_until_ms;
    const char *token;
    bool is_ack_sent;
    bool is_acked;
    bool is_cancel_sent;
    bool is_cancelled;
    int64_t success_event_id;
};

static struct list records;
static bool is_unhindered; /* the queue has no limits, and is never paused */

static void configure(void)
{
    is_unhindered = random_percent(60);
    if (!is_unhindered)
        settings_add_entry("queues", "{name: pull, concurrency: %" PRId64 ", rate: 20}",
                           random_between(1, 8));
    settings_add_entry("events", "{queue: outcomes, types: [job.succeeded, job.failed]}");
}

static struct record *record_of(struct slice json, const char *pointer)
{
    return list_at(&records, (size_t)int_at(json, pointer));
}

static void note_id(struct record *record, int64_t id)
{
    EXPECT(record->id == 0 || record->id == id, "job %" PRId64 " is stored twice", record->number);
    record->id = id;
}

static void check_first_run(const struct record *record, const struct lease *lease)
{
    int64_t ready_at_ms = max_i64(lease->asked_at_ms, record->confirmed_at_ms + record->delay_ms);
    bool should_be_prompt = is_unhindered && record->run_date_ms == 0 &&
                            record->fate == FATE_CONFIRMED &&
                            machine_is_undisturbed_since(record->first_sent_at_ms);

    EXPECT(sim_now_ms() >= record->first_sent_at_ms + record->delay_ms - machine_rounding_ms(),
           "job %" PRId64 " runs before its delay is over", record->number);
    EXPECT(machine_latest_date_since(record->first_sent_at_ms) >=
               record->run_date_ms - machine_rounding_ms(),
           "job %" PRId64 " runs before its run_at", record->number);
    EXPECT(!should_be_prompt || sim_now_ms() <= ready_at_ms + PROMPT_MS,
           "job %" PRId64 " has waited %" PRId64 " ms beside an idle worker", record->number,
           sim_now_ms() - ready_at_ms);
}

static void begin_run(struct record *record, const struct lease *lease)
{
    EXPECT(record->fate != FATE_REFUSED, "job %" PRId64 " runs, but was refused", record->number);
    EXPECT(!record->is_acked, "job %" PRId64 " runs again after its ack", record->number);
    EXPECT(!record->is_cancelled, "job %" PRId64 " runs, but was cancelled", record->number);
    EXPECT(sim_now_ms() >= record->leased_until_ms, "job %" PRId64 " is leased twice at once",
           record->number);
    note_id(record, lease->id);
    if (record->runs++ == 0)
        check_first_run(record, lease);
    record->token = lease->token;
    record->leased_until_ms = lease->granted_after_ms + lease->length_ms;
}

static void give_up_lease(struct record *record, const struct lease *lease)
{
    if (record->token == lease->token)
        record->leased_until_ms = 0;
}

static void extend(struct record *record, const struct lease *lease)
{
    struct answer answer = lease_report(lease, "extend", ", 'lease': '20m'");

    if (answer.fate == FATE_CONFIRMED && record->token == lease->token)
        record->leased_until_ms = answer.ran_after_ms + 20 * MINUTE_MS;
    sim_sleep_ms(random_scale(SECOND_MS, 25 * MINUTE_MS));
}

static void ack(struct record *record, const struct lease *lease)
{
    int64_t leased_until_ms = record->token == lease->token ? record->leased_until_ms : 0;
    struct answer answer;

    record->is_ack_sent = true;
    if (random_percent(80)) {
        answer = lease_report(lease, "ack", "");
    } else {
        answer = call("POST", "/v1/acks",
                      TEXT("[{'id': '%" PRId64 "', 'token': '%s'}]", lease->id, lease->token));
        answer.fate = is_at(answer.body, "/items/0/status", "200") ? FATE_CONFIRMED : FATE_REFUSED;
    }
    EXPECT(answer.fate == FATE_CONFIRMED || sim_now_ms() >= leased_until_ms,
           "the lease of job %" PRId64 " has ended early", record->number);
    record->is_acked = record->is_acked || answer.fate == FATE_CONFIRMED;
}

/* The worker stalls past its lease. Once another has the job, its report must be refused. */
static void report_too_late(struct record *record, const struct lease *lease)
{
    sim_sleep_ms(lease->length_ms + random_scale(100, MINUTE_MS));
    if (record->token != lease->token) {
        EXPECT(lease_report(lease, random_percent(50) ? "ack" : "fail", "").fate == FATE_REFUSED,
               "job %" PRId64 " takes a report from a lease that has ended", record->number);
    }
}

static void work(const struct lease *lease)
{
    static const char *const failures[] = {
        ", 'error': 'it broke'",
        ", 'error': 'no order 17', 'class': 'permanent'",
        ", 'class': 'rate_limited'",
        ", 'retry_after': '10m'",
    };
    struct record *record = record_of(lease->job, "/payload/n");
    int64_t choice = random_below(100);

    begin_run(record, lease);
    sim_sleep_ms(random_scale(1, 15 * SECOND_MS));
    if (choice < 4)
        return; /* the worker dies */

    if (choice < 10) {
        report_too_late(record, lease);
    } else if (choice < 15) {
        give_up_lease(record, lease);
        record->snoozes++;
        lease_report(lease, "snooze", ", 'delay': '90s'");
    } else if (choice < 35) {
        give_up_lease(record, lease);
        lease_report(lease, "fail", RANDOM_ITEM(failures));
    } else {
        if (choice < 42)
            extend(record, lease);
        ack(record, lease);
    }
}

static void take_event(const struct lease *lease)
{
    bool is_success = is_at(lease->job, "/payload/type", "job.succeeded");

    if (is_success && is_at(lease->job, "/payload/data/queue", "pull")) {
        struct record *record = record_of(lease->job, "/payload/data/reference");

        EXPECT(record->is_ack_sent, "job %" PRId64 " has an event but no ack", record->number);
        EXPECT(record->success_event_id == 0 || record->success_event_id == lease->id,
               "job %" PRId64 " has two events", record->number);
        record->success_event_id = lease->id;
    }

    lease_report(lease, "ack", "");
}

static const char *body_of(struct record *record, bool has_key)
{
    const char *padding = random_percent(5) ? TEXT("%*s", (int)random_scale(3000, 200000), "") : "";
    struct buf body = buf_in(run_arena());

    buf_printf(&body, "{'payload': {'n': %" PRId64 ", 'padding': '%s'}, 'reference': '%" PRId64 "'",
               record->number, padding, record->number);
    if (has_key)
        buf_printf(&body, ", 'key': 'job-%" PRId64 "'", record->number);
    if (random_percent(20))
        buf_printf(&body, ", 'priority': %" PRId64, random_below(2000));
    if (random_percent(20))
        buf_add_text(&body, ", 'retry': {'backoff': 'exponential', 'max_attempts': 7}");

    if (random_percent(30)) {
        record->delay_ms = random_scale(100, random_percent(50) ? 5 * SECOND_MS : 2 * HOUR_MS);
        buf_printf(&body, ", 'delay': '%" PRId64 "ms'", record->delay_ms);
    } else if (random_percent(20)) {
        record->run_date_ms = machine_date_ms() + random_scale(SECOND_MS, 2 * HOUR_MS);
        buf_printf(&body, ", 'run_at': '%s'", date_text(record->run_date_ms));
    }
    buf_add_char(&body, '}');
    return buf_text(&body);
}

static struct slice find(const struct record *record)
{
    return json_at(get(TEXT("/v1/jobs?queue=pull&reference=%" PRId64, record->number)), "/items");
}

static void post_without_key(struct record *record)
{
    struct answer answer = call_once("POST", QUEUE "/jobs", TEXT("[%s]", body_of(record, false)));
    struct slice stored =
        answer.fate == FATE_IN_DOUBT ? find(record) : json_at(answer.body, "/items");

    EXPECT(answer.fate != FATE_REFUSED || record->runs == 0,
           "job %" PRId64 " has run, but is refused", record->number);
    record->fate = json_count(stored) > 0 || record->runs > 0 ? FATE_CONFIRMED : FATE_REFUSED;
    if (json_count(stored) > 0)
        note_id(record, int_at(stored, "/0/id"));
}

static void post_with_key(struct record *record)
{
    const char *body = body_of(record, true);

    note_id(record, int_at(post(QUEUE "/jobs", body), "/id"));
    record->fate = FATE_CONFIRMED;
    record->confirmed_at_ms = sim_now_ms();
    if (random_percent(70))
        return;

    sim_sleep_ms(random_scale(1, 3 * HOUR_MS));
    note_id(record, int_at(post(QUEUE "/jobs", body), "/id"));
}

static void cancel(struct record *record, const char *path, bool has_key)
{
    record->is_cancel_sent = true;

    struct answer answer =
        has_key ? call("POST", QUEUE "/cancel", TEXT("{'key': 'job-%" PRId64 "'}", record->number))
                : call("POST", TEXT("%s/cancel", path), NULL);

    record->is_cancelled = answer.fate == FATE_CONFIRMED;
}

static void check_end(const struct record *record, struct slice job)
{
    int64_t attempts = (int64_t)json_count(json_at(job, "/attempts"));

    if (job.data == NULL) {
        EXPECT(record->is_ack_sent || record->is_cancel_sent, "job %" PRId64 " is deleted undone",
               record->number);
        return;
    }
    EXPECT(is_at(job, "/state", "succeeded") ? record->is_ack_sent : !record->is_acked,
           "job %" PRId64 " does not match its acks: %s", record->number, shown(job));
    EXPECT(is_at(job, "/state", "cancelled") ? record->is_cancel_sent : !record->is_cancelled,
           "job %" PRId64 " does not match its cancellation: %s", record->number, shown(job));
    EXPECT(record->runs <= attempts + record->snoozes || attempts > ATTEMPTS_KEPT,
           "job %" PRId64 " has run %" PRId64 " times, with no cause on record: %s", record->number,
           record->runs, shown(job));
}

static struct slice retry(const struct record *record, const char *path)
{
    if (random_percent(50))
        try_once(TEXT("%s/retry", path),
                 TEXT("{'reason': 'fixed', 'payload': {'n': %" PRId64 "}}", record->number));
    else
        try_once(QUEUE "/retry",
                 "{'reason': 'fixed', 'class': 'permanent', 'error': 'no order #'}");
    return watch(path, "succeeded failed cancelled", record->first_sent_at_ms);
}

static void tell(void *context)
{
    struct record *record = context;
    bool has_key = random_percent(70);

    record->first_sent_at_ms = sim_now_ms();
    if (has_key) {
        post_with_key(record);
    } else {
        post_without_key(record);
        record->confirmed_at_ms = sim_now_ms();
    }
    if (record->fate == FATE_REFUSED)
        return;

    const char *path = TEXT("/v1/jobs/%" PRId64, record->id);

    if (random_percent(15))
        cancel(record, path, has_key);

    struct slice job = watch(path, "succeeded failed cancelled", record->first_sent_at_ms);

    if (is_at(job, "/state", "failed") && random_percent(70))
        job = retry(record, path);
    check_end(record, job);
}

static void pause_for_a_while(void *unused)
{
    (void)unused;
    post(QUEUE "/pause", "{'reason': 'a deploy'}");
    sim_sleep_ms(random_scale(SECOND_MS, HOUR_MS));
    post(QUEUE "/resume", NULL);
}

static void start(void)
{
    records = list_in(run_arena());
    for (int64_t number = 0; number < 2 * plan.size; number++) {
        struct record *record = NEW(record);

        record->number = number;
        list_append(&records, record);
        story_start(TEXT("job %" PRId64, number), tell, record);
    }
    if (!is_unhindered)
        story_start("pause", pause_for_a_while, NULL);
    workers_start("pull", random_between(1, 3), work);
    workers_start("outcomes", 1, take_event);
}

static void await_events(void)
{
    for (int64_t pause_ms = 0;; wait_longer(&pause_ms)) {
        struct slice counts = json_at(get("/v1/queues/outcomes"), "/counts");

        if (int_at(counts, "/failed") > 0)
            post("/v1/queues/outcomes/retry", "{'reason': 'their leases were lost'}");
        else if (int_at(counts, "/waiting") + int_at(counts, "/running") == 0)
            return;
    }
}

static void check(void)
{
    await_events();
    LIST_EACH (struct record, record, &records) {
        struct slice found = find(record);

        EXPECT(json_count(found) <= (record->fate == FATE_REFUSED ? 0U : 1U),
               "job %" PRId64 " is there too often: %s", record->number, shown(found));
        EXPECT(!record->is_acked || record->success_event_id != 0,
               "job %" PRId64 " has lost its event", record->number);
        if (record->fate == FATE_CONFIRMED)
            check_end(record, watch(TEXT("/v1/jobs/%" PRId64, record->id),
                                    "succeeded failed cancelled", record->first_sent_at_ms));
    }
}

const struct workload pulled_jobs_workload = { "pulled jobs", configure, start, check };
