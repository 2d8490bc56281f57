#include <amqp.h>
#include <limits.h>

#include "base/clock.h"
#include "base/text/text.h"
#include "transports/sources/internal.h"

#define SHORT_TEXT 255 /* the protocol's limit on a name */
#define PLAIN_PORT 5672
#define TLS_PORT 5671
#define LAST_PORT 65535
#define DEFAULT_HEARTBEAT_MS (30 * SECOND_MS)
#define DEFAULT_PREFETCH                                                             \
    (2 * SOURCE_BATCH_MAX_ITEMS) /* so that one haul arrives while another is stored \
                                  */
#define MOST_ROUTING_KEYS 100

static const char *read_short_text(struct fields *entry, const char *name, const char *usual)
{
    return text_or(fields_text(entry, name, SHORT_TEXT), usual);
}

/* `tls` is true, or an object with files. */
static void read_tls(struct amqp_settings *settings, struct fields *entry, bool is_amqps)
{
    struct fields files;

    if (json_kind(fields_raw(entry, "tls", SIZE_MAX)) != JSON_KIND_OBJECT) {
        settings->has_tls = fields_bool(entry, "tls", is_amqps);
        return;
    }
    fields_open_child(&files, entry, "tls");
    settings->has_tls = true;
    settings->ca = fields_text(&files, "ca", PATH_MAX);
    settings->cert = fields_text(&files, "cert", PATH_MAX);
    settings->key = fields_text(&files, "key", PATH_MAX);
    if (settings->cert != NULL)
        fields_require(&files, "key");
    fields_close(&files);
}

/* Each part can be in the URL, or a setting of its own. */
static void read_broker(struct amqp_settings *settings, struct fields *entry)
{
    const char *url = fields_text(entry, "url", KIB);
    struct amqp_connection_info parts;

    amqp_default_connection_info(&parts);
    if (url != NULL &&
        amqp_parse_url((char *)arena_strdup(entry->arena, url), &parts) != AMQP_STATUS_OK)
        fields_refuse(entry, "url",
                      "must look like amqp://login:password@host:5672/vhost, with the password "
                      "percent-encoded");
    if (url == NULL && !fields_has(entry, "host"))
        fields_require(entry, "url");

    read_tls(settings, entry, parts.ssl != 0);
    settings->host = read_short_text(entry, "host", parts.host);
    settings->port = fields_int(entry, "port", 1, LAST_PORT,
                                url != NULL         ? parts.port
                                : settings->has_tls ? TLS_PORT
                                                    : PLAIN_PORT);
    settings->login = read_short_text(entry, "login", parts.user);
    settings->password = read_short_text(entry, "password", parts.password);
    settings->vhost = read_short_text(entry, "vhost", *parts.vhost == '\0' ? "/" : parts.vhost);
}

const void *amqp_settings_read(struct fields *entry, struct source *source)
{
    struct amqp_settings *settings = arena_zalloc(entry->arena, sizeof *settings);

    read_broker(settings, entry);
    settings->heartbeat_s =
        fields_duration(entry, "heartbeat", SECOND_MS, HOUR_MS, DEFAULT_HEARTBEAT_MS) / SECOND_MS;
    settings->prefetch = fields_int(entry, "prefetch", 1, UINT16_MAX, DEFAULT_PREFETCH);
    source->most_unacked = (size_t)settings->prefetch;

    settings->queue = read_short_text(entry, "queue", NULL);
    settings->declares = fields_bool(entry, "declare", true);
    settings->exchange = read_short_text(entry, "exchange", NULL);
    settings->exchange_type = read_short_text(entry, "exchange_type", "direct");
    settings->routing_keys = fields_texts(entry, "routing_key", MOST_ROUTING_KEYS);
    fields_require(entry, "queue");
    if (settings->routing_keys.count > 0)
        fields_require(entry, "exchange");
    else
        list_append(&settings->routing_keys, "");

    source->name = settings->queue;
    return settings;
}
