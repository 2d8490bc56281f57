#include <limits.h>
#include <sys/un.h>

#include "base/text/text.h"
#include "core/api/access.h"
#include "transports/beanstalk/server.h"

#define UNIX_SCHEME "unix:"
#define LONGEST_SOCKET_PATH (sizeof((struct sockaddr_un *)NULL)->sun_path - 1)

const struct setting beanstalk_settings[] = {
    { "listen", "The address of the beanstalk listener, as HOST:PORT or unix:PATH.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { "tenant", "The tenant whose queues the listener serves.", SETTING_TENANT },
    { "allow", "The addresses or networks that may connect. If it is set, no other peer is served.",
      SETTING_NETWORKS },
    { 0 },
};

static void read_socket_path(struct fields *entry, struct beanstalk_settings *settings,
                             const char *path)
{
    settings->socket_path = text_starts_with(path, "//") ? path + strlen("//") : path;
    if (*settings->socket_path == '\0' || strlen(settings->socket_path) > LONGEST_SOCKET_PATH)
        fields_refuse(entry, "listen", "must have a path of 1 to %zu bytes", LONGEST_SOCKET_PATH);
    if (settings->peers.allowed.count > 0)
        fields_refuse(entry, "allow", "is for TCP; a unix socket is guarded by its permissions");
}

static void read_address(struct fields *entry, struct beanstalk_settings *settings,
                         const char *text)
{
    struct err err;

    if (address_parse(text, &settings->address, &err) != RC_OK) {
        fields_refuse(entry, "listen", "%s; or unix:PATH", err.detail);
    } else if (!address_is_loopback(&settings->address) && settings->peers.allowed.count == 0) {
        fields_refuse(entry, "listen",
                      "is not on loopback, and the protocol has no password; list the peers that "
                      "may connect, as in \"allow: [10.1.0.0/16]\"");
    }
}

static void read_listener(struct fields *entry, void *listeners)
{
    struct beanstalk_settings *settings = arena_zalloc(entry->arena, sizeof *settings);
    const char *listen = setting_text(entry, "listen");

    settings->tenant = access_read_tenant(entry);
    settings->peers = guard_read(entry, "allow");
    fields_require(entry, "listen");
    if (listen == NULL)
        return;

    if (text_starts_with(listen, UNIX_SCHEME))
        read_socket_path(entry, settings, listen + strlen(UNIX_SCHEME));
    else
        read_address(entry, settings, listen);
    list_append(listeners, settings);
}

struct list beanstalk_read_settings(struct fields *root, size_t max_connections)
{
    enum json_kind kind = json_kind(fields_raw(root, "beanstalk", SIZE_MAX));
    struct list listeners = list_in(root->arena);
    struct fields only;

    if (kind == JSON_KIND_ARRAY) {
        fields_each(root, "beanstalk", read_listener, &listeners);
    } else if (kind != JSON_KIND_NULL) {
        fields_open_child(&only, root, "beanstalk");
        read_listener(&only, &listeners);
        fields_close(&only);
    }

    LIST_EACH (struct beanstalk_settings, settings, &listeners)
        settings->max_connections = max_connections;
    return listeners;
}
