/* The carriers and code maps that ship with bida. A code that changes nothing is `pending`. */
#include "features/tracking/carriers/carrier.h"

#include <strings.h>

struct preset {
    struct carrier carrier;
    const char *codes[STATUS_COUNT]; /* separated by spaces */
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): a long list of codes takes several lines
static const struct preset presets[] = {
    {
        .carrier = {
            .id = "17track",
            .name = "17TRACK",
            .tracking_url = "https://t.17track.net/en#nums={number}",
            .timezone = "UTC",
        },
        /* The main statuses and stages are for pushes that have no sub-status. */
        .codes = {
            [STATUS_PENDING] = "NotFound NotFound_Other NotFound_InvalidCode",
            [STATUS_INFO_RECEIVED] = "InfoReceived",
            [STATUS_PICKED_UP] = "PickedUp InTransit_PickedUp",
            [STATUS_IN_TRANSIT] = "InTransit Departure Arrival InTransit_Departure "
                                  "InTransit_Arrival InTransit_CustomsReleased InTransit_Other",
            [STATUS_CUSTOMS] = "InTransit_CustomsProcessing InTransit_CustomsRequiringInformation",
            [STATUS_OUT_FOR_DELIVERY] = "OutForDelivery OutForDelivery_Other",
            [STATUS_READY_FOR_PICKUP] = "AvailableForPickup AvailableForPickup_Other",
            [STATUS_ATTEMPT_FAILED] = "DeliveryFailure DeliveryFailure_NoBody "
                                      "DeliveryFailure_Security DeliveryFailure_Rejected "
                                      "DeliveryFailure_InvalidAddress DeliveryFailure_Other",
            [STATUS_EXCEPTION] = "Exception Exception_NoBody Exception_Security Exception_Damage "
                                 "Exception_Rejected Exception_Delayed Exception_Lost "
                                 "Exception_Destroyed Exception_Cancel Exception_Other "
                                 "Expired Expired_Other",
            [STATUS_DELIVERED] = "Delivered Delivered_Other",
            [STATUS_RETURNING] = "Returning Exception_Returning",
            [STATUS_RETURNED] = "Returned Exception_Returned",
        },
    },
    {
        .carrier = {
            .id = "dhl",
            .name = "DHL",
            .tracking_url = "https://www.dhl.com/global-en/home/tracking.html?tracking-id={number}",
            .timezone = "Europe/Berlin",
            .known_as = { [AT_KUAIDI100] = "dhl" },
        },
        /* These are the Unified API's status codes, and Express's checkpoints. */
        .codes = {
            [STATUS_PENDING] = "unknown",
            [STATUS_INFO_RECEIVED] = "pre-transit",
            [STATUS_PICKED_UP] = "PU",
            [STATUS_IN_TRANSIT] = "transit IT AF PL DF CR AR SA TR FD TP AD",
            [STATUS_CUSTOMS] = "RR IC BN BR",
            [STATUS_OUT_FOR_DELIVERY] = "WC",
            [STATUS_READY_FOR_PICKUP] = "CC",
            [STATUS_ATTEMPT_FAILED] = "NH CA ND MD",
            [STATUS_EXCEPTION] = "failure BA CM RD OH HP CD UD MS MC DS SS CS PD",
            [STATUS_DELIVERED] = "delivered DL OK DD",
            [STATUS_RETURNING] = "RT",
        },
    },
    {
        .carrier = {
            .id = "kuaidi100",
            .name = "快递100",
            .tracking_url = "https://www.kuaidi100.com/chaxun?nu={number}",
            .timezone = "Asia/Shanghai",
        },
        /* These are the basic states and the detailed codes, which do not overlap. */
        .codes = {
            [STATUS_INFO_RECEIVED] = "101 102",
            [STATUS_PICKED_UP] = "1 103",
            [STATUS_IN_TRANSIT] = "0 7 12 1001 1002 1003",
            [STATUS_CUSTOMS] = "8 10 11",
            [STATUS_OUT_FOR_DELIVERY] = "5",
            [STATUS_READY_FOR_PICKUP] = "501",
            [STATUS_ATTEMPT_FAILED] = "204 206",
            [STATUS_EXCEPTION] = "2 13 14 201 202 203 205 207 208 209 210 401",
            [STATUS_DELIVERED] = "3 301 302 303 304",
            [STATUS_RETURNING] = "6",
            [STATUS_RETURNED] = "4",
        },
    },
    {
        .carrier = {
            .id = "sf",
            .name = "顺丰速运",
            .tracking_url = "https://www.sf-express.com/chn/sc/waybill/waybill-detail/{number}",
            .timezone = "Asia/Shanghai",
            .known_as = { [AT_KUAIDI100] = "shunfeng" },
        },
        .codes = {
            [STATUS_PENDING] = "607 8000",
            [STATUS_PICKED_UP] = "43 50 51 54",
            [STATUS_IN_TRANSIT] = "14 30 31 36 99 105 106 123 126 130 606 3036",
            [STATUS_CUSTOMS] = "15 17",
            [STATUS_OUT_FOR_DELIVERY] = "44 204",
            [STATUS_READY_FOR_PICKUP] = "125 678",
            [STATUS_ATTEMPT_FAILED] = "70",
            [STATUS_EXCEPTION] = "18 33 648",
            [STATUS_DELIVERED] = "80 128",
            [STATUS_RETURNING] = "631",
        },
    },
};
// NOLINTEND(bugprone-suspicious-missing-comma)

static const struct preset *find_preset(const char *id)
{
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        if (strcmp(presets[i].carrier.id, id) == 0)
            return &presets[i];
    }
    return NULL;
}

const struct carrier *preset_carrier(const char *id)
{
    const struct preset *preset = find_preset(id);

    return preset == NULL ? NULL : &preset->carrier;
}

struct list preset_carriers(struct arena *arena)
{
    struct list carriers = list_in(arena);

    for (size_t i = 0; i < COUNT_OF(presets); i++)
        list_append(&carriers, &presets[i].carrier);
    return carriers;
}

/* Takes the first word off `*rest`, which may be NULL. */
static bool next_word(const char **rest, struct slice *word)
{
    if (*rest == NULL || **rest == '\0')
        return false;
    *word = (struct slice){ *rest, strcspn(*rest, " ") };
    *rest += word->size + strspn(*rest + word->size, " ");
    return true;
}

enum parcel_status preset_status(const char *carrier, const char *code)
{
    const struct preset *preset = find_preset(carrier);
    size_t size = strlen(code);
    struct slice word;

    for (enum parcel_status status = 0; preset != NULL && status < STATUS_COUNT; status++) {
        for (const char *rest = preset->codes[status]; next_word(&rest, &word);) {
            if (word.size == size && strncasecmp(word.data, code, size) == 0)
                return status;
        }
    }
    return STATUS_NONE;
}

struct list preset_codes(struct arena *arena, const char *carrier)
{
    const struct preset *preset = find_preset(carrier);
    struct list codes = list_in(arena);
    struct slice word;

    for (enum parcel_status status = 0; preset != NULL && status < STATUS_COUNT; status++) {
        for (const char *rest = preset->codes[status]; next_word(&rest, &word);) {
            struct code *code = arena_zalloc(arena, sizeof *code);

            code->code = arena_text(arena, word);
            code->meaning = meaning_of_status(status);
            list_append(&codes, code);
        }
    }
    return codes;
}
