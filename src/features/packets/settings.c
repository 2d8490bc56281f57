#include "features/packets/packets.h"

#include "base/crypto.h"
#include "base/file.h"

static const struct setting ip_limit_settings[] = {
    { "max", "How often one IP address may ask for a packet within `per`. 0 means no limit.",
      SETTING_INT(0, 1000, 3) },
    { "per", "The time in which an IP address's requests for a packet are counted.",
      SETTING_DURATION(1, DAY_MS, 5 * SECOND_MS) },
    { 0 },
};

static const struct setting section_settings[] = {
    { "public_key",
      "The RSA key with which bida encrypts claimed amounts, as PEM or a PEM file's path.",
      SETTING_TEXT(16 * KIB, NULL) },
    { "payout_overdue", "How long a payout may stay unpaid before bida raises an alert.",
      SETTING_DURATION(1, YEAR_MS, 10 * MINUTE_MS) },
    { "retention", "How long a packet's claims are kept after it has ended. Without it, they stay.",
      SETTING_DURATION(1, 100 * YEAR_MS, UNLIMITED) },
    { "ip_limit", "The limit on how often one IP address may ask for a packet.",
      SETTING_SECTION(ip_limit_settings) },
    { 0 },
};

static const struct setting ledger_settings[] = {
    { "tenant", "The tenant whose claims are compared with your database.", SETTING_TENANT },
    { "url", "The URL of the database in which you record paid claims.", SETTING_DATABASE },
    { "query", "The SQL that gives the user and amount of each paid claim. ? is the packet's id.",
      SETTING_TEXT(16 * KIB, NULL) },
    { "grace", "How long a new claim may be missing from your database.",
      SETTING_DURATION(0, YEAR_MS, 10 * MINUTE_MS) },
    { "within", "How long after its end a packet is still compared with your database.",
      SETTING_DURATION(1, 100 * YEAR_MS, 7 * DAY_MS) },
    { 0 },
};

static const struct setting audit_settings[] = {
    { "claims", "Your own records of paid claims, with which audits compare bida's.",
      SETTING_LIST(ledger_settings) },
    { 0 },
};

const struct setting packet_settings[] = {
    { "packets", "The settings of red packets.", SETTING_SECTION(section_settings) },
    { "audit", "The settings of audits.", SETTING_SECTION(audit_settings) },
    { 0 },
};

const struct ledger *packets_find_ledger(const struct packets *packets, const char *tenant)
{
    LIST_EACH (struct ledger, ledger, &packets->ledgers) {
        if (strcmp(ledger->tenant, tenant) == 0)
            return ledger;
    }
    return NULL;
}

static void read_ledger(struct fields *entry, void *context)
{
    struct packets *packets = AS_FEATURE(packets, context);
    struct ledger *ledger = arena_zalloc(entry->arena, sizeof *ledger);

    ledger->tenant = access_read_tenant(entry);
    ledger->url = foreign_read_url(entry, "url");
    ledger->query = setting_text(entry, "query");
    ledger->grace_ms = setting_int(entry, "grace");
    ledger->within_ms = setting_int(entry, "within");
    fields_require(entry, "url");
    fields_require(entry, "query");

    if (ledger->query != NULL && db_next_placeholder(ledger->query) == NULL)
        fields_refuse(entry, "query", "must have a ? for the packet's id, outside any quotes");
    if (packets_find_ledger(packets, ledger->tenant) != NULL)
        fields_refuse(entry, "tenant",
                      "is already used by another entry; a tenant can have only one query");
    list_append(&packets->ledgers, ledger);
}

static struct slice read_public_key(struct fields *section)
{
    const char *given = setting_text(section, "public_key");
    struct slice pem = slice_of(given);
    struct err err;

    if (given == NULL)
        return NO_SLICE;
    if (strstr(given, "-----BEGIN") == NULL &&
        file_read(section->arena, given, &pem, &err) != RC_OK) {
        fields_refuse(section, "public_key", "is neither PEM nor a file: %s", err.detail);
        return NO_SLICE;
    }

    struct crypto_encryptor *encryptor = crypto_encryptor_new(pem);

    if (encryptor == NULL) {
        fields_refuse(section, "public_key",
                      "must be an RSA public key of at least %d bits, in PEM; to get one from a "
                      "private key: openssl pkey -in private.pem -pubout",
                      CRYPTO_MIN_KEY_BITS);
    }
    crypto_encryptor_free(encryptor);
    return pem;
}

void packets_configure(void *self, struct node *node, struct settings_file *file)
{
    struct packets *packets = AS_FEATURE(packets, self);
    struct fields section;
    struct fields limit;

    fields_open_child(&section, &file->root, "packets");
    packets->public_key = read_public_key(&section);
    packets->payout_overdue_ms = setting_int(&section, "payout_overdue");
    packets->retention_ms = setting_int(&section, "retention");

    fields_open_child(&limit, &section, "ip_limit");
    packets->ip_max = setting_int(&limit, "max");
    packets->ip_window_ms = setting_int(&limit, "per");
    fields_close(&limit);
    fields_close(&section);

    packets->ledgers = list_in(section.arena);
    fields_each(&file->audit, "claims", read_ledger, packets);
    LIST_EACH (struct ledger, ledger, &packets->ledgers)
        node_check_tenant(node, ledger->tenant, "an audit's", "query");
}
