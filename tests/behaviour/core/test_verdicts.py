"""Reading a gateway's reply, and telling whose fault a refusal is."""
import pytest

from support.messages import (
    ONCE,
    QUICK,
    alert_types,
    await_ends,
    classes,
    gateway,
    phone,
    post_many,
    providers,
)
from support.peer import Answer
from support.server import PHONE, PRINTING
from support.vendors import HOOK_SECRET
from support.waiting import until

pytestmark = pytest.mark.one_store

ADMIN = [{"name": "a", "token": "a", "role": "admin"}]


def in_gbk(text):
    return text.encode("gbk")


@pytest.fixture
def with_spare(start, peer, spare):
    return start(providers=[gateway("main", peer), gateway("spare", spare)], retry=QUICK)


def test_a_plain_yes_is_sent_once(with_spare, peer):
    replies = [{"code": 0}, {"code": 200}, {"status": "ok"}, {"id": "x"}, b"OK", b" ok\r\n", b""]
    replies.append(in_gbk('{"success": true, "msg": "成功"}'))
    replies.append('{"success": true, "msg": "成功"}'.encode("big5"))  # it ends in a backslash

    for reply in replies:
        peer.answers(Answer(200, reply))
        message = with_spare.send(wait=20)
        assert (message["state"], providers(message)) == ("sent", ["main"]), reply


@pytest.mark.parametrize("reply", [{"code": -1}, {"error": "no credit"}, b"-1"])
def test_a_plain_no_fails_over(with_spare, peer, reply):
    peer.answers(Answer(200, reply))
    message = with_spare.send(wait=20)

    assert (providers(message), classes(message)) == (["main", "spare"], ["transient", None])


@pytest.mark.each_store
@pytest.mark.parametrize("reply", [{"code": 7}, b"<p>" * 30_000], ids=["code", "page"])
@pytest.mark.one_store
def test_an_unreadable_reply_stops_the_message_with_one_alert(with_spare, peer, spare, reply):
    peer.answers(Answer(200, reply))
    post_many(with_spare, 10)

    assert await_ends(with_spare) == {"unknown": 10}
    assert (len(peer.calls), spare.calls) == (10, [])
    [alert] = with_spare.items("/v1/alerts")
    assert alert["type"] == "provider_unreadable" and '"success"' in alert["detail"]


def test_bytes_that_are_not_utf8_void_no_verdict(start, peer, spare):
    main = gateway("main", peer, success={"code": 0}, hook_secret=HOOK_SECRET)
    bida = start(providers=[main], queues=[{"name": "q", "url": spare.url}], retry=QUICK)
    peer.answers(Answer(200, in_gbk('{"code": 0, "msg": "成功"}')))
    spare.answers(Answer(500, in_gbk('{"class": "permanent", "error": "无此订单"}')))
    message = bida.send(wait=20)
    receipt = in_gbk(f'{{"id": "{message["id"]}", "status": "delivered", "note": "送达"}}')

    bida.post(f"/v1/hooks/main/{HOOK_SECRET}", receipt).expect(200)
    assert (bida.message(message)["state"], len(peer.calls)) == ("delivered", 1)
    assert classes(bida.settled_job(bida.put())) == ["permanent"]


def test_a_server_with_tokens_prints_nothing_unless_it_is_told_to(start):
    server = start(tokens=ADMIN)
    mail = {"channel": "email", "to": "li@example.com", "subject": "Hi"}

    for message in [{"to": PHONE, "kind": "code"}, mail]:
        refusal = server.client("a").post("/v1/messages", {**message, "text": "482913"})
        refusal.refused(409, "no_provider")

    server.restart(providers=PRINTING)
    assert server.client("a").send(wait=20)["state"] == "sent"
    assert "482913" not in server.output


def test_an_empty_list_of_providers_prints_nothing(start):
    bida = start(providers=[])

    bida.post("/v1/messages", {"to": PHONE, "text": "hi"}).refused(409, "no_provider")


def test_the_same_odd_refusal_of_many_messages_pauses_the_provider(with_spare, peer, spare):
    peer.answers(Answer(400, {"error": "E4711"}))
    post_many(with_spare, 30)

    assert await_ends(with_spare) == {"sent": 30}
    assert (len(spare.calls), alert_types(with_spare)) == (30, ["provider_paused"])


def test_codes_of_one_template_show_the_providers_fault_too(start_sms, peer):
    peer.answers(Answer(400, {"error": "E4711"}))
    bida = start_sms()
    bida.template("code", text="Your code is {{1}}")
    codes = [{"to": phone(n), "template": "code", "params": [n], "kind": "code"} for n in range(9)]
    bida.post("/v1/messages", codes).expect(201)

    until(lambda: alert_types(bida) == ["provider_paused"])


@pytest.mark.parametrize(
    "words, same",
    [
        ("E4711", {"text": "One wording for all"}),
        ("E4711", {"to": PHONE}),
        ("the template is not approved", {}),
        ("手机号码有误", {}),
    ],
)
def test_one_bad_campaign_does_not_stop_login_codes(start_sms, peer, words, same):
    peer.answers(lambda call: Answer(400, {"error": words}))
    bida = start_sms(retry=ONCE)
    post_many(bida, 30, kind="promotion", **same)
    assert await_ends(bida) == {"failed": 30}

    peer.answers(Answer())
    assert bida.send(to=phone(99), kind="code", wait=20)["state"] == "sent"
    assert bida.provider("main")["state"] == "up" and "provider_paused" not in alert_types(bida)


def test_a_feishu_robots_bad_request_is_not_retried(start, peer, spare):
    peer.answers(Answer(200, {"success": False, "error_class": "balance"}))
    spare.answers(Answer(200, {"code": 9499, "msg": "Bad Request"}))
    bida = start(providers=[gateway("main", peer)], alerts=[{"type": "feishu", "url": spare.url}])
    bida.send()

    until(lambda: "class=permanent" in bida.log)
    assert len(spare.calls) == 1
