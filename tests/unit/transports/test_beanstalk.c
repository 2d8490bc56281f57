#include "support.h"

#include "transports/beanstalk/operations/operations.h"
#include "transports/beanstalk/protocol/command.h"

static struct command parse(const char *text)
{
    struct parser parser = { 0 };
    struct slice input = slice_of(text);
    struct command command;

    assert_true(parser_next(&parser, &input, &command));
    assert_int_equal(input.size, 0);
    return command;
}

TEST(a_put_has_its_numbers_and_a_body_of_any_bytes)
{
    struct command put = parse("put 4294967295 2 3 5\r\na\r\n b\r\n");

    assert_null(put.refusal);
    assert_int_equal(put.verb, VERB_PUT);
    assert_int_equal(put.priority, UINT32_MAX);
    assert_int_equal(put.seconds, 2);
    assert_int_equal(put.ttr, 3);
    assert_true(slice_is(put.body, "a\r\n b"));
}

TEST(a_put_is_left_in_the_input_until_its_body_has_come)
{
    const char *text = "put 0 0 0 2\r\nab\r\n";
    struct parser parser = { 0 };
    struct command command;

    for (size_t size = 0; size < strlen(text); size++) {
        struct slice input = { text, size };

        assert_false(parser_next(&parser, &input, &command));
        assert_int_equal(input.size, size);
    }
}

TEST(a_body_that_is_too_big_is_dropped_as_it_comes)
{
    struct parser parser = { 0 };
    struct command command;
    struct slice input = slice_of(arena_printf(scratch, "put 0 0 0 %zu\r\n", JOB_MAX_PAYLOAD + 1));

    assert_false(parser_next(&parser, &input, &command));
    input = (struct slice){ arena_zalloc(scratch, JOB_MAX_PAYLOAD), JOB_MAX_PAYLOAD };
    assert_false(parser_next(&parser, &input, &command));
    assert_int_equal(input.size, 0);

    input = slice_of("x\r\nstats\r\n");
    assert_true(parser_next(&parser, &input, &command));
    assert_string_equal(command.refusal, "JOB_TOO_BIG");
    assert_true(slice_is(input, "stats\r\n"));
}

TEST(a_line_and_a_name_are_refused_just_past_their_limits)
{
    assert_null(parse(arena_printf(scratch, "use %0200d\r\n", 1)).refusal);
    assert_string_equal(parse(arena_printf(scratch, "use %0201d\r\n", 1)).refusal, "BAD_FORMAT");
    assert_null(parse(arena_printf(scratch, "peek%218d\r\n", 1)).refusal);
    assert_string_equal(parse(arena_printf(scratch, "peek%219d\r\n", 1)).refusal, "BAD_FORMAT");
}

TEST(the_next_reservation_to_end_is_the_earliest_that_has_not)
{
    struct reservations reservations;

    reservations_init(&reservations);
    reservations_set(&reservations,
                     (struct reservation){ .job_id = 1, .token = 11, .ends_at_ms = 100 });
    reservations_set(&reservations,
                     (struct reservation){ .job_id = 2, .token = 12, .ends_at_ms = 200 });
    reservations_set(&reservations,
                     (struct reservation){ .job_id = 3, .token = 13, .ends_at_ms = 300 });
    reservations_set(&reservations,
                     (struct reservation){ .job_id = 2, .token = 12, .ends_at_ms = 400 });
    assert_int_equal(reservations_next_end(&reservations, 100), 300);
    assert_int_equal(reservations_token(&reservations, 1), 0);

    reservations_set(&reservations, (struct reservation){ .job_id = 3 });
    assert_int_equal(reservations_next_end(&reservations, 100), 400);
    assert_int_equal(reservations_next_end(&reservations, 400), UNLIMITED);
    reservations_fini(&reservations);
}

TEST(a_job_meta_comes_back_as_it_was_kept)
{
    for (int round = 0; round < 1000; round++) {
        struct job job = { .ended_by = random_below(2) == 0 ? ENDED_BY_LOST_LEASE : ENDED_BY_FAIL };
        struct job_meta kept = {
            .ttr = 1 + random_below(UINT32_MAX),
            .delay = random_below(2),
            .timeouts = 1 + random_below(2),
            .releases = random_below(2),
            .buries = random_below(2),
            .kicks = random_below(2),
        };

        job_meta_store(scratch, &job, kept);

        struct job_meta read = job_meta_of(NULL, &job);

        assert_memory_equal(&read, &kept, sizeof kept);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_put_has_its_numbers_and_a_body_of_any_bytes),
        RUN(a_put_is_left_in_the_input_until_its_body_has_come),
        RUN(a_body_that_is_too_big_is_dropped_as_it_comes),
        RUN(a_line_and_a_name_are_refused_just_past_their_limits),
        RUN(the_next_reservation_to_end_is_the_earliest_that_has_not),
        RUN(a_job_meta_comes_back_as_it_was_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
