#include "transports/beanstalk/session.h"

#include "base/text/text.h"
#include "transports/beanstalk/protocol/reply.h"
#include "transports/beanstalk/stats.h"

#define MOST_WATCHED 1000

/* In a reserved job's last second, its connection is not kept waiting for another. */
#define SAFETY_MARGIN_MS SECOND_MS

static void use(struct session *session, const char *name)
{
    struct census *census = &session->venue->census;
    struct tube *former = session->used;

    session->used = name == NULL ? NULL : census_tube(census, name);
    if (session->used != NULL)
        session->used->users++;
    if (former != NULL) {
        former->users--;
        census_tidy(census, former);
    }
}

static void watch(struct session *session, const char *name)
{
    struct tube *tube = census_tube(&session->venue->census, name);

    tube->watchers++;
    g_ptr_array_add(session->watched, tube);
}

static void ignore(struct session *session, struct tube *tube)
{
    g_ptr_array_remove_fast(session->watched, tube);
    tube->watchers--;
    census_tidy(&session->venue->census, tube);
}

/* NULL if the session does not watch it. */
static struct tube *find_watched(const struct session *session, const char *name)
{
    struct tube *tube = census_find(&session->venue->census, name);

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
    session->venue->census.waiting += change;
    for (unsigned i = 0; i < session->watched->len; i++)
        ((struct tube *)session->watched->pdata[i])->waiting += change;
}

void session_init(struct session *session, struct venue *venue)
{
    *session = (struct session){ .venue = venue, .watched = g_ptr_array_new() };
    holds_init(&session->holds);
    use(session, DEFAULT_TUBE);
    watch(session, DEFAULT_TUBE);
    venue->census.connections++;
    venue->census.total_connections++;
}

void session_fini(struct session *session)
{
    struct census *census = &session->venue->census;

    census->connections--;
    census->producers -= session->is_producer ? 1 : 0;
    census->workers -= session->is_worker ? 1 : 0;
    use(session, NULL);
    while (session->watched->len > 0)
        ignore(session, session->watched->pdata[0]);
    g_ptr_array_free(session->watched, true);
    holds_fini(&session->holds);
}

static void answer_here(struct order *order, const char *line)
{
    order->op.kind = NULL;
    reply_line(&order->op.reply, line);
}

static void begin_use(struct session *session, struct order *order)
{
    if (order->command.verb == VERB_USE)
        use(session, order->tube);
    reply_line(&order->op.reply, arena_printf(order->arena, "USING %s", session->used->name));
}

static void begin_watch(struct session *session, struct order *order)
{
    bool is_new = find_watched(session, order->tube) == NULL;

    if (is_new && session->watched->len >= MOST_WATCHED) {
        answer_here(order, "OUT_OF_MEMORY");
        return;
    }
    if (is_new)
        watch(session, order->tube);
    reply_number(&order->op.reply, "WATCHING", session->watched->len);
}

static void begin_ignore(struct session *session, struct order *order)
{
    struct tube *tube = find_watched(session, order->tube);

    if (tube != NULL && session->watched->len == 1) {
        answer_here(order, "NOT_IGNORED");
        return;
    }
    if (tube != NULL)
        ignore(session, tube);
    reply_number(&order->op.reply, "WATCHING", session->watched->len);
}

static void begin_list_watched(struct session *session, struct order *order)
{
    struct list names = watched_names(session, order->arena);
    struct buf yaml = yaml_begin(order->arena);

    LIST_EACH (const char, name, &names)
        yaml_put_item(&yaml, name);
    reply_yaml(&order->op.reply, &yaml);
}

static void begin_put(struct session *session, struct order *order)
{
    struct slice body = order->command.body;
    struct slice value;
    struct err why_not;

    session->venue->census.producers += session->is_producer ? 0 : 1;
    session->is_producer = true;
    if (session->venue->is_draining) {
        answer_here(order, "DRAINING");
        return;
    }
    order->command.body = arena_copy(order->arena, body);
    order->is_json =
        json_check(body, &value, &why_not) == RC_OK && value.size == text_trim(body).size;
    order->op.weight = 1 + body.size / (4 * KIB);
}

static void begin_reserve(struct session *session, struct order *order)
{
    const struct command *command = &order->command;
    int64_t now_ms = clock_steady_ms();
    int64_t margin_ms = holds_next_end(&session->holds, now_ms) - SAFETY_MARGIN_MS;

    session->venue->census.workers += session->is_worker ? 0 : 1;
    session->is_worker = true;
    if (holds_count(&session->holds) >= MOST_HOLDS) {
        answer_here(order, "OUT_OF_MEMORY");
        return;
    }
    if (command->verb == VERB_RESERVE_JOB)
        return;

    /* One more, as some of the present millisecond has gone, and a timer must not fire early. */
    int64_t wait_ms = command->seconds == 0 ? 0 : command->seconds * SECOND_MS + 1;
    int64_t timeout_ms = command->verb == VERB_RESERVE ? UNLIMITED : now_ms + wait_ms;

    order->ends_near_deadline = holds_count(&session->holds) > 0 && margin_ms <= timeout_ms;
    order->op.wait_until_ms = order->ends_near_deadline ? margin_ms : timeout_ms;
    order->watched = watched_names(session, order->arena);
    count_waiting(session, 1);
}

static void begin_pause(struct session *session, struct order *order)
{
    order->is_tube_known = tube_is_known(census_find(&session->venue->census, order->tube));
}

/* What a worker needs to finish its job is never shed. Laravel's asks for stats-job. */
static const struct handling {
    void (*begin)(struct session *session, struct order *order);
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
    [VERB_STATS_JOB] = { NULL, &look_kind, URGENCY_VITAL },
    [VERB_PEEK] = { NULL, &look_kind, URGENCY_NORMAL },
    [VERB_PEEK_READY] = { NULL, &look_kind, URGENCY_NORMAL },
    [VERB_PEEK_DELAYED] = { NULL, &look_kind, URGENCY_NORMAL },
    [VERB_PEEK_BURIED] = { NULL, &look_kind, URGENCY_NORMAL },
    [VERB_STATS] = { NULL, &survey_kind, URGENCY_NORMAL },
    [VERB_STATS_TUBE] = { NULL, &survey_kind, URGENCY_NORMAL },
    [VERB_LIST_TUBES] = { NULL, &survey_kind, URGENCY_NORMAL },
};

static struct order *order_new(const struct session *session)
{
    struct arena *arena = arena_new();
    struct order *order = arena_zalloc(arena, sizeof *order);

    order->arena = arena;
    order->tenant = session->venue->tenant;
    order->holds = &session->holds;
    order->op.context = session->venue->jobs;
    order->op.reply = buf_in(arena);
    return order;
}

struct order *session_begin(struct session *session, const struct command *command)
{
    struct order *order = order_new(session);

    if (command->refusal != NULL) {
        answer_here(order, command->refusal);
        return order;
    }

    const struct handling *handling = &handlings[command->verb];

    session->venue->census.commands[command->verb]++;
    order->command = *command;
    order->tube = command->tube[0] != '\0' ? order->command.tube : session->used->name;
    order->op.kind = handling->kind;
    order->op.urgency = handling->urgency;
    if (handling->begin != NULL)
        handling->begin(session, order);
    return order;
}

static void count_work(struct census *census, const struct order *order)
{
    struct tube *tube = census_tube(census, order->tube);

    if (order->command.verb == VERB_PUT) {
        tube->puts++;
        census->total_jobs++;
    } else if (order->command.verb == VERB_DELETE) {
        tube->deletes++;
    } else {
        tube->pauses++;
    }
}

/* The protocol has no word for a refusal but OUT_OF_MEMORY, which means "try again later". */
static void reply_failure(struct order *order)
{
    const struct err *err = &order->op.err;

    if (err->rc == RC_CONFLICT)
        log_line(LOG_WARN, "a beanstalk command was refused tube=%s: %s", order->tube, err->detail);
    order->op.reply.size = 0;
    reply_line(&order->op.reply, err->rc == RC_INTERNAL ? "INTERNAL_ERROR" : "OUT_OF_MEMORY");
}

void session_finish(struct session *session, struct order *order)
{
    struct venue *venue = session->venue;

    if (order->op.kind == &reserve_kind)
        count_waiting(session, -1);
    if (order->op.err.rc != RC_OK) {
        reply_failure(order);
        return;
    }

    if (order->hold.job_id != 0)
        holds_set(&session->holds, order->hold);
    if (order->has_worked)
        count_work(&venue->census, order);
    if (order->op.kind == &survey_kind)
        stats_reply(&venue->census, venue->is_draining, order);
}

bool session_holds_jobs(struct session *session)
{
    return holds_next_end(&session->holds, clock_steady_ms()) != UNLIMITED;
}

struct order *session_hang_up(struct session *session)
{
    struct order *order = order_new(session);

    order->op.kind = &hang_up_kind;
    order->op.urgency = URGENCY_VITAL;
    order->op.weight = holds_count(&session->holds);
    return order;
}
