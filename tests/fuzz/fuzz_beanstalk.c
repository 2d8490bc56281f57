/* However the bytes are cut into reads, the parser finds the same commands, each within limits. */
#include "fuzz.h"

#include "transports/beanstalk/protocol/command.h"

static void describe(struct buf *out, const struct command *command)
{
    if (command->refusal != NULL) {
        buf_printf(out, "%s\n", command->refusal);
        return;
    }
    REQUIRE(command->verb < VERB_COUNT && command->id >= 0);
    REQUIRE(command->priority >= 0 && command->priority <= UINT32_MAX);
    REQUIRE(command->seconds >= 0 && command->seconds <= UINT32_MAX);
    REQUIRE(command->verb != VERB_PUT || command->body.size == (size_t)command->count);
    REQUIRE(!queue_is_builtin(command->tube));

    buf_printf(out, "%s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s ",
               verb_name(command->verb), command->id, command->priority, command->seconds,
               command->ttr, command->tube);
    buf_add(out, command->body);
}

static struct slice parse_in_steps(struct arena *arena, struct slice bytes, size_t step)
{
    struct buf commands = buf_in(arena);
    struct parser parser = { 0 };
    struct slice input = { bytes.data, 0 };
    struct command command;

    for (size_t given = 0; given < bytes.size; given += step) {
        input.size += min_size(step, bytes.size - given);
        while (parser_next(&parser, &input, &command))
            describe(&commands, &command);
    }
    return buf_slice(&commands);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena *arena = arena_new();
    struct slice bytes = { (const char *)data, size };
    struct slice at_once = parse_in_steps(arena, bytes, size);

    REQUIRE(slice_equal(at_once, parse_in_steps(arena, bytes, 1)));
    REQUIRE(slice_equal(at_once, parse_in_steps(arena, bytes, 7)));
    arena_free(arena);
    return 0;
}
