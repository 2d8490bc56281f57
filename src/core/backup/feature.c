/* Reads the backup's settings, and plugs it into the server with its alert and its metrics. */
#include <limits.h>

#include "base/text/text.h"
#include "core/alerts/alerts.h"
#include "core/backup/backup.h"

#define NO_BACKUP "none"
#define MAX_KEY_SIZE 1000
#define DEFAULT_KEEP_MS (7 * DAY_MS)

static const struct setting backup_settings[] = {
    { "to", "A folder, or s3://bucket/prefix. With \"none\", the package makes no daily backup.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { "keep", "How far back a restore can go.",
      SETTING_DURATION(SECOND_MS, 10 * YEAR_MS, DEFAULT_KEEP_MS) },
    { "every", "How often the changes are copied. A lost disk takes about this much work with it.",
      SETTING_DURATION(100, DAY_MS, SECOND_MS) },
    { "alert_after", "An alert is raised when a copy is this late.",
      SETTING_DURATION(100, YEAR_MS, 5 * MINUTE_MS) },
    { "endpoint", "The URL of the bucket's service, if that is not Amazon's.",
      SETTING_TEXT(PATH_MAX, NULL) },
    { "region", "The bucket's region.", SETTING_TEXT(MAX_KEY_SIZE, "us-east-1") },
    { "access_key", "The id of a key that may list, read, write and delete in the bucket.",
      SETTING_TEXT(MAX_KEY_SIZE, NULL) },
    { "secret_key", "The secret of that key.", SETTING_TEXT(MAX_KEY_SIZE, NULL) },
    { "addressing",
      "Whether the bucket's name goes in the URL's path, or in its host. With auto, it goes in "
      "the path for an IP address or a host without a dot.",
      SETTING_CHOICE(s3_style_names, S3_STYLE_AUTO) },
    { 0 },
};

static const struct setting settings[] = {
    { "backup", "Where bida copies a SQLite store all the time.",
      SETTING_SECTION(backup_settings) },
    { 0 },
};

static void read_target(struct target *target, struct fields *section)
{
    target->place = setting_text(section, "to");
    target->endpoint = setting_text(section, "endpoint");
    target->region = setting_text(section, "region");
    target->access_key = setting_text(section, "access_key");
    target->secret_key = setting_text(section, "secret_key");
    target->style = setting_int(section, "addressing");

    if (section->present_count > 0)
        fields_require(section, "to");
    if (target->place != NULL && text_starts_with(target->place, S3_SCHEME)) {
        fields_require(section, "access_key");
        fields_require(section, "secret_key");
    } else if (target->endpoint != NULL || target->access_key != NULL) {
        fields_refuse(section, "to", "must start with s3:// if there is an endpoint or a key");
    }
}

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct backup *backup = AS_FEATURE(backup, self);
    struct target *target = &backup->target;
    struct fields section;
    struct err err;

    backup->node = node;
    backup->store_path = db_file_of(node->arena, node->store_url);
    fields_open_child(&section, &file->root, "backup");
    read_target(target, &section);
    backup->keep_ms = setting_int(&section, "keep");
    backup->every_ms = setting_int(&section, "every");
    backup->alert_after_ms = setting_int(&section, "alert_after");

    if (text_is(target->place, NO_BACKUP)) {
        target->place = NULL;
    } else if (target->place == NULL && backup->store_path != NULL) {
        target->place = node->daily_backup_folder;
        backup->every_ms = DAY_MS;
    } else if (target->place != NULL && backup->store_path == NULL) {
        fields_refuse(&section, "to",
                      "is only for a SQLite store; back up a database server with its own tools");
    }
    if (target->place != NULL && target_init(target, node->arena, &err) != RC_OK)
        fields_refuse(&section, "to", "cannot be used: %s", err.detail);
    fields_close(&section);
}

static int64_t lag_ms(const struct backup *backup)
{
    return clock_steady_ms() - backup->whole_at_ms;
}

static struct err latest_fault(struct backup *backup)
{
    pthread_mutex_lock(&backup->fault_lock);

    struct err fault = backup->fault;

    pthread_mutex_unlock(&backup->fault_lock);
    return fault;
}

/* This is apart from the uploader, which may be waiting for the target. */
static void run_watch(struct txn *txn, struct op *op)
{
    struct backup *backup = AS_FEATURE(backup, op->context);
    struct alert_draft draft = { .cause = { NULL, "backup_behind", "" }, .subject = "backup" };

    if (txn->is_stopping)
        return;

    /* Before the first copy, the lag counts from the start, and the copy is due at once. */
    int64_t allowed_ms = backup->has_been_whole ? backup->every_ms : 0;
    struct err fault = latest_fault(backup);
    bool is_late = lag_ms(backup) > allowed_ms + backup->alert_after_ms;

    if (backup->target.place != NULL && (is_late || fault.rc == RC_CONFLICT)) {
        draft.detail = arena_printf(
            txn->arena, "The backup to %s has fallen behind: %s", backup->target.place,
            fault.rc != RC_OK ? fault.detail : "it cannot copy as fast as the store changes");
        alerts_raise(backup->node->alerts, txn, draft);
    } else if (backup->has_been_whole || backup->target.place == NULL) {
        alerts_resolve(txn, draft.cause);
    }
    if (backup->target.place != NULL)
        txn_wait(op, 0, min_i64(backup->alert_after_ms / 2, 10 * SECOND_MS));
}

static void start(void *self)
{
    static const struct op_kind watch_kind = { .run = run_watch };
    struct backup *backup = AS_FEATURE(backup, self);

    pthread_mutex_init(&backup->fault_lock, NULL);
    backup->whole_at_ms = clock_steady_ms();

    /* With no backup, it runs once, to end an alert that an earlier run has left. */
    backup->watcher =
        (struct op){ .kind = &watch_kind, .context = backup, .retries_on_failure = true };
    engine_submit(backup->node->engine, &backup->watcher);
    if (backup->target.place != NULL)
        uploader_start(backup);
}

static void stop(void *self)
{
    uploader_stop(AS_FEATURE(backup, self));
}

static void fini(void *self)
{
    struct backup *backup = AS_FEATURE(backup, self);

    position_save(backup);
    generation_end(&backup->current);
    generation_end(&backup->next);
    page_tracker_fini(&backup->tracker);
}

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    const struct backup *backup = AS_FEATURE(backup, self);

    (void)txn;
    if (backup->target.place == NULL)
        return;
    metrics_put_single(out, "bida_backup_lag_seconds", "gauge",
                       "How old the newest state is that the backup can restore.",
                       (double)lag_ms(backup) / SECOND_MS);
    metrics_put_single(out, "bida_backup_bytes_total", "counter", "Bytes written to the backup.",
                       (double)backup->bytes_written);
    metrics_put_single(out, "bida_backup_failures_total", "counter",
                       "Tries to copy to the backup that failed.", (double)backup->failure_count);
}

const struct feature backup_feature = {
    .name = "backup",
    .size = sizeof(struct backup),
    .settings = settings,
    .configure = configure,
    .write_metrics = write_metrics,
    .start = start,
    .stop = stop,
    .fini = fini,
};
