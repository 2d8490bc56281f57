#include "base/json/write.h"
#include "base/text/text.h"
#include "batches/steps.h"

#define MOST_NAMES_SHOWN 10

struct new_step {
    const struct draft *draft;
    struct list after; /* names, each once */
    const char *pointer;
};

static struct list distinct(const struct list *names)
{
    struct map seen = map_in(names->arena);

    LIST_EACH (const char, name, names)
        map_put(&seen, slice_of(name), name);
    return map_pick(&seen, names);
}

void new_steps_read(struct new_members *members, struct draft *draft, struct fields *item)
{
    struct list after = fields_texts(item, "after", BATCH_MAX_STEPS);

    draft->step = fields_text(item, "step", JOB_MAX_LABEL);
    draft->waits_for_steps = after.count > 0;
    if (draft->step == NULL && !draft->waits_for_steps)
        return;

    if (draft->waits_for_steps && draft->run_at != 0)
        fields_refuse(item, "run_at", "cannot be given together with \"after\"; use \"delay\"");
    if (draft->waits_for_steps && (draft->flags & JOB_IS_SINGLE_USE) != 0)
        fields_refuse(item, "after", "cannot be given for a code, which could not be retried");
    if ((draft->flags & JOB_HAS_FALLBACK) != 0)
        fields_refuse(item, "fallback", "cannot be given for a step; send the message from a job");

    struct new_step *step = arena_alloc(item->arena, sizeof *step);

    *step = (struct new_step){ draft, distinct(&after), arena_strdup(item->arena, item->pointer) };
    draft->flags |= JOB_IS_STEP;
    list_append(&members->steps, step);
}

static enum rc check_size(const struct batch *batch, const struct list *items, struct err *err)
{
    int64_t links = batch->link_count;

    LIST_EACH (struct new_step, item, items)
        links += (int64_t)item->after.count;
    if (batch->step_count + (int64_t)items->count > BATCH_MAX_STEPS)
        return err_set(err, RC_TOO_LARGE, "a batch can have at most %d steps", BATCH_MAX_STEPS);
    if (links > BATCH_MAX_LINKS)
        return err_set(err, RC_TOO_LARGE,
                       "the \"after\" lists of a batch can have at most %d names in all",
                       BATCH_MAX_LINKS);
    return RC_OK;
}

static struct map find_stored(struct txn *txn, const struct batch *batch, const struct list *items)
{
    struct list names = list_in(txn->arena);

    if (batch->step_count == 0)
        return map_in(txn->arena);
    LIST_EACH (struct new_step, item, items) {
        if (item->draft->step != NULL)
            list_append(&names, item->draft->step);
        LIST_EACH (const char, name, &item->after)
            list_append(&names, name);
    }
    return step_store_named(txn, batch->id, &names);
}

/* Fills `nodes` with a struct step_node for each new name. */
static enum rc check_names(const struct new_steps *steps, struct map *nodes, struct err *err)
{
    LIST_EACH (struct new_step, item, steps->items) {
        struct slice name = slice_of(item->draft->step);

        if (name.data == NULL)
            continue;
        if (map_get(nodes, name) != NULL || map_get(&steps->by_name, name) != NULL) {
            err_set(err, RC_INVALID, "two steps of the batch are named \"%s\"", name.data);
            return err_at(err, "%s/step", item->pointer);
        }

        struct step_node *node = arena_alloc(nodes->arena, sizeof *node);

        *node = (struct step_node){ .name = name.data, .parents = list_in(nodes->arena) };
        map_put(nodes, name, node);
    }
    return RC_OK;
}

static enum rc refuse_cycle(const struct list *cycle, struct err *err)
{
    const struct step_node *first = list_first(*cycle);
    struct buf names = buf_in(cycle->arena);

    for (size_t i = 0; i < min_size(cycle->count, MOST_NAMES_SHOWN); i++)
        buf_printf(&names, "\"%s\" after ", ((const struct step_node *)list_at(cycle, i))->name);
    if (cycle->count > MOST_NAMES_SHOWN)
        buf_printf(&names, "%zu more, after ", cycle->count - MOST_NAMES_SHOWN);
    return err_set(err, RC_INVALID, "steps wait for each other in a circle: %s\"%s\"",
                   buf_text(&names), first->name);
}

/* A stored step cannot wait for a new one, so a cycle has only new steps. */
static enum rc check_links(const struct new_steps *steps, const struct map *nodes, struct err *err)
{
    struct list all = list_in(nodes->arena);

    LIST_EACH (struct new_step, item, steps->items) {
        struct step_node *node =
            item->draft->step == NULL ? NULL : map_get(nodes, slice_of(item->draft->step));

        LIST_EACH (const char, name, &item->after) {
            const struct step_node *parent = map_get(nodes, slice_of(name));

            if (parent == NULL &&
                (*name == '\0' || map_get(&steps->by_name, slice_of(name)) == NULL)) {
                err_set(err, RC_INVALID, "the batch has no step named \"%.255s\"", name);
                return err_at(err, "%s/after", item->pointer);
            }
            if (node != NULL && parent != NULL)
                list_append(&node->parents, parent);
        }
        if (node != NULL)
            list_append(&all, node);
    }

    struct list cycle = step_find_cycle(&all);

    return cycle.count == 0 ? RC_OK : refuse_cycle(&cycle, err);
}

enum rc new_steps_check(struct new_steps *steps, struct txn *txn, const struct batch *batch,
                        const struct new_members *members, struct err *err)
{
    struct map nodes = map_in(txn->arena);

    steps->items = &members->steps;
    if (steps->items->count == 0)
        return RC_OK;
    if (check_size(batch, steps->items, err) != RC_OK)
        return err->rc;

    steps->by_name = find_stored(txn, batch, steps->items);
    return check_names(steps, &nodes, err) != RC_OK ? err->rc : check_links(steps, &nodes, err);
}

enum rc new_steps_check_keys(const struct new_steps *steps, struct err *err)
{
    LIST_EACH (struct new_step, item, steps->items) {
        if (!item->draft->creation.is_new) {
            err_coded(err, RC_CONFLICT, "key_conflict",
                      "the key \"%s\" is already in use, and a step cannot be left out as a repeat",
                      item->draft->creation.key);
            return err_at(err, "%s/key", item->pointer);
        }
    }
    return RC_OK;
}

/* Appends the step's links, and returns its struct step_parents. */
static struct step_parents *link_to_parents(const struct new_steps *steps, struct step *step,
                                            const struct list *after, struct list *links)
{
    struct step_parents *row = arena_alloc(links->arena, sizeof *row);
    struct buf parents = buf_in(links->arena);

    json_begin_object(&parents, NULL);
    LIST_EACH (const char, name, after) {
        const struct step *parent = map_get(&steps->by_name, slice_of(name));
        struct step_link *link = arena_alloc(links->arena, sizeof *link);

        *link = (struct step_link){ parent->id, step->id };
        list_append(links, link);
        step_add_parent(step, parent);
        json_put_name(&parents, slice_of(name));
        json_put_int(&parents, NULL, parent->id);
    }
    json_end_object(&parents);
    *row = (struct step_parents){ step->id, buf_text(&parents) };
    return row;
}

void new_steps_store(struct new_steps *steps, struct txn *txn, struct batch *batch)
{
    struct list made = list_in(txn->arena);
    struct list links = list_in(txn->arena);
    struct list parents = list_in(txn->arena);

    LIST_EACH (struct new_step, item, steps->items) {
        struct step *step = arena_alloc(txn->arena, sizeof *step);

        *step = (struct step){
            .id = item->draft->creation.id,
            .batch_id = batch->id,
            .name = text_or(item->draft->step, ""),
            .delay_ms = item->draft->delay_ms,
        };
        list_append(&made, step);
        if (item->draft->step != NULL)
            map_put(&steps->by_name, slice_of(step->name), step);
    }
    for (size_t i = 0; i < made.count; i++) {
        const struct new_step *item = list_at(steps->items, i);

        if (item->after.count > 0)
            list_append(&parents, link_to_parents(steps, made.items[i], &item->after, &links));
    }
    step_store_insert(txn, &made, &links, &parents);
    batch->step_count += (int64_t)made.count;
    batch->link_count += (int64_t)links.count;
}
