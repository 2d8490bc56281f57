#include "base/text/text.h"
#include "transports/beanstalk/internal.h"
#include "transports/beanstalk/protocol/job_name.h"
#include "transports/beanstalk/protocol/reply.h"

#define MOST_WATCHED 1000

/* During the last second of a reserved job, its connection is not kept waiting for another. */
#define SAFETY_MARGIN_MS SECOND_MS

static void use(struct session *session, const char *name)
{
    struct listener_stats *stats = &session->shared->stats;
    struct tube *former = session->used;

    session->used = name == NULL ? NULL : listener_stats_find_or_add(stats, name);
    if (session->used != NULL)
        session->used->users++;
    if (former != NULL) {
        former->users--;
        listener_stats_drop_unused(stats, former);
    }
}

static void watch(struct session *session, const char *name)
{
    struct tube *tube = listener_stats_find_or_add(&session->shared->stats, name);

    tube->watchers++;
    g_ptr_array_add(session->watched, tube);
}

static void ignore(struct session *session, struct tube *tube)
{
    g_ptr_array_remove_fast(session->watched, tube);
    tube->watchers--;
    listener_stats_drop_unused(&session->shared->stats, tube);
}

/* Returns NULL if the session does not watch the tube. */
static struct tube *find_watched(const struct session *session, const char *name)
{
    struct tube *tube = listener_stats_find(&session->shared->stats, name);

    return g_ptr_array_find(session->watched, tube, NULL) ? tube : NULL;
}

static struct tube *watched_at(const struct session *session, unsigned index)
{
    return g_ptr_array_index(session->watched, index);
}

static void count_waiting(struct session *session, int change)
{
    session->shared->stats.waiting += change;
    for (unsigned i = 0; i < session->watched->len; i++)
        watched_at(session, i)->waiting += change;
}

void session_init(struct session *session, struct session_shared *shared)
{
    *session = (struct session){ .shared = shared, .watched = g_ptr_array_new() };
    reservations_init(&session->reservations);
    use(session, DEFAULT_TUBE);
    watch(session, DEFAULT_TUBE);
    shared->stats.connections++;
    shared->stats.total_connections++;
}

void session_fini(struct session *session)
{
    struct listener_stats *stats = &session->shared->stats;

    stats->connections--;
    stats->producers -= session->is_producer ? 1 : 0;
    stats->workers -= session->is_worker ? 1 : 0;
    use(session, NULL);
    while (session->watched->len > 0)
        ignore(session, watched_at(session, 0));
    g_ptr_array_free(session->watched, true);
    reservations_fini(&session->reservations);
}

static void answer_here(struct command_op *cmd, const char *line)
{
    cmd->op.kind = NULL;
    reply_line(&cmd->op.reply, line);
}

static void begin_use(struct session *session, struct command_op *cmd)
{
    if (cmd->command.verb == VERB_USE)
        use(session, cmd->tube);
    reply_line(&cmd->op.reply, arena_printf(cmd->arena, "USING %s", session->used->name));
}

static void begin_watch(struct session *session, struct command_op *cmd)
{
    bool is_new = find_watched(session, cmd->tube) == NULL;

    if (is_new && session->watched->len >= MOST_WATCHED) {
        answer_here(cmd, "OUT_OF_MEMORY");
        return;
    }
    if (is_new)
        watch(session, cmd->tube);
    reply_number(&cmd->op.reply, "WATCHING", session->watched->len);
}

static void begin_ignore(struct session *session, struct command_op *cmd)
{
    struct tube *tube = find_watched(session, cmd->tube);

    if (tube != NULL && session->watched->len == 1) {
        answer_here(cmd, "NOT_IGNORED");
        return;
    }
    if (tube != NULL)
        ignore(session, tube);
    reply_number(&cmd->op.reply, "WATCHING", session->watched->len);
}

static void begin_list_watched(struct session *session, struct command_op *cmd)
{
    struct buf yaml = yaml_begin(cmd->arena);

    for (unsigned i = 0; i < session->watched->len; i++)
        yaml_put_item(&yaml, watched_at(session, i)->name);
    reply_yaml(&cmd->op.reply, &yaml);
}

static void begin_put(struct session *session, struct command_op *cmd)
{
    struct slice body = cmd->command.body;
    struct slice value;
    struct err why_not;

    session->shared->stats.producers += session->is_producer ? 0 : 1;
    session->is_producer = true;
    if (session->shared->is_draining) {
        answer_here(cmd, "DRAINING");
        return;
    }
    cmd->command.body = arena_copy(cmd->arena, body);
    cmd->is_json =
        json_check(body, &value, &why_not) == RC_OK && value.size == text_trim(body).size;
    if (cmd->is_json)
        cmd->job_name = job_name_in(cmd->arena, value, JOB_MAX_LABEL);
    cmd->op.weight = 1 + body.size / (4 * KIB);
}

static void begin_reserve(struct session *session, struct command_op *cmd)
{
    const struct command *command = &cmd->command;
    int64_t now_ms = clock_steady_ms();
    int64_t margin_ms = reservations_next_end(&session->reservations, now_ms) - SAFETY_MARGIN_MS;

    session->shared->stats.workers += session->is_worker ? 0 : 1;
    session->is_worker = true;
    if (reservations_count(&session->reservations) >= MOST_RESERVATIONS) {
        answer_here(cmd, "OUT_OF_MEMORY");
        return;
    }
    if (command->verb == VERB_RESERVE_JOB)
        return;

    /* One millisecond is added, as part of the current one has gone. A timer must not be early. */
    int64_t wait_ms = command->seconds == 0 ? 0 : command->seconds * SECOND_MS + 1;
    int64_t timeout_ms = command->verb == VERB_RESERVE ? UNLIMITED : now_ms + wait_ms;

    cmd->ends_near_deadline =
        reservations_count(&session->reservations) > 0 && margin_ms <= timeout_ms;
    cmd->op.wait_until_ms = cmd->ends_near_deadline ? margin_ms : timeout_ms;
    cmd->watched = list_in(cmd->arena);
    for (unsigned i = 0; i < session->watched->len; i++)
        list_append(&cmd->watched, watched_at(session, i)->name);
    count_waiting(session, 1);
}

static void begin_pause(struct session *session, struct command_op *cmd)
{
    cmd->is_tube_known = tube_is_known(listener_stats_find(&session->shared->stats, cmd->tube));
}

/* Overload never refuses what a worker needs to finish a job. Laravel's needs stats-job too. */
static const struct handler {
    void (*begin)(struct session *session, struct command_op *cmd);
    const struct op_kind *kind;
    enum urgency urgency;
} handlers[VERB_COUNT] = {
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
    [VERB_STATS] = { NULL, &count_kind, URGENCY_NORMAL },
    [VERB_STATS_TUBE] = { NULL, &count_kind, URGENCY_NORMAL },
    [VERB_LIST_TUBES] = { NULL, &count_kind, URGENCY_NORMAL },
};

static struct command_op *command_op_new(const struct session *session)
{
    struct arena *arena = arena_new();
    struct command_op *cmd = arena_zalloc(arena, sizeof *cmd);

    cmd->arena = arena;
    cmd->tenant = session->shared->tenant;
    cmd->reservations = &session->reservations;
    cmd->op.context = session->shared->jobs;
    cmd->op.reply = buf_in(arena);
    return cmd;
}

struct command_op *session_begin(struct session *session, const struct command *command)
{
    struct command_op *cmd = command_op_new(session);

    if (command->refusal != NULL) {
        answer_here(cmd, command->refusal);
        return cmd;
    }

    const struct handler *handler = &handlers[command->verb];

    session->shared->stats.commands[command->verb]++;
    cmd->command = *command;
    cmd->peer_host = session->peer_host;
    cmd->peer_name = session->peer_name;
    cmd->tube = command->tube[0] != '\0' ? cmd->command.tube : session->used->name;
    cmd->op.kind = handler->kind;
    cmd->op.urgency = handler->urgency;
    if (handler->begin != NULL)
        handler->begin(session, cmd);
    return cmd;
}

static void count_for_tube(struct listener_stats *stats, const struct command_op *cmd)
{
    struct tube *tube = listener_stats_find_or_add(stats, cmd->tube);

    if (cmd->command.verb == VERB_PUT) {
        tube->puts++;
        stats->total_jobs++;
    } else if (cmd->command.verb == VERB_DELETE) {
        tube->deletes++;
    } else {
        tube->pauses++;
    }
}

/* The protocol's only reply for a refusal is OUT_OF_MEMORY, which means "try again later". */
static void reply_failure(struct command_op *cmd)
{
    const struct err *err = &cmd->op.err;

    if (err->rc == RC_CONFLICT)
        log_line(LOG_WARN, "a beanstalk command was refused tube=%s: %s", cmd->tube, err->detail);
    cmd->op.reply.size = 0;
    reply_line(&cmd->op.reply, err->rc == RC_INTERNAL ? "INTERNAL_ERROR" : "OUT_OF_MEMORY");
}

void session_finish(struct session *session, struct command_op *cmd)
{
    struct session_shared *shared = session->shared;

    if (cmd->op.kind == &reserve_kind)
        count_waiting(session, -1);
    if (cmd->op.err.rc != RC_OK) {
        reply_failure(cmd);
        return;
    }

    if (cmd->reservation.job_id != 0)
        reservations_set(&session->reservations, cmd->reservation);
    if (cmd->is_counted)
        count_for_tube(&shared->stats, cmd);
    if (cmd->op.kind == &count_kind)
        stats_reply(&shared->stats, shared->is_draining, cmd);
}

struct command_op *session_disconnect(struct session *session)
{
    if (reservations_next_end(&session->reservations, clock_steady_ms()) == UNLIMITED)
        return NULL;

    struct command_op *cmd = command_op_new(session);

    cmd->op.kind = &disconnect_kind;
    cmd->op.urgency = URGENCY_VITAL;
    cmd->op.weight = reservations_count(&session->reservations);
    return cmd;
}
