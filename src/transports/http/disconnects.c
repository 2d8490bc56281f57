#include "transports/http/disconnects.h"

#include <sys/epoll.h>
#include <unistd.h>

#define EVENTS_AT_ONCE 64

static void on_hang_ups(uv_poll_t *poll, int status, int ready)
{
    const struct hang_ups *hang_ups = poll->data;
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(hang_ups->epoll_fd, events, EVENTS_AT_ONCE, 0);

    (void)status;
    (void)ready;
    for (int i = 0; i < count; i++) {
        struct exchange *exchange = events[i].data.ptr;

        engine_end_wait(exchange->listener->engine, &exchange->request->op);
    }
}

void hang_ups_init(struct hang_ups *hang_ups, uv_loop_t *loop)
{
    hang_ups->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    REQUIRE(hang_ups->epoll_fd >= 0 &&
            uv_poll_init(loop, &hang_ups->poll, hang_ups->epoll_fd) == 0);
    hang_ups->poll.data = hang_ups;
    uv_poll_start(&hang_ups->poll, UV_READABLE, on_hang_ups);
}

void hang_ups_close(struct hang_ups *hang_ups)
{
    uv_close((uv_handle_t *)&hang_ups->poll, NULL);
}

void hang_ups_fini(struct hang_ups *hang_ups)
{
    close(hang_ups->epoll_fd);
}

/* If the kernel has no room for the watch, the wait only runs its course. */
void hang_ups_watch(struct hang_ups *hang_ups, struct exchange *exchange)
{
    struct epoll_event event = { .events = EPOLLRDHUP | EPOLLONESHOT, .data.ptr = exchange };

    epoll_ctl(hang_ups->epoll_fd, EPOLL_CTL_ADD, exchange->socket, &event);
}

void hang_ups_forget(struct hang_ups *hang_ups, const struct exchange *exchange)
{
    epoll_ctl(hang_ups->epoll_fd, EPOLL_CTL_DEL, exchange->socket, NULL);
}
