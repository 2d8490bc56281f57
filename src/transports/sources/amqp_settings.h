/* amqp_settings.h - what the settings say about a source of the type `amqp`.
 * Constant once read, so any thread. */
#ifndef SOURCES_AMQP_SETTINGS_H
#define SOURCES_AMQP_SETTINGS_H

#include "transports/sources/source.h"

struct amqp_settings {
    const char *host;
    int64_t port;
    const char *login;
    const char *password;
    const char *vhost;
    int64_t heartbeat_s;
    int64_t prefetch;

    bool has_tls;
    const char *ca; /* these three are files, and may be NULL */
    const char *cert;
    const char *key;

    const char *queue;
    bool declares;
    const char *exchange; /* may be NULL */
    const char *exchange_type;
    struct list routing_keys;
};

/* The type's `read_settings`. */
const void *amqp_settings_read(struct fields *entry, struct source *source);

#endif
