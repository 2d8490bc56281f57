#include "core/jobs/rules/sequence.h"
#include "support.h"

#define MOST_ENTRIES 8

/* A sequence, beside a plain array that does the same. */
struct model {
    struct sequence sequence;
    struct map entries;
    int64_t ids[MOST_ENTRIES];
    size_t count;
};

static void append(struct model *model, int64_t id)
{
    struct sequence_entry *entry = arena_zalloc(scratch, sizeof *entry);

    entry->id = id;
    map_put_id(&model->entries, id, entry);
    sequence_append(&model->sequence, &model->entries, entry);
    model->ids[model->count++] = id;
}

static void remove_at(struct model *model, size_t index)
{
    struct sequence_entry *entry = map_get_id(&model->entries, model->ids[index]);

    sequence_remove(&model->sequence, &model->entries, entry);
    model->count--;
    memmove(&model->ids[index], &model->ids[index + 1], (model->count - index) * sizeof(int64_t));
}

static void check_links(const struct model *model)
{
    int64_t previous_id = 0;
    int64_t id = model->sequence.first_id;

    for (size_t i = 0; i < model->count; i++) {
        const struct sequence_entry *entry = map_get_id(&model->entries, id);

        assert_int_equal(id, model->ids[i]);
        assert_int_equal(entry->previous_id, previous_id);
        previous_id = id;
        id = entry->next_id;
    }
    assert_int_equal(id, 0);
    assert_int_equal(model->sequence.last_id, previous_id);
}

TEST(entries_keep_their_order_and_a_hold_ends_only_when_the_first_leaves)
{
    struct model model = { .entries = map_in(scratch) };

    for (int64_t id = 1; id <= 10000; id++) {
        size_t index = (size_t)random_below(MOST_ENTRIES);
        bool stays_held = model.count > 0 && index != 0;

        model.sequence.is_held = model.count > 0;
        if (index < model.count)
            remove_at(&model, index);
        else
            append(&model, id);
        check_links(&model);
        assert_int_equal(sequence_is_stuck(&model.sequence), stays_held && model.count > 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(entries_keep_their_order_and_a_hold_ends_only_when_the_first_leaves),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
