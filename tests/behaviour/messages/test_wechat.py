"""WeChat's template messages and subscribe messages, against a mock."""
import json

import pytest

from support.messages import ONCE, QUICK, alert_types, await_ends, classes
from support.peer import DROP, HANG, Answer
from support.server import PHONE
from support.tracking import Parcel, add_carrier
from support.vendors import HOOK_SECRET
from support.waiting import until
from support.wechat import (
    AES_KEY,
    APP_SECRET,
    OPENID,
    TOKEN,
    add_template,
    error,
    event,
    job_finished,
    message_fields,
    push_event,
    send,
    sign,
)

pytestmark = pytest.mark.one_store

EVENTS = {"hook_secret": HOOK_SECRET, "token": TOKEN}


@pytest.fixture
def start_wechat(start, wechat):
    def start_server(kind="wechat", provider=None, **settings):
        bida = start(providers=[wechat.provider(kind, **(provider or {}))], **settings)
        add_template(bida)
        return bida

    return start_server


def values(taken):
    return {name: entry["value"] for name, entry in taken["data"].items()}


@pytest.mark.each_store
def test_a_template_message_has_its_values_its_link_and_an_id_against_repeats(start_wechat, wechat):
    bida = start_wechat(provider={"mini_app_id": "wxmini"})
    first = send(bida, link="https://shop.example/o/1042?a=1&b", wait=20)
    bida.restart()
    second = send(bida, to=f" wechat:{OPENID}".strip(), link="/pages/order?id=1", wait=20)

    assert (first["state"], first["to"], first["text"]) == ("sent", OPENID, "茶具 has shipped")
    one, two = wechat.taken
    assert (one["touser"], one["template_id"], one["url"]) == (OPENID, "TPL-1", first["link"])
    assert values(one) == {"thing1": "茶具", "character_string2": "#1042"}
    assert [one["client_msg_id"], two["client_msg_id"]] == [first["id"], second["id"]]
    assert two["miniprogram"] == {"appid": "wxmini", "pagepath": "pages/order?id=1"}
    assert wechat.logins == 1
    assert len(bida.items(f"/v1/messages?to=wechat:{OPENID}")) == 2


def test_a_subscribe_message_takes_params_by_wechats_own_names(start_wechat, wechat):
    bida = start_wechat("wechat_mini", {"miniprogram_state": "trial"})
    bida.template("own", providers={"wx": {"id": "TPL-2"}})
    params = {"thing2": "已发货", "amount3": "¥19.90"}
    assert send(bida, template="own", params=params, link="index?id=1", wait=20)["state"] == "sent"

    [taken] = wechat.taken
    assert taken["path"] == "/cgi-bin/message/subscribe/send"
    assert (values(taken), taken["page"], taken["miniprogram_state"]) == (
        params,
        "index?id=1",
        "trial",
    )
    bida.post("/v1/messages", message_fields(link="https://a.example")).refused(409, "no_provider")


def test_what_wechat_would_refuse_is_refused_when_it_is_posted(start_wechat, wechat):
    bida = start_wechat()
    for fields, field, words in [
        ({"params": {"item": "茶" * 21, "order": 1}}, "/params", "thing1 has 21 characters"),
        ({"params": {"item": "a", "order": "9" * 32}}, "/params", "allows 32"),
        ({"params": {"item": " ", "order": 1}}, "/params", "is empty"),
        ({"params": {"item": "a\nb", "order": 1}}, "/params", "line break"),
        ({"params": {"item": "a"}}, "/params", '"order"'),
        ({"template": None, "params": None, "text": "hi"}, "/template", "is required"),
        ({"to": PHONE}, "/to", "cannot send to a phone number"),
        ({"to": "a b"}, "/to", "openid"),
        ({"cc": "a@b.example"}, "/cc", "only for the channel email"),
    ]:
        problem = bida.post("/v1/messages", message_fields(**fields)).refused(400, "invalid")
        assert (problem["field"], words in problem["detail"]) == (field, True), problem

    page = bida.post("/v1/messages", message_fields(link="pages/a")).refused(409, "no_provider")
    assert "mini_app_id" in page["detail"]
    assert send(bida, params={"item": "茶" * 20, "order": 1}, wait=20)["state"] == "sent"
    assert len(wechat.taken) == 1


@pytest.mark.across_features
def test_a_parcels_notice_is_cut_to_fit_and_links_to_its_page(start_wechat, wechat):
    bida = start_wechat(public_url="https://t.shop.example")
    data = {"thing1": "{{location}}", "phrase2": "{{status_name}}", "thing3": "{{reference}}"}
    bida.template("parcel", providers={"wx": {"id": "TPL-3", "data": data}})
    add_carrier(bida)
    parcel = Parcel(bida).register({"channel": "wechat", "to": OPENID, "template": "parcel"})
    parcel.scan(101, 0, location="深圳\n" + "南" * 30)

    [taken] = until(lambda: wechat.taken)
    assert values(taken) == {"thing1": "深圳 " + "南" * 16 + "…", "phrase2": "已揽收", "thing3": "-"}
    assert taken["url"] == parcel.seen()["page_url"]


@pytest.mark.each_store
def test_200_sends_that_find_the_token_stale_refresh_it_once(start_nodes, store, wechat):
    count = 1 if "sqlite" in store.url else 2
    nodes = start_nodes(count, providers=[wechat.provider()], log="debug")
    add_template(nodes[0])
    for node in nodes:
        send(node, wait=20)
    old_token = wechat.access_token
    wechat.token_number += 1

    many = [message_fields(to=f"o{number}", retry=ONCE) for number in range(200)]
    for index, node in enumerate(nodes):
        node.post("/v1/messages", many[index::count]).expect(201)

    assert await_ends(nodes[0]) == {"sent": 200 + count}
    assert (wechat.logins, len(wechat.taken)) == (2, 200 + count)
    assert len(wechat.calls) > len(wechat.taken) + wechat.logins
    assert {len(message["attempts"]) for message in nodes[0].items("/v1/messages")} == {1}
    for node in nodes:
        assert not any(secret[:10] in node.log for secret in (old_token, wechat.access_token))


def test_a_wrong_secret_pauses_the_provider_and_loses_nothing(start_wechat, wechat):
    bida = start_wechat(provider={"app_secret": "mistyped-secret"})
    messages = [send(bida, retry=ONCE) for _ in range(3)]
    paused = until(lambda: (seen := bida.provider("wx"))["state"] == "paused" and seen)

    assert "cannot get an access token: 40125" in paused["error"]
    assert "mistyped-secret" not in paused["error"] + bida.log
    assert (wechat.logins, until(lambda: alert_types(bida))) == (1, ["provider_paused"])

    bida.restart(providers=[wechat.provider(app_secret=APP_SECRET)])
    bida.post("/v1/providers/wx/resume").expect(200)
    assert [bida.settled_message(message)["state"] for message in messages] == ["sent"] * 3


@pytest.mark.parametrize("answer", [error(-1), Answer(500), Answer(200, b"<html>"), DROP, HANG])
def test_a_login_that_fails_spends_no_attempt_and_is_never_unknown(start_wechat, wechat, answer):
    bida = start_wechat(provider={"timeout": 0.3})
    wechat.login_answer = answer
    message = send(bida, retry={**ONCE, **QUICK}, on_unknown="hold")
    until(lambda: wechat.logins >= 2)
    wechat.login_answer = None

    assert bida.settled_message(message)["state"] == "sent"
    assert set(classes(bida.message(message))) == {"transient", None}


def test_a_new_token_that_is_refused_too_is_a_fault_of_the_account(start_wechat, wechat):
    wechat.refuse = lambda message: error(40001, wechat.access_token)
    bida = start_wechat()
    send(bida)

    paused = until(lambda: (seen := bida.provider("wx"))["state"] == "paused" and seen)
    assert (wechat.logins, "ACCESS" in paused["error"] + bida.log) == (1, False)


def test_each_code_has_its_class_and_none_suppresses(start_wechat, wechat):
    bida = start_wechat(provider={"breaker": {"failures": 1000}})
    wechat.refuse = lambda message: error(int(message["touser"][1:]))
    for codes, state, error_class in [
        ([40003, 43004, 43019, 43101], "failed", "permanent"),
        ([40037, 47003, 45168, 43116], "held", "content"),
        ([-1], "failed", "transient"),
    ]:
        for code in codes:
            message = send(bida, to=f"o{code}", retry=ONCE, wait=20)
            assert (message["state"], message["class"]) == (state, error_class), code
    assert bida.items("/v1/suppressions") == []

    for code, state in [(45009, "paused"), (48001, "paused"), (45011, "throttled")]:
        message = send(bida, to=f"o{code}")
        until(lambda: bida.provider("wx")["state"] == state)
        until(lambda: bida.post(f"/v1/messages/{message['id']}/cancel").status == 200)
        bida.post("/v1/providers/wx/resume").expect(200)


@pytest.mark.parametrize("is_encrypted", [False, True])
def test_events_say_what_was_delivered(start_wechat, wechat, is_encrypted):
    bida = start_wechat(provider={**EVENTS, "aes_key": AES_KEY if is_encrypted else None})
    messages = [send(bida, wait=20) for _ in range(2)]
    delivered = job_finished(wechat.taken[0]["msgid"], "success")
    blocked = job_finished(wechat.taken[1]["msgid"], "failed:user block")

    push_event(bida, delivered, is_encrypted, token="wrong").refused(403, "bad_signature")
    push_event(bida, delivered, not is_encrypted).refused(400, "invalid")
    if is_encrypted:
        push_event(bida, delivered, True, app_id="wx0000000000000000").refused(400, "invalid")
    assert bida.message(messages[0])["state"] == "sent"

    for body in [delivered, blocked, delivered, event("subscribe", "<EventKey/>")]:
        reply = push_event(bida, body, is_encrypted)
        assert (reply.status, reply.raw) == (200, b"success")
    assert [bida.message(message)["state"] for message in messages] == ["delivered", "undelivered"]
    assert bida.message(messages[1])["receipt"]["error"] == "failed:user block"


def test_a_mini_programs_events_come_as_xml_or_json(start_wechat, wechat):
    bida = start_wechat("wechat_mini", EVENTS)
    messages = [send(bida, wait=20) for _ in range(3)]
    ids = [taken["msgid"] for taken in wechat.taken]
    reports = "".join(
        f"<List><MsgID>{msgid}</MsgID><ErrorCode>{code}</ErrorCode></List>"
        for msgid, code in zip(ids, [0, 43101])
    )
    name = "subscribe_msg_sent_event"
    as_json = {"MsgType": "event", "Event": name, "List": {"MsgID": ids[2], "ErrorCode": "0"}}

    push_event(bida, event(name, f"<SubscribeMsgSentEvent>{reports}</SubscribeMsgSentEvent>"))
    push_event(bida, json.dumps(as_json))
    states = [bida.message(message)["state"] for message in messages]
    assert states == ["delivered", "undelivered", "delivered"]


def test_saving_the_url_at_wechat_gets_its_echo(start_wechat):
    bida = start_wechat(provider=EVENTS)
    path = f"/v1/hooks/wx/{HOOK_SECRET}?timestamp=1&nonce=n&echostr=5837&signature="

    assert bida.get(path + sign(TOKEN, "1", "n")).raw == b"5837"
    bida.get(path + sign("wrong", "1", "n")).refused(403, "bad_signature")


def test_the_command_tests_the_account(start_wechat, wechat):
    wording = ["--template", "shipped", "--params", '{"item": "a", "order": 1}']
    done = start_wechat().cli("providers", "test", "wx", "--to", OPENID, *wording)

    assert (done.returncode, len(wechat.taken)) == (0, 1), done.stderr
