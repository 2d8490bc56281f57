#include "support.h"

#include "base/text/uuid.h"
#include "batches/batch.h"
#include "core/jobs/causes.h"

#define MEMBERS 5

TEST(a_uuid_gives_back_its_id_and_a_slip_gives_none)
{
    for (int turn = 0; turn < 1000; turn++) {
        int64_t id = 1 + random_below(INT64_MAX >> random_below(60));
        char *text = (char *)uuid_of_id(scratch, id);
        size_t place = (size_t)random_below((int64_t)strlen(text));

        assert_int_equal(uuid_to_id(text), id);
        text[place] = text[place] == '0' ? '1' : '0';
        assert_int_equal(uuid_to_id(text), 0);
    }
}

static void move_member(struct batch *batch, enum member_status from, enum member_status to)
{
    batch->counts.of[from]--;
    batch->counts.of[to]++;
}

/* One thing that a worker, a person or the member walk might do next. */
static void take_random_step(struct batch *batch, struct moment at)
{
    const int64_t *counts = batch->counts.of;
    struct batch_command command = { .actor = "ops" };
    int64_t choice = random_below(8);
    bool is_pending = counts[MEMBER_PENDING] > 0;
    enum member_status setback = counts[MEMBER_FAILED] > 0 ? MEMBER_FAILED : MEMBER_SKIPPED;

    if (choice < 2 && is_pending) {
        move_member(batch, MEMBER_PENDING, MEMBER_SUCCEEDED);
    } else if (choice == 2 && is_pending) {
        move_member(batch, MEMBER_PENDING, MEMBER_FAILED);
        batch_note_failure(batch, at, 1, true);
    } else if (choice == 3) {
        batch->is_sealed = true;
    } else if (choice == 4 && batch->finished_at == 0 && batch->cancelled_by == NULL) {
        batch_cancel(batch, at, command);
    } else if (choice == 5 && batch->walk.kind == WALK_NONE && counts[setback] > 0) {
        batch_retry(batch, at, command);
    } else if (batch->walk.kind == WALK_CANCEL && is_pending) {
        move_member(batch, MEMBER_PENDING, MEMBER_SKIPPED);
    } else if (batch->walk.kind == WALK_RETRY && counts[setback] > 0) {
        move_member(batch, setback, MEMBER_PENDING);
    } else {
        batch->walk.kind = WALK_NONE;
    }
}

TEST(no_callback_comes_twice_in_a_round_and_then_means_that_all_succeeded)
{
    int successes = 0;

    for (int turn = 0; turn < 300; turn++) {
        struct batch batch = { .round = 1, .allows_failures = turn % 2 == 0 };
        struct moment at = { scratch, 1 };
        int64_t round = 1;
        unsigned made = 0;

        batch.counts.of[MEMBER_PENDING] = MEMBERS;
        for (int step = 0; step < 60; step++, at.now_ms++) {
            take_random_step(&batch, at);
            made = batch.round == round ? made : 0;
            round = batch.round;

            unsigned due = batch_advance(&batch, at.now_ms);

            assert_int_equal(due & made, 0);
            made |= due;
            assert_int_equal((made & 1U << ON_FINALLY) != 0, batch.finished_at != 0);
            if (batch.finished_at != 0)
                assert_int_equal(batch.counts.of[MEMBER_PENDING], 0);
            if ((due & 1U << ON_THEN) != 0) {
                assert_true(batch.is_sealed);
                assert_int_equal(batch.counts.of[MEMBER_SUCCEEDED], MEMBERS);
                successes++;
            }
        }
    }
    assert_true(successes > 30);
}

static size_t count_causes(const char *one, const char *other)
{
    struct causes causes = causes_in(scratch);

    causes_add(&causes, scratch, (struct cause){ CLASS_AUTH, one, 1, 1 });
    causes_add(&causes, scratch, (struct cause){ CLASS_AUTH, other, 1, 2 });
    return causes.list.count;
}

TEST(ids_and_times_do_not_split_a_cause_but_codes_do)
{
    assert_int_equal(count_causes("timed out after 5001 ms", "timed out after 30002 ms"), 1);
    assert_int_equal(count_causes("17 is not a customer", "1042 is not a customer"), 1);
    assert_int_equal(count_causes("no customer C1001", "no customer C1002"), 1);
    assert_int_equal(count_causes("no order 3f2a9c1e-77b0-4c", "no order ab12cd34-0e0f-9d"), 1);
    assert_int_equal(count_causes("one\r\ntwo", "one two"), 1);
    assert_int_equal(count_causes(NULL, NULL), 1);

    assert_int_equal(count_causes("HTTP 401", "HTTP 403"), 2);
    assert_int_equal(count_causes("21211: refused", "21614: refused"), 2);
    assert_int_equal(count_causes("{\"code\": 7}", "{\"code\": 8}"), 2);
    assert_int_equal(count_causes("MK:0001", "MK:0005"), 2);
    assert_int_equal(count_causes("refused", NULL), 2);
}

TEST(further_causes_are_put_together)
{
    struct causes causes = causes_in(scratch);

    for (int code = 0; code < CAUSES_MAX_COUNT + 50; code++) {
        const char *error = arena_printf(scratch, "code %d", code);

        causes_add(&causes, scratch, (struct cause){ CLASS_AUTH, error, 1, code });
    }
    causes_sort(&causes);

    const struct cause *commonest = list_first(causes.list);

    assert_int_equal(causes.list.count, CAUSES_MAX_COUNT + 1);
    assert_int_equal(commonest->count, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_uuid_gives_back_its_id_and_a_slip_gives_none),
        RUN(no_callback_comes_twice_in_a_round_and_then_means_that_all_succeeded),
        RUN(ids_and_times_do_not_split_a_cause_but_codes_do),
        RUN(further_causes_are_put_together),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
