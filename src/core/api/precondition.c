#include "core/api/precondition.h"

#include "base/json/write.h"
#include "base/text/text.h"

static const char *etag_of(struct arena *arena, int64_t version)
{
    return version == 0 ? NULL : arena_printf(arena, "\"%" PRIx64 "\"", (uint64_t)version);
}

void precondition_put_etag(struct buf *out, int64_t version)
{
    json_put_text(out, "etag", etag_of(out->arena, version));
}

/* An ETag includes its quotes, so it cannot match a part of another one in the list. */
static bool header_matches(const char *header, const char *etag)
{
    return etag != NULL && (text_is(header, "*") || strstr(header, etag) != NULL);
}

enum rc precondition_check(struct request *request, struct arena *arena, int64_t version)
{
    const char *etag = etag_of(arena, version);

    if (request->if_match != NULL && !header_matches(request->if_match, etag)) {
        return err_set(&request->op.err, RC_CHANGED,
                       "it has changed since you read it; read it again");
    }
    if (request->if_none_match != NULL && header_matches(request->if_none_match, etag))
        return err_set(&request->op.err, RC_CHANGED, "it already exists; read it first");
    return RC_OK;
}
