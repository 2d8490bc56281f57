/* url.h - the URL of a database server: scheme://user:password@host:port/database?name=value.
 * Pure; any thread. Private to db/. No error quotes the password. */
#ifndef DB_URL_H
#define DB_URL_H

#include "base/json/fields.h"

/* Each part is percent-decoded, and NULL if it is absent. */
struct db_url {
    const char *user;
    const char *password;
    const char *host;
    const char *port;
    const char *database;
    struct list options; /* of text_pair */
    const char *shown;   /* the URL without its password and options */
};

/* `known_options` are the names that the driver takes. */
MUST_USE enum rc db_url_parse(struct arena *arena, const char *text,
                              const struct list *known_options, struct db_url *url,
                              struct err *err);

/* NULL if the URL does not have it. */
const char *db_url_option(const struct db_url *url, const char *name);

/* The `sslmode` that the URL gives, or that a certificate in it implies; otherwise NULL. */
const char *db_url_tls_mode(const struct db_url *url);

#endif
