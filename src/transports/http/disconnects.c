#include <sys/epoll.h>
#include <unistd.h>

#include "transports/http/internal.h"

#define EVENTS_AT_ONCE 64

static void on_disconnects(uv_poll_t *poll, int status, int ready)
{
    const struct disconnects *disconnects = poll->data;
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(disconnects->epoll_fd, events, EVENTS_AT_ONCE, 0);

    (void)status;
    (void)ready;
    for (int i = 0; i < count; i++) {
        struct exchange *exchange = events[i].data.ptr;

        engine_end_wait(exchange->listener->config.engine, &exchange->request->op);
    }
}

void disconnects_init(struct disconnects *disconnects, uv_loop_t *loop)
{
    disconnects->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    REQUIRE(disconnects->epoll_fd >= 0 &&
            uv_poll_init(loop, &disconnects->poll, disconnects->epoll_fd) == 0);
    disconnects->poll.data = disconnects;
    uv_poll_start(&disconnects->poll, UV_READABLE, on_disconnects);
}

void disconnects_fini(struct disconnects *disconnects)
{
    uv_close((uv_handle_t *)&disconnects->poll, NULL);
    close(disconnects->epoll_fd);
}

/* If the kernel has no room for the watch, the wait simply lasts until its time is up. */
void disconnects_watch(struct disconnects *disconnects, struct exchange *exchange)
{
    struct epoll_event event = { .events = EPOLLRDHUP | EPOLLONESHOT, .data.ptr = exchange };

    epoll_ctl(disconnects->epoll_fd, EPOLL_CTL_ADD, exchange->socket, &event);
}

void disconnects_forget(struct disconnects *disconnects, const struct exchange *exchange)
{
    epoll_ctl(disconnects->epoll_fd, EPOLL_CTL_DEL, exchange->socket, NULL);
}
