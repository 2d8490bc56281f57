#include "transports/http/public_listener.h"

#include <glib.h>

#include "base/os/log.h"
#include "base/os/thread.h"

struct public_listener {
    uv_loop_t loop;
    uv_async_t drain_request;
    struct router router;
    struct http_server *server;
    pthread_t thread;
    bool has_started;
};

static void on_drain_request(uv_async_t *request)
{
    http_server_drain(request->data);
}

enum rc public_listener_new(const struct http_server_config *api, struct public_listener **listener,
                            struct err *err)
{
    *listener = NULL;
    if (!api->settings->has_public_address)
        return RC_OK;

    struct public_listener *made = g_new0(struct public_listener, 1);
    struct http_server_config config = {
        .settings = api->settings,
        .router = &made->router,
        .engine = api->engine,
        .submitter = api->submitter,
        .loop = &made->loop,
        .is_public = true,
    };

    made->router = router_public_part(api->router);
    REQUIRE(uv_loop_init(&made->loop) == 0);
    uv_async_init(&made->loop, &made->drain_request, on_drain_request);
    if (http_server_new(&config, &made->server, err) != RC_OK) {
        public_listener_free(made);
        return err_wrap(err, "public_listen");
    }

    made->drain_request.data = made->server;
    *listener = made;
    return RC_OK;
}

static void *serve(void *context)
{
    struct public_listener *listener = context;

    uv_run(&listener->loop, UV_RUN_DEFAULT);
    return NULL;
}

void public_listener_start(struct public_listener *listener)
{
    if (listener == NULL)
        return;

    log_line(LOG_INFO, "public pages and hooks are served at=%s",
             http_server_url(listener->server));
    listener->thread = thread_start("bida-public", serve, listener);
    listener->has_started = true;
}

void public_listener_drain(struct public_listener *listener)
{
    if (listener != NULL)
        uv_async_send(&listener->drain_request);
}

void public_listener_free(struct public_listener *listener)
{
    if (listener == NULL)
        return;

    if (listener->has_started)
        pthread_join(listener->thread, NULL);
    uv_close((uv_handle_t *)&listener->drain_request, NULL);
    http_server_free(listener->server);
    uv_run(&listener->loop, UV_RUN_DEFAULT);
    uv_loop_close(&listener->loop);
    g_free(listener);
}
