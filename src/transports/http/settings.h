/* settings.h - what the settings say about the HTTP listener. Constant once read. */
#ifndef HTTP_SETTINGS_H
#define HTTP_SETTINGS_H

#include "base/json/setting.h"
#include "base/net/address.h"

struct http_settings {
    struct address address;
    const char *tls_certificate; /* PEM; NULL for plain HTTP */
    const char *tls_key;
    size_t max_body;
    size_t max_connections;
    int64_t idle_ms;
};

/* Reads `listen` and `tls` from `root`, and the listener's own entries from `limits`. */
void http_settings_read(struct http_settings *settings, struct fields *root, struct fields *limits);

#endif
