#include "db/internal.h"

#include "base/text/text.h"

#define MAX_PORT 65535
#define MAX_OPTION_SIZE 40
#define EXAMPLE "user:password@host:port/database"

/* Moves `*rest` to the first of `ends`. Returns the decoded text before it, or NULL if empty. */
static const char *take_until(struct arena *arena, const char **rest, const char *ends)
{
    struct slice part = { *rest, strcspn(*rest, ends) };

    *rest += part.size;
    return part.size == 0 ? NULL : text_percent_decode(arena, part);
}

static bool take_char(const char **rest, char wanted)
{
    if (**rest != wanted)
        return false;
    (*rest)++;
    return true;
}

/* The last "@" ends the login, so a password works even if its "@", "/" or "#" is not encoded. */
static void take_login(struct arena *arena, const char **rest, struct db_url *url)
{
    const char *end = strrchr(*rest, '@');

    if (end == NULL)
        return;

    const char *login = arena_text(arena, slice_between(*rest, end));

    url->user = take_until(arena, &login, ":");
    if (take_char(&login, ':'))
        url->password = take_until(arena, &login, "");
    *rest = end + 1;
}

static enum rc take_location(struct arena *arena, const char **rest, struct db_url *url,
                             struct err *err)
{
    bool is_ipv6 = take_char(rest, '[');
    int64_t port = 1;

    url->host = take_until(arena, rest, is_ipv6 ? "]" : ":/?");
    take_char(rest, ']');
    if (take_char(rest, ':'))
        url->port = take_until(arena, rest, "/?");
    if (url->port != NULL &&
        (!text_to_int(slice_of(url->port), &port) || port < 1 || port > MAX_PORT))
        return err_set(err, RC_INVALID, "the port must be a number, as in " EXAMPLE);

    if (take_char(rest, '/'))
        url->database = take_until(arena, rest, "?");
    if (url->database == NULL)
        return err_set(err, RC_INVALID, "the URL must name a database, as in " EXAMPLE);

    /* These mistakes would put a password in the part of the URL that is logged. */
    if (strpbrk(url->database, "&;=") != NULL)
        return err_set(err, RC_INVALID, "options must follow a \"?\"");
    if (url->user != NULL && strchr(url->user, ':') != NULL)
        return err_set(err, RC_INVALID, "the \":\" after the user must not be encoded");
    return RC_OK;
}

static enum rc check_option(struct arena *arena, const char *name, const char *const *known,
                            size_t count, struct err *err)
{
    const char *meant = text_closest(name, known, count);

    if (meant != NULL && strcmp(meant, name) == 0)
        return RC_OK;
    if (meant != NULL)
        return err_set(err, RC_INVALID, "\"%s\" is not an option; did you mean \"%s\"?", name,
                       meant);
    return err_set(err, RC_INVALID, "\"%s\" is not an option; the choices are %s", name,
                   text_join(arena, known, count));
}

enum rc db_url_parse(struct arena *arena, const char *text, const char *const *known_options,
                     size_t known_count, struct db_url *url, struct err *err)
{
    const char *rest = strstr(text, "://") + strlen("://");
    const char *scheme = arena_text(arena, slice_between(text, rest));

    *url = (struct db_url){ .options = list_in(arena) };
    take_login(arena, &rest, url);

    const char *location = rest;

    if (take_location(arena, &rest, url, err) != RC_OK)
        return err->rc;
    url->redacted = arena_printf(arena, "%s%s%s%s", scheme, text_or(url->user, ""),
                                 url->user == NULL ? "" : "@",
                                 arena_text(arena, slice_between(location, rest)));
    url->redacted = text_printable(arena, url->redacted, SIZE_MAX); /* it goes into the log */

    while (take_char(&rest, '?') || take_char(&rest, '&')) {
        struct text_pair *option = arena_zalloc(arena, sizeof *option);

        option->name = take_until(arena, &rest, "=&");
        if (take_char(&rest, '='))
            option->value = take_until(arena, &rest, "&");
        if (option->name == NULL)
            continue;
        if (option->value == NULL || !text_is_name(option->name, MAX_OPTION_SIZE, "-_"))
            return err_set(err, RC_INVALID, "each option must be name=value, with a value");
        if (check_option(arena, option->name, known_options, known_count, err) != RC_OK)
            return err->rc;
        list_append(&url->options, option);
    }
    return RC_OK;
}

const char *db_url_option(const struct db_url *url, const char *name)
{
    LIST_EACH (struct text_pair, option, &url->options) {
        if (strcmp(option->name, name) == 0)
            return option->value;
    }
    return NULL;
}

const char *db_url_tls_mode(const struct db_url *url)
{
    if (db_url_option(url, "sslmode") != NULL)
        return db_url_option(url, "sslmode");
    if (db_url_option(url, "sslrootcert") != NULL)
        return "verify-full";
    return db_url_option(url, "sslcert") != NULL ? "require" : NULL;
}
