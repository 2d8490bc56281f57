#include "base/base.h"

#include <stdio.h>
#include <stdlib.h>

void base_abort(const char *file, int line, const char *condition)
{
    fprintf(stderr, "bida: internal check failed at %s:%d: %s\n", file, line, condition);
    abort();
}
