#include "features/tracking/events/status.h"

/* A problem's rank only orders it among events of the same instant. It wins over movements towards
 * the receiver, and loses to a return or a delivery. */
#define PROBLEM_RANK 75

const char *const status_names[STATUS_COUNT] = {
    [STATUS_PENDING] = "pending",
    [STATUS_INFO_RECEIVED] = "info_received",
    [STATUS_PICKED_UP] = "picked_up",
    [STATUS_IN_TRANSIT] = "in_transit",
    [STATUS_CUSTOMS] = "customs",
    [STATUS_OUT_FOR_DELIVERY] = "out_for_delivery",
    [STATUS_READY_FOR_PICKUP] = "ready_for_pickup",
    [STATUS_ATTEMPT_FAILED] = "attempt_failed",
    [STATUS_EXCEPTION] = "exception",
    [STATUS_DELIVERED] = "delivered",
    [STATUS_RETURNING] = "returning",
    [STATUS_RETURNED] = "returned",
};

const char *const language_names[LANGUAGE_COUNT] = { [LANGUAGE_ZH] = "zh", [LANGUAGE_EN] = "en" };

const struct status_traits status_traits[STATUS_COUNT] = {
    [STATUS_PENDING] = { { "暂无物流信息", "Pending" }, 0, CATEGORY_NONE },
    [STATUS_INFO_RECEIVED] = { { "已下单", "Info received" }, 5, CATEGORY_MOVEMENT },
    [STATUS_PICKED_UP] = { { "已揽收", "Picked up" }, 10, CATEGORY_MOVEMENT },
    [STATUS_IN_TRANSIT] = { { "运输中", "In transit" }, 20, CATEGORY_MOVEMENT },
    [STATUS_CUSTOMS] = { { "清关中", "In customs" }, 20, CATEGORY_MOVEMENT },
    [STATUS_OUT_FOR_DELIVERY] = { { "派送中", "Out for delivery" }, 60, CATEGORY_MOVEMENT },
    [STATUS_READY_FOR_PICKUP] = { { "待取件", "Ready for pickup" }, 70, CATEGORY_MOVEMENT },
    [STATUS_ATTEMPT_FAILED] = { { "派送失败", "Attempt failed" }, PROBLEM_RANK, CATEGORY_PROBLEM },
    [STATUS_EXCEPTION] = { { "异常", "Exception" }, PROBLEM_RANK, CATEGORY_PROBLEM },
    [STATUS_DELIVERED] = { { "已签收", "Delivered" }, 100, CATEGORY_ENDING },
    [STATUS_RETURNING] = { { "退回中", "Returning" }, 80, CATEGORY_MOVEMENT },
    [STATUS_RETURNED] = { { "已退回", "Returned" }, 100, CATEGORY_ENDING },
};

struct meaning meaning_of_status(enum parcel_status status)
{
    return (struct meaning){ status, NULL, status_traits[status].rank, status_is_visible(status) };
}

const char *meaning_name(const struct meaning *meaning, enum language language)
{
    return meaning->name != NULL ? meaning->name : status_traits[meaning->status].title[language];
}

bool meaning_equal(const struct meaning *a, const struct meaning *b)
{
    return a->status == b->status && a->rank == b->rank && a->is_visible == b->is_visible &&
           slice_equal(slice_of(a->name), slice_of(b->name));
}
