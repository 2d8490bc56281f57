#include "features/packets/settings.h"

#include "base/clock.h"
#include "base/crypto.h"
#include "base/file.h"
#include "db/foreign/foreign.h"

#define DEFAULT_IP_MAX 3
#define HIGHEST_IP_MAX 1000
#define DEFAULT_IP_WINDOW_MS (5 * SECOND_MS)
#define DEFAULT_OVERDUE_MS (10 * MINUTE_MS)
#define KEY_MAX_SIZE (16 * KIB)
#define QUERY_MAX_SIZE (16 * KIB)
#define DEFAULT_GRACE_MS (10 * MINUTE_MS)
#define DEFAULT_WITHIN_MS (7 * DAY_MS)

const struct ledger *packet_settings_ledger(const struct packet_settings *settings,
                                            const char *tenant)
{
    LIST_EACH (struct ledger, ledger, &settings->ledgers) {
        if (strcmp(ledger->tenant, tenant) == 0)
            return ledger;
    }
    return NULL;
}

static void read_ledger(struct fields *entry, void *context)
{
    struct packet_settings *settings = context;
    struct ledger *ledger = arena_zalloc(entry->arena, sizeof *ledger);

    ledger->tenant = access_read_tenant(entry, DEFAULT_TENANT);
    ledger->url = foreign_read_url(entry, "url");
    ledger->query = fields_text(entry, "query", QUERY_MAX_SIZE);
    ledger->grace_ms = fields_duration(entry, "grace", 0, YEAR_MS, DEFAULT_GRACE_MS);
    ledger->within_ms = fields_duration(entry, "within", 1, 100 * YEAR_MS, DEFAULT_WITHIN_MS);
    fields_require(entry, "url");
    fields_require(entry, "query");

    if (ledger->query != NULL && foreign_next_mark(ledger->query) == NULL)
        fields_refuse(entry, "query", "must have a ? for the packet's id, outside any quotes");
    if (packet_settings_ledger(settings, ledger->tenant) != NULL)
        fields_refuse(entry, "tenant", "is that of an earlier entry; each has one query");
    list_append(&settings->ledgers, ledger);
}

static struct slice read_public_key(struct fields *section)
{
    const char *given = fields_text(section, "public_key", KEY_MAX_SIZE);
    struct slice pem = slice_of(given);
    struct err err;

    if (given == NULL)
        return NO_SLICE;
    if (strstr(given, "-----BEGIN") == NULL &&
        file_read(section->arena, given, &pem, &err) != RC_OK) {
        fields_refuse(section, "public_key", "is neither PEM nor a file: %s", err.detail);
        return NO_SLICE;
    }

    struct crypto_key *key = crypto_key_new(pem);

    if (key == NULL) {
        fields_refuse(section, "public_key",
                      "must be an RSA public key of at least %d bits, in PEM; to get one from a "
                      "private key: openssl pkey -in private.pem -pubout",
                      CRYPTO_FEWEST_KEY_BITS);
    }
    crypto_key_free(key);
    return pem;
}

void packet_settings_read(struct packet_settings *settings, struct settings_file *file)
{
    struct fields section;
    struct fields limit;

    fields_open_child(&section, &file->root, "packets");
    settings->public_key = read_public_key(&section);
    settings->payout_overdue_ms =
        fields_duration(&section, "payout_overdue", 1, YEAR_MS, DEFAULT_OVERDUE_MS);
    settings->retention_ms = fields_duration(&section, "retention", 1, 100 * YEAR_MS, UNLIMITED);

    fields_open_child(&limit, &section, "ip_limit");
    settings->ip_max = fields_int(&limit, "max", 0, HIGHEST_IP_MAX, DEFAULT_IP_MAX);
    settings->ip_window_ms = fields_duration(&limit, "per", 1, DAY_MS, DEFAULT_IP_WINDOW_MS);
    fields_close(&limit);
    fields_close(&section);

    settings->ledgers = list_in(section.arena);
    fields_each(&file->audit, "claims", read_ledger, settings);
}
