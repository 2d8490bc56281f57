#include "messages/cost/prices.h"

#include "base/text/text.h"
#include "messages/channels/phone.h"

#define SETTING "price_per_1000"
#define MAX_PREFIXES 1000

struct price {
    const char *prefix; /* It is empty for the default. */
    int64_t fen;
};

static struct price *add_price(struct list *prices, const char *prefix)
{
    struct price *price = arena_zalloc(prices->arena, sizeof *price);

    price->prefix = prefix;
    list_append(prices, price);
    return price;
}

static void read_by_prefix(struct fields *entry, struct list *prices)
{
    struct list pairs = fields_pairs(entry, SETTING, MAX_PREFIXES);
    bool has_default = false;

    LIST_EACH (struct text_pair, pair, &pairs) {
        bool is_default = text_is(pair->name, "default");
        struct price *price =
            add_price(prices, is_default ? "" : phone_read_prefix(entry->arena, pair->name));

        has_default = has_default || is_default;
        if (price->prefix == NULL) {
            fields_refuse(entry, SETTING,
                          "may have only prefixes such as \"+86\", and \"default\"");
        } else if (!text_to_int(slice_of(pair->value), &price->fen) || price->fen < 0 ||
                   price->fen > PRICE_MAX) {
            fields_refuse(entry, SETTING, "must give %s a whole number of fen, from 0 to %d",
                          pair->name, PRICE_MAX);
        }
    }

    /* Without it, the dearest texts would count as free and pass every budget. */
    if (!has_default)
        fields_refuse(entry, SETTING, "needs a \"default\" for all other numbers");
}

struct list prices_read(struct fields *entry)
{
    struct list prices = list_in(entry->arena);

    if (json_kind(fields_raw(entry, SETTING, SIZE_MAX)) == JSON_KIND_OBJECT)
        read_by_prefix(entry, &prices);
    else if (fields_has(entry, SETTING))
        add_price(&prices, "")->fen = setting_int(entry, SETTING);
    return prices;
}

int64_t prices_find(const struct list *prices, const char *number)
{
    const struct price *best = NULL;

    LIST_EACH (struct price, price, prices) {
        if (text_starts_with(number, price->prefix) &&
            (best == NULL || strlen(price->prefix) > strlen(best->prefix)))
            best = price;
    }
    return best == NULL ? 0 : best->fen;
}
