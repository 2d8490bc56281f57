"""The SMS vendors, each against its mock."""
import time
from contextlib import ExitStack

import pytest

from support.messages import ONCE, QUICK, classes, gateway, phone, providers
from support.more_vendors import Baidu, Chuanglan, Huawei, Ronglian, Submail, Volcengine, Yunpian
from support.peer import Answer
from support.server import PHONE
from support.vendors import (
    ACCEPT,
    HOOK_SECRET,
    LOSE_REPLY,
    LOSE_REQUEST,
    SECRET,
    Aliyun,
    Qiniu,
    Tencent,
    Twilio,
)
from support.waiting import until

pytestmark = pytest.mark.one_store

NAME = "张三 a+b*c~d /=&%!'()\"😀"
PARAMS = {"name": NAME, "code": 482913, "unused": "x"}

VENDORS = [Aliyun, Tencent, Qiniu, Twilio, Huawei, Volcengine, Baidu, Yunpian, Chuanglan]
VENDORS += [Submail, Ronglian]

every_vendor = pytest.mark.parametrize("kind", VENDORS)
vendors_that_answer = pytest.mark.parametrize("kind", [Aliyun, Tencent])


@pytest.fixture
def start_vendor(start):
    """Gives a server that has the template `t`, and its vendor."""

    def start_both(kind, provider=None, others=(), **settings):
        vendor = running.enter_context(kind())
        entries = [{**vendor.settings, **(provider or {})}, *others]
        bida = start(providers=entries, **{"retry": QUICK, **settings})
        entry = {"id": "T1", "order": ["code", "name"]}
        bida.template(
            "t",
            text="{{name}}: {{code}}",
            providers={} if kind is Chuanglan else {kind.name: entry},
        )
        return bida, vendor

    with ExitStack() as running:
        yield start_both


def send(bida, **fields):
    return bida.send(None, **{"template": "t", "params": PARAMS, "wait": 20, **fields})


@pytest.mark.parametrize(
    "kind, to, params",
    [
        (Aliyun, PHONE, {"code": "482913", "name": NAME}),
        (Tencent, "+86" + PHONE, ["482913", NAME]),
        (Qiniu, PHONE, {"code": "482913", "name": NAME}),
        (Twilio, "+86" + PHONE, {"1": "482913", "2": NAME}),
        (Huawei, "+86" + PHONE, ["482913", NAME]),
        (Volcengine, PHONE, {"code": "482913", "name": NAME}),
        (Baidu, PHONE, {"code": "482913", "name": NAME}),
        (Yunpian, PHONE, {"code": "482913", "name": NAME}),
        (Chuanglan, PHONE, f"【必达】{NAME}: 482913"),
        (Submail, PHONE, {"code": "482913", "name": NAME}),
        (Ronglian, PHONE, ["482913", NAME]),
    ],
)
def test_a_template_goes_out_signed_and_in_the_vendors_form(start_vendor, kind, to, params):
    bida, vendor = start_vendor(kind)
    message = send(bida)

    assert (message["state"], providers(message)) == ("sent", [kind.name]), message["error"]
    [text] = vendor.texts
    assert (text.to, text.template, text.params, text.reference) == (
        to,
        None if kind is Chuanglan else "T1",
        params,
        None if kind is Ronglian else message["id"],
    )


@pytest.mark.parametrize("kind", [Yunpian, Chuanglan, Submail])
def test_a_plain_text_gets_the_signature_once(start_vendor, kind):
    bida, vendor = start_vendor(kind)
    for text in ("已发货", "【必达】已发货"):
        bida.send(text, wait=20)

    assert [text.params for text in vendor.texts] == ["【必达】已发货"] * 2


@pytest.mark.parametrize("kind", [Chuanglan, Submail, Ronglian])
def test_a_mainland_vendor_gets_no_foreign_number(start_vendor, kind):
    bida, _ = start_vendor(kind)
    message = {"to": "+447700900456", "template": "t", "params": PARAMS}

    assert "mainland" in bida.post("/v1/messages", message).refused(409, "no_provider")["detail"]


@pytest.mark.parametrize("kind", [Huawei, Volcengine, Baidu, Yunpian, Submail])
def test_a_vendors_count_of_segments_is_read(start_vendor, kind):
    bida, vendor = start_vendor(kind)
    vendor.segments = 3
    message = send(bida)
    vendor.push(bida, vendor.texts[0], True)

    assert bida.message(message)["segments"] == 3


@pytest.mark.parametrize("kind", [Yunpian, Submail, Ronglian])
def test_a_reply_is_told_from_a_receipt(start_vendor, kind):
    bida, vendor = start_vendor(kind)
    send(bida)
    vendor.push(bida, vendor.texts[0], True)
    for _ in range(2):
        vendor.write_back(bida, PHONE, "退订", 1)

    [reply] = bida.items("/v1/replies")
    assert (reply["text"], reply["opt_out"], bida.items("/v1/alerts")) == ("退订", True, [])


def test_baidu_gets_the_same_token_for_a_resend(start_vendor):
    bida, vendor = start_vendor(Baidu)
    vendor.will(LOSE_REPLY, ACCEPT)
    send(bida), send(bida)

    first, resend, other = [call.path for call in vendor.calls]
    assert first == resend != other


def test_the_test_command_uses_one_provider_and_explains_its_answer(start_vendor, peer):
    def test(name, *options):
        done = bida.cli("providers", "test", name, "--to", PHONE, *options)
        return done.returncode, done.stdout + done.stderr

    bida, vendor = start_vendor(Aliyun, others=[gateway("spare", peer)])
    template = ["--template", "t", "--params", '{"code": 1, "name": "Li"}']
    vendor.will(ACCEPT, "isv.SMS_TEMPLATE_ILLEGAL", "isv.AMOUNT_NOT_ENOUGH")

    for name, options, status, words in [
        ("aliyun", template, 0, "has accepted"),
        ("aliyun", [], 1, "template id"),
        ("aliyun", template, 1, "refuses the content"),
        ("aliyun", template, 1, "out of credit"),
        ("aliyun", template, 1, "providers resume aliyun"),
        ("other", [], 1, "no provider of this name"),
        ("spare", ["--params", "code=1"], 2, "JSON"),
        ("spare", [], 0, "has accepted"),
    ]:
        outcome = test(name, *options)
        assert outcome[0] == status and words in outcome[1], outcome
    assert (len(peer.calls), bida.items("/v1/messages?state=queued")) == (1, [])


def test_aliyun_gets_no_foreign_number_that_spells_a_mainland_one(start_vendor):
    bida, vendor = start_vendor(Aliyun)
    message = {"to": "+1 415 555 0100", "template": "t", "params": PARAMS}

    assert bida.post("/v1/messages", message).refused(409, "no_provider")["field"] == "/to"
    send(bida, to="+852 6123 4567")
    assert [text.to for text in vendor.texts] == ["85261234567"]


def test_twilio_takes_a_plain_text_and_its_deadline(start_vendor):
    bida, vendor = start_vendor(Twilio)
    bida.send(NAME, kind="code", wait=20)

    [text] = vendor.texts
    assert (text.request["Body"], text.request["From"]) == (NAME, "+15005550006")
    assert 270 < int(text.request["ValidityPeriod"]) <= 300


@every_vendor
def test_a_wrong_secret_pauses_the_provider(start_vendor, kind):
    wrong = {name: "not-the-secret" for name, value in kind.account.items() if value == SECRET}
    bida, vendor = start_vendor(kind, wrong)
    message = send(bida, wait=0)

    provider = until(lambda: (seen := bida.provider(kind.name))["state"] == "paused" and seen)
    assert (provider["class"], kind.bad_signature in provider["error"]) == ("auth", True)
    assert (bida.message(message)["state"], vendor.texts) == ("queued", [])
    assert "not-the-secret" not in bida.log


# A code, its class, and the provider's state after it.
REFUSALS = {
    Aliyun: [
        ("isp.SYSTEM_ERROR", "transient", "up"),
        ("isv.NOT_SEEN_BEFORE", "transient", "up"),
        ("isv.BUSINESS_LIMIT_CONTROL", "rate_limited", "up"),
        ("Throttling.User", "rate_limited", "throttled"),
        ("isv.AMOUNT_NOT_ENOUGH", "balance", "paused"),
        ("InvalidAccessKeyId.NotFound", "auth", "paused"),
        ("isv.MOBILE_NUMBER_ILLEGAL", "invalid_recipient", "up"),
        ("isv.SMS_TEMPLATE_ILLEGAL", "content", "up"),
        ("isv.SMS_SIGNATURE_ILLEGAL", "auth", "paused"),
        ("isv.template_parameter_count_illegal", "content", "up"),
        ("PARAMS_ILLEGAL", "content", "up"),
        ("isv.INVALID_PARAMETERS", "permanent", "up"),
    ],
    Tencent: [
        ("InternalError.OtherError", "transient", "up"),
        ("InternalError.Timeout", "unknown", "up"),
        ("LimitExceeded.PhoneNumberOneHourLimit", "rate_limited", "up"),
        ("RequestLimitExceeded.UinLimitExceeded", "rate_limited", "throttled"),
        ("UnauthorizedOperation.SerivceSuspendDueToArrears", "balance", "paused"),
        ("InvalidParameterValue.SdkAppIdNotExist", "auth", "paused"),
        ("InvalidParameterValue.IncorrectPhoneNumber", "invalid_recipient", "up"),
        ("FailedOperation.TemplateIncorrectOrUnapproved", "content", "up"),
        ("FailedOperation.SignatureIncorrectOrUnapproved", "auth", "paused"),
        ("LimitExceeded.DailyLimit", "rate_limited", "up"),
        ("LimitExceeded.PhoneNumberCountLimit", "permanent", "up"),
    ],
    Qiniu: [
        ("ServerInternalError", "transient", "up"),
        ("TooFrequent", "rate_limited", "throttled"),
        ("AccountBalanceNotEnough", "balance", "paused"),
        ("FreezedUserError", "auth", "paused"),
        ("MalformedJSON", "permanent", "up"),
    ],
    Twilio: [
        ("20500", "transient", "up"),
        ("20429", "rate_limited", "throttled"),
        ("20005", "auth", "paused"),
        *[(code, "auth", "paused") for code in ["21212", "21606", "21609", "20404"]],
        ("21211", "invalid_recipient", "up"),
        ("21617", "content", "up"),
        ("21408", "permanent", "up"),
    ],
    Huawei: [
        ("E000000", "transient", "up"),
        ("E000623", "rate_limited", "throttled"),
        ("E000620", "auth", "paused"),
        ("E200028", "content", "up"),
        ("E000503", "permanent", "up"),
    ],
    Volcengine: [
        ("RE:0500", "transient", "up"),
        ("RE:0013", "rate_limited", "throttled"),
        ("RE:0010", "balance", "paused"),
        ("RE:0004", "auth", "paused"),
        ("RE:0006", "invalid_recipient", "up"),
        ("RE:0005", "content", "up"),
        ("ZJ10200", "permanent", "up"),
    ],
    Baidu: [
        ("InternalError", "transient", "up"),
        ("1999", "transient", "up"),
        ("AccessDenied", "auth", "paused"),
        ("MalformedJSON", "permanent", "up"),
    ],
    Yunpian: [
        ("-50", "transient", "up"),
        ("22", "rate_limited", "up"),
        ("-4", "rate_limited", "throttled"),
        ("3", "balance", "paused"),
        ("15", "auth", "paused"),
        ("10", "invalid_recipient", "up"),
        ("5", "content", "up"),
        ("2", "permanent", "up"),
    ],
    Chuanglan: [
        ("104", "transient", "up"),
        ("122", "rate_limited", "up"),
        ("103", "rate_limited", "throttled"),
        ("109", "balance", "paused"),
        ("116", "auth", "paused"),
        ("107", "invalid_recipient", "up"),
        ("105", "content", "up"),
    ],
    Submail: [
        ("115", "rate_limited", "up"),
        ("901", "rate_limited", "throttled"),
        ("904", "balance", "paused"),
        ("113", "auth", "paused"),
        ("252", "invalid_recipient", "up"),
        ("409", "content", "up"),
    ],
    Ronglian: [
        ("160050", "transient", "up"),
        ("160040", "rate_limited", "up"),
        ("160014", "balance", "paused"),
        ("160019", "auth", "paused"),
        ("160042", "invalid_recipient", "up"),
        ("160032", "content", "up"),
    ],
}


@every_vendor
def test_refusals_are_sorted_into_classes(start_vendor, kind):
    bida, vendor = start_vendor(kind, retry={**ONCE, "backoff": [60]})

    for number, (code, error_class, state) in enumerate(REFUSALS[kind]):
        vendor.will(code)
        posted = send(bida, to=phone(number), wait=0)
        message = until(lambda: (seen := bida.message(posted))["class"] and seen)

        assert (message["class"], bida.provider(kind.name)["state"]) == (error_class, state), code
        assert message["error"].startswith(code)
        until(lambda: bida.post(f"/v1/messages/{posted['id']}/cancel").status == 200)
        bida.post(f"/v1/providers/{kind.name}/resume").expect(200)


def test_a_refused_signature_fails_over_with_an_alert(start_vendor, peer):
    bida, vendor = start_vendor(Aliyun, others=[gateway("spare", peer)])
    vendor.will("isv.SMS_SIGNATURE_ILLEGAL")

    assert providers(send(bida, kind="code")) == ["aliyun", "spare"]
    assert [alert["type"] for alert in bida.items("/v1/alerts")] == ["provider_paused"]


@pytest.mark.parametrize(
    "kind, code",
    [
        (Aliyun, "isv.CUSTOMER_REFUSED"),
        (Tencent, "FailedOperation.PhoneNumberInBlacklist"),
        (Twilio, "21610"),
        (Yunpian, "10"),
        (Submail, "253"),
        (Ronglian, "160034"),
    ],
)
def test_an_unsubscription_at_the_vendor_bars_only_promotions(start_vendor, peer, kind, code):
    bida, vendor = start_vendor(kind, others=[gateway("spare", peer)])
    vendor.will(code, ACCEPT)

    assert (send(bida, kind="promotion")["state"], peer.calls) == ("failed", [])
    assert bida.get(f"/v1/suppressions/{PHONE}").json["scope"] == "promotion"
    assert send(bida, kind="code")["state"] == "sent"


@pytest.mark.each_store
@vendors_that_answer
def test_receipts_by_either_kind_of_id_are_matched_on_every_store(start_vendor, kind):
    test_receipts_may_come_twice_and_in_any_order(start_vendor, kind)


@every_vendor
def test_receipts_may_come_twice_and_in_any_order(start_vendor, kind):
    types = ["message.delivered", "message.undelivered"]
    bida, vendor = start_vendor(kind, events=[{"queue": "q", "types": types}])
    stories = [[True, True], [False, False], [True, False], [False, True]]
    messages = [send(bida) for _ in stories]

    for text, story in zip(vendor.texts, stories):
        for delivered in story:
            vendor.push(bida, text, delivered)

    seen = [bida.message(message) for message in messages]
    assert [m["state"] for m in seen] == ["delivered", "undelivered", "delivered", "delivered"]
    assert [m["receipt"]["error"] for m in seen] == [None, "MK:0001", None, None]
    assert len(bida.lease(max=99)) == 5


@every_vendor
def test_a_receipt_may_overtake_the_reply(start_vendor, kind):
    types = ["message.sent", "message.delivered"]
    bida, vendor = start_vendor(kind, events=[{"queue": "q", "types": types}])
    vendor.before_reply = lambda text: vendor.push(bida, text, True)

    assert classes(bida.await_state(send(bida), "delivered")) == [None]
    assert [event["payload"]["type"] for event in bida.lease(max=9)] == types


@pytest.mark.parametrize("kind", [Aliyun, Qiniu, Twilio, Huawei, Volcengine, Baidu, Submail])
def test_a_receipt_settles_a_message_that_is_held_as_unknown(start_vendor, kind):
    bida, vendor = start_vendor(kind)
    vendor.will(LOSE_REPLY)
    message = send(bida, on_unknown="hold")
    assert message["state"] == "unknown"

    vendor.push(bida, vendor.texts[0], True)
    assert (bida.message(message)["state"], len(vendor.texts)) == ("delivered", 1)


def test_a_hook_needs_its_secret_and_a_body_that_its_vendor_sends(start_vendor):
    bida, vendor = start_vendor(Aliyun, log="debug")
    message = send(bida)
    receipt = vendor.receipt(vendor.texts[0], True)
    strangers = [{"biz_id": "1", "out_id": "order-7", "success": True}, {"out_id": "7"}, 3]

    bida.post("/v1/hooks/aliyun/wrong", receipt).refused(404, "not_found")
    bida.get(f"/v1/hooks/aliyun/{HOOK_SECRET}").refused(404, "not_found")
    bida.post(f"/v1/hooks/other/{HOOK_SECRET}", receipt).refused(404, "not_found")
    bida.post(f"/v1/hooks/aliyun/{HOOK_SECRET}", b"<xml/>").refused(400, "invalid")
    bida.post(f"/v1/hooks/aliyun/{HOOK_SECRET}", strangers).expect(200)
    assert bida.message(message)["state"] == "sent"
    assert HOOK_SECRET not in bida.log


def test_a_receipt_counts_only_from_the_provider_that_was_given_the_message(start_vendor, peer):
    bida, _ = start_vendor(Aliyun, others=[gateway("own", peer, hook_secret=HOOK_SECRET)])
    by_aliyun, by_own = send(bida), bida.send(wait=20)
    receipts = [{"id": message["id"], "status": "delivered"} for message in [by_aliyun, by_own]]

    bida.post(f"/v1/hooks/own/{HOOK_SECRET}", receipts).expect(200)
    assert [bida.message(m)["state"] for m in [by_aliyun, by_own]] == ["sent", "delivered"]


def test_twilios_callback_must_be_signed_and_only_an_outcome_counts(start_vendor):
    bida, vendor = start_vendor(Twilio)
    message = send(bida)
    [text] = vendor.texts

    vendor.call_back(bida, text, "delivered", key="another").refused(403, "bad_signature")
    for status, state in [("sent", "sent"), ("delivered", "delivered"), ("sent", "delivered")]:
        vendor.call_back(bida, text, status).expect(200)
        assert bida.message(message)["state"] == state


@vendors_that_answer
@pytest.mark.parametrize("on_unknown", ["retry", "hold"])
def test_a_text_that_the_vendor_has_is_not_sent_again(start_vendor, kind, on_unknown):
    bida, vendor = start_vendor(kind, {"ask_after": 0.1})
    vendor.will(LOSE_REPLY, ACCEPT)
    vendor.before_reply = lambda text: setattr(text, "delivered", True)
    message = bida.await_state(send(bida, on_unknown=on_unknown), "delivered")

    assert (classes(message), len(vendor.texts), vendor.questions) == (["unknown"], 1, 1)


@pytest.mark.each_store
@vendors_that_answer
def test_a_text_that_the_vendor_lacks_is_sent_again_after_asking(start_vendor, kind):
    bida, vendor = start_vendor(kind, {"ask_after": 0.1})
    send(bida)
    vendor.texts[0].delivered = True  # an earlier text to the phone must not pass for this one
    vendor.will(LOSE_REQUEST, ACCEPT)

    assert (classes(send(bida)), len(vendor.texts), vendor.questions) == (["unknown", None], 2, 1)


@pytest.mark.parametrize("kind, state", [(Aliyun, "sent"), (Tencent, "unknown")])
def test_a_held_text_is_sent_again_only_if_the_vendors_list_is_whole(start_vendor, kind, state):
    # Near midnight in Beijing, Aliyun's list for one date does not count as whole.
    until(lambda: 90 < (time.time() + 8 * 3600) % 86400 < 86400 - 90, 200)
    bida, vendor = start_vendor(kind, {"ask_after": 0.01})
    vendor.will(LOSE_REQUEST, ACCEPT)
    message = send(bida, on_unknown="hold")

    until(lambda: vendor.questions >= (3 if kind is Aliyun else 4))
    bida.await_state(message, state)


def test_a_vendor_with_no_entry_for_the_template_is_passed_over(start_vendor, peer):
    bida, vendor = start_vendor(Aliyun, others=[gateway("spare", peer)])
    bida.template("plain", text="hello")
    messages = [send(bida, template="plain"), bida.send(wait=20), send(bida)]

    assert [providers(message) for message in messages] == [["spare"], ["spare"], ["aliyun"]]


def test_a_text_that_no_vendor_can_send_is_refused_at_once(start_vendor):
    bida, _ = start_vendor(Aliyun)
    problem = bida.post("/v1/messages", {"to": PHONE, "text": "hi"}).refused(409, "no_provider")

    assert "template" in problem["detail"]


@pytest.mark.each_store
def test_a_nameless_report_is_not_taken_if_it_may_be_another_tenants(start):
    with Tencent() as vendor:
        tokens = [{"name": n, "token": n, "role": "admin", "tenant": n} for n in "ab"]
        server = start(providers=[{**vendor.settings, "ask_after": 0.3}], tokens=tokens)
        a, b = map(server.client, "ab")
        vendor.will(LOSE_REQUEST, LOSE_REPLY)
        vendor.before_reply = lambda text: setattr(text, "delivered", True)
        for tenant in [a, b]:
            tenant.template("t", providers={"tencent": {"id": "T1"}})
        lost, _ = send(a, on_unknown="hold"), send(b, on_unknown="hold")

        until(lambda: vendor.questions >= 4)  # the second round follows the first one's verdicts
        assert a.message(lost)["state"] == "unknown"


def test_numbered_fields_go_to_the_vendor_by_their_numbers(start_vendor):
    bida, vendor = start_vendor(Tencent)
    bida.template("t", text="{{2}} has order {{1}}", providers={"tencent": {"id": "T1"}})
    send(bida, params=["1042", "SF"])

    assert vendor.texts[0].params == ["1042", "SF"]


def test_a_vendors_reply_in_gbk_is_read(start_vendor):
    bida, vendor = start_vendor(Aliyun)
    vendor.answers(Answer(200, '{"Code": "OK", "Message": "成功", "BizId": "1"}'.encode("gbk")))

    assert classes(send(bida)) == [None]


def test_a_long_throttle_raises_an_alert(start_vendor, peer):
    bida, vendor = start_vendor(Twilio, others=[gateway("spare", peer)])
    vendor.answers(Answer(429, {"code": 20429}, {"Retry-After": 600}))

    assert providers(send(bida)) == ["twilio", "spare"]
    assert [alert["type"] for alert in bida.items("/v1/alerts?state=open")] == [
        "provider_throttled"
    ]
    bida.post("/v1/providers/twilio/resume").expect(200)
    assert bida.items("/v1/alerts?state=open") == []
