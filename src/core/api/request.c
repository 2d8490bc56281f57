#include "core/api/request.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/json/write.h"
#include "base/text/text.h"

struct request *request_new(void)
{
    struct arena *arena = arena_new();
    struct request *request = arena_zalloc(arena, sizeof *request);

    request->arena = arena;
    request->op.reply = buf_in(arena);
    request->reply_fd = -1;
    return request;
}

void request_reply_with_file(struct request *request, int fd)
{
    if (request->reply_fd >= 0)
        close(request->reply_fd);
    request->reply_fd = fd;
}

void request_free(struct request *request)
{
    request_reply_with_file(request, -1);
    arena_free(request->arena);
}

void *request_new_input(struct request *request, size_t size, const char *type)
{
    request->op.input_type = type;
    request->op.input = arena_zalloc(request->arena, size);
    return request->op.input;
}

int64_t request_parse_id(const char *text)
{
    int64_t id;

    return text_to_int(slice_of(text), &id) && id > 0 ? id : 0;
}

void request_refuse_param(struct request *request, const char *name, const char *fault)
{
    if (request->op.err.rc == RC_OK)
        err_set(&request->op.err, RC_INVALID, "the %s in the path %s", name, fault);
}

bool request_has_list(const struct request *request)
{
    return json_kind(request->body) == JSON_KIND_ARRAY;
}

static void read_item(struct request *request, struct slice json, const char *pointer,
                      item_reader *read, void *context)
{
    struct fields item;

    fields_open(&item, request->arena, json, pointer, &request->op.err);
    read(context, request, &item, json);
    fields_close(&item);
    request->op.weight++;
}

/* `list_pointer` is the JSON pointer of the list itself. */
static void read_list(struct request *request, struct slice list, const char *list_pointer,
                      item_reader *read, void *context)
{
    struct json_walk walk = json_walk(list);
    struct err *err = &request->op.err;

    for (int64_t index = 0; err->rc == RC_OK && json_next(&walk); index++) {
        struct buf pointer = buf_in(request->arena);

        if (index == REQUEST_MAX_ITEMS) {
            err_set(err, RC_TOO_LARGE, "the list has more than %d items; send it in parts",
                    REQUEST_MAX_ITEMS);
            return;
        }
        buf_add_text(&pointer, list_pointer);
        buf_add_char(&pointer, '/');
        buf_add_int(&pointer, index);
        read_item(request, walk.value, buf_text(&pointer), read, context);
        if (err->rc != RC_OK)
            err_wrap(err, "item %" PRId64, index);
    }
}

void request_items(struct request *request, item_reader *read)
{
    if (request_has_list(request))
        read_list(request, request->body, "", read, request->op.input);
    else
        read_item(request, request->body, "", read, request->op.input);
}

void request_inner_items(struct request *request, struct fields *body, const char *name,
                         item_reader *read, void *context)
{
    struct slice list = fields_raw(body, name, SIZE_MAX);

    if (json_kind(list) != JSON_KIND_ARRAY && json_kind(list) != JSON_KIND_NULL)
        fields_refuse(body, name, "must be a list; in PHP, pass it through array_values()");
    read_list(request, list, arena_printf(request->arena, "/%s", name), read, context);
}

void request_allow_wait(struct request *request, int64_t wait_ms)
{
    /* Add one, because the clock rounds down and a wait must not end early. */
    if (wait_ms > 0)
        request->op.wait_until_ms =
            max_i64(request->op.wait_until_ms, clock_steady_ms() + wait_ms + 1);
}

void request_begin_items(struct request *request)
{
    if (request_has_list(request)) {
        json_begin_object(&request->op.reply, NULL);
        json_begin_array(&request->op.reply, "items");
    }
}

void request_end_items(struct request *request)
{
    if (request_has_list(request)) {
        json_end_array(&request->op.reply);
        json_end_object(&request->op.reply);
    }
}
