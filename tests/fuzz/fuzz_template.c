/* A template that is valid can be filled in, and no value is taken for a field or for markup. */
#include "fuzz.h"

#include "messages/templates/params.h"
#include "messages/templates/template.h"

#define VALUE "<{{other}}>"

static size_t count_of(const char *text, char sought)
{
    size_t count = 0;

    for (; *text != '\0'; text++)
        count += *text == sought ? 1 : 0;
    return count;
}

static void fill_in(struct arena *arena, const char *pattern)
{
    struct template template = { .name = "t", .body = pattern, .subject = "s", .html = pattern };
    struct list fields = template_fields(arena, &template, CHANNEL_EMAIL);
    struct list params = list_in(arena);
    struct message message = { .channel = CHANNEL_EMAIL };
    struct slice html = NO_SLICE;
    struct err err = { .rc = RC_OK };

    LIST_EACH (const char, name, &fields) {
        struct text_pair *param = arena_alloc(arena, sizeof *param);

        *param = (struct text_pair){ name, VALUE };
        list_append(&params, param);
    }
    message.params = params_json(arena, &params);

    REQUIRE(template_render(arena, &template, &message, &html, &err) == RC_OK);
    REQUIRE(fields.count == 0 || strstr(message.body, VALUE) != NULL);
    REQUIRE(count_of(arena_text(arena, html), '<') == count_of(pattern, '<'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    const char *pattern = fuzz_text(arena, data, size);

    if (template_pattern_fault(arena, pattern) == NULL)
        fill_in(arena, pattern);
    arena_free(arena);
    return 0;
}
