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
            .id = "jd",
            .name = "京东物流",
            .timezone = "Asia/Shanghai",
            .known_as = { [AT_KUAIDI100] = "jd" },
        },
        /* These are the `status` of an order and the `state` of an event, which do not overlap. */
        .codes = {
            [STATUS_PENDING] = "403 700 200000 200002 200020 200039 200062 200063",
            [STATUS_INFO_RECEIVED] = "100 390 10010 200018 200034 200035 200036 200050",
            [STATUS_PICKED_UP] = "420 200001 200058",
            [STATUS_IN_TRANSIT] = "430 10032 10033 10054 200004 200006 200007 200008 200009 200011 "
                                  "200012 200013 200017 200019 200040 200055 200056 200072 200075 "
                                  "200076 200077",
            [STATUS_OUT_FOR_DELIVERY] = "440 11000",
            [STATUS_READY_FOR_PICKUP] = "200051",
            [STATUS_ATTEMPT_FAILED] = "200003 200023 200031",
            [STATUS_EXCEPTION] = "480 500 530 690 10035 10042 200010 200032 200052 200070",
            [STATUS_DELIVERED] = "510 10034",
            [STATUS_RETURNING] = "200033 200068",
        },
    },
    {
        .carrier = {
            .id = "jt",
            .name = "极兔速递",
            .timezone = "Asia/Shanghai",
            .known_as = { [AT_KUAIDI100] = "jtexpress" },
        },
        /* A scan has a number and a name. One that leaves a station does not say with whom. */
        .codes = {
            [STATUS_PENDING] = "8 9 12 13 快件取出扫描 出库扫描 安检扫描 其他扫描",
            [STATUS_PICKED_UP] = "1 快件揽收",
            [STATUS_IN_TRANSIT] = "2 3 4 入仓扫描 发件扫描 到件扫描",
            [STATUS_OUT_FOR_DELIVERY] = "5 出仓扫描",
            [STATUS_READY_FOR_PICKUP] = "6 7 入库扫描 代理点收入扫描",
            [STATUS_EXCEPTION] = "11 问题件扫描",
            [STATUS_DELIVERED] = "10 快件签收",
            [STATUS_RETURNING] = "14 退件扫描",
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
    {
        .carrier = {
            .id = "sto",
            .name = "申通快递",
            .timezone = "Asia/Shanghai",
            .known_as = { [AT_KUAIDI100] = "shentong" },
        },
        .codes = {
            [STATUS_PENDING] = "快件取出 驿站出库",
            [STATUS_PICKED_UP] = "收件",
            [STATUS_IN_TRANSIT] = "发件 到件 改地址件 转邮 转同行",
            [STATUS_OUT_FOR_DELIVERY] = "派件 第三方代派",
            [STATUS_READY_FOR_PICKUP] = "柜机代收 驿站代收 派件入柜 第三方代收",
            [STATUS_EXCEPTION] = "问题件",
            [STATUS_DELIVERED] = "签收",
            [STATUS_RETURNING] = "退回件",
        },
    },
    {
        .carrier = {
            .id = "yto",
            .name = "圆通速递",
            .timezone = "Asia/Shanghai",
            .known_as = { [AT_KUAIDI100] = "yuantong" },
        },
        .codes = {
            [STATUS_INFO_RECEIVED] = "ACCEPT",
            [STATUS_PICKED_UP] = "GOT",
            [STATUS_IN_TRANSIT] = "ARRIVAL DEPARTURE PACKAGE AIRSEND AIRPICK FORWARDING",
            [STATUS_OUT_FOR_DELIVERY] = "SENT_SCAN",
            [STATUS_READY_FOR_PICKUP] = "INBOUND",
            [STATUS_ATTEMPT_FAILED] = "FAILED",
            [STATUS_EXCEPTION] = "NOT_SEND",
            [STATUS_DELIVERED] = "SIGNED",
            [STATUS_RETURNING] = "TMS_RETURN",
        },
    },
    {
        .carrier = {
            .id = "yunda",
            .name = "韵达速递",
            .timezone = "Asia/Shanghai",
            .known_as = { [AT_KUAIDI100] = "yunda" },
        },
        .codes = {
            [STATUS_PENDING] = "OUTBOUND OTHER",
            [STATUS_PICKED_UP] = "ACCEPT GOT",
            [STATUS_IN_TRANSIT] = "TRANSIT ARRIVAL DEPARTURE TRANSFER OVERSEA_IN OVERSEA_OUT "
                                  "OVERSEA_ARRIVAL OVERSEA_DEPARTURE CLEARANCE_FINISH",
            [STATUS_CUSTOMS] = "CLEARANCE_START",
            [STATUS_OUT_FOR_DELIVERY] = "SENT",
            [STATUS_READY_FOR_PICKUP] = "INBOUND",
            [STATUS_ATTEMPT_FAILED] = "SIGNFAIL",
            [STATUS_EXCEPTION] = "ISSUE REJECTION CLEARANCE_FAIL",
            [STATUS_DELIVERED] = "SIGNED",
            [STATUS_RETURNING] = "RETURN",
        },
    },
    {
        .carrier = {
            .id = "zto",
            .name = "中通快递",
            .timezone = "Asia/Shanghai",
            .known_as = { [AT_KUAIDI100] = "zhongtong" },
        },
        /* These are the `action` of a push. In ZTO's query API, the same words mean other things.
         * HANDOVERSCAN_SIGNED is a station's signature, and not the customer's. */
        .codes = {
            [STATUS_PICKED_UP] = "GOT",
            [STATUS_IN_TRANSIT] = "DEPARTURE ARRIVAL",
            [STATUS_OUT_FOR_DELIVERY] = "DISPATCH",
            [STATUS_READY_FOR_PICKUP] = "INBOUND HANDOVERSCAN_SIGNED",
            [STATUS_EXCEPTION] = "PROBLEM",
            [STATUS_DELIVERED] = "SIGNED DEPARTURE_SIGNED",
            [STATUS_RETURNING] = "RETURN_SCAN",
            [STATUS_RETURNED] = "RETURN_SIGNED",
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
