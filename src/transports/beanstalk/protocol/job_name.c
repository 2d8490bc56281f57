#include "transports/beanstalk/protocol/job_name.h"

#include "base/json/scan.h"
#include "base/text/text.h"

/* Symfony's default serializer writes addslashes(serialize($envelope)). This is what precedes the
 * message's object, as in O:7:\"App\\Foo\". */
#define BEFORE_MESSAGE "Envelope\\0message\\\";O:"
#define QUOTE "\\\""

static const char *class_in_envelope(struct arena *arena, const char *envelope)
{
    const char *object = envelope == NULL ? NULL : strstr(envelope, BEFORE_MESSAGE);
    const char *start = object == NULL ? NULL : strstr(object + strlen(BEFORE_MESSAGE), QUOTE);
    const char *end = start == NULL ? NULL : strstr(start + strlen(QUOTE), QUOTE);

    if (end == NULL)
        return NULL;
    return text_replace(arena, arena_text(arena, slice_between(start + strlen(QUOTE), end)), "\\\\",
                        "\\");
}

static const char *symfony_class(struct arena *arena, struct slice json)
{
    const char *type = json_find_text(arena, json, "/headers/type");

    return type != NULL ? type : class_in_envelope(arena, json_find_text(arena, json, "/body"));
}

/* Each framework has two members that it always writes. One walk notices either pair. */
const char *job_name_in(struct arena *arena, struct slice json, size_t max_size)
{
    int laravel_members = 0;
    int symfony_members = 0;
    const char *name = NULL;

    for (struct json_walk walk = json_walk(json); json_next(&walk) && walk.in_object;) {
        laravel_members +=
            slice_is(walk.name, "\"displayName\"") || slice_is(walk.name, "\"maxTries\"");
        symfony_members += slice_is(walk.name, "\"body\"") || slice_is(walk.name, "\"headers\"");
    }

    if (laravel_members == 2)
        name = json_find_text(arena, json, "/displayName");
    else if (symfony_members == 2)
        name = symfony_class(arena, json);
    return name == NULL || *name == '\0' ? NULL : text_excerpt(arena, slice_of(name), max_size);
}
