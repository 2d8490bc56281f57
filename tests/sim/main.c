/* The simulator's command. Each run is a process of its own, so a run's leftovers end with it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/command.h"
#include "run.h"
#include "scenarios/scenario.h"
#include "world/client.h"

/* A run that takes this much real time is stuck in a loop. */
#define RUN_TIMEOUT_S 300

/* The runs add to these. */
struct totals {
    _Atomic int64_t simulated_ms;
    _Atomic int64_t crashes;
    _Atomic int64_t power_cuts;
};

struct run {
    const char *name;
    int64_t seed;
    void (*body)(void);
    pid_t process;
};

static struct totals *totals;

/* A crash abandons the server's memory on purpose. */
const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
    return "detect_leaks=0:quarantine_size_mb=16:malloc_context_size=0";
}

static void run_and_count(void *context)
{
    const struct run *run = context;

    if (run->body != run_random_work)
        machine_init(SCENARIO_DATE);
    run->body();
    trace("ends with no violation");
    totals->simulated_ms += sim_now_ms();
    totals->crashes += machine.crashes;
    totals->power_cuts += machine.power_cuts;
}

static void start_run(struct run *run, bool traces)
{
    run->process = fork();
    REQUIRE(run->process >= 0);
    if (run->process > 0)
        return;

    alarm(RUN_TIMEOUT_S);
    random_seed((uint64_t)run->seed);
    trace_start(run->name, traces);
    scheduler_run(run_and_count, run);
}

/* Returns whether the run that ends next has passed. */
static bool await_run(const struct list *runs)
{
    int status;
    pid_t process = wait(&status);

    LIST_EACH (struct run, run, runs) {
        if (run->process == process && status != 0)
            printf("FAILED: %s\n", run->name);
        if (run->process == process)
            run->process = 0;
    }
    return status == 0;
}

static void add_run(struct list *runs, const char *name, int64_t seed, void (*body)(void))
{
    struct run *run = NEW(run);

    *run = (struct run){ .name = name, .seed = seed, .body = body };
    list_append(runs, run);
}

/* Returns false if the word names no run. */
static bool add_runs(struct list *runs, const char *word)
{
    size_t count_before = runs->count;
    char *rest;
    int64_t first = strtoll(word, &rest, 10);
    int64_t last = *rest == '-' ? strtoll(rest + 1, &rest, 10) : first;

    for (int64_t seed = first; *rest == '\0' && seed <= last; seed++)
        add_run(runs, TEXT("seed %" PRId64, seed), seed, run_random_work);

    for (const struct scenario *const *table = scenario_tables; *table != NULL; table++) {
        for (const struct scenario *scenario = *table; scenario->name != NULL; scenario++) {
            if (text_is(word, "scenarios") || text_is(word, scenario->name))
                add_run(runs, scenario->name, 1, scenario->run);
        }
    }
    return runs->count > count_before;
}

static int64_t run_all(const struct invocation *call, const struct list *runs)
{
    int64_t most_at_once = strtoll(text_or(command_option(call, "jobs"), "1"), NULL, 10);
    bool keeps_going = command_option(call, "keep-going") != NULL;
    int64_t running = 0;
    int64_t failures = 0;

    for (size_t next = 0; running > 0 || (next < runs->count && (failures == 0 || keeps_going));) {
        if (next < runs->count && running < max_i64(most_at_once, 1) &&
            (failures == 0 || keeps_going)) {
            start_run(list_at(runs, next++), command_option(call, "trace") != NULL);
            running++;
        } else {
            failures += await_run(runs) ? 0 : 1;
            running--;
        }
    }
    return failures;
}

static enum exit_status run_command(struct invocation *call)
{
    struct list runs = list_in(run_arena());

    LIST_EACH (const char, word, &call->operands) {
        if (!add_runs(&runs, word))
            return command_misused(call, "%s is no seed, range of seeds or scenario", word);
    }
    if (runs.count == 0)
        return command_misused(call, "name the runs");

    setvbuf(stdout, NULL, _IOLBF, 0);
    totals = mmap(NULL, sizeof *totals, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    int64_t failures = run_all(call, &runs);

    printf("%" PRId64 " of %zu runs failed. Those that passed had %.1f days and %" PRId64
           " crashes, of which %" PRId64 " were power cuts.\n",
           failures, runs.count, (double)totals->simulated_ms / DAY_MS, (int64_t)totals->crashes,
           (int64_t)totals->power_cuts);
    return failures == 0 ? EXIT_DONE : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    static const struct command_option options[] = {
        { "trace", NULL, "print all that happens" },
        { "jobs", "N", "how many runs go at once; default 1" },
        { "keep-going", NULL, "go on after a run has failed" },
        { 0 },
    };
    static const struct command command = {
        .name = "sim",
        .summary = "Run the server in a simulated world",
        .operands = "(SEED | FIRST-LAST | SCENARIO | scenarios)...",
        .max_operands = SIZE_MAX,
        .example = "  sim 17 --trace",
        .options = options,
        .run = run_command,
    };

    return (int)command_run(&command, argc, argv);
}
