#include "core/node/node.h"

void node_warn(struct node *node, const char *format, ...)
{
    struct buf sentence = buf_in(node->arena);
    va_list args;

    va_start(args, format);
    buf_vprintf(&sentence, format, args);
    va_end(args);
    list_append(&node->warnings, buf_text(&sentence));
}

void node_check_tenant(struct node *node, const char *tenant, const char *what, const char *name)
{
    LIST_EACH (const char, known, node->tenants) {
        if (strcmp(known, tenant) == 0)
            return;
    }
    node_warn(node, "%s %s belongs to the tenant %s, which has no token", what, name, tenant);
}
