#include "transports/beanstalk/internal.h"

#include "base/text/text.h"
#include "transports/beanstalk/protocol/reply.h"
#include "transports/beanstalk/stats.h"

#define MOST_WATCHED 1000

/* In a reserved job's last second, its connection is not kept waiting for another. */
#define SAFETY_MARGIN_MS SECOND_MS

static void use(struct session *session, const char *name)
{
    struct listener_stats *listener_stats = &session->venue->listener_stats;
    struct tube *former = session->used;

    session->used = name == NULL ? NULL : listener_stats_tube(listener_stats, name);
    if (session->used != NULL)
        session->used->users++;
    if (former != NULL) {
        former->users--;
        listener_stats_tidy(listener_stats, former);
    }
}

static void watch(struct session *session, const char *name)
{
    struct tube *tube = listener_stats_tube(&session->venue->listener_stats, name);

    tube->watchers++;
    g_ptr_array_add(session->watched, tube);
}

static void ignore(struct session *session, struct tube *tube)
{
    g_ptr_array_remove_fast(session->watched, tube);
    tube->watchers--;
    listener_stats_tidy(&session->venue->listener_stats, tube);
}

/* NULL if the session does not watch it. */
static struct tube *find_watched(const struct session *session, const char *name)
{
    struct tube *tube = listener_stats_find(&session->venue->listener_stats, name);

    return g_ptr_array_find(session->watched, tube, NULL) ? tube : NULL;
}

static struct list watched_names(const struct session *session, struct arena *arena)
{
    struct list names = list_in(arena);

    for (unsigned i = 0; i < session->watched->len; i++)
        list_append(&names, ((struct tube *)session->watched->pdata[i])->name);
    return names;
}

static void count_waiting(struct session *session, int change)
{
    session->venue->listener_stats.waiting += change;
    for (unsigned i = 0; i < session->watched->len; i++)
        ((struct tube *)session->watched->pdata[i])->waiting += change;
}

void session_init(struct session *session, struct venue *venue)
{
    *session = (struct session){ .venue = venue, .watched = g_ptr_array_new() };
    reservations_init(&session->reservations);
    use(session, DEFAULT_TUBE);
    watch(session, DEFAULT_TUBE);
    venue->listener_stats.connections++;
    venue->listener_stats.total_connections++;
}

void session_fini(struct session *session)
{
    struct listener_stats *listener_stats = &session->venue->listener_stats;

    listener_stats->connections--;
    listener_stats->producers -= session->is_producer ? 1 : 0;
    listener_stats->workers -= session->is_worker ? 1 : 0;
    use(session, NULL);
    while (session->watched->len > 0)
        ignore(session, session->watched->pdata[0]);
    g_ptr_array_free(session->watched, true);
    reservations_fini(&session->reservations);
}

static void answer_here(struct command_op *command_op, const char *line)
{
    command_op->op.kind = NULL;
    reply_line(&command_op->op.reply, line);
}

static void begin_use(struct session *session, struct command_op *command_op)
{
    if (command_op->command.verb == VERB_USE)
        use(session, command_op->tube);
    reply_line(&command_op->op.reply,
               arena_printf(command_op->arena, "USING %s", session->used->name));
}

static void begin_watch(struct session *session, struct command_op *command_op)
{
    bool is_new = find_watched(session, command_op->tube) == NULL;

    if (is_new && session->watched->len >= MOST_WATCHED) {
        answer_here(command_op, "OUT_OF_MEMORY");
        return;
    }
    if (is_new)
        watch(session, command_op->tube);
    reply_number(&command_op->op.reply, "WATCHING", session->watched->len);
}

static void begin_ignore(struct session *session, struct command_op *command_op)
{
    struct tube *tube = find_watched(session, command_op->tube);

    if (tube != NULL && session->watched->len == 1) {
        answer_here(command_op, "NOT_IGNORED");
        return;
    }
    if (tube != NULL)
        ignore(session, tube);
    reply_number(&command_op->op.reply, "WATCHING", session->watched->len);
}

static void begin_list_watched(struct session *session, struct command_op *command_op)
{
    struct list names = watched_names(session, command_op->arena);
    struct buf yaml = yaml_begin(command_op->arena);

    LIST_EACH (const char, name, &names)
        yaml_put_item(&yaml, name);
    reply_yaml(&command_op->op.reply, &yaml);
}

static void begin_put(struct session *session, struct command_op *command_op)
{
    struct slice body = command_op->command.body;
    struct slice value;
    struct err why_not;

    session->venue->listener_stats.producers += session->is_producer ? 0 : 1;
    session->is_producer = true;
    if (session->venue->is_draining) {
        answer_here(command_op, "DRAINING");
        return;
    }
    command_op->command.body = arena_copy(command_op->arena, body);
    command_op->is_json =
        json_check(body, &value, &why_not) == RC_OK && value.size == text_trim(body).size;
    command_op->op.weight = 1 + body.size / (4 * KIB);
}

static void begin_reserve(struct session *session, struct command_op *command_op)
{
    const struct command *command = &command_op->command;
    int64_t now_ms = clock_steady_ms();
    int64_t margin_ms = reservations_next_end(&session->reservations, now_ms) - SAFETY_MARGIN_MS;

    session->venue->listener_stats.workers += session->is_worker ? 0 : 1;
    session->is_worker = true;
    if (reservations_count(&session->reservations) >= MOST_RESERVATIONS) {
        answer_here(command_op, "OUT_OF_MEMORY");
        return;
    }
    if (command->verb == VERB_RESERVE_JOB)
        return;

    /* One more, as some of the present millisecond has gone, and a timer must not fire early. */
    int64_t wait_ms = command->seconds == 0 ? 0 : command->seconds * SECOND_MS + 1;
    int64_t timeout_ms = command->verb == VERB_RESERVE ? UNLIMITED : now_ms + wait_ms;

    command_op->ends_near_deadline =
        reservations_count(&session->reservations) > 0 && margin_ms <= timeout_ms;
    command_op->op.wait_until_ms = command_op->ends_near_deadline ? margin_ms : timeout_ms;
    command_op->watched = watched_names(session, command_op->arena);
    count_waiting(session, 1);
}

static void begin_pause(struct session *session, struct command_op *command_op)
{
    command_op->is_tube_known =
        tube_is_known(listener_stats_find(&session->venue->listener_stats, command_op->tube));
}

/* What a worker needs to finish its job is never shed. Laravel's asks for stats-job. */
static const struct handling {
    void (*begin)(struct session *session, struct command_op *command_op);
    const struct op_kind *kind;
    enum urgency urgency;
} handlings[VERB_COUNT] = {
    [VERB_USE] = { .begin = begin_use },
    [VERB_LIST_TUBE_USED] = { .begin = begin_use },
    [VERB_WATCH] = { .begin = begin_watch },
    [VERB_IGNORE] = { .begin = begin_ignore },
    [VERB_LIST_TUBES_WATCHED] = { .begin = begin_list_watched },
    [VERB_PUT] = { begin_put, &put_kind, URGENCY_NORMAL },
    [VERB_RESERVE] = { begin_reserve, &reserve_kind, URGENCY_VITAL },
    [VERB_RESERVE_WITH_TIMEOUT] = { begin_reserve, &reserve_kind, URGENCY_VITAL },
    [VERB_RESERVE_JOB] = { begin_reserve, &change_kind, URGENCY_VITAL },
    [VERB_DELETE] = { NULL, &change_kind, URGENCY_VITAL },
    [VERB_RELEASE] = { NULL, &change_kind, URGENCY_VITAL },
    [VERB_BURY] = { NULL, &change_kind, URGENCY_VITAL },
    [VERB_TOUCH] = { NULL, &change_kind, URGENCY_VITAL },
    [VERB_KICK_JOB] = { NULL, &change_kind, URGENCY_NORMAL },
    [VERB_KICK] = { NULL, &kick_kind, URGENCY_BULK },
    [VERB_PAUSE_TUBE] = { begin_pause, &pause_kind, URGENCY_VITAL },
    [VERB_STATS_JOB] = { NULL, &peek_kind, URGENCY_VITAL },
    [VERB_PEEK] = { NULL, &peek_kind, URGENCY_NORMAL },
    [VERB_PEEK_READY] = { NULL, &peek_kind, URGENCY_NORMAL },
    [VERB_PEEK_DELAYED] = { NULL, &peek_kind, URGENCY_NORMAL },
    [VERB_PEEK_BURIED] = { NULL, &peek_kind, URGENCY_NORMAL },
    [VERB_STATS] = { NULL, &survey_kind, URGENCY_NORMAL },
    [VERB_STATS_TUBE] = { NULL, &survey_kind, URGENCY_NORMAL },
    [VERB_LIST_TUBES] = { NULL, &survey_kind, URGENCY_NORMAL },
};

static struct command_op *command_op_new(const struct session *session)
{
    struct arena *arena = arena_new();
    struct command_op *command_op = arena_zalloc(arena, sizeof *command_op);

    command_op->arena = arena;
    command_op->tenant = session->venue->tenant;
    command_op->reservations = &session->reservations;
    command_op->op.context = session->venue->jobs;
    command_op->op.reply = buf_in(arena);
    return command_op;
}

struct command_op *session_begin(struct session *session, const struct command *command)
{
    struct command_op *command_op = command_op_new(session);

    if (command->refusal != NULL) {
        answer_here(command_op, command->refusal);
        return command_op;
    }

    const struct handling *handling = &handlings[command->verb];

    session->venue->listener_stats.commands[command->verb]++;
    command_op->command = *command;
    command_op->tube = command->tube[0] != '\0' ? command_op->command.tube : session->used->name;
    command_op->op.kind = handling->kind;
    command_op->op.urgency = handling->urgency;
    if (handling->begin != NULL)
        handling->begin(session, command_op);
    return command_op;
}

static void count_work(struct listener_stats *listener_stats, const struct command_op *command_op)
{
    struct tube *tube = listener_stats_tube(listener_stats, command_op->tube);

    if (command_op->command.verb == VERB_PUT) {
        tube->puts++;
        listener_stats->total_jobs++;
    } else if (command_op->command.verb == VERB_DELETE) {
        tube->deletes++;
    } else {
        tube->pauses++;
    }
}

/* The protocol has no word for a refusal but OUT_OF_MEMORY, which means "try again later". */
static void reply_failure(struct command_op *command_op)
{
    const struct err *err = &command_op->op.err;

    if (err->rc == RC_CONFLICT)
        log_line(LOG_WARN, "a beanstalk command was refused tube=%s: %s", command_op->tube,
                 err->detail);
    command_op->op.reply.size = 0;
    reply_line(&command_op->op.reply, err->rc == RC_INTERNAL ? "INTERNAL_ERROR" : "OUT_OF_MEMORY");
}

void session_finish(struct session *session, struct command_op *command_op)
{
    struct venue *venue = session->venue;

    if (command_op->op.kind == &reserve_kind)
        count_waiting(session, -1);
    if (command_op->op.err.rc != RC_OK) {
        reply_failure(command_op);
        return;
    }

    if (command_op->reservation.job_id != 0)
        reservations_set(&session->reservations, command_op->reservation);
    if (command_op->has_worked)
        count_work(&venue->listener_stats, command_op);
    if (command_op->op.kind == &survey_kind)
        stats_reply(&venue->listener_stats, venue->is_draining, command_op);
}

bool session_has_reservations(struct session *session)
{
    return reservations_next_end(&session->reservations, clock_steady_ms()) != UNLIMITED;
}

struct command_op *session_hang_up(struct session *session)
{
    struct command_op *command_op = command_op_new(session);

    command_op->op.kind = &hang_up_kind;
    command_op->op.urgency = URGENCY_VITAL;
    command_op->op.weight = reservations_count(&session->reservations);
    return command_op;
}
