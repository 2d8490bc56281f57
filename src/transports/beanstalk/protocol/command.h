/* command.h - the commands of the beanstalk protocol, and the parser that cuts them out of a stream
 * of bytes. Pure; any thread. */
#ifndef BEANSTALK_PROTOCOL_COMMAND_H
#define BEANSTALK_PROTOCOL_COMMAND_H

#include "core/jobs/settings.h"

#define COMMAND_MAX_LINE 224 /* with its CRLF */

/* Up to VERB_PAUSE_TUBE, in the order in which `stats` lists their counts. */
enum verb {
    VERB_PUT,
    VERB_PEEK,
    VERB_PEEK_READY,
    VERB_PEEK_DELAYED,
    VERB_PEEK_BURIED,
    VERB_RESERVE,
    VERB_RESERVE_WITH_TIMEOUT,
    VERB_DELETE,
    VERB_RELEASE,
    VERB_USE,
    VERB_WATCH,
    VERB_IGNORE,
    VERB_BURY,
    VERB_KICK,
    VERB_TOUCH,
    VERB_STATS,
    VERB_STATS_JOB,
    VERB_STATS_TUBE,
    VERB_LIST_TUBES,
    VERB_LIST_TUBE_USED,
    VERB_LIST_TUBES_WATCHED,
    VERB_PAUSE_TUBE,
    VERB_RESERVE_JOB,
    VERB_KICK_JOB,
    VERB_QUIT,
    VERB_COUNT,
};

struct command {
    const char *refusal; /* the reply, if the command is not valid; the rest then means nothing */
    enum verb verb;
    int64_t id;
    int64_t priority;
    int64_t seconds; /* a delay, a time-out or a pause */
    int64_t ttr;
    int64_t count; /* of bytes to put, or of jobs to kick */
    char tube[QUEUE_NAME_MAX_SIZE + 1];
    struct slice body; /* a part of the input */
};

/* Starts as zeros. What is too long is dropped as it comes, so that it takes no memory. */
struct parser {
    bool is_in_long_line;
    size_t awaited_size; /* of the body that the latest call has found incomplete, or 0 */
    size_t bytes_to_drop;
    const char *drop_refusal;
};

const char *verb_name(enum verb verb);

/* Takes the next command from the front of `input`. If that needs more bytes it returns false, and
 * what is left of `input` must come again, before them. */
MUST_USE bool parser_next(struct parser *parser, struct slice *input, struct command *command);

/* Has the put whose body is awaited refused, and that body dropped. `input` is what was left. */
void parser_refuse_body(struct parser *parser, struct slice *input, const char *refusal);

#endif
