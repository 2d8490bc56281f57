#include "world/client.h"
#include "core/api/submitter.h"

#include <glib.h>

#include "base/json/write.h"
#include "core/api/problem.h"
#include "server/server.h"

#define QUICKEST_TRIP_US 20
#define SLOWEST_TRIP_US 2000
#define TRACED_SIZE 1200

#define STATUS_INVALID 400
#define STATUS_INTERNAL 500

#define FIRST_RETRY_MS 200
#define LONGEST_RETRY_MS (2 * MINUTE_MS)

/* No request may take longer, as each wait and each stall of the disk has a limit. */
#define ANSWER_TIMEOUT_MS (2 * HOUR_MS)

/* The address names a channel. */
static char write_arrived;

static void travel(void)
{
    sim_sleep_us(random_scale(QUICKEST_TRIP_US, SLOWEST_TRIP_US));
}

static struct slice query_as_json(struct arena *arena, const char *query)
{
    g_auto(GStrv) pairs = g_strsplit(query, "&", 0);
    struct buf json = buf_in(arena);

    json_begin_object(&json, NULL);
    for (char **pair = pairs; *pair != NULL; pair++) {
        char *equals = strchr(*pair, '=');

        if (equals != NULL) {
            *equals = '\0';
            json_put_text(&json, *pair, equals + 1);
        }
    }
    json_end_object(&json);
    return buf_slice(&json);
}

static struct request *make_request(const char *method, const char *path, const char *body)
{
    struct request *request = request_new();
    const char *query = strchr(path, '?');

    request->method = method;
    request->path = arena_text(request->arena, (struct slice){ path, strcspn(path, "?") });
    request->query = query == NULL ? NO_SLICE : query_as_json(request->arena, query + 1);
    request->body = slice_of(text_replace(request->arena, text_or(body, ""), "'", "\""));
    return request;
}

static enum rc admit(struct node *node, struct request *request)
{
    if (router_match(&node->router, request) != RC_OK)
        return request->op.err.rc;
    if (request->route->needs == FOR_ANYONE)
        return request->route->admit == NULL ? RC_OK : request->route->admit(request);
    if (access_identify(&node->access, NULL, &request->caller, &request->op.err) != RC_OK)
        return request->op.err.rc;
    return router_authorize(request);
}

static void note_answer(struct op *op)
{
    *(bool *)op->owner = true;
    fiber_wake_all(&machine.open_requests);
}

/* Takes the steps of transports/http/exchange.c. Returns false if the server has died meanwhile. */
static bool serve(struct request *request)
{
    struct node *node = machine.server->node;
    struct op *op = &request->op;
    int64_t life = machine.life;
    int64_t give_up_at_us = sim_now_us() + ANSWER_TIMEOUT_MS * US_PER_MS;
    bool is_answered = false;

    if (admit(node, request) != RC_OK)
        return true;
    router_set_urgency(request);
    if (router_read(request) != RC_OK)
        return true;

    op->owner = &is_answered;
    op->done = note_answer;
    if (!submitter_take(node->submitter, request))
        return true;
    if (op->kind != NULL && !op->kind->reads_only)
        fiber_wake_all(&write_arrived);

    machine.open_requests++;
    while (!is_answered && machine.life == life)
        EXPECT(fiber_wait(&machine.open_requests, give_up_at_us), "%s has no answer",
               request->path);
    op->owner = NULL;
    if (machine.life != life)
        return false;
    machine.open_requests--;
    return true;
}

static void read_answer(struct request *request, struct answer *answer)
{
    struct op *op = &request->op;

    answer->status = op->has_created ? STATUS_CREATED : STATUS_OK;
    answer->fate = FATE_CONFIRMED;
    answer->ran_after_ms = sim_now_ms() - (machine_uptime_us() / US_PER_MS - op->ready_at_ms) - 1;
    if (op->err.rc != RC_OK) {
        answer->status = problem_status(op->err.rc);
        answer->fate = op->err.rc == RC_OUTCOME_UNKNOWN ? FATE_IN_DOUBT : FATE_REFUSED;
        op->reply.size = 0;
        json_begin_object(&op->reply, NULL);
        problem_put_members(&op->reply, &op->err);
        json_end_object(&op->reply);
    }
    answer->body = arena_copy(run_arena(), buf_slice(&op->reply));
}

struct answer call_once(const char *method, const char *path, const char *body)
{
    struct answer answer = { .fate = FATE_REFUSED, .sent_at_ms = sim_now_ms() };

    travel();
    if (machine.state != MACHINE_SERVING)
        return answer;

    struct request *request = make_request(method, path, body);

    trace("%s %s %.*s", method, path, TRACED_SIZE, text_or(body, ""));
    answer.fate = FATE_IN_DOUBT;
    if (serve(request))
        read_answer(request, &answer);
    EXPECT(answer.status != STATUS_INVALID && answer.status != STATUS_INTERNAL, "%s %s: %s", method,
           path, request->op.err.detail);
    request_free(request);

    travel();
    if (answer.status == 0)
        trace("loses its connection");
    else
        trace("gets %u %.*s%s", answer.status, (int)min_size(answer.body.size, TRACED_SIZE),
              answer.body.data, answer.body.size > TRACED_SIZE ? "..." : "");
    return answer;
}

struct answer call(const char *method, const char *path, const char *body)
{
    bool follows_doubt = false;

    for (int64_t pause_ms = FIRST_RETRY_MS;; pause_ms = min_i64(2 * pause_ms, LONGEST_RETRY_MS)) {
        struct answer answer = call_once(method, path, body);

        answer.follows_doubt = follows_doubt;
        if (answer.status != 0 && answer.status != STATUS_UNAVAILABLE)
            return answer;
        follows_doubt = follows_doubt || answer.fate == FATE_IN_DOUBT;
        machine_await(MACHINE_SERVING);
        sim_sleep_ms(random_between(0, pause_ms));
    }
}

static struct slice succeed(const char *method, const char *path, const char *body)
{
    struct answer answer = call(method, path, body);

    EXPECT(answer.fate == FATE_CONFIRMED, "%s %s is refused: %s", method, path, shown(answer.body));
    return answer.body;
}

struct slice get(const char *path)
{
    return succeed("GET", path, NULL);
}

struct slice post(const char *path, const char *body)
{
    return succeed("POST", path, body);
}

struct slice put(const char *path, const char *body)
{
    return succeed("PUT", path, body);
}

struct list get_all(const char *path)
{
    struct list items = list_in(run_arena());
    const char *cursor = "";

    do {
        struct slice page = get(TEXT("%slimit=40&cursor=%s", path, cursor));
        struct json_walk walk = json_walk(json_at(page, "/items"));

        while (json_next(&walk))
            list_append(&items, memcpy(NEW(slice), &walk.value, sizeof walk.value));
        cursor = text_at(page, "/next");
    } while (*cursor != '\0');
    return items;
}

void client_await_write(void)
{
    fiber_wait(&write_arrived, sim_now_us() + MINUTE_MS * US_PER_MS);
}

const char *text_at(struct slice json, const char *pointer)
{
    return text_or(json_find_text(run_arena(), json, pointer), "");
}

int64_t int_at(struct slice json, const char *pointer)
{
    return g_ascii_strtoll(text_at(json, pointer), NULL, 10);
}

int64_t date_at(struct slice json, const char *pointer)
{
    int64_t date_ms;

    EXPECT(time_parse(text_at(json, pointer), &date_ms), "%s is no date in %s", pointer,
           shown(json));
    return date_ms;
}

struct slice json_at(struct slice json, const char *pointer)
{
    return json_find(run_arena(), json, pointer);
}

bool is_at(struct slice json, const char *pointer, const char *text)
{
    return strcmp(text_at(json, pointer), text) == 0;
}

int64_t count_with(struct slice array, const char *pointer, const char *text)
{
    struct json_walk walk = json_walk(array);
    int64_t count = 0;

    while (json_next(&walk))
        count += is_at(walk.value, pointer, text) ? 1 : 0;
    return count;
}

const char *shown(struct slice json)
{
    return json.data == NULL ? "nothing" : arena_text(run_arena(), json);
}

const char *date_text(int64_t date_ms)
{
    struct buf text = buf_in(run_arena());

    time_format(&text, date_ms);
    return buf_text(&text);
}
