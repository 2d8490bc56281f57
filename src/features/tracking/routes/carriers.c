/* The routes that add, show and delete carriers. */
#include "features/tracking/routes/routes.h"

#include <stdlib.h>

#include "base/json/write.h"
#include "base/os/zone.h"
#include "base/text/text.h"
#include "core/engine/counters.h"
#include "features/tracking/carriers/store.h"
#include "features/tracking/updates/updates.h"

static void read_id(struct request *request, struct fields *none)
{
    struct carrier *carrier = NEW_INPUT(carrier, request);

    (void)none;
    carrier->tenant = request->caller->tenant;
    carrier->id = route_read_carrier(request);
    if (carrier->id != NULL)
        carrier->key = carrier_key(request->arena, carrier->tenant, carrier->id);
}

static const char *read_tracking_url(struct fields *body)
{
    const char *url = fields_text(body, "tracking_url", CARRIER_MAX_URL);

    if (url != NULL &&
        (strstr(url, NUMBER_PLACEHOLDER) == NULL ||
         !outbound_is_http_url(body->arena,
                               text_replace(body->arena, url, NUMBER_PLACEHOLDER, "1")))) {
        fields_refuse(body, "tracking_url",
                      "must be an http or https URL with " NUMBER_PLACEHOLDER " for the number");
    }
    return url;
}

static void read_known_as(struct carrier *carrier, struct fields *body)
{
    struct fields names;
    int64_t number;

    fields_open_child(&names, body, "known_as");
    for (enum aggregator at = 0; at < AGGREGATOR_COUNT; at++)
        carrier->known_as[at] = fields_text(&names, aggregator_names[at], CARRIER_MAX_ID);
    if (carrier->known_as[AT_17TRACK] != NULL &&
        !text_to_int(slice_of(carrier->known_as[AT_17TRACK]), &number))
        fields_refuse(&names, aggregator_names[AT_17TRACK],
                      "must be the carrier's number in 17TRACK's list");
    fields_close(&names);
}

static void read_put(struct request *request, struct fields *body)
{
    read_id(request, body);

    struct carrier *carrier = INPUT_OF(carrier, &request->op);

    if (carrier->id == NULL)
        return;

    const struct carrier blank = { .name = carrier->id, .timezone = CARRIER_DEFAULT_ZONE };
    const struct carrier *defaults =
        preset_carrier(carrier->id) != NULL ? preset_carrier(carrier->id) : &blank;

    carrier->name = text_or(fields_text(body, "name", CARRIER_MAX_NAME), defaults->name);
    carrier->timezone = text_or(zone_read(body, "timezone"), defaults->timezone);
    carrier->tracking_url = read_tracking_url(body);
    if (!fields_is_null(body, "tracking_url"))
        carrier->tracking_url = text_or(carrier->tracking_url, defaults->tracking_url);
    read_known_as(carrier, body);
    for (enum aggregator at = 0; at < AGGREGATOR_COUNT; at++)
        carrier->known_as[at] = text_or(carrier->known_as[at], defaults->known_as[at]);
}

static void put_carrier(struct txn *txn, struct op *op, const struct carrier *carrier,
                        bool is_recomputing)
{
    struct counts counts =
        counters_read(txn, TRACKING_COUNTS, request_of(op)->caller->tenant, carrier->id);
    struct buf *out = &op->reply;

    json_begin_object(out, NULL);
    json_put_text(out, "carrier", carrier->id);
    json_put_text(out, "name", carrier->name);
    json_put_text(out, "tracking_url", carrier->tracking_url);
    json_put_text(out, "timezone", carrier->timezone);
    json_begin_object(out, "known_as");
    for (enum aggregator at = 0; at < AGGREGATOR_COUNT; at++)
        json_put_text(out, aggregator_names[at], carrier->known_as[at]);
    json_end_object(out);

    json_put_bool(out, "built_in", preset_carrier(carrier->id) != NULL);
    json_put_int(out, "parcels", counts.of[COUNT_PARCELS]);
    json_put_int(out, "silent_parcels", counts.of[COUNT_SILENT]);
    json_put_int(out, "events", counts.of[COUNT_EVENTS]);
    json_put_int(out, "unmapped_events", counts.of[COUNT_UNMAPPED]);
    json_put_real(out, "unmapped_share", unmapped_ratio(counts.of));
    json_put_bool(out, "reviewing", is_recomputing);
    json_end_object(out);
}

static void run_put(struct txn *txn, struct op *op)
{
    const struct carrier *carrier = INPUT_OF(carrier, op);
    const struct recompute *recompute = recompute_lock(txn, carrier->tenant);

    op->has_created = carrier_store_find(txn, carrier->tenant, carrier->id) == NULL;
    if (op->has_created && carrier_store_own(txn, carrier->tenant).count >= TENANT_MAX_CARRIERS) {
        err_coded(&op->err, RC_CONFLICT, "too_many_carriers",
                  "the tenant has %d carriers, which is the limit; delete one",
                  TENANT_MAX_CARRIERS);
        return;
    }
    carrier_store_write(txn, DB_INSERT_OR_SET, carrier);
    route_log_carrier_action(txn, request_of(op), "edit", "", (struct action){ .affected = 1 });
    put_carrier(txn, op, carrier, recompute->from_id != 0);
}

static const struct carrier *find(struct txn *txn, struct op *op)
{
    const struct carrier *asked = INPUT_OF(carrier, op);
    struct code_cache cache = code_cache_in(txn);

    return code_cache_require_carrier(&cache, asked->tenant, asked->id, &op->err);
}

static void run_get(struct txn *txn, struct op *op)
{
    const struct carrier *carrier = find(txn, op);

    if (carrier != NULL)
        put_carrier(txn, op, carrier, recompute_is_under_way(txn, request_of(op)->caller->tenant));
}

static void run_delete(struct txn *txn, struct op *op)
{
    const struct carrier *asked = INPUT_OF(carrier, op);
    const struct recompute *recompute = recompute_lock(txn, asked->tenant);
    const struct carrier *carrier = find(txn, op);
    struct counts counts = counters_read(txn, TRACKING_COUNTS, asked->tenant, asked->id);

    if (carrier == NULL)
        return;
    if (preset_carrier(asked->id) != NULL || counts.of[COUNT_PARCELS] > 0) {
        err_coded(&op->err, RC_CONFLICT, "carrier_in_use", "the carrier %s %s", asked->id,
                  counts.of[COUNT_PARCELS] > 0 ? "still has parcels" : "is built in");
        return;
    }

    struct list codes = code_store_of_carrier(txn, asked->tenant, asked->id);

    LIST_EACH (struct code, code, &codes)
        unmapped_forget(txn, code);
    code_store_write(txn, DB_DELETE, &codes);
    carrier_store_write(txn, DB_DELETE, carrier);
    route_log_carrier_action(txn, request_of(op), "delete", "", (struct action){ .affected = 1 });
    put_carrier(txn, op, carrier, recompute->from_id != 0);
}

static int by_id(const void *a, const void *b)
{
    const struct carrier *left = *(void *const *)a;
    const struct carrier *right = *(void *const *)b;

    return strcmp(left->id, right->id);
}

static struct list all_carriers(struct txn *txn, const char *tenant)
{
    struct list carriers = carrier_store_own(txn, tenant);
    struct list presets = preset_carriers(txn->arena);

    LIST_EACH (struct carrier, preset, &presets) {
        if (carrier_store_find(txn, tenant, preset->id) == preset)
            list_append(&carriers, preset);
    }
    qsort(list_slots(&carriers), carriers.count, sizeof(void *), by_id);
    return carriers;
}

static void run_list(struct txn *txn, struct op *op)
{
    const struct name_page *page = INPUT_OF(name_page, op);
    const char *tenant = request_of(op)->caller->tenant;
    struct list carriers = all_carriers(txn, tenant);
    bool is_recomputing = recompute_is_under_way(txn, tenant);
    const char *last = NULL;
    size_t written = 0;

    page_begin(&op->reply);
    LIST_EACH (struct carrier, carrier, &carriers) {
        if (strcmp(carrier->id, page->after_name) <= 0)
            continue;
        if (written++ == page->limit)
            break;
        put_carrier(txn, op, carrier, is_recomputing);
        last = carrier->id;
    }
    page_end(&op->reply, written > page->limit ? last : NULL);
}

const struct route carrier_routes[] = {
    { "GET", "/v1/carriers", MAY_READ, .read = page_read_by_name, .kind = OP_READ(run_list) },
    { "GET", "/v1/carriers/{carrier}", MAY_READ, .read = read_id, .kind = OP_READ(run_get) },
    { "PUT", "/v1/carriers/{carrier}", MAY_EDIT, .read = read_put, .kind = OP_WRITE(run_put) },
    { "DELETE", "/v1/carriers/{carrier}", MAY_EDIT, .read = read_id, .kind = OP_WRITE(run_delete) },
    { 0 },
};
