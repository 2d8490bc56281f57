#include "base/file.h"
#include "transports/http/server.h"

static const char *read_pem(struct fields *tls, const char *name)
{
    const char *path = setting_text(tls, name);
    struct slice contents = NO_SLICE;
    struct err err;

    if (path == NULL)
        return NULL;
    if (file_read(tls->arena, path, &contents, &err) != RC_OK)
        fields_refuse(tls, name, "cannot be used: %s", err.detail);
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
    struct err err;

    if (address_parse(setting_text(root, "listen"), &settings->address, &err) != RC_OK)
        fields_refuse(root, "listen", "%s", err.detail);

    const char *public_listen = setting_text(root, "public_listen");

    settings->has_public_address = public_listen != NULL;
    if (public_listen != NULL &&
        address_parse(public_listen, &settings->public_address, &err) != RC_OK)
        fields_refuse(root, "public_listen", "%s", err.detail);
    read_tls(settings, root);
    settings->max_file = setting_int(limits, "file");

    settings->max_body = setting_int(limits, "body");
    settings->max_connections = (size_t)setting_int(limits, "connections");
    settings->idle_ms = setting_int(limits, "idle");
}
