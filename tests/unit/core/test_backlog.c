#include "support.h"

#include "base/clock.h"
#include "base/os/thread.h"
#include "core/engine/backlog.h"

#define OP_COUNT 12
#define GROUP_WEIGHT 4096

static const struct op_kind kind;

static struct op random_op(void)
{
    return (struct op){
        .kind = &kind,
        .urgency = (enum urgency)random_below(URGENCY_COUNT),
        .weight = random_below(2) == 0 ? 1 : 10000,
        .contended_since_ms = random_below(2),
    };
}

/* An empty group would end the engine's thread. */
TEST(whatever_is_ready_is_taken_until_none_is_left)
{
    for (int round = 0; round < 2000; round++) {
        struct op ops[OP_COUNT];
        struct backlog backlog;

        backlog_init(&backlog);
        for (size_t i = 0; i < OP_COUNT; i++) {
            ops[i] = random_op();
            backlog_add(&backlog, &ops[i], OP_COUNT);
        }
        while (backlog_ready_count(&backlog) > 0) {
            struct op_group group = { .ops = list_in(scratch) };

            assert_true(backlog_take(&backlog, GROUP_WEIGHT, &group));
            if (group.is_large)
                backlog_end_large(&backlog);
        }
        backlog_fini(&backlog);
    }
}

TEST(urgent_work_goes_between_large_lists)
{
    struct op first = { .kind = &kind, .urgency = URGENCY_BULK, .weight = 10000 };
    struct op second = first;
    struct op code = { .kind = &kind, .urgency = URGENCY_HIGH };
    struct op_group running = { .ops = list_in(scratch) };
    struct op_group next = { .ops = list_in(scratch) };
    struct backlog backlog;

    backlog_init(&backlog);
    backlog_add(&backlog, &first, OP_COUNT);
    backlog_add(&backlog, &second, OP_COUNT);
    backlog_take(&backlog, GROUP_WEIGHT, &running);
    backlog_add(&backlog, &code, OP_COUNT);
    backlog_end_large(&backlog);
    backlog_take(&backlog, GROUP_WEIGHT, &next);

    assert_int_equal(running.ops.count + next.ops.count, 2);
    assert_ptr_equal(list_first(next.ops), &code);
    backlog_fini(&backlog);
}

static void *add_two(void *backlog)
{
    static struct op ops[] = { { .kind = &kind }, { .kind = &kind } };

    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        clock_sleep_ms(5);
        backlog_add(backlog, &ops[i], OP_COUNT);
    }
    return NULL;
}

TEST(a_worker_awaits_callers_until_they_have_come_or_its_time_is_up)
{
    struct backlog backlog;

    backlog_init(&backlog);

    pthread_t adder = thread_start("adder", add_two, &backlog);

    backlog_await(&backlog, 2, clock_steady_us() + HOUR_MS * US_PER_MS);
    assert_int_equal(backlog_ready_count(&backlog), 2);
    pthread_join(adder, NULL);

    int64_t until_us = clock_steady_us() + US_PER_MS;

    backlog_await(&backlog, 3, until_us);
    assert_true(clock_steady_us() >= until_us);
    backlog_fini(&backlog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(whatever_is_ready_is_taken_until_none_is_left),
        RUN(urgent_work_goes_between_large_lists),
        RUN(a_worker_awaits_callers_until_they_have_come_or_its_time_is_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
