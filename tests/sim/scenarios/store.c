/* Power cuts throughout a migration or a restore, a sync that fails, and a disk that is too slow
 * for its work. */
#include "db/migrations/restore_mark.h"
#include "run.h"
#include "scenarios/scenario.h"
#include "world/disk.h"
#include "world/shop_db.h"

/* The path is from the project's root, where the simulator runs. */
#define READ_FORMAT_1 "gzip -dc tests/data/formats/1/sqlite.sql.gz"

static void cut_power(void)
{
    machine_crash(CRASH_POWER_CUT, "during the start");
}

static void replace_store(struct slice contents)
{
    struct disk_file *store = disk_find(STORE_FILE);

    disk_delete(disk_find(STORE_FILE "-wal"));
    disk_delete(disk_find(STORE_FILE "-journal"));
    disk_truncate(store, 0);
    REQUIRE(disk_write(store, contents, 0) == DISK_OK && disk_sync(store) == DISK_OK);
}

/* The lists leave out what the clock changes. */
static const char *describe_work(void)
{
    static const char *const lists[] = { "jobs",    "messages", "batches",
                                         "parcels", "packets",  "templates" };
    struct buf all = buf_in(run_arena());

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct list items = get_all(TEXT("/v1/%s?", lists[i]));

        LIST_EACH (struct slice, item, &items)
            buf_printf(&all, "%s %s %s\n", lists[i], text_at(*item, "/id"),
                       text_at(*item, "/created_at"));
    }
    return buf_text(&all);
}

static void cut_power_in_turn(struct slice store, const char *expected, enum disk_call counted,
                              int64_t stride)
{
    bool has_crashed = true;

    for (int64_t number = 1; has_crashed; number += stride) {
        replace_store(store);
        disk_faults =
            (struct disk_faults){ .counted = counted, .countdown = number, .strike = cut_power };
        machine_start();
        disk_faults.counted = 0;
        has_crashed = machine.state == MACHINE_DOWN;
        if (has_crashed)
            serve();
        EXPECT(text_is(describe_work(), expected),
               "the store differs after a power cut at call %" PRId64, number);
        run_final_checks();
    }
}

/* Most writes are the pages of one checkpoint, so a sample of those is enough. */
static void cut_power_throughout_the_first_start(void)
{
    const GByteArray *file = disk_find(STORE_FILE)->cached;
    struct slice before = arena_copy(
        run_arena(), (struct slice){ file->len == 0 ? "" : (char *)file->data, file->len });

    serve();

    const char *expected = describe_work();

    machine_stop();
    cut_power_in_turn(before, expected, DISK_SYNC | DISK_DELETE, 1);
    cut_power_in_turn(before, expected, DISK_WRITE, 7);
    EXPECT(machine.power_cuts > 10, "the start has had only %" PRId64 " power cuts",
           machine.power_cuts);
}

static void a_new_store_survives_power_cuts(void)
{
    cut_power_throughout_the_first_start();
}

static void a_migration_from_format_1_survives_power_cuts(void)
{
    g_autofree char *dump = NULL;

    EXPECT(g_spawn_command_line_sync(READ_FORMAT_1, &dump, NULL, NULL, NULL) && *dump != '\0',
           "%s has failed", READ_FORMAT_1);
    sql_on(STORE_FILE, dump);
    sql_on(STORE_FILE, "PRAGMA journal_mode = WAL");
    settings_add("retention: 36500d");
    gateway_add("");
    cut_power_throughout_the_first_start();
    serve();
    EXPECT(strlen(describe_work()) > 1000, "the store has lost its work");
}

static void work_that_follows_a_failed_sync_survives_a_power_cut(void)
{
    machine.disturbed_at_ms = UNLIMITED;
    serve();
    for (int64_t round = 0; round < 40; round++) {
        disk_faults.fails_next_sync = true;
        EXPECT(call_once("POST", "/v1/queues/q/jobs", "{'payload': 1}").status == 0,
               "a failed sync gets a reply");

        /* The next start meets one too, at one of its first syncs. */
        disk_faults.fails_next_sync = round % 2 == 0;
        do
            machine_start();
        while (machine.state != MACHINE_SERVING);

        const char *path = post_job("q", "");

        machine_crash(CRASH_POWER_CUT, "after a failed sync");
        serve();
        get(path);
    }
}

struct bulk_post {
    int count;
    struct answer answer;
};

static void post_list(void *context)
{
    struct bulk_post *bulk = context;
    struct buf jobs = buf_in(run_arena());

    for (int i = 0; i < bulk->count; i++)
        buf_printf(&jobs, "%c{'payload': 1}", i == 0 ? '[' : ',');
    bulk->answer = call_once("POST", "/v1/queues/bulk/jobs", TEXT("%s]", buf_text(&jobs)));
}

static void a_slow_disk_sheds_lists_and_still_takes_codes(void)
{
    struct bulk_post late = { .count = 2 };
    struct list posters = list_in(run_arena());

    gateway_add("");
    serve();
    post_job("bulk", ", 'delay': '1h'");
    disk_faults.stall_ms = SECOND_MS;
    for (int i = 0; i < 12; i++) {
        struct bulk_post *bulk = NEW(bulk_post);

        bulk->count = 2100;
        list_append(&posters, fiber_start(FIBER_OF_WORLD, "import", post_list, bulk));
    }

    sim_sleep_ms(SECOND_MS);
    post_list(&late);
    expect_refusal(late.answer, "overloaded");
    EXPECT(call_once("POST", "/v1/messages", "{'to': '" PHONE "', 'text': '1', 'kind': 'code'}")
                   .fate == FATE_CONFIRMED,
           "a code is refused");
    EXPECT(int_at(get("/v1/queues/bulk"), "/counts/waiting") < 12 * 2100,
           "the code has waited for every list");

    LIST_EACH (struct fiber, poster, &posters)
        fiber_join(poster);
    expect_at(get("/v1/queues/bulk"), "/counts/waiting", "25201");
}

#define LOST_TEXTS 40

/* Returns the store as it was before its texts went out and its packet was claimed. */
static struct slice lose_a_day(void)
{
    const GByteArray *file = disk_find(STORE_FILE)->cached;
    int64_t date_ms = machine_date_ms();
    struct err err;

    serve();
    for (int i = 0; i < LOST_TEXTS; i++) {
        post(
            "/v1/messages",
            TEXT("{'to': '138001380%02d', 'text': 'Hi', 'delay': '1h', 'on_unknown': 'retry'}", i));
    }
    send_sms(", 'delay': '2d'");
    call("PUT", "/v1/packets/p",
         "{'sender': 's', 'amount': 9, 'count': 3, 'payout_queue': 'pay', 'expires_in': '2h'}");
    machine_stop();

    struct slice backup = arena_copy(run_arena(), (struct slice){ (char *)file->data, file->len });

    serve();
    post("/v1/packets/p/claims", "{'user': 'u'}");
    sim_sleep_ms(DAY_MS);
    machine_stop();

    replace_store(backup);
    EXPECT(db_mark_restored("sqlite:" STORE_PATH, &date_ms, &err) == RC_OK, "%s", err.detail);
    return arena_copy(run_arena(), (struct slice){ (char *)file->data, file->len });
}

static void a_restored_store_repeats_nothing_through_power_cuts(void)
{
    const struct recorder *gateway = gateway_add("");
    struct slice restored = lose_a_day();
    bool has_crashed = true;

    for (int64_t number = 1; has_crashed; number++) {
        replace_store(restored);
        disk_faults =
            (struct disk_faults){ .counted = DISK_SYNC, .countdown = number, .strike = cut_power };
        machine_start();
        disk_faults.counted = 0;
        has_crashed = machine.state == MACHINE_DOWN;
        if (has_crashed)
            serve();
        sim_sleep_ms(10 * MINUTE_MS);

        struct slice alerts = json_at(get("/v1/alerts?type=restored"), "/items");

        EXPECT(json_count(alerts) == 1 && strstr(text_at(alerts, "/0/detail"), " 40 unknown"),
               "the alerts are %s", shown(alerts));
        EXPECT(gateway->calls.count == LOST_TEXTS, "a text has gone out again");
        expect_at(get("/v1/packets/p"), "/state", "frozen");
        expect_at(get("/v1/packets/p"), "/refunded_amount", "0");
        expect_at(get("/v1/messages/counts"), "/counts/queued", "1");
        run_final_checks();
    }
}

const struct scenario store_scenarios[] = {
    SCENARIO(a_restored_store_repeats_nothing_through_power_cuts),
    SCENARIO(a_new_store_survives_power_cuts),
    SCENARIO(a_migration_from_format_1_survives_power_cuts),
    SCENARIO(work_that_follows_a_failed_sync_survives_a_power_cut),
    SCENARIO(a_slow_disk_sheds_lists_and_still_takes_codes),
    { 0 },
};
