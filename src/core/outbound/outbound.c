/* Drives one libcurl multi handle from a libuv loop. */
#include "core/outbound/outbound.h"

#include <glib.h>

#include "base/clock.h"
#include "core/outbound/mail.h"
#include "core/outbound/transfer.h"

#define MAX_IDLE_CONNECTIONS 1024L
#define MAIL_POLL_MS 5
#define TICK_MS 250

struct outbound {
    pthread_t thread;
    uv_loop_t loop;
    uv_timer_t curl_timer;
    uv_timer_t grace_timer;
    uv_timer_t tick_timer; /* runs while there are transfers */
    int64_t awake_at_ms;   /* when the loop last ran with transfers, by the steady clock */
    struct mailbox starts;
    struct mailbox stops;
    struct mailbox finished_mails;
    struct mailbox_item stop_item;
    CURLM *multi;
    GQueue active; /* of struct transfer */
    int64_t grace_ms;
    bool is_draining;

    pthread_mutex_t start_lock; /* orders each start before or after the stop */
    bool is_closed;
};

/* libcurl has asked for this socket to be polled. */
struct socket_watch {
    uv_poll_t poll;
    curl_socket_t socket;
    int wanted_events;
    struct outbound *outbound;
};

static void finish(struct outbound *outbound, struct transfer *transfer, CURLcode result)
{
    curl_multi_remove_handle(outbound->multi, transfer->curl);
    g_queue_delete_link(&outbound->active, transfer->link);
    transfer_finish_post(transfer, result);
}

static void stop_if_drained(struct outbound *outbound)
{
    if (outbound->is_draining && outbound->active.length == 0)
        uv_stop(&outbound->loop);
}

/* After a freeze of the process, libcurl would time a transfer out without reading the reply that
 * has come meanwhile. So one whose request is out gets a deadline of bida's own instead. */
static void allow_for_freeze(struct outbound *outbound)
{
    int64_t now_ms = clock_steady_ms();
    int64_t frozen_ms = now_ms - outbound->awake_at_ms;

    outbound->awake_at_ms = now_ms;
    if (frozen_ms < TRANSFER_FREEZE_MS)
        return;

    for (GList *link = outbound->active.head; link != NULL; link = link->next) {
        struct transfer *transfer = link->data;

        if (transfer->mail == NULL && transfer->may_have_arrived) {
            curl_easy_setopt(transfer->curl, CURLOPT_TIMEOUT_MS, 0L);
            transfer->deadline_ms = max_i64(transfer->deadline_ms, now_ms + TRANSFER_THAW_MS);
            transfer->was_frozen = true;
        }
    }
}

static void on_tick(uv_timer_t *timer)
{
    struct outbound *outbound = timer->data;

    allow_for_freeze(outbound);
    for (GList *next = outbound->active.head; next != NULL;) {
        struct transfer *transfer = next->data;

        next = next->next;
        if (transfer->was_frozen && outbound->awake_at_ms >= transfer->deadline_ms) {
            finish(outbound, transfer, CURLE_OPERATION_TIMEDOUT);
            transfer->done(transfer);
        }
    }
    if (outbound->active.length == 0)
        uv_timer_stop(timer);
    stop_if_drained(outbound);
}

static void start_ticking(struct outbound *outbound)
{
    if (uv_is_active((uv_handle_t *)&outbound->tick_timer))
        return;
    outbound->awake_at_ms = clock_steady_ms();
    uv_timer_start(&outbound->tick_timer, on_tick, TICK_MS, TICK_MS);
}

static void drive_curl(struct outbound *outbound, curl_socket_t socket, int events)
{
    CURLMsg *message;
    int ignored;

    allow_for_freeze(outbound);
    curl_multi_socket_action(outbound->multi, socket, events, &ignored);
    while ((message = curl_multi_info_read(outbound->multi, &ignored)) != NULL) {
        struct transfer *transfer;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish(outbound, transfer, message->data.result);
        transfer->done(transfer);
    }
    stop_if_drained(outbound);
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    struct socket_watch *watch = poll->data;
    int curl_events = 0;

    /* If libcurl were told of the error, it would not read a reply that came before the reset. So
     * it is left to find the error itself, and the poll that libuv has stopped is restarted. */
    if (status < 0) {
        events = UV_READABLE | UV_WRITABLE;
        uv_poll_start(poll, watch->wanted_events, on_socket_ready);
    }

    curl_events |= (events & UV_READABLE) != 0 ? CURL_CSELECT_IN : 0;
    curl_events |= (events & UV_WRITABLE) != 0 ? CURL_CSELECT_OUT : 0;
    drive_curl(watch->outbound, watch->socket, curl_events);
}

static void on_curl_timer(uv_timer_t *timer)
{
    drive_curl(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static void free_watch(uv_handle_t *poll)
{
    g_free(poll->data);
}

static struct socket_watch *watch_new(struct outbound *outbound, curl_socket_t socket)
{
    struct socket_watch *watch = g_new(struct socket_watch, 1);

    REQUIRE(uv_poll_init_socket(&outbound->loop, &watch->poll, socket) == 0);
    watch->poll.data = watch;
    watch->socket = socket;
    watch->outbound = outbound;
    curl_multi_assign(outbound->multi, socket, watch);
    return watch;
}

static int on_socket_change(CURL *curl, curl_socket_t socket, int wanted, void *context,
                            void *assigned)
{
    struct socket_watch *watch = assigned;
    int events = 0;

    (void)curl;
    if (wanted == CURL_POLL_REMOVE) {
        if (watch != NULL)
            uv_close((uv_handle_t *)&watch->poll, free_watch);
        return 0;
    }

    if (watch == NULL)
        watch = watch_new(context, socket);
    events |= (wanted & CURL_POLL_IN) != 0 ? UV_READABLE : 0;
    events |= (wanted & CURL_POLL_OUT) != 0 ? UV_WRITABLE : 0;
    watch->wanted_events = events;
    uv_poll_start(&watch->poll, events, on_socket_ready);
    return 0;
}

static int on_timer_change(CURLM *multi, long timeout_ms, void *context)
{
    struct outbound *outbound = context;

    (void)multi;
    if (timeout_ms < 0)
        uv_timer_stop(&outbound->curl_timer);
    else
        uv_timer_start(&outbound->curl_timer, on_curl_timer, (uint64_t)timeout_ms, 0);
    return 0;
}

static void *run_mail(void *context)
{
    struct transfer *transfer = context;

    mail_deliver(transfer);
    mailbox_post(&transfer->outbound->finished_mails, &transfer->mailbox_item, transfer);
    return NULL;
}

static void end_mail(void *subject)
{
    struct transfer *transfer = subject;
    struct outbound *outbound = transfer->outbound;

    pthread_join(transfer->mail->thread, NULL);
    g_queue_delete_link(&outbound->active, transfer->link);
    transfer->done(transfer);
    stop_if_drained(outbound);
}

static void begin_transfer(void *subject)
{
    struct transfer *transfer = subject;

    transfer->link = g_list_prepend(NULL, transfer);
    g_queue_push_head_link(&transfer->outbound->active, transfer->link);
    if (transfer->mail != NULL) {
        transfer->mail->thread = thread_start("bida-mail", run_mail, transfer);
        return;
    }
    transfer->deadline_ms = clock_steady_ms() + transfer->timeout_ms;
    transfer->was_frozen = false;
    start_ticking(transfer->outbound);
    transfer_open_post(transfer);
    REQUIRE(curl_multi_add_handle(transfer->outbound->multi, transfer->curl) == CURLM_OK);
}

static void end_grace(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static void begin_drain(void *subject)
{
    struct outbound *outbound = subject;

    mailbox_deliver(&outbound->starts);
    outbound->is_draining = true;
    uv_timer_start(&outbound->grace_timer, end_grace,
                   outbound->active.length == 0 ? 0 : (uint64_t)outbound->grace_ms, 0);
}

static void abort_all(struct outbound *outbound)
{
    GList *next = outbound->active.head;

    outbound->is_draining = false; /* The loop has stopped already. */
    while (next != NULL) {
        struct transfer *transfer = next->data;

        next = next->next;
        if (transfer->mail != NULL) {
            transfer->mail->is_aborted = true;
            continue;
        }
        finish(outbound, transfer, CURLE_ABORTED_BY_CALLBACK);
        transfer->failure = TRANSFER_STOPPED;
        transfer->done(transfer);
    }

    while (outbound->active.length > 0) {
        clock_sleep_ms(MAIL_POLL_MS);
        mailbox_deliver(&outbound->finished_mails);
    }
}

static void *run_loop(void *context)
{
    struct outbound *outbound = context;

    uv_run(&outbound->loop, UV_RUN_DEFAULT);
    abort_all(outbound);

    curl_multi_cleanup(outbound->multi);
    mailbox_fini(&outbound->finished_mails);
    mailbox_fini(&outbound->starts);
    mailbox_fini(&outbound->stops);
    uv_close((uv_handle_t *)&outbound->curl_timer, NULL);
    uv_close((uv_handle_t *)&outbound->grace_timer, NULL);
    uv_close((uv_handle_t *)&outbound->tick_timer, NULL);
    uv_run(&outbound->loop, UV_RUN_DEFAULT);
    uv_loop_close(&outbound->loop);
    return NULL;
}

struct outbound *outbound_new(void)
{
    struct outbound *outbound = g_new0(struct outbound, 1);

    REQUIRE(uv_loop_init(&outbound->loop) == 0);
    uv_timer_init(&outbound->loop, &outbound->curl_timer);
    uv_timer_init(&outbound->loop, &outbound->grace_timer);
    uv_timer_init(&outbound->loop, &outbound->tick_timer);
    outbound->tick_timer.data = outbound;
    outbound->curl_timer.data = outbound;
    mailbox_init(&outbound->starts, &outbound->loop, begin_transfer);
    mailbox_init(&outbound->stops, &outbound->loop, begin_drain);
    mailbox_init(&outbound->finished_mails, &outbound->loop, end_mail);
    pthread_mutex_init(&outbound->start_lock, NULL);

    outbound->multi = curl_multi_init();
    REQUIRE(outbound->multi != NULL);
    curl_multi_setopt(outbound->multi, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl_multi_setopt(outbound->multi, CURLMOPT_SOCKETDATA, outbound);
    curl_multi_setopt(outbound->multi, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(outbound->multi, CURLMOPT_TIMERDATA, outbound);
    curl_multi_setopt(outbound->multi, CURLMOPT_MAXCONNECTS, MAX_IDLE_CONNECTIONS);

    outbound->thread = thread_start("bida-outbound", run_loop, outbound);
    return outbound;
}

void outbound_start(struct outbound *outbound, struct transfer *transfer)
{
    transfer->outbound = outbound;

    pthread_mutex_lock(&outbound->start_lock);

    bool is_closed = outbound->is_closed;

    if (!is_closed)
        mailbox_post(&outbound->starts, &transfer->mailbox_item, transfer);
    pthread_mutex_unlock(&outbound->start_lock);

    if (is_closed) {
        transfer->failure = TRANSFER_STOPPED;
        transfer->done(transfer);
    }
}

void outbound_stop(struct outbound *outbound, int64_t grace_ms)
{
    pthread_mutex_lock(&outbound->start_lock);
    outbound->is_closed = true;
    pthread_mutex_unlock(&outbound->start_lock);

    outbound->grace_ms = grace_ms;
    mailbox_post(&outbound->stops, &outbound->stop_item, outbound);
    pthread_join(outbound->thread, NULL);
}

void outbound_free(struct outbound *outbound)
{
    pthread_mutex_destroy(&outbound->start_lock);
    g_free(outbound);
}
