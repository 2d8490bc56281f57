#include "support.h"

#include "base/clock.h"
#include "core/engine/internal.h"

static bool is_shed(enum urgency urgency, int64_t waited_ms)
{
    struct overload overload = { .settings.delay_ms = 100 };
    struct err err;

    return overload_check(&overload, urgency, waited_ms, &err) == RC_UNAVAILABLE;
}

TEST(work_is_shed_in_steps_and_vital_work_never)
{
    assert_false(is_shed(URGENCY_BULK, 100));
    assert_true(is_shed(URGENCY_BULK, 101));
    assert_false(is_shed(URGENCY_NORMAL, 200));
    assert_true(is_shed(URGENCY_NORMAL, 201));
    assert_false(is_shed(URGENCY_HIGH, 400));
    assert_true(is_shed(URGENCY_HIGH, 401));
    assert_false(is_shed(URGENCY_VITAL, HOUR_MS));
}

static struct op *add(struct backlog *backlog, enum urgency urgency)
{
    struct op *op = arena_zalloc(scratch, sizeof *op);

    op->urgency = urgency;
    assert_true(backlog_add(backlog, op, SIZE_MAX));
    return op;
}

static struct op_group take(struct backlog *backlog, size_t max_weight)
{
    struct op_group group = { .ops = list_in(scratch) };

    assert_true(backlog_take(backlog, max_weight, &group));
    return group;
}

TEST(urgent_work_goes_first_and_bulk_work_does_not_starve)
{
    struct backlog backlog;

    backlog_init(&backlog);

    const struct op *first_bulk = add(&backlog, URGENCY_BULK);

    add(&backlog, URGENCY_BULK);
    for (int i = 0; i < 5; i++)
        add(&backlog, URGENCY_HIGH);

    const struct op *ack = add(&backlog, URGENCY_VITAL);
    struct op_group group = take(&backlog, 3);

    assert_int_equal(group.ops.count, 4);
    assert_ptr_equal(list_at(&group.ops, 0), ack);
    assert_ptr_equal(list_at(&group.ops, 3), first_bulk);
    backlog_fini(&backlog);
}

TEST(a_wait_counts_only_against_work_that_is_no_more_urgent)
{
    struct backlog backlog;

    backlog_init(&backlog);
    add(&backlog, URGENCY_NORMAL);
    clock_sleep_ms(5);

    assert_true(backlog_waited_ms(&backlog, URGENCY_BULK) >= 5);
    assert_true(backlog_waited_ms(&backlog, URGENCY_NORMAL) >= 5);
    assert_int_equal(backlog_waited_ms(&backlog, URGENCY_HIGH), 0);
    take(&backlog, 1);
    assert_int_equal(backlog_waited_ms(&backlog, URGENCY_BULK), 0);
    backlog_fini(&backlog);
}

static void add_contended(struct backlog *backlog, uint64_t row_key)
{
    struct op *op = arena_alloc(scratch, sizeof *op);

    *op = (struct op){ .row_key = row_key, .contended_since_ms = 1 };
    assert_true(backlog_add(backlog, op, SIZE_MAX));
}

TEST(contended_work_takes_turns_with_the_rest_and_is_no_overload)
{
    struct backlog backlog;

    backlog_init(&backlog);
    add_contended(&backlog, 7);
    add_contended(&backlog, 0);
    add_contended(&backlog, 7);
    clock_sleep_ms(2);
    assert_int_equal(backlog_waited_ms(&backlog, URGENCY_BULK), 0);
    add(&backlog, URGENCY_HIGH);

    struct op_group first = take(&backlog, 10);

    assert_true(first.is_contended && first.has_turn && first.ops.count == 2);
    assert_false(take(&backlog, 10).is_contended);
    add(&backlog, URGENCY_HIGH);

    struct op_group second = take(&backlog, 10);

    assert_true(second.is_contended && !second.has_turn && second.ops.count == 1);
    backlog_fini(&backlog);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(work_is_shed_in_steps_and_vital_work_never),
        RUN(urgent_work_goes_first_and_bulk_work_does_not_starve),
        RUN(a_wait_counts_only_against_work_that_is_no_more_urgent),
        RUN(contended_work_takes_turns_with_the_rest_and_is_no_overload),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
