/* files.h - files that are stored once, in chunks. What takes a transaction is for engine threads.
 *
 * A file's id is a digest of its tenant, name and content, so storing it again adds nothing. Its
 * row counts the records that use it. A file without any is deleted a day after its upload. */
#ifndef CORE_FILES_FILES_H
#define CORE_FILES_FILES_H

#include "core/api/request.h"
#include "core/engine/engine.h"
#include "core/engine/txn.h"
#include "db/table.h"

#define FILE_ID_SIZE 32
#define FILE_MAX_NAME 255
#define FILE_CHUNK_SIZE (256 * KIB)

/* These counters have the number and the bytes of each tenant's files. */
#define FILE_COUNTS "files"

enum {
    COUNT_OF_FILES,
    COUNT_OF_FILE_BYTES,
};

struct stored_file {
    const char *id;
    const char *tenant;
    const char *name; /* It is NULL if the file came inside another record. */
    int64_t size;
    int64_t stored_size; /* It is below `size` while the file is being stored. */
    int64_t use_count;
    int64_t created_at;
    int64_t kept_until; /* whether or not it is used */
    int64_t prune_at;   /* It is 0 while the file is used. */
};

/* `name` may be NULL. Any thread may call these two. */
const char *file_id_of(struct arena *arena, const char *tenant, const char *name,
                       struct slice content);

/* Reads a file's name, without any folders before it. Returns NULL if it is absent. */
const char *file_read_name(struct fields *fields, const char *field);

/* Returns NULL unless the tenant has the whole file. */
struct stored_file *files_find(struct txn *txn, const char *tenant, const char *id,
                               enum db_locking locking);

/* Stores up to `max_size` more bytes of a file, and returns its locked row. `model` has the id, the
 * tenant and the name, and may have `kept_until`. */
const struct stored_file *files_store(struct txn *txn, struct stored_file model,
                                      struct slice content, size_t max_size);

/* Adds `change` to the use count of a file, once for each time that `ids` has it. */
void files_count_uses(struct txn *txn, const struct list *ids, int64_t change);

/* Deletes now those of the files that nothing uses, and returns how many. */
size_t files_delete_unused(struct txn *txn, const struct list *ids);

/* Deletes a few files whose time has come, and returns whether there may be more. */
bool files_prune(struct txn *txn);

/* Returns up to `limit` of a tenant's files, in the order of their ids. */
struct list files_list(struct txn *txn, const char *tenant, const char *after_id, size_t limit);
int64_t files_count_chunks(struct txn *txn, const char *id);

/* Returns the chunk that holds the byte at `offset`, or absent if there is none. */
struct slice files_read_chunk(struct txn *txn, const char *id, int64_t offset);

/* Copies up to `size` bytes from `offset` on, for a thread that may wait. It keeps one chunk in
 * memory, and returns 0 if it cannot read that. file_reader_fini frees the chunk. */
struct file_reader {
    struct engine *engine;
    const char *id;

    /* These start as zeros. */
    char *chunk;
    int64_t chunk_offset;
    size_t chunk_size;
    bool has_store_failed; /* A read has failed for a reason that is not the file's. */
};

size_t file_reader_read(struct file_reader *reader, int64_t offset, char *into, size_t size);
void file_reader_fini(struct file_reader *reader);

#endif
