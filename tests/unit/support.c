#include "support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

#define OPEN_FOLDERS 4

struct arena *scratch;

static uint64_t draws;
static char *folder;

int test_begin(void **state)
{
    (void)state;
    scratch = arena_new();
    draws = 0;
    folder = NULL;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int test_end(void **state)
{
    int result = folder == NULL ? 0 : nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH);

    (void)state;
    arena_free(scratch);
    return result;
}

int64_t random_below(int64_t count)
{
    return (int64_t)(hash_mix(++draws) % (uint64_t)count);
}

const char *temporary_path(const char *name)
{
    if (folder == NULL)
        folder = mkdtemp((char *)arena_strdup(scratch, "/tmp/bida-test-XXXXXX"));
    assert_non_null(folder);
    return arena_printf(scratch, "%s/%s", folder, name);
}
