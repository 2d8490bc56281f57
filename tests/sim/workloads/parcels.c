/* Parcels whose events come in any order and more than once, some with a code that is mapped late.
 */
#include "workloads/workload.h"

#define CARRIER "/v1/carriers/local"
#define HOOK_SECRET "a-long-enough-hook-secret"

/* A parcel has the first few of these, a minute apart. Each is its own code. */
static const char *const statuses[] = { "picked_up", "in_transit",       "out_for_delivery",
                                        "exception", "ready_for_pickup", "delivered" };

#define STATUSES                                                                        \
    "['picked_up', 'in_transit', 'out_for_delivery', 'exception', 'ready_for_pickup', " \
    "'delivered']"
#define DELIVERED ((int64_t)COUNT_OF(statuses) - 1)

struct record {
    int64_t number;
    const char *path;
    int64_t began_at_ms;
    int64_t first_date_ms;
    int64_t event_count;
    bool has_own_code; /* its last event has a code that is not mapped at first */
    int64_t notice_ids[COUNT_OF(statuses)];
    bool is_told_of_delivery;
};

static struct list records;
static bool is_carrier_saved;

static void on_notice(struct peer *peer, const struct peer_request *request)
{
    struct slice notice = json_at(request->body, "/data");
    struct record *record = list_at(&records, (size_t)int_at(notice, "/reference"));
    int64_t status = 0;

    (void)peer;
    while (!is_at(notice, "/params/status", statuses[status]))
        EXPECT(++status < record->event_count, "parcel %" PRId64 " never had the status of %s",
               record->number, shown(notice));

    int64_t *id = &record->notice_ids[status];

    EXPECT(*id == 0 || *id == int_at(notice, "/id"), "parcel %" PRId64 " has two notices of %s",
           record->number, statuses[status]);
    EXPECT(status == DELIVERED || !record->is_told_of_delivery,
           "parcel %" PRId64 " has a notice after its delivery", record->number);
    *id = int_at(notice, "/id");
    record->is_told_of_delivery = status == DELIVERED;
}

static struct peer_reply take_notice(struct peer *peer, const struct peer_request *request)
{
    (void)peer;
    (void)request;
    return (struct peer_reply){ .status = 200 };
}

static struct peer_reply subscribe(struct peer *peer, const struct peer_request *request)
{
    (void)peer;
    (void)request;
    return (struct peer_reply){
        .status = 200,
        .body = random_percent(80) ? "{'result': true, 'returnCode': '200'}"
                                   : "{'result': false, 'returnCode': '700', 'message': 'no'}"
    };
}

static void configure(void)
{
    static struct peer customers = { .host = "notices.example",
                                     .on_start = on_notice,
                                     .handle = take_notice };
    static struct peer aggregator = { .host = "kuaidi100.example", .handle = subscribe };

    network_add(&customers);
    network_add(&aggregator);
    settings_add("tracking:\n  silent_after: 1h\n  notify_within: null");
    settings_add("  pushes: [{name: kd, format: kuaidi100, secret: " HOOK_SECRET
                 ", key: k, salt: s,"
                 " base_url: \"http://bida.example\", url: \"http://kuaidi100.example\"}]");
    if (random_percent(50))
        settings_add_entry("events", "{queue: parcel-events, types: [parcel.changed]}");
}

static void save_carrier(void *unused)
{
    (void)unused;
    put(CARRIER, "{'name': 'Local', 'tracking_url': 'https://track.example/{number}'}");
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        put(TEXT(CARRIER "/codes/%s", statuses[i]), TEXT("{'status': '%s'}", statuses[i]));
    put(CARRIER "/codes/returning", "{'status': 'returning'}");
    is_carrier_saved = true;
}

static const char *event_of(const struct record *record, int64_t index)
{
    bool is_own = record->has_own_code && index == record->event_count - 1;

    return TEXT("{'code': '%s', 'at': '%s', 'location': 'Depot %" PRId64 "'}",
                is_own ? TEXT("own%" PRId64, record->number) : statuses[index],
                date_text(record->first_date_ms + index * MINUTE_MS), index);
}

static void post_events(const struct record *record)
{
    bool is_posted[COUNT_OF(statuses)] = { false };
    bool is_in_order = random_percent(50);

    for (int64_t left = record->event_count; left > 0;) {
        int64_t index =
            is_in_order ? record->event_count - left : random_below(record->event_count);
        const char *event = event_of(record, index);

        post(TEXT("%s/events", record->path),
             random_percent(80) ? event : TEXT("[%s, %s]", event, event));
        left -= is_posted[index] ? 0 : 1;
        is_posted[index] = true;
        sim_sleep_ms(random_scale(1, 2 * MINUTE_MS));
    }
}

static void map_own_code(const struct record *record)
{
    const char *path = TEXT(CARRIER "/codes/own%" PRId64, record->number);
    const char *body = TEXT("{'status': '%s'}", statuses[record->event_count - 1]);

    post(TEXT("%s/check", path), body);
    put(path, body);
}

static bool has_settled(const struct record *record, struct slice parcel)
{
    bool should_be_silent = record->event_count - 1 != DELIVERED && record->number % 4 == 0;

    return is_at(parcel, "/status", statuses[record->event_count - 1]) &&
           !is_at(parcel, "/subscription", "subscribing") &&
           (!should_be_silent || is_at(parcel, "/silent", "true"));
}

static void check_delivery_notice(const struct record *record)
{
    struct list notices =
        get_all(TEXT("/v1/messages?reference=%" PRId64 "&channel=webhook&", record->number));
    int64_t count = 0;

    LIST_EACH (struct slice, notice, &notices) {
        if (!is_at(*notice, "/params/status", "delivered"))
            continue;
        count++;
        watch(TEXT("/v1/messages/%s", text_at(*notice, "/id")), "sent unknown failed",
              record->began_at_ms);
    }
    EXPECT(count == 1 || (count == 0 && record->is_told_of_delivery),
           "parcel %" PRId64 " has %" PRId64 " notices of its delivery", record->number, count);
}

/* A return is a new leg, of which the customer is not told. */
static void send_back(const struct record *record)
{
    const char *at = date_text(record->first_date_ms + HOUR_MS);

    post(TEXT("%s/events", record->path), TEXT("{'code': 'returning', 'at': '%s'}", at));

    struct slice parcel = get(record->path);

    EXPECT(is_at(parcel, "/status", "returning") && int_at(parcel, "/leg") == 2,
           "parcel %" PRId64 " is not on its way back: %s", record->number, shown(parcel));
}

static void tell(void *context)
{
    struct record *record = context;

    while (!is_carrier_saved)
        sim_sleep_ms(MINUTE_MS);
    record->began_at_ms = sim_now_ms();
    record->first_date_ms = machine_date_ms() - 10 * MINUTE_MS;
    put(record->path,
        TEXT("{'reference': '%" PRId64
             "', 'notify': [{'channel': 'webhook', 'to': 'http://notices.example/%" PRId64
             "', 'statuses': " STATUSES "},"
             " {'channel': 'inbox', 'to': 'p%" PRId64 "', 'statuses': ['delivered']}]%s}",
             record->number, record->number % 5, record->number,
             random_percent(30) ? ", 'via': 'kd'" : ""));
    post_events(record);

    struct slice parcel = get(record->path);

    EXPECT((int64_t)json_count(json_at(parcel, "/events")) == record->event_count,
           "parcel %" PRId64 " has lost or doubled an event: %s", record->number, shown(parcel));
    EXPECT(record->has_own_code || is_at(parcel, "/status", statuses[record->event_count - 1]),
           "parcel %" PRId64 " has the wrong status: %s", record->number, shown(parcel));
    if (record->has_own_code)
        map_own_code(record);

    for (int64_t pause_ms = 0; !has_settled(record, get(record->path));)
        wait_longer(&pause_ms);
    if (record->event_count - 1 == DELIVERED)
        check_delivery_notice(record);
    if (record->event_count - 1 == DELIVERED && random_percent(30))
        send_back(record);
    if (random_percent(20))
        call("DELETE",
             random_percent(50) ? record->path
                                : TEXT("/v1/recipients/inbox:p%" PRId64, record->number),
             NULL);
}

static void start(void)
{
    records = list_in(run_arena());
    fiber_start(FIBER_OF_STORY, "carrier", save_carrier, NULL);
    for (int64_t number = 0; number <= plan.size / 3; number++) {
        struct record *record = NEW(record);

        record->number = number;
        record->path = TEXT("/v1/parcels/local/P%" PRId64, number);
        record->event_count = random_percent(50) ? DELIVERED + 1 : random_between(1, DELIVERED);
        record->has_own_code = random_percent(25);
        list_append(&records, record);
        story_start(TEXT("parcel %" PRId64, number), tell, record);
    }
}

const struct workload parcels_workload = { "parcels", configure, start, NULL };
