#include "base/text/mask.h"
#include "base/text/text.h"
#include "core/jobs/rules/history.h"
#include "core/jobs/store/job_store.h"
#include "messages/delivery/delivery.h"
#include "messages/policy/suppressions.h"

/* The note stays after that address has been erased, so it is masked. */
static void note_skipped(struct txn *txn, struct job *job, const char *actor, const char *why)
{
    job->actions = history_add_action(txn->arena, job, txn->now_ms, "skip_copy", actor,
                                      mask_contacts(txn->arena, why));
}

/* Returns a message for each distinct address that is to get a copy. */
static struct list copies_of(struct arena *arena, const struct message *message,
                             const struct extras *extras)
{
    struct list copies = list_in(arena);
    struct map seen = map_in(arena);

    LIST_EACH (struct named_address, named, &extras->addresses) {
        if (!named_address_gets_copy(named) || text_is(named->address, message->recipient) ||
            map_get(&seen, slice_of(named->address)) != NULL)
            continue;

        struct message *copy = arena_alloc(arena, sizeof *copy);

        *copy = *message;
        copy->recipient = named->address;
        map_put(&seen, slice_of(named->address), copy);
        list_append(&copies, copy);
    }
    return copies;
}

struct list copies_choose(struct txn *txn, const struct message *message,
                          const struct extras *extras)
{
    struct list copies = copies_of(txn->arena, message, extras);
    struct list chosen = list_in(txn->arena);

    if (copies.count == 0)
        return chosen;

    struct map suppressions = suppressions_load(txn, &copies);

    LIST_EACH (struct message, copy, &copies) {
        if (suppressions_check(&suppressions, copy) == NULL)
            list_append(&chosen, copy->recipient);
        else if (job_is_untried(message->job->original))
            note_skipped(txn, message->job, "suppressions",
                         arena_printf(txn->arena, "%s is suppressed", copy->recipient));
    }
    return chosen;
}

void copies_note_refused(const struct messages *messages, struct txn *txn,
                         const struct outgoing *outgoing)
{
    struct job *job = list_first(job_store_fetch(txn, DB_ARGS(db_int(outgoing->id)), DB_LOCK));

    if (job == NULL)
        return;

    LIST_EACH (const char, refusal, &outgoing->refused_copies)
        note_skipped(txn, job, outgoing->provider->name, refusal);
    jobs_save_one(messages->jobs, txn, job);
}
