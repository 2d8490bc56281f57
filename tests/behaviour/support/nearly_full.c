/* Preloaded into bida: every disk has only a little room left. */
#include <sys/statvfs.h>

#define BLOCK_SIZE 4096
#define FREE_BLOCKS 100000

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved
int statvfs(const char *path, struct statvfs *disk)
{
    (void)path;
    *disk = (struct statvfs){ .f_frsize = BLOCK_SIZE, .f_bavail = FREE_BLOCKS };
    return 0;
}
