/* Red packets, the crowds that claim them, and the wallet that pays from their jobs. */
#include "workloads/workload.h"

#define MOST_USERS 24

struct payment {
    int64_t job_id;
    int64_t amount;
};

struct claimant {
    struct record *record;
    int64_t number;
    int64_t amount; /* of the share that the server has confirmed */
    struct payment payment;
};

struct record {
    int64_t number;
    const char *path;
    int64_t amount;
    int64_t share_count;
    int64_t lifetime_ms;
    int64_t opening_date_ms;
    int64_t began_at_ms;
    int64_t wallet_down_until_ms;
    bool is_close_sent;
    struct claimant claimants[MOST_USERS];
    int64_t claimant_count;
    struct payment refund;
    int64_t paid;
};

static struct list records;

/* This user is blocked before any packet is made. */
#define BLOCKED_USER 5

static bool is_block_saved;

static void configure(void)
{
    settings_add("packets: {payout_overdue: 5m%s}", random_percent(50) ? ", retention: 1h" : "");
}

static void pay(const struct lease *lease)
{
    struct slice payout = json_at(lease->job, "/payload");
    struct record *record = list_at(&records, (size_t)int_at(payout, "/packet"));
    bool is_refund = is_at(payout, "/type", "refund");
    struct payment *payment =
        is_refund ? &record->refund : &record->claimants[int_at(payout, "/user")].payment;

    if (sim_now_ms() < record->wallet_down_until_ms || random_percent(15)) {
        lease_report(lease, "fail", ", 'error': 'the wallet is busy'");
        return;
    }

    /* As a wallet should, it pays once for each job's id. */
    EXPECT(payment->job_id == 0 || payment->job_id == lease->id, "a share is paid twice: %s",
           shown(payout));
    if (payment->job_id == 0) {
        *payment = (struct payment){ lease->id, int_at(payout, "/amount") };
        record->paid += payment->amount;
    }
    EXPECT(record->paid <= record->amount, "packet %" PRId64 " pays more than its amount",
           record->number);
    if (random_percent(90))
        lease_report(lease, "ack", "");
}

static void check_refusal(const struct record *record, bool had_won, struct answer answer)
{
    bool is_pruned = sim_now_ms() >= record->began_at_ms + HOUR_MS;

    EXPECT(!had_won || is_pruned, "a winner of packet %" PRId64 " has lost the share",
           record->number);
    EXPECT(!is_at(answer.body, "/code", "expired") || record->is_close_sent ||
               sim_now_ms() >= record->began_at_ms + record->lifetime_ms - machine_rounding_ms(),
           "packet %" PRId64 " has expired early", record->number);
    EXPECT(!is_at(answer.body, "/code", "not_found"), "packet %" PRId64 " is lost", record->number);
}

static void claim(void *context)
{
    struct claimant *claimant = context;
    const struct record *record = claimant->record;
    const char *body = TEXT("{'user': '%" PRId64 "', 'ip': '203.0.113.%" PRId64 "', 'device': 'd'}",
                            claimant->number, claimant->number);

    for (int64_t tries = random_between(1, 4); tries > 0; tries--) {
        bool had_won = claimant->amount != 0;
        struct answer answer = call("POST", TEXT("%s/claims", record->path), body);
        int64_t amount = int_at(answer.body, "/amount");

        if (answer.fate == FATE_CONFIRMED) {
            EXPECT(claimant->number != BLOCKED_USER, "a blocked user has a share");
            EXPECT(claimant->amount == 0 || claimant->amount == amount,
                   "a user has two shares of packet %" PRId64, record->number);
            EXPECT(machine_latest_date_since(record->began_at_ms) >=
                       record->opening_date_ms - machine_rounding_ms(),
                   "packet %" PRId64 " has opened early", record->number);
            claimant->amount = amount;
        } else if (!is_at(answer.body, "/code", "rate_limited")) {
            check_refusal(record, had_won, answer);
        }
        sim_sleep_ms(random_scale(1, 10 * MINUTE_MS));
    }
}

static void create(struct record *record)
{
    static const char *const splits[] = { "double_average", "line_segment", "random", "equal" };
    const char *opening = "";

    record->began_at_ms = sim_now_ms();
    if (random_percent(20))
        record->wallet_down_until_ms = sim_now_ms() + random_scale(MINUTE_MS, HOUR_MS);
    if (random_percent(30)) {
        record->opening_date_ms = machine_date_ms() + random_scale(10, 5 * MINUTE_MS);
        opening = TEXT(", 'opens_at': '%s'", date_text(record->opening_date_ms));
    }
    put(record->path, TEXT("{'sender': 'shop', 'amount': %" PRId64 ", 'count': %" PRId64
                           ", 'split': '%s', 'payout_queue': 'wallet',"
                           " 'expires_in': '%" PRId64 "ms'%s}",
                           record->amount, record->share_count, RANDOM_ITEM(splits),
                           record->lifetime_ms, opening));
}

static void check_payments(const struct record *record)
{
    struct slice packet = get(record->path);

    for (int64_t i = 0; i < record->claimant_count; i++) {
        const struct claimant *claimant = &record->claimants[i];

        EXPECT(claimant->amount == 0 || claimant->amount == claimant->payment.amount,
               "a share of %" PRId64 " in packet %" PRId64 " is paid as %" PRId64, claimant->amount,
               record->number, claimant->payment.amount);
    }
    EXPECT(int_at(packet, "/refunded_amount") == record->refund.amount &&
               int_at(packet, "/claimed_amount") == record->amount - record->refund.amount,
           "packet %" PRId64 " does not match its payments: %s", record->number, shown(packet));
    call("GET", TEXT("%s/claims?user=1", record->path), NULL);
    call("GET", TEXT("%s/claims", record->path), NULL);
}

static void tell(void *context)
{
    struct record *record = context;
    struct list crowd = list_in(run_arena());

    while (!is_block_saved)
        sim_sleep_ms(MINUTE_MS);
    create(record);
    for (int64_t i = 0; i < record->claimant_count; i++) {
        record->claimants[i] = (struct claimant){ .record = record, .number = i };

        /* Some users tap twice. */
        for (int64_t taps = random_between(1, 2); taps > 0; taps--)
            list_append(&crowd, fiber_start(FIBER_OF_STORY,
                                            TEXT("claim %" PRId64 "/%" PRId64, record->number, i),
                                            claim, &record->claimants[i]));
    }
    if (random_percent(20)) {
        sim_sleep_ms(random_scale(1, MINUTE_MS));
        record->is_close_sent = true;
        call("POST", TEXT("%s/close", record->path), "{'reason': 'a mistake'}");
    }
    LIST_EACH (struct fiber, fiber, &crowd)
        fiber_join(fiber);

    /* A payout that is lost keeps the story from ending. */
    for (int64_t pause_ms = 0; record->paid < record->amount;)
        wait_longer(&pause_ms);
    check_payments(record);
}

static void save_block(void *unused)
{
    (void)unused;
    put(TEXT("/v1/blocks/user/%d", BLOCKED_USER), "{'reason': 'a script'}");
    is_block_saved = true;
}

static void start(void)
{
    records = list_in(run_arena());
    fiber_start(FIBER_OF_STORY, "block", save_block, NULL);
    for (int64_t number = 0; number <= plan.size / 8; number++) {
        struct record *record = NEW(record);

        record->number = number;
        record->path = TEXT("/v1/packets/%" PRId64, number);
        record->share_count = random_percent(5) ? 1500 : random_scale(1, 20);
        record->amount = record->share_count + random_scale(1, 100000) - 1;
        record->lifetime_ms = random_scale(SECOND_MS, 3 * HOUR_MS);
        record->claimant_count = random_between(1, MOST_USERS);
        list_append(&records, record);
        story_start(TEXT("packet %" PRId64, number), tell, record);
    }
    workers_start("wallet", random_between(1, 2), pay);
}

const struct workload packets_workload = { "packets", configure, start, NULL };
