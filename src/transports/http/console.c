#include "transports/http/console.h"

#include "base/text/text.h"

/* The policy forbids other origins and inline code, and no script may turn text into markup. */
#define POLICY                                                                          \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "         \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " \
    "require-trusted-types-for 'script'; trusted-types 'none'"

static const struct text_pair headers[] = {
    { "Content-Security-Policy", POLICY },
    { "X-Content-Type-Options", "nosniff" },
    { "Referrer-Policy", "no-referrer" },
    { "Cache-Control", "no-cache" },
    { 0 },
};

static const struct text_pair types_by_ending[] = {
    { ".html", "text/html; charset=utf-8" },
    { ".css", "text/css; charset=utf-8" },
    { ".js", "text/javascript; charset=utf-8" },
    { ".svg", "image/svg+xml" },
    { ".json", "application/json" },
    { ".yaml", "application/yaml" },
};

static void reply_with_file(struct request *request, const char *name)
{
    const struct console_file *file = console_files;

    while (file->name != NULL && !text_is(name, file->name))
        file++;
    if (file->name == NULL) {
        err_set(&request->op.err, RC_NOT_FOUND, "the console has no such file");
        return;
    }

    for (size_t i = 0; i < COUNT_OF(types_by_ending); i++) {
        if (text_is(strrchr(name, '.'), types_by_ending[i].name))
            request->reply_type = types_by_ending[i].value;
    }
    request->reply_headers = headers;
    buf_add(&request->op.reply, file->contents);
}

static void serve_index(struct request *request, struct fields *none)
{
    (void)none;
    reply_with_file(request, "index.html");
}

static void serve_file(struct request *request, struct fields *none)
{
    (void)none;
    reply_with_file(request, request->path + strlen("/console/"));
}

static void serve_openapi(struct request *request, struct fields *none)
{
    (void)none;
    reply_with_file(request, "openapi.yaml");
}

/* A chat app may add its own query to a link, so these routes ignore the query. */
const struct route console_routes[] = {
    { "GET", "/", FOR_ANYONE, .read = serve_index, .takes_raw_body = true },
    { "GET", "/console/{file}", FOR_ANYONE, .read = serve_file, .takes_raw_body = true },
    { "GET", "/console/pages/{file}", FOR_ANYONE, .read = serve_file, .takes_raw_body = true },
    { "GET", "/openapi.yaml", FOR_ANYONE, .read = serve_openapi, .takes_raw_body = true },
    { 0 },
};
