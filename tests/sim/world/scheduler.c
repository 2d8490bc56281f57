#include "world/scheduler.h"

#include <glib.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "world/random.h"
#include "world/trace.h"

#define STACK_SIZE (256 * KIB)
#define GUARD_SIZE (64 * KIB)

/* Fibers that switch this often while no time passes will never stop. */
#define MOST_SWITCHES_AT_ONCE 1000000

struct fiber {
    enum fiber_kind kind;
    const char *name;
    void (*run)(void *context);
    void *context;
    ucontext_t *registers; /* at the top of its stack */
    char *stack;
    bool has_ended;

    /* These are set while it waits. */
    const void *channel;
    int64_t until_us;
    int64_t wait_number; /* orders the fibers whose time comes together */
    GSequenceIter *timer;
    bool has_timed_out;
};

static struct {
    int64_t now_us;
    struct fiber *current;
    GPtrArray *living;
    GPtrArray *ready;
    GPtrArray *on_channels;
    GSequence *timers;
    GPtrArray *free_stacks;
    int64_t wait_count;
    int64_t switches_at_once;
} scheduler;

static void end_wait(struct fiber *fiber)
{
    if (fiber->channel != NULL)
        g_ptr_array_remove(scheduler.on_channels, fiber);
    if (fiber->timer != NULL)
        g_sequence_remove(fiber->timer);
    fiber->channel = NULL;
    fiber->timer = NULL;
}

static void make_ready(struct fiber *fiber)
{
    end_wait(fiber);
    g_ptr_array_add(scheduler.ready, fiber);
}

static struct fiber *first_timer(void)
{
    GSequenceIter *first = g_sequence_get_begin_iter(scheduler.timers);

    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static void jump_to_next_timer(void)
{
    struct fiber *fiber = first_timer();

    EXPECT(fiber != NULL, "every fiber waits for another");
    if (fiber->until_us > scheduler.now_us) {
        scheduler.now_us = fiber->until_us;
        scheduler.switches_at_once = 0;
    }
    for (; fiber != NULL && fiber->until_us <= scheduler.now_us; fiber = first_timer()) {
        fiber->has_timed_out = true;
        make_ready(fiber);
    }
}

/* AddressSanitizer must be told which stack is in use. */
static void begin_switch(const struct fiber *to)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(NULL, to->stack, STACK_SIZE);
#endif
    setcontext(to->registers);
}

static void finish_switch(void)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
#endif
}

static struct fiber *pick_next(void)
{
    if (scheduler.ready->len == 0)
        jump_to_next_timer();
    EXPECT(scheduler.switches_at_once++ < MOST_SWITCHES_AT_ONCE, "the fibers spin");
    return g_ptr_array_steal_index_fast(scheduler.ready, (guint)random_below(scheduler.ready->len));
}

static void run_others(void)
{
    struct fiber *self = scheduler.current;

    scheduler.current = pick_next();
    if (scheduler.current == self)
        return;

    volatile bool has_left = false;

    getcontext(self->registers);
    if (!has_left) {
        has_left = true;
        begin_switch(scheduler.current);
    }
    finish_switch();
}

/* Its stack may be the one in use, so no fiber may start before the next switch. */
static void retire(struct fiber *fiber)
{
    fiber->has_ended = true;
    g_ptr_array_remove(scheduler.living, fiber);
    g_ptr_array_add(scheduler.free_stacks, fiber->stack);
}

static _Noreturn void leave_for_good(void)
{
    scheduler.current = pick_next();
    begin_switch(scheduler.current);
    abort();
}

static void enter_fiber(void)
{
    struct fiber *self = scheduler.current;

    finish_switch();
    self->run(self->context);
    fiber_wake_all(self);
    retire(self);
    leave_for_good();
}

static char *take_stack(void)
{
    if (scheduler.free_stacks->len > 0)
        return g_ptr_array_steal_index(scheduler.free_stacks, scheduler.free_stacks->len - 1);

    char *memory = mmap(NULL, GUARD_SIZE + STACK_SIZE + sizeof(ucontext_t), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    REQUIRE(memory != MAP_FAILED && mprotect(memory, GUARD_SIZE, PROT_NONE) == 0);
    return memory + GUARD_SIZE;
}

struct fiber *fiber_start(enum fiber_kind kind, const char *name, void (*run)(void *context),
                          void *context)
{
    struct fiber *fiber = NEW(fiber);

    *fiber = (struct fiber){ .kind = kind, .name = name, .run = run, .context = context };
    fiber->stack = take_stack();
    fiber->registers = (ucontext_t *)(fiber->stack + STACK_SIZE);
    ASAN_UNPOISON_MEMORY_REGION(fiber->stack, STACK_SIZE);

    getcontext(fiber->registers);
    fiber->registers->uc_stack = (stack_t){ .ss_sp = fiber->stack, .ss_size = STACK_SIZE };
    makecontext(fiber->registers, enter_fiber, 0);
    g_ptr_array_add(scheduler.living, fiber);
    g_ptr_array_add(scheduler.ready, fiber);
    return fiber;
}

static void exit_after(void *first)
{
    fiber_join(first);
    exit(EXIT_SUCCESS);
}

void scheduler_run(void (*first)(void *context), void *context)
{
    scheduler.living = g_ptr_array_new();
    scheduler.ready = g_ptr_array_new();
    scheduler.on_channels = g_ptr_array_new();
    scheduler.timers = g_sequence_new(NULL);
    scheduler.free_stacks = g_ptr_array_new();

    fiber_start(FIBER_OF_WORLD, "exit", exit_after,
                fiber_start(FIBER_OF_WORLD, "run", first, context));
    leave_for_good();
}

void fiber_join(struct fiber *fiber)
{
    while (!fiber->has_ended)
        fiber_wait(fiber, NEVER_US);
}

const char *fiber_name(void)
{
    return scheduler.current->name;
}

bool fiber_is_of_server(void)
{
    return scheduler.current != NULL && scheduler.current->kind == FIBER_OF_SERVER;
}

void fiber_yield(void)
{
    g_ptr_array_add(scheduler.ready, scheduler.current);
    run_others();
}

static gint earliest_first(gconstpointer a, gconstpointer b, gpointer unused)
{
    const struct fiber *left = a;
    const struct fiber *right = b;

    (void)unused;
    if (left->until_us != right->until_us)
        return left->until_us < right->until_us ? -1 : 1;
    return left->wait_number < right->wait_number ? -1 : 1;
}

bool fiber_wait(const void *channel, int64_t until_us)
{
    struct fiber *self = scheduler.current;

    self->channel = channel;
    self->until_us = until_us;
    self->wait_number = scheduler.wait_count++;
    self->has_timed_out = false;
    if (channel != NULL)
        g_ptr_array_add(scheduler.on_channels, self);
    if (until_us != NEVER_US)
        self->timer = g_sequence_insert_sorted(scheduler.timers, self, earliest_first, NULL);
    run_others();
    return !self->has_timed_out;
}

static bool wake_first(const void *channel)
{
    for (guint i = 0; i < scheduler.on_channels->len; i++) {
        struct fiber *fiber = scheduler.on_channels->pdata[i];

        if (fiber->channel == channel) {
            make_ready(fiber);
            return true;
        }
    }
    return false;
}

void fiber_wake_one(const void *channel)
{
    wake_first(channel);
}

void fiber_wake_all(const void *channel)
{
    while (wake_first(channel))
        continue;
}

void fibers_kill_server(void)
{
    for (guint i = scheduler.living->len; i-- > 0;) {
        struct fiber *fiber = scheduler.living->pdata[i];

        if (fiber->kind != FIBER_OF_SERVER)
            continue;
        end_wait(fiber);
        g_ptr_array_remove(scheduler.ready, fiber);
        retire(fiber);
    }
    if (scheduler.current->has_ended)
        leave_for_good();
}

const char *fibers_open_story(void)
{
    for (guint i = 0; i < scheduler.living->len; i++) {
        const struct fiber *fiber = scheduler.living->pdata[i];

        if (fiber->kind == FIBER_OF_STORY)
            return fiber->name;
    }
    return NULL;
}

int64_t sim_now_us(void)
{
    return scheduler.now_us;
}

int64_t sim_now_ms(void)
{
    return scheduler.now_us / US_PER_MS;
}

void sim_sleep_us(int64_t us)
{
    fiber_wait(NULL, scheduler.now_us + us);
}

void sim_sleep_ms(int64_t ms)
{
    sim_sleep_us(ms * US_PER_MS);
}

void sim_sleep_until_ms(int64_t at_ms)
{
    fiber_wait(NULL, at_ms * US_PER_MS);
}
