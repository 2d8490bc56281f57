/* Jobs in groups, and unique jobs that are posted again and again. Their workers fail and die. */
#include "workloads/workload.h"

#define QUEUE "/v1/queues/ordered"
#define MOST_POSTS 12

/* A record is one group or one unique value. Its posts are made one after another, and counted. */
struct record {
    int64_t number;
    bool is_unique;
    int64_t latest_started; /* the post whose payload a worker has had last */
    int64_t running_id;
    int64_t leased_until_ms;
    const char *token;
    bool is_ack_sent[MOST_POSTS + 1];
};

static struct list records;

static void begin_run(struct record *record, const struct lease *lease, int64_t post)
{
    EXPECT(sim_now_ms() >= record->leased_until_ms - machine_rounding_ms(),
           "two jobs of sequence %" PRId64 " run at once", record->number);
    EXPECT(post >= record->latest_started, "sequence %" PRId64 " goes back to post %" PRId64,
           record->number, post);
    EXPECT(record->is_unique || post == 1 || record->is_ack_sent[post - 1],
           "job %" PRId64 " of group %" PRId64 " passes another", post, record->number);
    EXPECT(lease->id != record->running_id || post == record->latest_started,
           "a job's payload is replaced after its start");
    record->latest_started = post;
    record->running_id = lease->id;
    record->token = lease->token;
    record->leased_until_ms = lease->granted_after_ms + lease->length_ms;
}

static void work(const struct lease *lease)
{
    struct record *record = list_at(&records, (size_t)int_at(lease->job, "/payload/0"));
    int64_t post = int_at(lease->job, "/payload/1");
    int64_t choice = random_below(100);

    begin_run(record, lease, post);
    sim_sleep_ms(random_scale(1, 5 * SECOND_MS));
    if (choice < 5)
        return; /* the worker dies */

    if (record->token == lease->token)
        record->leased_until_ms = 0;
    if (choice < 25) {
        lease_report(lease, "fail",
                     choice < 12 && !record->is_unique ? ", 'class': 'permanent'" : "");
    } else {
        record->is_ack_sent[post] = true;
        lease_report(lease, "ack", "");
    }
}

static const char *fields_of(const struct record *record)
{
    if (!record->is_unique)
        return TEXT("'group': 'g%" PRId64 "', 'priority': %" PRId64, record->number,
                    random_below(2000));
    return TEXT("'unique': 'u%" PRId64 "', 'debounce': '%" PRId64 "ms'%s", record->number,
                random_percent(50) ? 0 : random_scale(10, MINUTE_MS),
                record->number % 2 == 0 ? ", 'group': 'shared'" : "");
}

static void tell(void *context)
{
    struct record *record = context;
    int64_t count = random_between(1, MOST_POSTS);

    for (int64_t number = 1; number <= count; number++) {
        post(QUEUE "/jobs",
             TEXT("{'payload': [%" PRId64 ", %" PRId64 "], 'key': '%" PRId64 "/%" PRId64
                  "', 'retry': {'max_attempts': null, 'within': null}, %s}",
                  record->number, number, record->number, number, fields_of(record)));
        sim_sleep_ms(random_scale(1, 20 * SECOND_MS));
    }

    /* If the last post is lost, or a job is never woken, the story does not end. */
    for (int64_t pause_ms = 0; !record->is_ack_sent[count];) {
        wait_longer(&pause_ms);
        if (!record->is_unique)
            try_once(QUEUE "/retry", "{'reason': 'fixed'}");
    }
}

static void start(void)
{
    records = list_in(run_arena());
    for (int64_t number = 0; number <= plan.size / 3; number++) {
        struct record *record = NEW(record);

        record->number = number;
        record->is_unique = random_percent(50);
        list_append(&records, record);
        story_start(TEXT("sequence %" PRId64, number), tell, record);
    }
    workers_start("ordered", random_between(1, 3), work);
}

const struct workload groups_workload = { "groups", NULL, start, NULL };
