#include "core/api/metrics.h"

#include "core/engine/counters.h"

struct list metrics_counts(struct txn *txn, const char *kind)
{
    struct list all = counters_list(txn, kind, NULL);
    struct list kept = list_in(txn->arena);
    struct counts *others = NULL;
    const char *tenant = "";
    size_t count = 0;

    LIST_EACH (struct counts, counts, &all) {
        if (strcmp(counts->tenant, tenant) != 0) {
            tenant = counts->tenant;
            count = 0;
            others = NULL;
        }
        if (counts->subject[0] == METRICS_OTHER_SUBJECTS[0] || count++ < METRICS_MAX_SUBJECTS) {
            list_append(&kept, counts);
        } else if (others == NULL) {
            others = counts;
            others->subject = METRICS_OTHER_SUBJECTS;
            list_append(&kept, others);
        } else {
            for (size_t state = 0; state < COUNTER_STATES; state++)
                others->of[state] += counts->of[state];
        }
    }
    return kept;
}

void metrics_describe(struct buf *out, const char *name, const char *type, const char *help)
{
    buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_put(struct buf *out, const char *name, const char *const *labels, double value)
{
    buf_add_text(out, name);
    for (size_t i = 0; labels != NULL && labels[i] != NULL; i += 2)
        buf_printf(out, "%c%s=\"%s\"", i == 0 ? '{' : ',', labels[i], labels[i + 1]);
    buf_printf(out, "%s %.15g\n", labels == NULL ? "" : "}", value);
}

void metrics_put_single(struct buf *out, const char *name, const char *type, const char *help,
                        double value)
{
    metrics_describe(out, name, type, help);
    metrics_put(out, name, NULL, value);
}
