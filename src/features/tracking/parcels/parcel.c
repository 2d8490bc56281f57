#include "features/tracking/parcels/parcel.h"

#include <endian.h>

#include "base/clock.h"
#include "base/text/text.h"

/* A shorter `silent_after` in the settings reaches every parcel within this time. */
#define MAX_UNCHECKED_MS DAY_MS

#define LINK_KIND "t"

const char *parcel_parse_number(struct arena *arena, const char *typed, const char **fault)
{
    const char *number =
        text_replace(arena, arena_text(arena, text_trim(slice_of(typed))), " ", "");

    *fault = "must have 1 to 64 ASCII letters, digits and - _ .";
    return text_is_name(number, PARCEL_MAX_NUMBER, "-_.") ? number : NULL;
}

const char *parcel_name(struct arena *arena, const char *tenant, const char *carrier,
                        const char *number)
{
    return code_key(arena, tenant, carrier, number);
}

const char *parcel_alias(struct arena *arena, const char *tenant, const char *via,
                         const char *number)
{
    return parcel_name(arena, tenant, arena_printf(arena, "@%s", via), number);
}

const char *parcel_page_url(const struct site *site, struct arena *arena, int64_t id)
{
    uint64_t bytes = htobe64((uint64_t)id);

    return site_link(site, arena, LINK_KIND, (struct slice){ (const char *)&bytes, sizeof bytes });
}

int64_t parcel_read_page_link(struct site *site, struct request *request)
{
    struct slice value = site_admit(site, request, LINK_KIND);
    uint64_t bytes = 0;

    if (value.size == sizeof bytes)
        memcpy(&bytes, value.data, sizeof bytes);
    return (int64_t)be64toh(bytes);
}

static int64_t silent_at(const struct parcel *parcel, const struct parcel_limits *limits)
{
    return parcel->seen_at + limits->silent_after_ms[parcel->position.meaning.status];
}

bool parcel_is_overdue(const struct parcel *parcel, const struct parcel_limits *limits,
                       int64_t date_ms)
{
    return silent_at(parcel, limits) <= date_ms;
}

int64_t parcel_next_check(const struct parcel *parcel, const struct parcel_limits *limits,
                          int64_t now_ms, int64_t date_ms)
{
    int64_t at = parcel->updated_at + limits->retention_ms;

    if (status_is_ending(parcel->position.meaning.status))
        return at;
    if (!parcel->is_silent)
        at = min_i64(at, now_ms + silent_at(parcel, limits) - date_ms);
    return min_i64(at, now_ms + MAX_UNCHECKED_MS);
}
