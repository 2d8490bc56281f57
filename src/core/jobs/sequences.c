#include "core/jobs/sequences.h"

#include "core/jobs/store/job_store.h"
#include "core/jobs/store/sequence_store.h"

enum change_type {
    CHANGE_JOIN,
    CHANGE_LEAVE,
    CHANGE_HOLD,
    CHANGE_END_HOLD,
};

struct change {
    enum change_type type;
    enum blocker kind;
    const char *sequence_name;
    int64_t entry_id;
    const struct job *job;
};

struct noted_changes {
    struct jobs *jobs;
    struct list changes;
};

/* A sequence that a transaction changes. */
struct touched {
    struct sequence *sequence;
    struct sequence before;
    const struct change *example; /* tells its kind, and its jobs' tenant, queue and group */
    bool has_new_first;
};

struct update {
    struct jobs *jobs;
    struct txn *txn;
    struct list touched;
    struct map touched_by_name;
    struct list entries;
    struct map entries_by_id;
};

static void lock_sequences(struct update *update, const struct list *changes)
{
    struct arena *arena = update->txn->arena;
    struct list names = list_in(arena);

    LIST_EACH (struct change, change, changes)
        list_append(&names, change->sequence_name);

    struct map locked = sequence_store_lock(update->txn, &names);

    LIST_EACH (struct change, change, changes) {
        struct slice name = slice_of(change->sequence_name);

        if (map_get(&update->touched_by_name, name) != NULL)
            continue;

        struct sequence *sequence = map_get(&locked, name);
        struct touched *touched = arena_alloc(arena, sizeof *touched);

        *touched = (struct touched){ .sequence = sequence, .before = *sequence, .example = change };
        map_put(&update->touched_by_name, name, touched);
        list_append(&update->touched, touched);
    }
}

static struct touched *touched_by(const struct update *update, const struct change *change)
{
    return map_get(&update->touched_by_name, slice_of(change->sequence_name));
}

static void add_entry(struct update *update, struct sequence_entry *entry)
{
    map_put_id(&update->entries_by_id, entry->id, entry);
    list_append(&update->entries, entry);
}

static void want_entry(const struct update *update, struct db_args *ids, int64_t id)
{
    if (map_get_id(&update->entries_by_id, id) == NULL)
        db_args_add(ids, db_int(id));
}

static void load_entries(struct update *update, struct db_args ids)
{
    struct list found = sequence_store_entries(update->txn, ids);

    LIST_EACH (struct sequence_entry, entry, &found)
        add_entry(update, entry);
}

/* Loads the entries that leave and their neighbours, and those that others will be added after. */
static void load_affected_entries(struct update *update, const struct list *changes)
{
    struct db_args leaving = db_args_in(update->txn->arena, changes->count);
    struct db_args nearby = db_args_in(update->txn->arena, 3 * changes->count);

    LIST_EACH (struct change, change, changes) {
        if (change->type == CHANGE_LEAVE)
            want_entry(update, &leaving, change->entry_id);
    }
    load_entries(update, leaving);

    LIST_EACH (struct sequence_entry, entry, &update->entries) {
        want_entry(update, &nearby, entry->previous_id);
        want_entry(update, &nearby, entry->next_id);
    }
    LIST_EACH (struct change, change, changes) {
        if (change->type == CHANGE_JOIN)
            want_entry(update, &nearby, touched_by(update, change)->sequence->last_id);
    }
    load_entries(update, nearby);
}

static void apply_change(struct update *update, const struct change *change)
{
    struct touched *touched = touched_by(update, change);
    struct sequence *sequence = touched->sequence;
    struct sequence_entry *entry = map_get_id(&update->entries_by_id, change->entry_id);
    int64_t first_id = sequence->first_id;

    if (change->type == CHANGE_JOIN && entry == NULL) {
        entry = arena_zalloc(update->txn->arena, sizeof *entry);
        entry->id = change->entry_id;
        add_entry(update, entry);
    }

    if (change->type == CHANGE_JOIN)
        sequence_append(sequence, &update->entries_by_id, entry);
    else if (change->type != CHANGE_LEAVE)
        sequence->is_held = change->type == CHANGE_HOLD;
    else if (entry != NULL)
        sequence_remove(sequence, &update->entries_by_id, entry);
    touched->has_new_first = touched->has_new_first || sequence->first_id != first_id;
}

static void unblock_first_jobs(const struct update *update)
{
    struct txn *txn = update->txn;
    struct db_args ids = db_args_in(txn->arena, update->touched.count);

    LIST_EACH (struct touched, touched, &update->touched) {
        if (touched->has_new_first)
            db_args_add(&ids, db_int(sequence_job_id(touched->sequence->first_id)));
    }
    db_ids_make_distinct(&ids);

    struct list firsts = job_store_lock_at_once(txn, ids);
    struct map by_id = map_by_id(&firsts);

    LIST_EACH (struct touched, touched, &update->touched) {
        struct job *job = map_get_id(&by_id, sequence_job_id(touched->sequence->first_id));

        if (job != NULL && touched->has_new_first)
            job_unblock(job, moment_of(txn), touched->example->kind, txn->now_ms);
    }
    jobs_save(update->jobs, txn, &firsts);
}

static void tell_observers(const struct update *update, const struct touched *touched)
{
    const struct sequence *sequence = touched->sequence;
    bool is_stuck = sequence_is_stuck(sequence);

    if (is_stuck == sequence_is_stuck(&touched->before) && !(is_stuck && touched->has_new_first))
        return;
    LIST_EACH (struct job_observer, observer, &update->jobs->observers) {
        if (observer->group_held != NULL)
            observer->group_held(observer->context, update->txn, touched->example->job,
                                 is_stuck ? sequence_job_id(sequence->first_id) : 0);
    }
}

static void apply_noted(struct txn *txn, void *subject)
{
    struct noted_changes *noted = subject;
    struct list changes = noted->changes;
    struct list sequences = list_in(txn->arena);
    struct update update = {
        .jobs = noted->jobs,
        .txn = txn,
        .touched = list_in(txn->arena),
        .touched_by_name = map_in(txn->arena),
        .entries = list_in(txn->arena),
        .entries_by_id = map_in(txn->arena),
    };

    noted->changes = list_in(txn->arena);
    lock_sequences(&update, &changes);
    load_affected_entries(&update, &changes);
    LIST_EACH (struct change, change, &changes)
        apply_change(&update, change);

    LIST_EACH (struct touched, touched, &update.touched) {
        list_append(&sequences, touched->sequence);
        tell_observers(&update, touched);
    }
    sequence_store_save_entries(txn, &update.entries);
    sequence_store_save(txn, &sequences);
    unblock_first_jobs(&update);
}

void sequences_apply(struct txn *txn)
{
    struct noted_changes *noted = txn_deferred_subject(txn, apply_noted);

    if (noted != NULL)
        apply_noted(txn, noted);
}

static void note(struct jobs *jobs, struct txn *txn, const struct job *job, enum change_type type,
                 enum blocker kind)
{
    struct noted_changes *noted = txn_deferred_subject(txn, apply_noted);
    const char *name = sequence_name(txn->arena, job, kind);

    if (name == NULL)
        return;
    if (noted == NULL) {
        noted = arena_alloc(txn->arena, sizeof *noted);
        *noted = (struct noted_changes){ jobs, list_in(txn->arena) };
        txn_defer(txn, SEQUENCES_STAGE, apply_noted, noted);
    }

    struct change *change = arena_alloc(txn->arena, sizeof *change);

    *change = (struct change){ type, kind, name, sequence_entry_id(job->id, kind), job };
    list_append(&noted->changes, change);
}

static void note_for_both(struct jobs *jobs, struct txn *txn, const struct job *job,
                          enum change_type type)
{
    note(jobs, txn, job, type, BLOCKED_BY_GROUP);
    note(jobs, txn, job, type, BLOCKED_BY_UNIQUE);
}

static bool is_in_sequence(const struct job *job)
{
    return job != NULL && (job->flags & JOB_IS_IN_SEQUENCE) != 0;
}

static bool holds_its_group(const struct jobs *jobs, const struct job *job)
{
    return job->state == JOB_FAILED && job->group != NULL &&
           jobs_queue(jobs, job->tenant, job->queue)->on_group_failure == GROUP_FAILURE_HOLD;
}

void sequences_note_saving(struct jobs *jobs, struct txn *txn, struct job *job)
{
    const struct job *before = job->original;

    if (job_state_is_final(job->state) && !holds_its_group(jobs, job)) {
        job->flags &= ~JOB_IS_IN_SEQUENCE;
        job->blocked_by &= BLOCKED_BY_STEPS;
    }

    if (is_in_sequence(before) && !is_in_sequence(job)) {
        note_for_both(jobs, txn, job, CHANGE_LEAVE);
    } else if (!is_in_sequence(job) && job->is_due) {
        job->flags |= JOB_IS_IN_SEQUENCE;
        job_block(job, (job->group != NULL ? BLOCKED_BY_GROUP : 0) |
                           (job->unique != NULL ? BLOCKED_BY_UNIQUE : 0));
        note_for_both(jobs, txn, job, CHANGE_JOIN);
    } else if (is_in_sequence(before) &&
               (before->state == JOB_FAILED) != (job->state == JOB_FAILED)) {
        note(jobs, txn, job, job->state == JOB_FAILED ? CHANGE_HOLD : CHANGE_END_HOLD,
             BLOCKED_BY_GROUP);
    }
}

void sequences_note_deleting(struct jobs *jobs, struct txn *txn, const struct job *job)
{
    if (is_in_sequence(job))
        note_for_both(jobs, txn, job, CHANGE_LEAVE);
}

void sequences_end_holds(struct jobs *jobs, struct txn *txn)
{
    LIST_EACH (struct queue, queue, &jobs->settings->queues) {
        if (queue->on_group_failure != GROUP_FAILURE_CONTINUE)
            continue;

        struct list holding = job_store_holding_groups(txn, queue->tenant, queue->name);

        jobs_save(jobs, txn, &holding);
    }
}

int64_t sequences_find_blocker(struct txn *txn, const struct job *job)
{
    enum blocker kind =
        (job->blocked_by & BLOCKED_BY_GROUP) != 0 ? BLOCKED_BY_GROUP : BLOCKED_BY_UNIQUE;

    return (job->blocked_by & kind) == 0
               ? 0
               : sequence_store_first_job(txn, sequence_name(txn->arena, job, kind));
}
