/* scenario.h - tests of the rules about time and crashes. Each tells one story, with no random
 * faults, and checks to a fraction of a second what would take hours to watch.
 *
 * A scenario adds its settings and peers, and then calls `serve`. The date starts at noon in UTC.
 */
#ifndef SIM_SCENARIOS_SCENARIO_H
#define SIM_SCENARIOS_SCENARIO_H

#include "workloads/workload.h"

#define SCENARIO_DATE "2027-03-01T12:00:00Z"
#define PHONE "13800138000"

/* This allows for the commits and the network between a cause and its effect. */
#define SLACK_MS 500

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Its argument is the function's name. */
#define SCENARIO(function)  \
    {                       \
#function, function \
    }

/* The list ends with NULL, and each table with an empty entry. */
extern const struct scenario *const scenario_tables[];

/* Starts the server, or starts it again after a stop or a crash. */
void serve(void);

/* Checks that the true time is now `expected_ms`, or later by no more than the slack. */
void expect_now(int64_t expected_ms, const char *what);
void expect_time(int64_t actual_ms, int64_t expected_ms, const char *what);

void expect_at(struct slice json, const char *pointer, const char *expected);
void expect_refusal(struct answer answer, const char *code);

/* Polls a path until it has a value at the pointer, and returns the true time of that. */
int64_t await_value(const char *path, const char *pointer, const char *value, int64_t every_ms);

/* Waits for as long as it takes to lease one job, for a minute. */
struct lease lease_one(const char *queue);

/* These post a job or an SMS, and return its path. `fields` are "" or begin with a comma. */
const char *post_job(const char *queue, const char *fields);
const char *send_sms(const char *fields);

struct recorded_call {
    int64_t at_ms;
    struct peer_request request;
};

/* A recorder is a peer that gives one reply to every call, and notes when each began. */
struct recorder {
    struct peer peer;
    struct peer_reply reply;
    struct list calls;
};

struct recorder *recorder_add(const char *host);

/* Adds one as the only provider of SMS. `settings` are "" or begin with a comma. */
struct recorder *gateway_add(const char *settings);

/* Waits until the call with this index has begun, and returns its time. */
int64_t recorder_await(const struct recorder *recorder, size_t index);

#endif
