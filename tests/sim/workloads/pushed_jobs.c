/* Jobs that bida posts to the shop's site, some of which crash it or are refused by it. */
#include "workloads/workload.h"

#define ATTEMPTS_KEPT 100

enum behaviour {
    WORKS,
    CRASHES_THE_SITE,
    IS_REFUSED,
    NAMES_ITS_CLASS,
};

struct record {
    int64_t number;
    int64_t id;
    enum behaviour behaviour;
    int64_t starts;
    bool is_done;
    bool has_succeeded; /* as the server has said */
};

static struct list records;
static int64_t concurrency;

static struct record *record_of(const struct peer_request *request)
{
    return list_at(&records, (size_t)int_at(request->body, "/payload"));
}

static void note_id(struct record *record, int64_t id)
{
    EXPECT(record->id == 0 || record->id == id, "push %" PRId64 " is stored twice", record->number);
    record->id = id;
}

static void on_start(struct peer *peer, const struct peer_request *request)
{
    struct record *record = record_of(request);

    EXPECT(peer->open_count <= concurrency, "the site has more pushes than its concurrency");
    EXPECT(!record->has_succeeded, "push %" PRId64 " goes out after its success", record->number);
    note_id(record, int_at(request->body, "/id"));
    record->starts++;
}

static struct peer_reply handle(struct peer *peer, const struct peer_request *request)
{
    static const struct peer_reply replies[] = {
        [WORKS] = { .status = 204 },
        [CRASHES_THE_SITE] = { .status = 500 },
        [IS_REFUSED] = { .status = 422 },
        [NAMES_ITS_CLASS] = { .status = 500,
                              .body = "{'class': 'permanent', 'error': 'no such order'}" },
    };
    struct record *record = record_of(request);

    (void)peer;
    record->is_done = record->is_done || record->behaviour == WORKS;
    return replies[record->behaviour];
}

static void configure(void)
{
    static struct peer site = { .host = "shop.example", .on_start = on_start, .handle = handle };

    concurrency = random_scale(1, 16);
    network_add(&site);
    settings_add_entry(
        "queues", "{name: push, url: \"http://shop.example/jobs\", concurrency: %" PRId64 "%s}",
        concurrency, random_percent(30) ? ", rate: 2" : "");
}

static void tell(void *context)
{
    struct record *record = context;
    int64_t began_at_ms = sim_now_ms();
    const char *body =
        TEXT("{'payload': %" PRId64 ", 'key': 'push-%" PRId64 "', 'priority': %" PRId64 "}",
             record->number, record->number, random_below(3));

    note_id(record, int_at(post("/v1/queues/push/jobs", body), "/id"));

    struct slice job =
        watch(TEXT("/v1/jobs/%" PRId64, record->id), "succeeded failed", began_at_ms);
    int64_t attempts = (int64_t)json_count(json_at(job, "/attempts"));

    record->has_succeeded = !is_at(job, "/state", "failed");
    EXPECT(!record->has_succeeded || record->is_done, "push %" PRId64 " has succeeded undone",
           record->number);
    EXPECT(job.data == NULL || record->starts <= attempts || attempts > ATTEMPTS_KEPT,
           "push %" PRId64 " went out %" PRId64 " times, with no cause on record: %s",
           record->number, record->starts, shown(job));
}

static void start(void)
{
    int64_t bad_percent = random_percent(50) ? 5 : 40;

    records = list_in(run_arena());
    for (int64_t number = 0; number < plan.size; number++) {
        struct record *record = NEW(record);

        record->number = number;
        record->behaviour =
            random_percent(bad_percent) ? random_between(CRASHES_THE_SITE, NAMES_ITS_CLASS) : WORKS;
        list_append(&records, record);
        story_start(TEXT("push %" PRId64, number), tell, record);
    }
}

const struct workload pushed_jobs_workload = { "pushed jobs", configure, start, NULL };
