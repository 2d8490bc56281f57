#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "transports/beanstalk/internal.h"
#include "transports/beanstalk/protocol/reply.h"

/* This is the version of beanstalkd whose protocol bida speaks. */
#define PROTOCOL_VERSION "1.12"

static void put_tube_counts(struct buf *yaml, const struct tube_counts *counts)
{
    yaml_put_int(yaml, "current-jobs-urgent", counts->urgent);
    yaml_put_int(yaml, "current-jobs-ready", counts->ready);
    yaml_put_int(yaml, "current-jobs-reserved", counts->reserved);
    yaml_put_int(yaml, "current-jobs-delayed", counts->delayed);
    yaml_put_int(yaml, "current-jobs-buried", counts->buried);
}

static void put_tube(struct buf *yaml, const struct tube *tube, const struct tube_counts *counts)
{
    yaml_put_text(yaml, "name", counts->tube);
    put_tube_counts(yaml, counts);
    yaml_put_int(yaml, "total-jobs", tube->puts);
    yaml_put_int(yaml, "current-using", tube->users);
    yaml_put_int(yaml, "current-watching", tube->watchers);
    yaml_put_int(yaml, "current-waiting", tube->waiting);
    yaml_put_int(yaml, "cmd-delete", tube->deletes);
    yaml_put_int(yaml, "cmd-pause-tube", tube->pauses);
    yaml_put_int(yaml, "pause", counts->pause);
    yaml_put_int(yaml, "pause-time-left", counts->pause_left);
}

/* A queue may have a name that the protocol does not allow. Pheanstalk throws an exception if a
 * list has such a name. */
static bool is_protocol_name(const char *name)
{
    return *name != '-' && strchr(name, ':') == NULL;
}

static int by_name(const void *name, const void *other)
{
    return strcmp(*(const char *const *)name, *(const char *const *)other);
}

static struct list tube_names(const struct listener_stats *stats, const struct command_op *cmd)
{
    struct list names = list_in(cmd->arena);
    GHashTableIter tubes;
    void *tube;

    g_hash_table_iter_init(&tubes, stats->tubes);
    while (g_hash_table_iter_next(&tubes, NULL, &tube)) {
        if (tube_is_known(tube))
            list_append(&names, ((struct tube *)tube)->name);
    }
    LIST_EACH (struct tube_counts, counts, &cmd->all_counts) {
        if (!tube_is_known(listener_stats_find(stats, counts->tube)))
            list_append(&names, counts->tube);
    }
    qsort(list_slots(&names), names.count, sizeof(void *), by_name);
    return names;
}

static void put_activity(struct buf *yaml, const struct listener_stats *stats,
                         const struct command_op *cmd)
{
    struct tube_counts all = { 0 };

    LIST_EACH (struct tube_counts, counts, &cmd->all_counts) {
        all.urgent += counts->urgent;
        all.ready += counts->ready;
        all.reserved += counts->reserved;
        all.delayed += counts->delayed;
        all.buried += counts->buried;
    }
    put_tube_counts(yaml, &all);
    for (enum verb verb = 0; verb <= VERB_PAUSE_TUBE; verb++) {
        yaml_put_int(yaml, arena_printf(yaml->arena, "cmd-%s", verb_name(verb)),
                     stats->commands[verb]);
    }
    yaml_put_int(yaml, "job-timeouts", cmd->timeouts);
    yaml_put_int(yaml, "total-jobs", stats->total_jobs);
    yaml_put_int(yaml, "max-job-size", JOB_MAX_PAYLOAD);
    yaml_put_int(yaml, "current-tubes", (int64_t)tube_names(stats, cmd).count);
    yaml_put_int(yaml, "current-connections", stats->connections);
    yaml_put_int(yaml, "current-producers", stats->producers);
    yaml_put_int(yaml, "current-workers", stats->workers);
    yaml_put_int(yaml, "current-waiting", stats->waiting);
    yaml_put_int(yaml, "total-connections", stats->total_connections);
}

static void put_seconds(struct buf *yaml, const char *key, struct timeval time)
{
    yaml_put_text(yaml, key, arena_printf(yaml->arena, "%ld.%06ld", time.tv_sec, time.tv_usec));
}

static void put_process(struct buf *yaml, const struct listener_stats *stats, bool is_draining)
{
    /* There is no binlog, but clients fail when a key is missing. */
    static const char *const binlog_keys[] = {
        "binlog-oldest-index",    "binlog-current-index", "binlog-records-migrated",
        "binlog-records-written", "binlog-max-size",
    };
    /* Without quotes, a client may read the id as a number. */
    const char *quoted_id = arena_printf(yaml->arena, "\"%s\"", stats->id);
    struct rusage usage;
    struct utsname system;

    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && uname(&system) == 0);
    yaml_put_int(yaml, "pid", getpid());
    yaml_put_text(yaml, "version", "\"" PROTOCOL_VERSION "+bida." BIDA_VERSION "\"");
    put_seconds(yaml, "rusage-utime", usage.ru_utime);
    put_seconds(yaml, "rusage-stime", usage.ru_stime);
    yaml_put_int(yaml, "uptime", (clock_steady_ms() - stats->started_at_ms) / SECOND_MS);
    for (size_t i = 0; i < COUNT_OF(binlog_keys); i++)
        yaml_put_int(yaml, binlog_keys[i], 0);
    yaml_put_text(yaml, "draining", is_draining ? "true" : "false");
    yaml_put_text(yaml, "id", quoted_id);
    yaml_put_text(yaml, "hostname", system.nodename);
    yaml_put_text(yaml, "os", system.sysname);
    yaml_put_text(yaml, "platform", system.machine);
}

void stats_reply(const struct listener_stats *stats, bool is_draining, struct command_op *cmd)
{
    static const struct tube unknown_tube;
    struct buf yaml = yaml_begin(cmd->arena);

    if (cmd->command.verb == VERB_STATS) {
        put_activity(&yaml, stats, cmd);
        put_process(&yaml, stats, is_draining);
    } else if (cmd->command.verb == VERB_LIST_TUBES) {
        struct list names = tube_names(stats, cmd);

        LIST_EACH (const char, name, &names) {
            if (is_protocol_name(name))
                yaml_put_item(&yaml, name);
        }
    } else {
        const struct tube_counts *counts = list_at(&cmd->all_counts, 0);
        const struct tube *tube = listener_stats_find(stats, counts->tube);

        if (!tube_is_known(tube) && tube_counts_is_empty(counts)) {
            reply_line(&cmd->op.reply, "NOT_FOUND");
            return;
        }
        put_tube(&yaml, tube != NULL ? tube : &unknown_tube, counts);
    }
    reply_yaml(&cmd->op.reply, &yaml);
}
