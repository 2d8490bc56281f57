#include "core/api/hooks.h"

#include "base/crypto.h"
#include "base/text/text.h"

const char *hook_read_secret(struct fields *entry, const char *name)
{
    const char *secret = setting_text(entry, name);

    if (secret != NULL && !text_is_name(secret, SIZE_MAX, "-_.~")) {
        fields_refuse(entry, name,
                      "goes in a URL, so it may contain only ASCII letters, digits and - _ . ~; "
                      "make one with: openssl rand -hex 24");
    }
    return secret;
}

static enum rc find_hook(struct request *request)
{
    const struct hook_table *table = request->op.context;

    LIST_EACH (struct hook, hook, table->hooks) {
        if (strcmp(hook->name, request->params[0]) == 0 &&
            (hook->takes_get || text_is(request->method, "POST")) &&
            crypto_equal(slice_of(hook->secret), slice_of(request->params[1]))) {
            request->op.input = hook;
            request->op.input_type = "hook";
            return RC_OK;
        }
    }
    return err_set(&request->op.err, RC_NOT_FOUND, "no hook has this name and this secret");
}

static void read_hook(struct request *request, struct fields *none)
{
    const struct hook *hook = INPUT_OF(hook, &request->op);

    (void)none;
    request->op.kind = hook->kind;
    request->op.context = hook->context;
    hook->read(request, hook->subject);
}

const struct route hook_routes[] = {
    { "POST", "/v1/hooks/{name}/{secret}", FOR_ANYONE, .is_public = true, .admit = find_hook,
      .read = read_hook, .takes_raw_body = true },
    { "GET", "/v1/hooks/{name}/{secret}", FOR_ANYONE, .is_public = true, .admit = find_hook,
      .read = read_hook, .takes_raw_body = true },
    { 0 },
};
