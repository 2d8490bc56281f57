/* command.h - the commands of the beanstalk protocol, and the parser that reads them from a stream
 * of bytes. Any thread may use a parser of its own. */
#ifndef TRANSPORTS_BEANSTALK_PROTOCOL_COMMAND_H
#define TRANSPORTS_BEANSTALK_PROTOCOL_COMMAND_H

#include "core/jobs/settings.h"

#define COMMAND_MAX_LINE 224 /* with its CRLF */

/* The verbs up to VERB_PAUSE_TUBE are in the order in which `stats` lists their counts. */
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

/* It starts as zeros. Input that is too long is dropped as it arrives, so it takes no memory. */
struct parser {
    bool is_in_long_line;
    size_t awaited_size; /* of the body that the latest call has found incomplete, or 0 */
    size_t bytes_to_drop;
    const char *drop_refusal;
};

const char *verb_name(enum verb verb);

/* Takes the next command from the front of `input`. Returns false if it needs more bytes. The next
 * call must then start with what is left of `input`. */
MUST_USE bool parser_next(struct parser *parser, struct slice *input, struct command *command);

/* Refuses the put whose body is awaited, and drops that body. `input` is what parser_next left. */
void parser_refuse_body(struct parser *parser, struct slice *input, const char *refusal);

#endif
