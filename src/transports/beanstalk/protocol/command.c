#include "transports/beanstalk/protocol/command.h"

#include "base/text/text.h"
#include "core/jobs/rules/job.h"

#define CRLF "\r\n"
#define CRLF_SIZE 2
#define MOST_ARGUMENTS 4

enum argument {
    NO_MORE,
    ID,
    PRIORITY,
    SECONDS,
    TTR,
    COUNT,
    TUBE
};

static const struct syntax {
    const char *name;
    enum argument arguments[MOST_ARGUMENTS + 1];
} syntaxes[VERB_COUNT] = {
    [VERB_PUT] = { "put", { PRIORITY, SECONDS, TTR, COUNT } },
    [VERB_PEEK] = { "peek", { ID } },
    [VERB_PEEK_READY] = { "peek-ready", { NO_MORE } },
    [VERB_PEEK_DELAYED] = { "peek-delayed", { NO_MORE } },
    [VERB_PEEK_BURIED] = { "peek-buried", { NO_MORE } },
    [VERB_RESERVE] = { "reserve", { NO_MORE } },
    [VERB_RESERVE_WITH_TIMEOUT] = { "reserve-with-timeout", { SECONDS } },
    [VERB_DELETE] = { "delete", { ID } },
    [VERB_RELEASE] = { "release", { ID, PRIORITY, SECONDS } },
    [VERB_USE] = { "use", { TUBE } },
    [VERB_WATCH] = { "watch", { TUBE } },
    [VERB_IGNORE] = { "ignore", { TUBE } },
    [VERB_BURY] = { "bury", { ID, PRIORITY } },
    [VERB_KICK] = { "kick", { COUNT } },
    [VERB_TOUCH] = { "touch", { ID } },
    [VERB_STATS] = { "stats", { NO_MORE } },
    [VERB_STATS_JOB] = { "stats-job", { ID } },
    [VERB_STATS_TUBE] = { "stats-tube", { TUBE } },
    [VERB_LIST_TUBES] = { "list-tubes", { NO_MORE } },
    [VERB_LIST_TUBE_USED] = { "list-tube-used", { NO_MORE } },
    [VERB_LIST_TUBES_WATCHED] = { "list-tubes-watched", { NO_MORE } },
    [VERB_PAUSE_TUBE] = { "pause-tube", { TUBE, SECONDS } },
    [VERB_RESERVE_JOB] = { "reserve-job", { ID } },
    [VERB_KICK_JOB] = { "kick-job", { ID } },
    [VERB_QUIT] = { "quit", { NO_MORE } },
};

const char *verb_name(enum verb verb)
{
    return syntaxes[verb].name;
}

static void skip(struct slice *input, size_t size)
{
    input->data += size;
    input->size -= size;
}

/* Takes the bytes up to the next space. */
static struct slice take_word(struct slice *line)
{
    const char *space = memchr(line->data, ' ', line->size);
    struct slice word = space == NULL ? *line : slice_between(line->data, space);

    skip(line, word.size);
    return word;
}

static bool take_number(struct slice *line, int64_t max, int64_t *number)
{
    while (line->size > 0 && line->data[0] == ' ')
        skip(line, 1);

    struct slice word = take_word(line);

    return text_to_int(word, number) && word.data[0] != '-' && *number <= max;
}

static bool take_tube(struct slice *line, char tube[QUEUE_NAME_MAX_SIZE + 1])
{
    struct slice word = take_word(line);

    if (word.size > QUEUE_NAME_MAX_SIZE)
        return false;
    memcpy(tube, word.data, word.size);
    tube[word.size] = '\0';
    return text_is_name(tube, QUEUE_NAME_MAX_SIZE, QUEUE_NAME_PUNCTUATION) && tube[0] != '-';
}

/* `line` is at the space before the argument, or at its end. */
static bool take_argument(struct slice *line, enum argument argument, struct command *command)
{
    int64_t *const numbers[] = {
        [ID] = &command->id,   [PRIORITY] = &command->priority, [SECONDS] = &command->seconds,
        [TTR] = &command->ttr, [COUNT] = &command->count,
    };

    if (line->size == 0)
        return false;
    skip(line, 1);
    if (argument == TUBE)
        return take_tube(line, command->tube);
    return take_number(line, argument == ID ? INT64_MAX : UINT32_MAX, numbers[argument]);
}

/* Returns the refusal, if there is one. */
static const char *read_line(struct slice line, struct command *command)
{
    if (memchr(line.data, '\0', line.size) != NULL)
        return "BAD_FORMAT";

    struct slice name = take_word(&line);

    /* A web page can make a browser post commands to loopback, but this header comes first. */
    if (slice_is(name, "Host:")) {
        command->verb = VERB_QUIT;
        return NULL;
    }

    while (command->verb < VERB_COUNT && !slice_is(name, verb_name(command->verb)))
        command->verb++;
    if (command->verb == VERB_COUNT)
        return "UNKNOWN_COMMAND";

    for (const enum argument *next = syntaxes[command->verb].arguments; *next != NO_MORE; next++) {
        if (!take_argument(&line, *next, command))
            return "BAD_FORMAT";
    }
    return line.size == 0 ? NULL : "BAD_FORMAT";
}

static bool drop_long_line(struct parser *parser, struct slice *input, struct command *command)
{
    const char *end = memmem(input->data, input->size, CRLF, CRLF_SIZE);

    parser->is_in_long_line = end == NULL;
    if (end != NULL)
        skip(input, (size_t)(end - input->data) + CRLF_SIZE);
    else if (input->size > 0)
        skip(input, input->size - 1); /* the last may be the CR */

    command->refusal = "BAD_FORMAT";
    return !parser->is_in_long_line;
}

static bool drop_body(struct parser *parser, struct slice *input, struct command *command)
{
    size_t dropped = min_size(parser->bytes_to_drop, input->size);

    skip(input, dropped);
    parser->bytes_to_drop -= dropped;
    command->refusal = parser->drop_refusal;
    return parser->bytes_to_drop == 0;
}

void parser_refuse_body(struct parser *parser, struct slice *input, const char *refusal)
{
    const char *end = memmem(input->data, input->size, CRLF, CRLF_SIZE);

    REQUIRE(end != NULL);
    skip(input, (size_t)(end - input->data) + CRLF_SIZE);
    parser->bytes_to_drop = parser->awaited_size + CRLF_SIZE;
    parser->drop_refusal = refusal;
}

/* The line stays in `input` until its body is there too. */
static bool take_body(struct parser *parser, struct slice *input, size_t line_size,
                      struct command *command)
{
    size_t size = (size_t)command->count;

    parser->awaited_size = size;
    if (size > JOB_MAX_PAYLOAD) {
        parser_refuse_body(parser, input, "JOB_TOO_BIG");
        return parser_next(parser, input, command);
    }
    if (input->size < line_size + size + CRLF_SIZE)
        return false;

    parser->awaited_size = 0;
    command->body = (struct slice){ input->data + line_size, size };
    if (memcmp(command->body.data + size, CRLF, CRLF_SIZE) != 0)
        command->refusal = "EXPECTED_CRLF";
    skip(input, line_size + size + CRLF_SIZE);
    return true;
}

bool parser_next(struct parser *parser, struct slice *input, struct command *command)
{
    *command = (struct command){ 0 };
    parser->awaited_size = 0;
    if (parser->bytes_to_drop > 0)
        return drop_body(parser, input, command);

    const char *end = memmem(input->data, min_size(input->size, COMMAND_MAX_LINE), CRLF, CRLF_SIZE);

    if (parser->is_in_long_line || (end == NULL && input->size >= COMMAND_MAX_LINE))
        return drop_long_line(parser, input, command);
    if (end == NULL)
        return false;

    struct slice line = slice_between(input->data, end);

    command->refusal = read_line(line, command);
    if (command->refusal == NULL && command->verb == VERB_PUT)
        return take_body(parser, input, line.size + CRLF_SIZE, command);
    skip(input, line.size + CRLF_SIZE);
    return true;
}
