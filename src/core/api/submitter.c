#include "core/api/submitter.h"

#include <glib.h>

#include "base/os/thread.h"
#include "core/engine/txn.h"

#define MAX_THREADS 2
#define MAX_WAITING 32

static void do_work(struct request *request);
static void write_reply(struct request *request);

/* With two threads for sheets, one long report does not hold up every import. A reply is never
 * refused, as its change has been stored. The limit on connections bounds those that wait. */
static const struct pool_traits {
    const char *name;
    size_t thread_count;
    void (*serve)(struct request *request);
    size_t max_waiting;
    bool has_low_priority;
} pool_traits[POOL_COUNT] = {
    [POOL_SHEETS] = { "bida-sheets", MAX_THREADS, do_work, MAX_WAITING, true },
    [POOL_PASSWORDS] = { "bida-passwords", 1, do_work, MAX_WAITING, true },
    [POOL_SHARES] = { "bida-shares", 1, do_work, MAX_WAITING, false },
    [POOL_REPLIES] = { "bida-replies", 1, write_reply, SIZE_MAX, false },
};

struct pool {
    const struct pool_traits *traits;
    pthread_mutex_t lock;
    sem_t arrivals; /* It is posted for each request, and at the end for each thread. */
    struct request *first;
    struct request **last_link;
    size_t waiting_count;
    pthread_t threads[MAX_THREADS];
    size_t thread_count; /* They start with the first request. */
};

struct submitter {
    struct engine *engine;
    const struct sign_ins *sign_ins;
    const struct stopper *stopper;
    struct pool pools[POOL_COUNT];
};

static bool needs_confirming(const struct request *request)
{
    return request->caller != NULL && request->caller->sign_in != NULL;
}

static void run_confirm_alone(struct txn *txn, struct op *op)
{
    const struct request *request = INPUT_OF(request, op);

    request->submitter->sign_ins->confirm(txn, request->caller, &op->err);
}

static void run_confirm_first(struct txn *txn, struct op *op)
{
    const struct request *request = request_of(op);

    if (request->submitter->sign_ins->confirm(txn, request->caller, &op->err) != RC_OK)
        return;
    if (request->confirmed_kind != NULL)
        txn_hand_over(op, request->confirmed_kind);
    else
        buf_add_text(&op->reply, request->confirmed_reply);
}

enum rc request_call_with(struct request *request, struct op op)
{
    struct op *own = &request->op;

    if (request->submitter->stopper->is_set ||
        (own->is_abandoned != NULL && own->is_abandoned(own)))
        return err_set(&own->err, RC_UNAVAILABLE, "the server is stopping, or the client has gone");

    op.context = own->context;
    op.urgency = own->urgency;
    if (engine_call(request->submitter->engine, &op) != RC_OK)
        own->err = op.err;
    return op.err.rc;
}

static void do_work(struct request *request)
{
    struct op *op = &request->op;

    if (!needs_confirming(request) ||
        request_call(request, OP_READ(run_confirm_alone), request, request) == RC_OK)
        request->work(request);
    if (op->err.rc != RC_OK || op->kind == NULL ||
        engine_try_submit(request->submitter->engine, op) != RC_OK)
        op->done(op);
}

static void write_reply(struct request *request)
{
    request->write_reply(request);
    request->answer(&request->op);
}

/* Returns NULL when the thread is to end. */
static struct request *await_request(struct pool *pool)
{
    while (sem_wait(&pool->arrivals) != 0)
        continue; /* A signal has interrupted the wait. */

    pthread_mutex_lock(&pool->lock);
    struct request *request = pool->first;

    if (request != NULL) {
        pool->first = request->next_waiting;
        pool->waiting_count--;
    }
    if (pool->first == NULL)
        pool->last_link = &pool->first;
    pthread_mutex_unlock(&pool->lock);
    return request;
}

static void *pool_main(void *context)
{
    struct pool *pool = context;

    if (pool->traits->has_low_priority)
        thread_lower_priority();
    for (struct request *request; (request = await_request(pool)) != NULL;)
        pool->traits->serve(request);
    return NULL;
}

static enum rc add_to_pool(struct request *request, enum request_pool id)
{
    struct pool *pool = &request->submitter->pools[id];

    pthread_mutex_lock(&pool->lock);
    bool is_full = pool->waiting_count == pool->traits->max_waiting;

    if (!is_full) {
        request->next_waiting = NULL;
        *pool->last_link = request;
        pool->last_link = &request->next_waiting;
        pool->waiting_count++;
    }
    while (pool->thread_count < pool->traits->thread_count)
        pool->threads[pool->thread_count++] = thread_start(pool->traits->name, pool_main, pool);
    pthread_mutex_unlock(&pool->lock);

    if (is_full) {
        return err_coded(&request->op.err, RC_UNAVAILABLE, "overloaded",
                         "too many requests of this kind are waiting");
    }
    sem_post(&pool->arrivals);
    return RC_OK;
}

/* This runs on an engine thread. */
static void pass_to_reply_writer(struct op *op)
{
    if (op->err.rc == RC_OK)
        add_to_pool(request_of(op), POOL_REPLIES);
    else
        request_of(op)->answer(op);
}

bool submitter_take(struct submitter *submitter, struct request *request)
{
    static const struct op_kind confirm_kind = { .run = run_confirm_first, .reads_only = true };
    struct op *op = &request->op;

    request->submitter = submitter;
    if (request->write_reply != NULL) {
        request->answer = op->done;
        op->done = pass_to_reply_writer;
    }
    if (request->work != NULL)
        return add_to_pool(request, request->route->pool) == RC_OK;

    if (needs_confirming(request)) {
        request->confirmed_kind = op->kind;
        request->confirmed_reply = arena_strdup(request->arena, buf_text(&op->reply));
        op->kind = &confirm_kind;
    }
    return op->kind != NULL && engine_try_submit(submitter->engine, op) == RC_OK;
}

struct submitter *submitter_new(struct engine *engine, const struct sign_ins *sign_ins,
                                const struct stopper *stopper)
{
    struct submitter *submitter = g_new0(struct submitter, 1);

    submitter->engine = engine;
    submitter->sign_ins = sign_ins;
    submitter->stopper = stopper;
    for (struct pool *pool = submitter->pools; pool < submitter->pools + POOL_COUNT; pool++) {
        pool->traits = &pool_traits[pool - submitter->pools];
        pthread_mutex_init(&pool->lock, NULL);
        sem_init(&pool->arrivals, 0, 0);
        pool->last_link = &pool->first;
    }
    return submitter;
}

static void end_pool(struct pool *pool)
{
    for (size_t i = 0; i < pool->thread_count; i++)
        sem_post(&pool->arrivals);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    sem_destroy(&pool->arrivals);
    pthread_mutex_destroy(&pool->lock);
}

void submitter_free(struct submitter *submitter)
{
    for (size_t i = 0; submitter != NULL && i < POOL_COUNT; i++)
        end_pool(&submitter->pools[i]);
    g_free(submitter);
}
