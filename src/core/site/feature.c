/* Plugs the public address and the shops' names into the server. */
#include "base/cast.h"
#include "base/clock.h"
#include "base/text/text.h"
#include "core/api/metrics.h"
#include "core/blocks/rate_limiter.h"
#include "core/node/node.h"
#include "core/outbound/outbound.h"
#include "core/site/site.h"

#define VISITS_PER_MINUTE 60 /* for one link */

static const struct setting shop_settings[] = {
    { "tenant", "The tenant whose pages show this shop.", SETTING_TENANT },
    { "name", "The shop's name, at the top of its pages.", SETTING_TEXT(200, NULL) },
    { "logo", "The address of the shop's logo, which is shown beside the name.",
      SETTING_URL(NULL) },
    { "url", "The shop's own site, to which the name links.", SETTING_URL(NULL) },
    { 0 },
};

static const struct setting settings[] = {
    { "public_url",
      "The address at which customers and vendors reach bida. It turns on the tracking page and "
      "unsubscribe links.",
      SETTING_URL(NULL) },
    { "shops", "The name and the logo on each tenant's pages for customers.",
      SETTING_LIST(shop_settings) },
    { "page_rate", "How many tracking pages each node serves in a second.",
      SETTING_INT(1, 10000, 200) },
    { 0 },
};

static const char *read_public_url(struct fields *root)
{
    struct slice url = slice_of(outbound_read_url(root, "public_url"));

    if (url.data != NULL && (strpbrk(url.data, "?#@<>\" ") != NULL || url.size > 300))
        fields_refuse(root, "public_url", "must be a plain URL, such as https://t.example.com");
    while (url.size > 0 && url.data[url.size - 1] == '/')
        url.size--;
    return arena_text(root->arena, url);
}

static void read_shop(struct fields *entry, void *context)
{
    struct site *site = context;
    struct shop *shop = arena_alloc(entry->arena, sizeof *shop);

    shop->tenant = text_or(access_read_tenant(entry), DEFAULT_TENANT);
    shop->name = setting_text(entry, "name");
    shop->logo_url = outbound_read_url(entry, "logo");
    shop->url = outbound_read_url(entry, "url");
    fields_require(entry, "name");

    if (site_shop(site, shop->tenant)->tenant != NULL)
        fields_refuse(entry, "tenant", "already has a shop");
    list_append(&site->shops, shop);
}

static void configure(void *self, struct node *node, struct settings_file *file)
{
    struct site *site = AS_FEATURE(site, self);

    site->url = read_public_url(&file->root);
    site->shops = list_in(node->arena);
    site->page_rate = setting_int(&file->root, "page_rate");
    fields_each(&file->root, "shops", read_shop, site);
    node->site = site;

    LIST_EACH (struct shop, shop, &site->shops)
        node_check_tenant(node, shop->tenant, "the shop", text_or(shop->name, ""));
}

static void init(void *self, struct node *node)
{
    struct site *site = AS_FEATURE(site, self);

    (void)node;
    pthread_mutex_init(&site->limiters_lock, NULL);
    site->link_limiter = rate_limiter_new(VISITS_PER_MINUTE, MINUTE_MS);
    site->total_limiter = rate_limiter_new(site->page_rate, SECOND_MS);
}

static void fini(void *self)
{
    struct site *site = AS_FEATURE(site, self);

    rate_limiter_free(site->link_limiter);
    rate_limiter_free(site->total_limiter);
}

static void write_metrics(void *self, struct txn *txn, struct buf *out)
{
    static const char *const outcomes[VISIT_COUNT] = { "valid_link", "unknown_link", "limited" };
    const struct site *site = AS_FEATURE(site, self);
    const char *name = "bida_page_requests_total";

    (void)txn;
    metrics_describe(out, name, "counter", "Requests for customers' pages at this node.");
    for (enum visit visit = 0; visit < VISIT_COUNT; visit++)
        metrics_put(out, name, LABELS("outcome", outcomes[visit]), (double)site->visits[visit]);
}

const struct feature site_feature = {
    .name = "site",
    .size = sizeof(struct site),
    .settings = settings,
    .configure = configure,
    .init = init,
    .write_metrics = write_metrics,
    .fini = fini,
};
