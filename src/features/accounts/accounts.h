/* accounts.h - people who sign in by name and password. Private to accounts/. Functions that take a
 * transaction are for engine threads.
 *
 * A cookie says who its caller is, encrypted and signed, so that a request is admitted without the
 * store. The sign-in's row is then read before the request runs. Deleting that row therefore ends
 * the sign-in on every node at once. */
#ifndef FEATURES_ACCOUNTS_ACCOUNTS_H
#define FEATURES_ACCOUNTS_ACCOUNTS_H

#include "core/api/page.h"
#include "core/node/node.h"

#define ACCOUNT_MAX_NAME 64

struct accounts {
    const char *feature_name;
    struct sign_ins sign_ins;
    struct node *node;
    int64_t sign_in_ms;
    struct guess_limits *limits;
    struct op watcher;
    _Atomic int64_t wrong_passwords;
};

/* store.c has the SQL. */

struct account {
    const char *name; /* No two tenants share one, as a person signs in by the name alone. */
    const char *tenant;
    enum role role;
    const char *password_hash;
    bool is_disabled;
    int64_t created_at;
    int64_t signed_in_at;
};

/* Returns NULL if there is no such account. */
struct account *account_store_find(struct txn *txn, const char *name, enum db_locking locking);
struct list account_store_list(struct txn *txn, const char *tenant, const char *after_name,
                               size_t limit);
int64_t account_store_count(struct txn *txn, const char *tenant);
bool account_store_has_any(struct txn *txn);
void account_store_write(struct txn *txn, enum db_write how, const struct account *account);

struct sign_in {
    const char *id; /* It is a digest of the cookie, so a backup does not give that away. */
    const char *account;
    int64_t expires_at;
};

/* The account must be locked. Its oldest sign-ins end if it has too many. */
void sign_in_store_add(struct txn *txn, struct sign_in sign_in);
bool sign_in_store_is_valid(struct txn *txn, const char *id);
void sign_in_store_delete(struct txn *txn, const char *id);
void sign_in_store_delete_all(struct txn *txn, const char *account);

/* passwords.c is for any thread. Its last two functions take about 30 ms. */

/* Returns a name in its one spelling, or NULL if no account can have it. */
const char *account_name_parse(struct arena *arena, const char *typed);

/* These two return NULL if the field is absent. The second refuses a password that is too weak. */
const char *password_read(struct fields *body, const char *field);
const char *password_read_new(struct fields *body, const char *account);

const char *password_hash(struct arena *arena, const char *password);

/* If `hash` is NULL, it takes as long as usual, so that the time does not show who has an account.
 */
bool password_matches(struct arena *arena, const char *password, const char *hash);

/* cookies.c runs on the transport's thread, except for the last two functions. */

/* Refuses a request that a page of another site has made. */
MUST_USE enum rc cookies_check_origin(struct request *request);

bool cookies_must_be_secure(const struct request *request);

/* These two are the functions of struct sign_ins. */
enum rc cookies_identify(struct sign_ins *sign_ins, struct request *request);
enum rc cookies_confirm(struct txn *txn, const struct caller *caller, struct err *err);

/* Returns the cookie that shows that this browser has signed in to the account before, or NULL. */
const char *cookies_known_browser(const struct accounts *accounts, const struct request *request,
                                  const char *account);

/* Stores a new sign-in to a locked account, and sets its cookies in the reply. */
void cookies_sign_in(struct txn *txn, struct request *request, const struct account *account,
                     bool is_secure);
void cookies_sign_out(struct request *request);

/* guess_limits.c counts tries in this node's memory, so that a flood costs the store nothing. Any
 * thread may call it. */

struct guess_limits *guess_limits_new(void);
void guess_limits_free(struct guess_limits *limits);

/* Counts a try and returns 0, or returns how long it must wait. `browser` may be NULL. */
int64_t guess_limits_acquire(struct guess_limits *limits, const char *account, const char *address,
                             const char *browser);

/* Forgets the tries at an account, once its password has been given or changed. */
void guess_limits_reset(struct guess_limits *limits, const char *account);

/* feature.c tells every node whether there are accounts. Call this after adding or deleting one. */
void accounts_note_change(struct accounts *accounts, struct txn *txn);

void account_view_put(struct buf *out, const struct account *account);
void account_log_action(struct txn *txn, const struct request *request, const char *verb,
                        const char *name, const char *reason);

extern const struct route account_routes[];
extern const struct route sign_in_routes[];

#endif
