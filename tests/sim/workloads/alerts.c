/* The alerts that the other work raises. Each must reach its destination, and no cause may have two
 * that are open. */
#include "base/map.h"
#include "workloads/workload.h"

static struct map delivered; /* by id */

static void on_start(struct peer *peer, const struct peer_request *request)
{
    (void)peer;
    map_put_id(&delivered, int_at(request->body, "/id"), request);
}

static struct peer_reply take(struct peer *peer, const struct peer_request *request)
{
    (void)peer;
    (void)request;
    return (struct peer_reply){ .status = 200 };
}

static void configure(void)
{
    static struct peer chat = { .host = "chat.example", .on_start = on_start, .handle = take };

    delivered = map_in(run_arena());
    network_add(&chat);
    settings_add_entry("alerts", "{type: webhook, url: \"http://chat.example/alerts\"}");
}

static void send_test_alert(void *unused)
{
    (void)unused;
    post("/v1/alerts/test", NULL);
}

static void start(void)
{
    story_start("test alert", send_test_alert, NULL);
}

static void check(void)
{
    struct list alerts = get_all("/v1/alerts?");
    struct map open_causes = map_in(run_arena());
    int64_t give_up_at_ms = sim_now_ms() + 3 * HOUR_MS;

    LIST_EACH (struct slice, alert, &alerts) {
        struct slice cause =
            slice_of(TEXT("%s %s", text_at(*alert, "/type"), text_at(*alert, "/detail")));

        for (int64_t pause_ms = 0; map_get_id(&delivered, int_at(*alert, "/id")) == NULL;
             wait_longer(&pause_ms))
            EXPECT(sim_now_ms() < give_up_at_ms, "an alert is never sent: %s", shown(*alert));

        /* Two phones or URLs can look the same once they are masked. */
        if (is_at(*alert, "/state", "open") && strchr(text_at(*alert, "/subject"), '*') == NULL) {
            EXPECT(map_get(&open_causes, cause) == NULL, "two open alerts have one cause: %s",
                   shown(*alert));
            map_put(&open_causes, cause, alert);
        }
    }
}

const struct workload alerts_workload = { "alerts", configure, start, check };
