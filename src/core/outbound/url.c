/* Implements the part of outbound.h that reads and escapes URLs. */
#include "core/outbound/outbound.h"

#include <curl/curl.h>

#define URL_MAX_SIZE 2000

static const char *part_of(struct arena *arena, CURLU *parsed, CURLUPart part, unsigned flags)
{
    char *value = NULL;

    curl_url_get(parsed, part, &value, flags);

    const char *copy = arena_strdup(arena, value);

    curl_free(value);
    return copy;
}

bool outbound_parse_url(struct arena *arena, const char *text, struct url *url)
{
    CURLU *parsed = curl_url();
    bool is_valid = curl_url_set(parsed, CURLUPART_URL, text, 0) == CURLUE_OK;
    const char *port = part_of(arena, parsed, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);

    url->scheme = part_of(arena, parsed, CURLUPART_SCHEME, 0);
    url->host = part_of(arena, parsed, CURLUPART_HOST, 0);
    url->port = part_of(arena, parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    url->authority = port == NULL ? url->host : arena_printf(arena, "%s:%s", url->host, port);
    url->path = part_of(arena, parsed, CURLUPART_PATH, 0);
    curl_url_cleanup(parsed);
    return is_valid && url->host != NULL;
}

bool outbound_is_http_url(struct arena *arena, const char *text)
{
    struct url url;

    return outbound_parse_url(arena, text, &url) &&
           (strcmp(url.scheme, "http") == 0 || strcmp(url.scheme, "https") == 0);
}

const char *outbound_read_url(struct fields *entry, const char *name)
{
    const char *url = fields_text(entry, name, URL_MAX_SIZE);

    if (url != NULL && !outbound_is_http_url(entry->arena, url))
        fields_refuse(entry, name, "must be a URL that starts with http:// or https://");
    return url;
}

const char *outbound_escape(struct arena *arena, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    const char *copy = arena_strdup(arena, escaped);

    REQUIRE(copy != NULL);
    curl_free(escaped);
    return copy;
}
