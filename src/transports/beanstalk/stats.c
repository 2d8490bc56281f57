#include "transports/beanstalk/stats.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "transports/beanstalk/protocol/reply.h"

/* The beanstalkd whose protocol this is. */
#define PROTOCOL_VERSION "1.12"

static void put_tube_counts(struct buf *yaml, const struct tube_counts *tube_counts)
{
    yaml_put_int(yaml, "current-jobs-urgent", tube_counts->urgent);
    yaml_put_int(yaml, "current-jobs-ready", tube_counts->ready);
    yaml_put_int(yaml, "current-jobs-reserved", tube_counts->reserved);
    yaml_put_int(yaml, "current-jobs-delayed", tube_counts->delayed);
    yaml_put_int(yaml, "current-jobs-buried", tube_counts->buried);
}

static void put_tube(struct buf *yaml, const struct tube *tube,
                     const struct tube_counts *tube_counts)
{
    yaml_put_text(yaml, "name", tube_counts->tube);
    put_tube_counts(yaml, tube_counts);
    yaml_put_int(yaml, "total-jobs", tube->puts);
    yaml_put_int(yaml, "current-using", tube->users);
    yaml_put_int(yaml, "current-watching", tube->watchers);
    yaml_put_int(yaml, "current-waiting", tube->waiting);
    yaml_put_int(yaml, "cmd-delete", tube->deletes);
    yaml_put_int(yaml, "cmd-pause-tube", tube->pauses);
    yaml_put_int(yaml, "pause", tube_counts->pause);
    yaml_put_int(yaml, "pause-time-left", tube_counts->pause_left);
}

/* A queue may have a name that the protocol does not allow, and Pheanstalk throws on a list that
 * has one. */
static bool is_protocol_name(const char *name)
{
    return *name != '-' && strchr(name, ':') == NULL;
}

static int by_name(const void *name, const void *other)
{
    return strcmp(*(const char *const *)name, *(const char *const *)other);
}

static struct list tube_names(const struct listener_stats *listener_stats,
                              const struct command_op *command_op)
{
    struct list names = list_in(command_op->arena);
    GHashTableIter tubes;
    void *tube;

    g_hash_table_iter_init(&tubes, listener_stats->tubes);
    while (g_hash_table_iter_next(&tubes, NULL, &tube)) {
        if (tube_is_known(tube))
            list_append(&names, ((struct tube *)tube)->name);
    }
    LIST_EACH (struct tube_counts, tube_counts, &command_op->all_counts) {
        if (!tube_is_known(listener_stats_find(listener_stats, tube_counts->tube)))
            list_append(&names, tube_counts->tube);
    }
    qsort(list_slots(&names), names.count, sizeof(void *), by_name);
    return names;
}

static void put_work(struct buf *yaml, const struct listener_stats *listener_stats,
                     const struct command_op *command_op)
{
    struct tube_counts all = { 0 };

    LIST_EACH (struct tube_counts, tube_counts, &command_op->all_counts) {
        all.urgent += tube_counts->urgent;
        all.ready += tube_counts->ready;
        all.reserved += tube_counts->reserved;
        all.delayed += tube_counts->delayed;
        all.buried += tube_counts->buried;
    }
    put_tube_counts(yaml, &all);
    for (enum verb verb = 0; verb <= VERB_PAUSE_TUBE; verb++) {
        yaml_put_int(yaml, arena_printf(yaml->arena, "cmd-%s", verb_name(verb)),
                     listener_stats->commands[verb]);
    }
    yaml_put_int(yaml, "job-timeouts", command_op->timeouts);
    yaml_put_int(yaml, "total-jobs", listener_stats->total_jobs);
    yaml_put_int(yaml, "max-job-size", JOB_MAX_PAYLOAD);
    yaml_put_int(yaml, "current-tubes", (int64_t)tube_names(listener_stats, command_op).count);
    yaml_put_int(yaml, "current-connections", listener_stats->connections);
    yaml_put_int(yaml, "current-producers", listener_stats->producers);
    yaml_put_int(yaml, "current-workers", listener_stats->workers);
    yaml_put_int(yaml, "current-waiting", listener_stats->waiting);
    yaml_put_int(yaml, "total-connections", listener_stats->total_connections);
}

static void put_seconds(struct buf *yaml, const char *key, struct timeval time)
{
    yaml_put_text(yaml, key, arena_printf(yaml->arena, "%ld.%06ld", time.tv_sec, time.tv_usec));
}

static void put_process(struct buf *yaml, const struct listener_stats *listener_stats,
                        bool is_draining)
{
    /* There is no binlog, but clients fail when a key is missing. */
    static const char *const binlog_keys[] = {
        "binlog-oldest-index",    "binlog-current-index", "binlog-records-migrated",
        "binlog-records-written", "binlog-max-size",
    };
    struct rusage usage;
    struct utsname system;

    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0 && uname(&system) == 0);
    yaml_put_int(yaml, "pid", getpid());
    yaml_put_text(yaml, "version", "\"" PROTOCOL_VERSION "+bida." BIDA_VERSION "\"");
    put_seconds(yaml, "rusage-utime", usage.ru_utime);
    put_seconds(yaml, "rusage-stime", usage.ru_stime);
    yaml_put_int(yaml, "uptime", (clock_steady_ms() - listener_stats->started_at_ms) / SECOND_MS);
    for (size_t i = 0; i < COUNT_OF(binlog_keys); i++)
        yaml_put_int(yaml, binlog_keys[i], 0);
    yaml_put_text(yaml, "draining", is_draining ? "true" : "false");
    yaml_put_text(
        yaml, "id",
        arena_printf(yaml->arena, "\"%s\"", listener_stats->id)); /* or it may read as a number */
    yaml_put_text(yaml, "hostname", system.nodename);
    yaml_put_text(yaml, "os", system.sysname);
    yaml_put_text(yaml, "platform", system.machine);
}

void stats_reply(const struct listener_stats *listener_stats, bool is_draining,
                 struct command_op *command_op)
{
    static const struct tube unknown_tube;
    struct buf yaml = yaml_begin(command_op->arena);

    if (command_op->command.verb == VERB_STATS) {
        put_work(&yaml, listener_stats, command_op);
        put_process(&yaml, listener_stats, is_draining);
    } else if (command_op->command.verb == VERB_LIST_TUBES) {
        struct list names = tube_names(listener_stats, command_op);

        LIST_EACH (const char, name, &names) {
            if (is_protocol_name(name))
                yaml_put_item(&yaml, name);
        }
    } else {
        const struct tube_counts *tube_counts = list_at(&command_op->all_counts, 0);
        const struct tube *tube = listener_stats_find(listener_stats, tube_counts->tube);

        if (!tube_is_known(tube) && tube_counts_is_empty(tube_counts)) {
            reply_line(&command_op->op.reply, "NOT_FOUND");
            return;
        }
        put_tube(&yaml, tube != NULL ? tube : &unknown_tube, tube_counts);
    }
    reply_yaml(&command_op->op.reply, &yaml);
}
