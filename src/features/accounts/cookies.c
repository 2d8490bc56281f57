#include <strings.h>

#include "base/crypto.h"
#include "base/json/scan.h"
#include "base/text/text.h"
#include "core/site/link_token.h"
#include "core/site/site.h"
#include "features/accounts/accounts.h"

#define SIGN_IN_COOKIE "bida_sign_in"
#define BROWSER_COOKIE "bida_browser"
#define BROWSER_LASTS_MS YEAR_MS
#define NONCE_SIZE 16

static const char *header(const struct request *request, const char *name)
{
    return request->header == NULL ? NULL : request->header(request, name);
}

static struct slice key_of(const struct accounts *accounts)
{
    const struct site *site = accounts->node->site;

    return (struct slice){ site->key, sizeof site->key };
}

/* Browsers send Sec-Fetch-Site only over HTTPS and to localhost. A request with neither header is
 * not a browser's, or is a GET whose reply another site cannot read. */
enum rc cookies_check_origin(struct request *request)
{
    const char *site = header(request, "Sec-Fetch-Site");
    const char *origin = header(request, "Origin");
    const char *origin_host = strstr(text_or(origin, ""), "://");
    const char *host = text_or(header(request, "Host"), "");

    if (site != NULL && text_matches_any("same-origin none", site))
        return RC_OK;
    if (site == NULL && origin == NULL)
        return RC_OK;
    if (site == NULL && origin_host != NULL && strcasecmp(origin_host + strlen("://"), host) == 0)
        return RC_OK;
    return err_set(&request->op.err, RC_FORBIDDEN,
                   "the request comes from another site; behind a proxy, pass the Host header on");
}

bool cookies_must_be_secure(const struct request *request)
{
    return request->is_encrypted || text_is(header(request, "X-Forwarded-Proto"), "https") ||
           text_starts_with(text_or(header(request, "Origin"), ""), "https://");
}

struct cookie {
    const char *token;
    struct slice json;
};

/* Returns the first cookie of this name that this store has signed. Another bida on the same host
 * may have set one too. */
static struct cookie find_cookie(const struct accounts *accounts, const struct request *request,
                                 const char *name)
{
    struct arena *arena = request->arena;

    for (const char *at = text_or(header(request, "Cookie"), ""); *at != '\0';) {
        const char *pair = arena_text(arena, (struct slice){ at, strcspn(at, ";") });

        at += strlen(pair) + strspn(at + strlen(pair), "; ");
        if (!text_starts_with(pair, name) || pair[strlen(name)] != '=')
            continue;

        const char *token = pair + strlen(name) + 1;
        const char *json = link_token_open(arena, key_of(accounts), name, token).data;

        if (json != NULL)
            return (struct cookie){ token, slice_of(json) };
    }
    return (struct cookie){ 0 };
}

static bool is_served(const struct node *node, const char *tenant)
{
    LIST_EACH (const char, known, node->tenants) {
        if (text_is(known, tenant))
            return true;
    }
    return false;
}

enum rc cookies_identify(struct sign_ins *sign_ins, struct request *request)
{
    const struct accounts *accounts =
        (const struct accounts *)((char *)sign_ins - offsetof(struct accounts, sign_ins));
    struct cookie cookie = find_cookie(accounts, request, SIGN_IN_COOKIE);
    struct arena *arena = request->arena;

    if (cookie.token == NULL)
        return RC_OK;
    if (cookies_check_origin(request) != RC_OK)
        return request->op.err.rc;

    struct caller *caller = arena_zalloc(arena, sizeof *caller);
    int64_t role = json_find_int(arena, cookie.json, "/2");

    caller->name = json_find_text(arena, cookie.json, "/0");
    caller->tenant = json_find_text(arena, cookie.json, "/1");
    caller->role = (enum role)role;
    caller->sign_in = crypto_sha256_hex(arena, slice_of(cookie.token));
    if (role < 0 || role >= ROLE_COUNT || !is_served(accounts->node, caller->tenant))
        return err_set(&request->op.err, RC_UNAUTHORIZED, "this server no longer has your tenant");
    request->caller = caller;
    return RC_OK;
}

enum rc cookies_confirm(struct txn *txn, const struct caller *caller, struct err *err)
{
    if (sign_in_store_is_valid(txn, caller->sign_in))
        return RC_OK;
    return err_set(err, RC_UNAUTHORIZED, "your sign-in has ended; sign in again");
}

const char *cookies_known_browser(const struct accounts *accounts, const struct request *request,
                                  const char *account)
{
    struct cookie cookie = find_cookie(accounts, request, BROWSER_COOKIE);

    return text_is(json_find_text(request->arena, cookie.json, "/0"), account) ? cookie.token
                                                                               : NULL;
}

/* With no Path, a cookie is for the folder of the route that sets it, also behind a prefix. */
static struct text_pair cookie_header(struct arena *arena, const char *name, const char *token,
                                      int64_t lasts_ms, bool is_secure)
{
    return (struct text_pair){
        "Set-Cookie",
        arena_printf(arena, "%s=%s; Max-Age=%" PRId64 "; HttpOnly; SameSite=Strict%s", name, token,
                     (lasts_ms + SECOND_MS - 1) / SECOND_MS, is_secure ? "; Secure" : ""),
    };
}

/* The names of accounts and tenants need no escaping in JSON. */
void cookies_sign_in(struct txn *txn, struct request *request, const struct account *account,
                     bool is_secure)
{
    const struct accounts *accounts = AS_FEATURE(accounts, request->op.context);
    struct arena *arena = request->arena;
    struct text_pair *headers = arena_zalloc(arena, 3 * sizeof *headers);
    char nonce[NONCE_SIZE];

    crypto_fill(nonce, sizeof nonce);

    const char *caller =
        arena_printf(arena, "[\"%s\",\"%s\",%d,\"%s\"]", account->name, account->tenant,
                     account->role, base64_encode(arena, (struct slice){ nonce, sizeof nonce }));
    const char *token = link_token_make(arena, key_of(accounts), SIGN_IN_COOKIE, slice_of(caller));

    /* It is the same all day, so signing in again and again collects no more tries. */
    const char *browser =
        arena_printf(arena, "[\"%s\",%" PRId64 "]", account->name, txn->now_ms / DAY_MS);

    sign_in_store_add(txn, (struct sign_in){ crypto_sha256_hex(arena, slice_of(token)),
                                             account->name, txn->now_ms + accounts->sign_in_ms });
    headers[0] = cookie_header(arena, SIGN_IN_COOKIE, token, accounts->sign_in_ms, is_secure);
    headers[1] =
        cookie_header(arena, BROWSER_COOKIE,
                      link_token_make(arena, key_of(accounts), BROWSER_COOKIE, slice_of(browser)),
                      BROWSER_LASTS_MS, is_secure);
    request->reply_headers = headers;
}

void cookies_sign_out(struct request *request)
{
    struct text_pair *headers = arena_zalloc(request->arena, 2 * sizeof *headers);

    headers[0] = cookie_header(request->arena, SIGN_IN_COOKIE, "", 0, false);
    request->reply_headers = headers;
}
