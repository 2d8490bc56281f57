/* Customers who sign in by a code. Each of several devices guesses, and some guess right. */
#include "workloads/messages.h"

#include <glib.h>

/* The text is this, the customer's number, a dot and the code. */
#define MARK "login."

#define TRIES 3
#define LENGTH 6

struct login {
    int64_t number;
    const char *code; /* It is NULL until a text has arrived. */
    int64_t id;
    int64_t checks;
    int64_t approvals;
    int64_t wrong_guesses;
};

static struct list logins;
static bool is_template_saved;

void codes_configure(void)
{
    settings_add("verifications: {ttl: 1d, tries: %d, resend_after: 0}", TRIES);
}

bool codes_deliver(const char *text)
{
    const char *mark = strstr(text, MARK);
    char *end;

    if (mark == NULL)
        return false;

    struct login *login = list_at(&logins, g_ascii_strtoull(mark + strlen(MARK), &end, 10));

    /* Aliyun gets the params, and puts them together itself. */
    const char *param = strstr(text, "\"code\":\"");
    const char *code =
        TEXT("%.*s", LENGTH, param != NULL ? param + strlen("\"code\":\"") : end + 1);

    EXPECT(login->code == NULL || text_is(login->code, code), "login %" PRId64 " has two codes",
           login->number);
    login->code = code;
    return true;
}

static struct answer ask(const struct login *login, int64_t times)
{
    return call("POST", "/v1/verifications",
                TEXT("{'to': '137%08" PRId64 "', 'ip': '10.0.0.%" PRId64 "', 'key': 'v%" PRId64
                     ".%" PRId64 "', 'template': 'login', 'params': {'who': '" MARK "%" PRId64
                     "'}}",
                     login->number, login->number, login->number, times, login->number));
}

static void guess(void *context)
{
    struct login *login = context;
    bool is_right = random_percent(50);
    const char *body = TEXT("{'to': '137%08" PRId64 "', 'code': '%s', 'key': 'c%" PRId64 "'}",
                            login->number, is_right ? login->code : "wrong", login->checks++);

    sim_sleep_ms(random_percent(50) ? 0 : random_scale(1, MINUTE_MS));

    struct answer answer = call("POST", "/v1/verifications/check", body);

    login->approvals += answer.fate == FATE_CONFIRMED ? 1 : 0;
    login->wrong_guesses += is_at(answer.body, "/code", "wrong_code") ? 1 : 0;
    EXPECT(is_right ? !is_at(answer.body, "/code", "wrong_code") : answer.fate != FATE_CONFIRMED,
           "login %" PRId64 " is misjudged: %s", login->number, shown(answer.body));
    EXPECT(login->approvals <= 1, "the code of login %" PRId64 " is approved twice", login->number);
    EXPECT(login->wrong_guesses + login->approvals <= TRIES,
           "login %" PRId64 " has had too many tries", login->number);
}

static void sign_in(void *context)
{
    struct login *login = context;

    while (!is_template_saved)
        sim_sleep_ms(MINUTE_MS);
    for (int64_t times = random_between(1, 2); times > 0; times--) {
        struct answer answer = ask(login, times);
        int64_t id = int_at(answer.body, "/id");

        EXPECT(answer.fate == FATE_CONFIRMED && (login->id == 0 || login->id == id),
               "login %" PRId64 " has not kept its verification: %s", login->number,
               shown(answer.body));
        login->id = id;
    }
    for (int minutes = 0; login->code == NULL && minutes < 10; minutes++)
        sim_sleep_ms(MINUTE_MS);
    for (int64_t count = random_between(1, 8); login->code != NULL && count > 0; count--)
        fiber_start(FIBER_OF_STORY, TEXT("guess %" PRId64, login->number), guess, login);
}

static void save_template(void *unused)
{
    (void)unused;
    put("/v1/templates/login",
        TEXT("{'text': '{{who}}.{{code}}', 'providers': %s}", vendors_template_ids()));
    is_template_saved = true;
}

void codes_start(void)
{
    logins = list_in(run_arena());
    fiber_start(FIBER_OF_STORY, "template of codes", save_template, NULL);
    for (int64_t i = 0; i <= plan.size / 4; i++) {
        struct login *login = NEW(login);

        login->number = i;
        list_append(&logins, login);
        story_start(TEXT("login %" PRId64, i), sign_in, login);
    }
}
