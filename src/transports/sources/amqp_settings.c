#include <amqp.h>
#include <limits.h>

#include "base/text/text.h"
#include "transports/sources/internal.h"

#define SHORT_TEXT 255 /* the protocol's limit on a name */
#define PLAIN_PORT 5672
#define TLS_PORT 5671
#define DEFAULT_PREFETCH (2 * SOURCE_BATCH_MAX_ITEMS) /* one batch arrives as one is stored */
#define MOST_ROUTING_KEYS 100

static const struct setting tls_settings[] = {
    { "ca", "The PEM file of the private CA that signed the broker's certificate.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { "cert", "The PEM file of the client certificate that bida shows to the broker.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { "key", "The PEM file of the private key of the client certificate.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { 0 },
};

const struct setting amqp_settings[] = {
    { "url", "The URL of the broker, as in amqp://login:password@host:5672/vhost.",
      SETTING_TEXT(KIB, NULL) },
    { "host", "The broker's host. It overrides the URL.", SETTING_TEXT(SHORT_TEXT, NULL) },
    { "port", "The broker's port. It overrides the URL.", SETTING_INT(1, UINT16_MAX, NO_DEFAULT) },
    { "login", "The user at the broker. It overrides the URL.", SETTING_TEXT(SHORT_TEXT, NULL) },
    { "password", "The password at the broker. It overrides the URL.",
      SETTING_TEXT(SHORT_TEXT, NULL) },
    { "vhost", "The virtual host. It overrides the URL.", SETTING_TEXT(SHORT_TEXT, NULL) },
    { "tls", "Whether bida connects with TLS. An amqps:// URL or a PEM file here turns it on too.",
      SETTING_BOOL(NO_DEFAULT), .children = tls_settings },
    { "heartbeat", "The time between heartbeats on the connection to the broker.",
      SETTING_DURATION(SECOND_MS, HOUR_MS, 30 * SECOND_MS) },
    { "prefetch", "The most messages that the broker may send before bida has acknowledged them.",
      SETTING_INT(1, UINT16_MAX, DEFAULT_PREFETCH) },
    { "queue", "The RabbitMQ queue that bida reads.", SETTING_TEXT(SHORT_TEXT, NULL) },
    { "declare",
      "Whether bida makes the bindings, and the queue and the exchange if they are missing.",
      SETTING_BOOL(true) },
    { "exchange", "The exchange to which bida binds the queue.", SETTING_TEXT(SHORT_TEXT, NULL) },
    { "exchange_type", "The type that bida gives the exchange if it has to create it.",
      SETTING_TEXT(SHORT_TEXT, "direct") },
    { "routing_key", "The routing keys with which bida binds the queue to the exchange.",
      SETTING_OTHER("a string, or a list of up to 100", NULL) },
    { 0 },
};

/* `tls` is true, or an object with files. */
static void read_tls(struct amqp_settings *settings, struct fields *entry, bool is_amqps)
{
    struct fields files;

    if (json_kind(fields_raw(entry, "tls", SIZE_MAX)) != JSON_KIND_OBJECT) {
        settings->has_tls = setting_int_or(entry, "tls", is_amqps);
        return;
    }
    fields_open_child(&files, entry, "tls");
    settings->has_tls = true;
    settings->ca = setting_text(&files, "ca");
    settings->cert = setting_text(&files, "cert");
    settings->key = setting_text(&files, "key");
    if (settings->cert != NULL)
        fields_require(&files, "key");
    fields_close(&files);
}

/* Each part can be in the URL, or a setting of its own. */
static void read_broker(struct amqp_settings *settings, struct fields *entry)
{
    const char *url = setting_text(entry, "url");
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
    settings->host = text_or(setting_text(entry, "host"), parts.host);
    settings->port = setting_int_or(entry, "port",
                                    url != NULL         ? parts.port
                                    : settings->has_tls ? TLS_PORT
                                                        : PLAIN_PORT);
    settings->login = text_or(setting_text(entry, "login"), parts.user);
    settings->password = text_or(setting_text(entry, "password"), parts.password);
    settings->vhost =
        text_or(setting_text(entry, "vhost"), *parts.vhost == '\0' ? "/" : parts.vhost);
}

const void *amqp_settings_read(struct fields *entry, struct source *source)
{
    struct amqp_settings *settings = arena_zalloc(entry->arena, sizeof *settings);

    read_broker(settings, entry);
    settings->heartbeat_s = setting_int(entry, "heartbeat") / SECOND_MS;
    settings->prefetch = setting_int(entry, "prefetch");
    source->max_unacked = (size_t)settings->prefetch;

    settings->queue = setting_text(entry, "queue");
    settings->declares = setting_int(entry, "declare");
    settings->exchange = setting_text(entry, "exchange");
    settings->exchange_type = setting_text(entry, "exchange_type");
    settings->routing_keys = fields_texts(entry, "routing_key", MOST_ROUTING_KEYS);
    fields_require(entry, "queue");
    if (settings->routing_keys.count > 0)
        fields_require(entry, "exchange");
    else
        list_append(&settings->routing_keys, "");

    source->name = settings->queue;
    return settings;
}
