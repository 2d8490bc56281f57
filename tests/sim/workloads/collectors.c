/* Records that a collector inserts into the shop's table, with a statement for each, and records
 * that another gathers into jobs. The shop's file is on the same disk, and meets the same faults.
 */
#include "workloads/workload.h"
#include "world/shop_db.h"

struct record {
    int64_t number;
    const char *collector;
    bool is_bad;      /* the table refuses it */
    bool is_filtered; /* the collector drops it */
    enum fate fate;
    int64_t job_id;
};

static struct list records;

static void configure(void)
{
    shop_db_run(TEXT("PRAGMA journal_mode = %s", random_percent(50) ? "WAL" : "DELETE"));
    shop_db_run("CREATE TABLE calls (n INTEGER, seconds INTEGER CHECK (seconds >= 0), price "
                "DECIMAL(10,2), note TEXT DEFAULT 'none');"
                "CREATE TABLE totals AS SELECT 0 AS total");
    settings_add_entry("collectors",
                       "{name: calls, where: {type: call}, flush: {rows: %" PRId64 ", age: %" PRId64
                       "ms}, sink: {url: \"sqlite:" SHOP_DB_FILE
                       "\", table: calls, columns: {n: n, seconds: seconds, price: price, note: "
                       "note}, statement: {when: %s, params: [seconds],"
                       " sql: \"UPDATE totals SET total = total + (? >= 0)\"}}}",
                       random_scale(1, 50), random_scale(SECOND_MS, HOUR_MS),
                       random_percent(50) ? "flush" : "arrival");
    settings_add_entry("collectors",
                       "{name: groups, flush: {rows: 4, age: 5m}, sink: {queue: groups}}");
    settings_add_entry("queues", "{name: groups, retry: {max_attempts: null, within: null}}");
}

static void take_group(const struct lease *lease)
{
    struct json_walk group = json_walk(json_at(lease->job, "/payload"));

    while (json_next(&group)) {
        struct record *record = list_at(&records, (size_t)int_at(group.value, "/n"));

        EXPECT(record->fate != FATE_REFUSED, "record %" PRId64 " is in a job, but was refused",
               record->number);
        EXPECT(record->job_id == 0 || record->job_id == lease->id,
               "record %" PRId64 " is in two jobs", record->number);
        record->job_id = lease->id;
    }
    lease_report(lease, "ack", "");
}

static bool goes_to_table(const struct record *record)
{
    return strcmp(record->collector, "calls") == 0;
}

static void tell(void *context)
{
    struct record *record = context;
    const char *path = TEXT("/v1/collectors/%s/records", record->collector);
    const char *data =
        TEXT("'data': {'n': %" PRId64 ", 'type': '%s', 'seconds': %d, 'price': 19.99%s}",
             record->number, record->is_filtered ? "other" : "call", record->is_bad ? -1 : 1,
             random_percent(50) ? ", 'note': true" : "");

    if (random_percent(70))
        record->fate =
            call("POST", path, TEXT("{'key': 'r%" PRId64 "', %s}", record->number, data)).fate;
    else
        record->fate = call_once("POST", path, TEXT("[{%s}]", data)).fate;

    if (random_percent(5))
        post(TEXT("/v1/collectors/%s/flush", record->collector), NULL);
    if (record->is_bad && random_percent(30))
        try_once("/v1/collectors/calls/rejects/retry", NULL);
    for (int64_t pause_ms = 0;
         !goes_to_table(record) && record->fate == FATE_CONFIRMED && record->job_id == 0;)
        wait_longer(&pause_ms);
}

static void start(void)
{
    records = list_in(run_arena());
    for (int64_t number = 0; number < 2 * plan.size; number++) {
        struct record *record = NEW(record);

        record->number = number;
        record->collector = random_percent(75) ? "calls" : "groups";
        record->is_bad = goes_to_table(record) && random_percent(8);
        record->is_filtered = goes_to_table(record) && random_percent(5);
        list_append(&records, record);
        story_start(TEXT("record %" PRId64, number), tell, record);
    }
    workers_start("groups", 1, take_group);
}

static bool has_buffered_records(void)
{
    struct slice collectors = json_at(get("/v1/collectors"), "/items");

    return count_with(collectors, "/counts/buffered", "0") < (int64_t)json_count(collectors);
}

static void check_record(const struct record *record, const struct list *rejects)
{
    int64_t rows =
        shop_db_run(TEXT("SELECT COUNT(*) FROM calls WHERE n = %" PRId64, record->number));
    int64_t copies = rows;

    LIST_EACH (struct slice, reject, rejects)
        copies += int_at(*reject, "/data/n") == record->number ? 1 : 0;

    int64_t most = record->fate == FATE_REFUSED || record->is_filtered ? 0 : 1;
    int64_t least = record->fate == FATE_CONFIRMED ? most : 0;

    EXPECT(copies >= least && copies <= most, "record %" PRId64 " is there %" PRId64 " times",
           record->number, copies);
    EXPECT(record->is_bad || rows == copies, "record %" PRId64 " is rejected for no cause",
           record->number);
}

static void check(void)
{
    int64_t began_at_ms = sim_now_ms();

    for (int64_t pause_ms = 0; has_buffered_records(); wait_longer(&pause_ms))
        EXPECT(sim_now_ms() < began_at_ms + 2 * HOUR_MS, "a collector does not flush");

    struct list rejects = get_all("/v1/collectors/calls/rejects?");
    int64_t rows = shop_db_run("SELECT COUNT(*) FROM calls");

    LIST_EACH (struct record, record, &records) {
        if (goes_to_table(record))
            check_record(record, &rejects);
    }
    EXPECT(shop_db_run("SELECT total FROM totals") == rows,
           "the statement has not run once for each row");
    EXPECT(int_at(get("/v1/collectors/calls"), "/counts/written") == rows,
           "the collector miscounts its rows");
    post("/v1/collectors/calls/rejects/dismiss", "{'reason': 'checked'}");
}

const struct workload collectors_workload = { "collectors", configure, start, check };
