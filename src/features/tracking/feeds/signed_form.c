#include "base/crypto.h"
#include "base/json/from_xml.h"
#include "base/json/scan.h"
#include "base/text/text.h"
#include "core/outbound/form.h"
#include "features/tracking/feeds/feed.h"

#define DIGEST_FIELD "data_digest"

const struct setting signed_form_settings[] = {
    { "app_secret", "The secret with which the carrier must sign each push.",
      SETTING_TEXT(200, NULL) },
    { 0 },
};

void signed_form_read_settings(struct fields *entry, struct feed *feed)
{
    feed->salt = setting_text(entry, "app_secret");
}

/* Some accounts get the same fields as a JSON object. */
static const char *field_of(const struct request *request, const char *name)
{
    struct arena *arena = request->arena;
    struct slice json = json_or_absent(request->body);

    if (json.data != NULL)
        return json_find_text(arena, json, json_pointer_of(arena, name));

    struct list form = form_parse_body(arena, request->body);

    return form_get(&form, name);
}

static enum rc check_digest(const struct push *push, const char *content)
{
    struct request *request = push->request;
    struct arena *arena = request->arena;
    const char *given = field_of(request, DIGEST_FIELD);
    const char *expected =
        crypto_md5_base64(arena, slice_of(arena_printf(arena, "%s%s", content, push->feed->salt)));

    /* A "+" that the sender has not escaped arrives as a space. */
    if (given != NULL &&
        crypto_equal(slice_of(text_replace(arena, given, " ", "+")), slice_of(expected)))
        return RC_OK;
    return err_coded(&request->op.err, RC_FORBIDDEN, "bad_signature", "the push's signature is %s",
                     given == NULL ? "missing" : "wrong");
}

struct slice signed_form_open(const struct push *push, const char *field)
{
    struct request *request = push->request;
    const char *content = field_of(request, field);

    if (content == NULL) {
        err_set(&request->op.err, RC_INVALID, "the push is not a form with the field \"%s\"",
                field);
        return NO_SLICE;
    }
    if (push->feed->salt != NULL && check_digest(push, content) != RC_OK)
        return NO_SLICE;

    struct slice event = json_from_either(request->arena, slice_of(content));

    if (json_kind(event) == JSON_KIND_OBJECT)
        return event;
    err_set(&request->op.err, RC_INVALID, "the push's \"%s\" is not an event in JSON or XML",
            field);
    return NO_SLICE;
}
