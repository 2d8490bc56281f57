#include "transports/http/settings.h"

#include <limits.h>

#include "base/clock.h"
#include "base/file.h"

#define DEFAULT_LISTEN "127.0.0.1:8740"
#define DEFAULT_MAX_BODY (16 * MIB)
#define LARGEST_MAX_BODY (256 * MIB)
#define DEFAULT_MAX_CONNECTIONS 10000
#define MOST_CONNECTIONS 1000000
#define DEFAULT_IDLE_MS (2 * MINUTE_MS)

static const char *read_pem(struct fields *tls, const char *name)
{
    const char *path = fields_text(tls, name, PATH_MAX);
    struct slice contents = NO_SLICE;
    struct err err;

    if (path == NULL)
        return NULL;
    if (file_read(tls->arena, path, &contents, &err) != RC_OK)
        fields_refuse(tls, name, "is no use: %s", err.detail);
    else if (strstr(contents.data, "-----BEGIN ") == NULL)
        fields_refuse(tls, name, "must name a PEM file, and %s is not one", path);
    return contents.data;
}

static void read_tls(struct http_settings *settings, struct fields *root)
{
    struct fields tls;

    fields_open_child(&tls, root, "tls");
    settings->tls_certificate = read_pem(&tls, "cert");
    settings->tls_key = read_pem(&tls, "key");
    if (tls.present_count > 0) {
        fields_require(&tls, "cert");
        fields_require(&tls, "key");
    }
    fields_close(&tls);
}

void http_settings_read(struct http_settings *settings, struct fields *root, struct fields *limits)
{
    const char *listen = fields_text(root, "listen", PATH_MAX);
    struct err err;

    if (address_parse(listen == NULL ? DEFAULT_LISTEN : listen, &settings->address, &err) != RC_OK)
        fields_refuse(root, "listen", "%s", err.detail);
    read_tls(settings, root);

    settings->max_body = fields_size(limits, "body", KIB, LARGEST_MAX_BODY, DEFAULT_MAX_BODY);
    settings->max_connections =
        (size_t)fields_int(limits, "connections", 1, MOST_CONNECTIONS, DEFAULT_MAX_CONNECTIONS);
    settings->idle_ms = fields_duration(limits, "idle", SECOND_MS, DAY_MS, DEFAULT_IDLE_MS);
}
