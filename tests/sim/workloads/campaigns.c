/* Campaigns that are checked, started twice, paused and resumed. Each recipient gets at most one
 * message, no row is lost, and whoever opts out before the start gets nothing. */
#include <glib.h>

#include "base/buf.h"
#include "workloads/workload.h"

#define HOST "lists.example"

struct list_of_people {
    int64_t number;
    int64_t size;
    int64_t opted_out; /* a row, or -1 */
    bool *is_reached;
    int64_t reached_count;
};

static struct list lists;

static const char *recipient_of(const struct list_of_people *people, int64_t row)
{
    return TEXT("http://" HOST "/%" PRId64 "/%" PRId64, people->number, row);
}

static struct peer_reply handle(struct peer *peer, const struct peer_request *request)
{
    char *rest = NULL;
    int64_t number = g_ascii_strtoll(strstr(request->url, HOST) + strlen(HOST "/"), &rest, 10);
    int64_t row = g_ascii_strtoll(rest + 1, NULL, 10);
    struct list_of_people *people = list_at(&lists, (size_t)number);

    (void)peer;
    EXPECT(!people->is_reached[row], "%s gets a campaign twice", request->url);
    EXPECT(row != people->opted_out, "%s gets a campaign after an opt-out", request->url);
    people->is_reached[row] = true;
    people->reached_count++;
    return (struct peer_reply){ .status = 200 };
}

static void configure(void)
{
    static struct peer peer = { .host = HOST, .handle = handle };

    network_add(&peer);
}

/* Returns the path of the campaign, once it has been checked. */
static const char *upload(const struct list_of_people *people)
{
    struct buf file = buf_in(run_arena());
    int64_t started_at_ms = sim_now_ms();

    buf_add_text(&file, "to,row\n");
    for (int64_t row = 0; row < people->size; row++)
        buf_printf(&file, "%s,%" PRId64 "\n", recipient_of(people, row), row);
    put("/v1/templates/list", "{'text': 'row {{row}}', 'kind': 'promotion'}");

    const char *id = text_at(post("/v1/files", buf_text(&file)), "/id");
    struct slice made =
        post("/v1/campaigns", TEXT("{'file': '%s', 'template': 'list', 'name': 'list %" PRId64 "', "
                                   "'channel': 'webhook', 'on_unknown': 'hold'}",
                                   id, people->number));
    const char *path = TEXT("/v1/campaigns/%s", text_at(made, "/id"));
    struct slice checked = watch(path, "ready refused", started_at_ms);

    EXPECT(int_at(checked, "/counts/rows") == people->size &&
               int_at(checked, "/counts/recipients") == people->size,
           "a list of %" PRId64 " is miscounted: %s", people->size, shown(checked));
    return path;
}

static void check_end(const struct list_of_people *people, const char *path)
{
    struct slice seen = get(path);

    for (int64_t pause_ms = 0;
         !is_at(seen, "/progress/all_stored", "true") || int_at(seen, "/progress/queued") > 0;) {
        wait_longer(&pause_ms);
        seen = get(path);
    }

    int64_t sent = int_at(seen, "/progress/sent");
    int64_t ended = sent + int_at(seen, "/progress/failed") + int_at(seen, "/progress/skipped");

    /* The counts go when its batch is pruned. */
    EXPECT(ended == 0 || (ended == people->size && sent <= people->reached_count),
           "%" PRId64 " of %" PRId64 " are reached, but: %s", people->reached_count, people->size,
           shown(seen));
}

static void tell(void *record)
{
    struct list_of_people *people = record;
    const char *path = upload(people);
    const char *start = random_percent(30) ? "{'rate': 5}" : "{}";

    if (random_percent(50)) {
        people->opted_out = random_below(people->size);

        char *to = g_uri_escape_string(recipient_of(people, people->opted_out), NULL, false);
        const char *route = TEXT("/v1/suppressions/%s", to);

        g_free(to);
        put(route, "{'scope': 'promotion'}");
    }
    post(TEXT("%s/start", path), start);
    post(TEXT("%s/start", path), start);
    if (random_percent(50)) {
        call("POST", TEXT("%s/pause", path), "{}");
        sim_sleep_ms(random_scale(1, 10 * MINUTE_MS));
        call("POST", TEXT("%s/resume", path), "{}");
    }
    check_end(people, path);
}

static void start(void)
{
    lists = list_in(run_arena());
    for (int64_t number = 0; number <= plan.size / 20; number++) {
        struct list_of_people *people = arena_zalloc(run_arena(), sizeof *people);

        people->number = number;
        people->size = random_scale(1, random_percent(10) ? 600 : 30);
        people->opted_out = -1;
        people->is_reached = arena_zalloc(run_arena(), (size_t)people->size * sizeof(bool));
        list_append(&lists, people);
        story_start(TEXT("campaign %" PRId64, number), tell, people);
    }
}

const struct workload campaigns_workload = { "campaigns", configure, start, NULL };
