/* code_map.h - a carrier's map as a tenant has it: its own entries over those that ship with bida.
 * Engine threads only. */
#ifndef TRACKING_UPDATES_CODE_MAP_H
#define TRACKING_UPDATES_CODE_MAP_H

#include "features/tracking/tracking.h"

/* A list of struct code, in the order of their keys. One that ships with bida has no `tenant`. */
struct list code_map_list(struct txn *txn, const char *tenant, const char *carrier);

/* The lowest id that a parcel with this stored code can have. */
int64_t code_lowest_parcel(const struct code *code);

struct map_edit {
    const char *tenant;
    const char *carrier;
    struct list codes; /* each with just `code` and `meaning`, and no two the same */

    /* A file that lacks a column leaves that as each code has it; its rank, if its status stays. */
    bool keeps_name;
    bool keeps_visibility;
    bool keeps_rank;
    struct list ignored_columns;

    /* From code_map_edit. */
    int64_t added;
    int64_t changed;
};

/* Gives the codes their meanings, and has the parcels that may have them folded again. With
 * STATUS_NONE a code goes back to the meaning that ships with bida, or to none. */
MUST_USE enum rc code_map_edit(const struct tracking *tracking, struct txn *txn,
                               struct map_edit *edit, struct err *err);

#endif
