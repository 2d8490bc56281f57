#include "server/watchdog.h"

#include <systemd/sd-daemon.h>

#include "base/clock.h"

#define SIGNS_PER_TIMEOUT 4

static void run_nothing(struct txn *txn, struct op *op)
{
    (void)txn;
    (void)op;
}

static void on_answer(struct op *op)
{
    struct watchdog *watchdog = op->owner;

    sd_notify(false, "WATCHDOG=1");
    watchdog->is_waiting = false;
}

static void on_timer(uv_timer_t *timer)
{
    static const struct op_kind kind = { .run = run_nothing };
    struct watchdog *watchdog = timer->data;

    if (atomic_exchange(&watchdog->is_waiting, true))
        return;
    watchdog->op = (struct op){
        .kind = &kind, .urgency = URGENCY_VITAL, .done = on_answer, .owner = watchdog
    };
    engine_submit(watchdog->engine, &watchdog->op);
}

void watchdog_start(struct watchdog *watchdog, uv_loop_t *loop, struct engine *engine)
{
    uint64_t timeout_us;

    if (sd_watchdog_enabled(false, &timeout_us) <= 0)
        return;

    uint64_t every_ms = 1 + timeout_us / US_PER_MS / SIGNS_PER_TIMEOUT;

    watchdog->engine = engine;
    uv_timer_init(loop, &watchdog->timer);
    watchdog->timer.data = watchdog;
    uv_timer_start(&watchdog->timer, on_timer, every_ms, every_ms);
}

void watchdog_close(struct watchdog *watchdog)
{
    if (watchdog->engine != NULL)
        uv_close((uv_handle_t *)&watchdog->timer, NULL);
}
