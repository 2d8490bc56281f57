/* status.h - the standard statuses, onto which every carrier's codes are mapped. Any thread. */
#ifndef FEATURES_TRACKING_EVENTS_STATUS_H
#define FEATURES_TRACKING_EVENTS_STATUS_H

#include "base/base.h"

#define STATUS_MAX_RANK 1000

/* The numbers are stored. */
enum parcel_status {
    STATUS_NONE, /* of a code that is not mapped */
    STATUS_PENDING,
    STATUS_INFO_RECEIVED,
    STATUS_PICKED_UP,
    STATUS_IN_TRANSIT,
    STATUS_CUSTOMS,
    STATUS_OUT_FOR_DELIVERY,
    STATUS_READY_FOR_PICKUP,
    STATUS_ATTEMPT_FAILED,
    STATUS_EXCEPTION,
    STATUS_DELIVERED,
    STATUS_RETURNING,
    STATUS_RETURNED,
    STATUS_COUNT,
};

enum language {
    LANGUAGE_ZH,
    LANGUAGE_EN,
    LANGUAGE_COUNT,
};

enum status_category {
    CATEGORY_NONE, /* it says nothing of where the parcel is */
    CATEGORY_MOVEMENT,
    CATEGORY_PROBLEM,
    CATEGORY_ENDING, /* a movement that ends a leg */
};

struct status_traits {
    const char *title[LANGUAGE_COUNT];
    int64_t rank;
    enum status_category category;
};

extern const char *const status_names[STATUS_COUNT];
extern const char *const language_names[LANGUAGE_COUNT];
extern const struct status_traits status_traits[STATUS_COUNT];

static inline bool status_is_ending(enum parcel_status status)
{
    return status_traits[status].category == CATEGORY_ENDING;
}

/* Returns whether customers are told of the status, unless a code says otherwise. */
static inline bool status_is_visible(enum parcel_status status)
{
    return status_traits[status].category != CATEGORY_NONE;
}

/* This is what one of a carrier's codes means. */
struct meaning {
    enum parcel_status status;
    const char *name; /* NULL: the status's own */
    int64_t rank;
    bool is_visible;
};

/* Returns a meaning with the status's own name, rank and visibility. */
struct meaning meaning_of_status(enum parcel_status status);

/* Returns NULL if the code is not mapped. */
const char *meaning_name(const struct meaning *meaning, enum language language);

bool meaning_equal(const struct meaning *a, const struct meaning *b);

#endif
