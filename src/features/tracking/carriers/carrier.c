#include "features/tracking/carriers/carrier.h"

#include "base/text/text.h"
#include "features/tracking/events/events.h"

const char *const aggregator_names[AGGREGATOR_COUNT] = {
    [AT_KUAIDI100] = "kuaidi100",
    [AT_17TRACK] = "17track",
};

const char *carrier_parse_id(struct arena *arena, const char *typed, const char **fault)
{
    *fault = "must have 1 to 64 ASCII letters, digits and - _ .";
    return text_is_name(typed, CARRIER_MAX_ID, "-_.") ? text_lower(arena, typed) : NULL;
}

const char *code_parse(struct arena *arena, const char *typed, const char **fault)
{
    const char *code = arena_text(arena, text_trim(slice_of(typed)));

    *fault = "must have 1 to 100 bytes of UTF-8, without control characters";
    return *code != '\0' && text_is(text_printable(arena, code, PARCEL_EVENT_MAX_CODE), code)
               ? code
               : NULL;
}

const char *carrier_key(struct arena *arena, const char *tenant, const char *id)
{
    struct buf key = buf_in(arena);

    buf_add_text(&key, tenant);
    buf_add_char(&key, ' ');
    buf_add_text(&key, id);
    return buf_text(&key);
}

const char *code_key(struct arena *arena, const char *tenant, const char *carrier, const char *code)
{
    return carrier_key(arena, carrier_key(arena, tenant, carrier), text_lower(arena, code));
}

const char *carrier_tracking_url(struct arena *arena, const struct carrier *carrier,
                                 const char *number)
{
    if (carrier == NULL || carrier->tracking_url == NULL)
        return NULL;
    return text_replace(arena, carrier->tracking_url, NUMBER_PLACEHOLDER, number);
}
