#include "api/metrics.h"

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
