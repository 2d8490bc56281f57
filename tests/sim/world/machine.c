#include "world/machine.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/calendar.h"
#include "server/server.h"
#include "world/disk.h"
#include "world/random.h"
#include "world/trace.h"

#define STOP_POLL_MS 10

struct settings_list {
    const char *name;
    struct buf entries;
};

struct date_before_step {
    int64_t at_ms;
    int64_t date_ms;
};

struct machine machine = { .store_fd = -1 };

static struct {
    struct buf lines;
    struct list lists;
    int fd;
} settings_file;

static struct {
    int64_t booted_at_us;
    int64_t date_offset_us;
    struct list steps;
} clocks;

static bool is_stop_wanted;

static void boot(void)
{
    machine.boot_count++;
    machine.has_started_since_boot = false;
    clocks.booted_at_us = sim_now_us() - random_between(SECOND_MS, MINUTE_MS) * US_PER_MS;
}

void machine_init(const char *date)
{
    int64_t date_ms;

    REQUIRE(time_parse(date, &date_ms));
    clocks.date_offset_us = date_ms * US_PER_MS;
    clocks.steps = list_in(run_arena());
    settings_file.lines = buf_in(run_arena());
    settings_file.lists = list_in(run_arena());
    settings_file.fd = memfd_create("bida.yaml", 0);
    settings_add("store: sqlite:%s", STORE_PATH);
    disk_mount();
    boot();
}

void settings_add(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    buf_vprintf(&settings_file.lines, format, args);
    va_end(args);
    buf_add_char(&settings_file.lines, '\n');
}

static struct settings_list *find_list(const char *name)
{
    LIST_EACH (struct settings_list, list, &settings_file.lists) {
        if (strcmp(list->name, name) == 0)
            return list;
    }

    struct settings_list *list = NEW(settings_list);

    *list = (struct settings_list){ name, buf_in(run_arena()) };
    list_append(&settings_file.lists, list);
    return list;
}

void settings_add_entry(const char *list, const char *format, ...)
{
    struct buf *entries = &find_list(list)->entries;
    va_list args;

    buf_add_text(entries, "  - ");
    va_start(args, format);
    buf_vprintf(entries, format, args);
    va_end(args);
    buf_add_char(entries, '\n');
}

/* Returns the file's path. */
static const char *write_settings(struct arena *arena)
{
    struct buf text = buf_in(arena);

    buf_add(&text, buf_slice(&settings_file.lines));
    LIST_EACH (struct settings_list, list, &settings_file.lists)
        buf_printf(&text, "%s:\n%s", list->name, buf_text(&list->entries));
    if (machine.life == 0)
        trace("has the settings:\n%s", buf_text(&text));

    REQUIRE(pwrite(settings_file.fd, text.data, text.size, 0) == (ssize_t)text.size);
    return arena_printf(arena, "/proc/self/fd/%d", settings_file.fd);
}

static void set_state(enum machine_state state)
{
    machine.state = state;
    fiber_wake_all(&machine);
}

static void end_life(void)
{
    machine.life++;
    machine.server = NULL;
    machine.open_requests = 0;
    is_stop_wanted = false;
    set_state(MACHINE_DOWN);
    fiber_wake_all(&machine.open_requests);
}

/* This takes the same steps as serve.c, without its sockets. */
static void serve_until_stopped(struct server *server)
{
    trace("is serving");
    machine.has_started_since_boot = true;
    machine.disturbed_at_ms = max_i64(machine.disturbed_at_ms, sim_now_ms());
    set_state(MACHINE_SERVING);
    while (!is_stop_wanted)
        fiber_wait(&is_stop_wanted, NEVER_US);

    server_wind_down(server);
    while (server_is_winding_down(server))
        sim_sleep_ms(STOP_POLL_MS);
    set_state(MACHINE_STOPPING);
    engine_begin_stop(server->node->engine);
    while (machine.open_requests > 0)
        sim_sleep_ms(STOP_POLL_MS);
}

static void run_process(void *unused)
{
    static char *no_variables[] = { NULL };
    struct arena *arena = arena_new();
    struct invocation call = { .arena = arena,
                               .options = map_in(arena),
                               .environment = no_variables };
    struct server *server = arena_zalloc(arena, sizeof *server);
    int64_t began_at_ms = sim_now_ms();
    struct err err;

    (void)unused;
    calendar_publish(&(struct calendar){ 0 }); /* a new process knows nothing of the last one */
    map_put(&call.options, slice_of("config"), write_settings(arena));
    server->call = &call;
    machine.server = server;
    EXPECT(settings_read(&server->settings, arena, &call, &err) == RC_OK, "%s", err.detail);

    if (server_open(server, &err) == RC_OK && server_start_work(server, &err) == RC_OK) {
        serve_until_stopped(server);
    } else {
        EXPECT(machine.disturbed_at_ms >= began_at_ms, "the server cannot start: %s", err.detail);
        trace("cannot start: %s", err.detail);
    }
    server_close(server);
    arena_free(arena);
    trace("has stopped");
    end_life();
}

void machine_start(void)
{
    REQUIRE(machine.state == MACHINE_DOWN);
    set_state(MACHINE_STARTING);
    fiber_start(FIBER_OF_SERVER, "bida", run_process, NULL);
    while (machine.state == MACHINE_STARTING)
        fiber_wait(&machine, NEVER_US);
}

void machine_stop(void)
{
    int64_t life = machine.life;

    if (machine.state == MACHINE_DOWN)
        return;

    trace("sends SIGTERM");
    is_stop_wanted = true;
    fiber_wake_all(&is_stop_wanted);
    while (machine.life == life) {
        EXPECT(fiber_wait(&machine, sim_now_us() + HOUR_MS * US_PER_MS),
               "the server does not stop");
    }
}

void machine_crash(enum crash_kind kind, const char *why)
{
    trace("%s: %s", kind == CRASH_KILL ? "CRASH" : "POWER CUT", why);
    machine.crashes++;
    if (kind == CRASH_POWER_CUT) {
        machine.power_cuts++;
        disk_lose_power();
        boot();
    }
    if (machine.store_fd >= 0)
        close(machine.store_fd);
    disk_forget_process();
    end_life();
    fibers_kill_server();
}

void machine_await(enum machine_state state)
{
    while (machine.state != state)
        fiber_wait(&machine, NEVER_US);
}

int64_t machine_uptime_us(void)
{
    return sim_now_us() - clocks.booted_at_us;
}

int64_t machine_date_us(void)
{
    return sim_now_us() + clocks.date_offset_us;
}

int64_t machine_date_ms(void)
{
    return machine_date_us() / US_PER_MS;
}

void machine_step_date(int64_t by_ms)
{
    struct date_before_step *before = NEW(date_before_step);

    trace("steps the date by %" PRId64 " ms", by_ms);
    *before = (struct date_before_step){ sim_now_ms(), machine_date_ms() };
    list_append(&clocks.steps, before);
    clocks.date_offset_us += by_ms * US_PER_MS;
    machine.date_stepped_at_ms = sim_now_ms();
    machine.is_step_unrecorded = true;
}

int64_t machine_rounding_ms(void)
{
    return 1 + (int64_t)clocks.steps.count;
}

bool machine_knows_date(void)
{
    int64_t now_ms;

    if (machine.is_step_unrecorded && machine.state == MACHINE_SERVING)
        machine.is_step_unrecorded = !calendar_read(machine_date_ms(), &now_ms);
    return !machine.is_step_unrecorded;
}

int64_t machine_latest_date_since(int64_t since_ms)
{
    int64_t latest_ms = machine_date_ms();

    LIST_EACH (struct date_before_step, before, &clocks.steps) {
        if (before->at_ms >= since_ms)
            latest_ms = max_i64(latest_ms, before->date_ms);
    }
    return latest_ms;
}

bool machine_is_undisturbed_since(int64_t since_ms)
{
    return machine.state == MACHINE_SERVING && !is_stop_wanted &&
           machine.disturbed_at_ms < since_ms;
}
