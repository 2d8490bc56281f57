#include "world/network.h"

#include "core/outbound/mail.h"
#include "core/outbound/outbound.h"
#include "core/outbound/transfer.h"
#include "world/client.h"

#define QUICKEST_TRIP_MS 1
#define SLOWEST_TRIP_MS 200
#define TRACED_SIZE 200
#define SMTP_TRY_LATER 451

enum mishap {
    MISHAP_NONE,
    MISHAP_NO_CONNECTION,
    MISHAP_LOST_REQUEST,
    MISHAP_LOST_REPLY,
    MISHAP_RESET,
    MISHAP_LATE_REPLY,
    MISHAP_NONSENSE,
    MISHAP_500,
    MISHAP_COUNT,
};

static const char *const mishap_names[MISHAP_COUNT] = {
    "",
    " (no connection)",
    " (the request is lost)",
    " (the reply is lost)",
    " (the connection is reset)",
    " (the reply is late)",
    " (the reply is nonsense)",
    " (a proxy fails)",
};

struct outbound {
    struct list flights;
    bool is_closed;
};

/* A flight is one transfer, which goes on after its server has died. */
struct flight {
    struct transfer *transfer; /* NULL once bida has its outcome */
    int64_t life;
    int64_t times_out_at_ms;
    bool is_mail;
    struct peer *peer;
    struct peer_request request;
    struct peer_reply reply;
    const char *failure;
    bool has_connected;
};

static struct list peers;

void network_add(struct peer *peer)
{
    peers.arena = run_arena();
    list_append(&peers, peer);
}

struct list network_peers(void)
{
    return peers;
}

static struct peer *find_peer(const char *url)
{
    LIST_EACH (struct peer, peer, &peers) {
        if (strstr(url, TEXT("://%s", peer->host)) != NULL)
            return peer;
    }
    violation("there is no peer at %s", url);
}

struct outbound *outbound_new(void)
{
    struct outbound *outbound = NEW(outbound);

    outbound->flights = list_in(run_arena());
    LIST_EACH (struct peer, peer, &peers)
        peer->open_count = 0;
    return outbound;
}

static void hand_back(struct flight *flight)
{
    struct transfer *transfer = flight->transfer;

    if (transfer == NULL)
        return;
    flight->transfer = NULL;
    flight->peer->open_count--;

    transfer->status = flight->reply.status;
    transfer->retry_after_ms = flight->reply.retry_after_ms;
    transfer->failure = flight->failure;
    transfer->may_have_arrived = flight->has_connected;
    buf_add_text(&transfer->reply,
                 text_replace(run_arena(), text_or(flight->reply.body, ""), "'", "\""));
    if (transfer->mail != NULL)
        transfer->mail->step = flight->has_connected ? MAIL_STEP_DATA : MAIL_STEP_GREETING;
    transfer->done(transfer);
}

/* It runs as the server's outbound thread, so that a crash can end it half-way. */
static void run_outbound_thread(void *flight)
{
    hand_back(flight);
}

static void end_flight(struct flight *flight, struct peer_reply reply, const char *failure)
{
    if (flight->life != machine.life || flight->transfer == NULL)
        return;
    flight->reply = reply;
    flight->failure = failure;
    fiber_start(FIBER_OF_SERVER, "bida-outbound", run_outbound_thread, flight);
}

static void time_out(struct flight *flight)
{
    sim_sleep_until_ms(flight->times_out_at_ms);
    end_flight(flight, (struct peer_reply){ 0 }, "no reply in time");
}

static enum mishap choose_mishap(const struct peer *peer)
{
    if (peer->outage == OUTAGE_REFUSING)
        return MISHAP_NO_CONNECTION;
    if (peer->outage == OUTAGE_SILENT)
        return MISHAP_LOST_REQUEST;
    return random_percent(peer->mishap_percent) ? random_between(1, MISHAP_COUNT - 1) : MISHAP_NONE;
}

static struct peer_reply reply_of_peer(struct flight *flight, enum mishap mishap)
{
    static const int statuses[OUTAGE_COUNT] = {
        [OUTAGE_503] = 503, [OUTAGE_500] = 500, [OUTAGE_429] = 429
    };
    int status = mishap == MISHAP_500 ? 500 : statuses[flight->peer->outage];

    if (status != 0 && flight->is_mail)
        return (struct peer_reply){ .status = SMTP_TRY_LATER, .body = "try again later" };
    if (status != 0)
        return (struct peer_reply){ status, NULL,
                                    random_percent(30) ? random_scale(SECOND_MS, HOUR_MS) : 0 };

    struct peer_reply reply = flight->peer->handle(flight->peer, &flight->request);

    if (mishap == MISHAP_NONSENSE)
        reply.body = "<html>\xff{[";
    return reply;
}

static void fly(void *context)
{
    struct flight *flight = context;
    enum mishap mishap = choose_mishap(flight->peer);

    flight->has_connected = mishap != MISHAP_NO_CONNECTION;
    sim_sleep_ms(random_scale(QUICKEST_TRIP_MS, SLOWEST_TRIP_MS));
    trace("is sent %.*s %.*s%s", TRACED_SIZE, flight->request.url,
          (int)min_size(flight->request.body.size, TRACED_SIZE), flight->request.body.data,
          mishap_names[mishap]);
    if (mishap == MISHAP_NO_CONNECTION) {
        end_flight(flight, (struct peer_reply){ 0 }, "connection refused");
        return;
    }

    struct peer_reply reply =
        mishap == MISHAP_LOST_REQUEST ? (struct peer_reply){ 0 } : reply_of_peer(flight, mishap);
    int64_t trip_ms =
        random_scale(QUICKEST_TRIP_MS, mishap == MISHAP_LATE_REPLY ? MINUTE_MS : SLOWEST_TRIP_MS);

    if (reply.status == 0 || mishap == MISHAP_LOST_REPLY ||
        sim_now_ms() + trip_ms >= flight->times_out_at_ms) {
        time_out(flight);
        return;
    }
    sim_sleep_ms(trip_ms);
    trace("answers %d %s", reply.status, mishap == MISHAP_NONSENSE ? "" : text_or(reply.body, ""));
    if (mishap == MISHAP_RESET)
        end_flight(flight, (struct peer_reply){ 0 }, "the connection closed without a reply");
    else
        end_flight(flight, reply, NULL);
}

void outbound_start(struct outbound *outbound, struct transfer *transfer)
{
    if (outbound->is_closed) {
        transfer->failure = TRANSFER_STOPPED;
        transfer->done(transfer);
        return;
    }

    struct flight *flight = NEW(flight);
    struct slice body = transfer->mail != NULL ? slice_of(transfer->mail->text) : transfer->body;

    *flight = (struct flight){
        .transfer = transfer,
        .life = machine.life,
        .times_out_at_ms = sim_now_ms() + transfer->timeout_ms,
        .is_mail = transfer->mail != NULL,
        .peer = find_peer(transfer->url),
        .request = { TEXT("%s", transfer->url), arena_copy(run_arena(), body) },
        .has_connected = true,
    };
    list_append(&outbound->flights, flight);
    flight->peer->open_count++;
    if (flight->peer->on_start != NULL)
        flight->peer->on_start(flight->peer, &flight->request);
    fiber_start(FIBER_OF_WORLD, flight->peer->host, fly, flight);
}

void outbound_stop(struct outbound *outbound, int64_t grace_ms)
{
    outbound->is_closed = true;
    sim_sleep_ms(grace_ms);
    LIST_EACH (struct flight, flight, &outbound->flights) {
        if (flight->reply.status == 0)
            flight->failure = TRANSFER_STOPPED;
        hand_back(flight);
    }

    /* The outbound thread may be in the middle of one. */
    sim_sleep_ms(1);
}

void outbound_free(struct outbound *outbound)
{
    (void)outbound;
}
