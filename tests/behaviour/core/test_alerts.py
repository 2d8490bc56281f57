import base64
import hmac
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.messages import ONCE, QUICK, phone, refusal
from support.peer import Answer
from support.server import PHONE
from support.waiting import until
from support.webhooks import SECRET, is_signed

OFTEN = {"check_every": 0.1}
ROBOT_SECRET = "SECfake-robot-secret"


def signature(key, text):
    return base64.b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


# Each mock gives its reply, and the text that it would show.


def dingtalk(call):
    query = dict(parse_qsl(urlsplit(call.path).query))
    is_fresh = abs(int(query["timestamp"]) / 1000 - call.at) < 3600
    if not is_fresh or query["sign"] != signature(
        ROBOT_SECRET, f"{query['timestamp']}\n{ROBOT_SECRET}"
    ):
        return {"errcode": 310000, "errmsg": "sign not match"}, None
    return wecom(call)


def wecom(call):
    assert (call.json["msgtype"], "key=robot-key" in call.path) == ("text", True)
    return {"errcode": 0, "errmsg": "ok"}, call.json["text"]["content"]


def feishu(call):
    body = call.json
    is_fresh = abs(int(body["timestamp"]) - call.at) < 3600
    if not is_fresh or body["sign"] != signature(f"{body['timestamp']}\n{ROBOT_SECRET}", ""):
        return {"code": 19021, "msg": "sign match fail"}, None
    return {"code": 0, "msg": "success"}, body["content"]["text"]


def slack(call):
    return b"ok", call.json["text"]


def webhook(call):
    return b"", call.json["detail"] if is_signed(call) else None


@pytest.mark.parametrize(
    "mock, secret, busy",
    [
        (dingtalk, ROBOT_SECRET, Answer(200, {"errcode": -1, "errmsg": "busy"})),
        (wecom, None, Answer(200, {"errcode": 45009, "errmsg": "too frequent"})),
        (feishu, ROBOT_SECRET, Answer(200, {"code": 11232, "msg": "too frequent"})),
        (slack, None, Answer(500, b"rollup_error")),
        (webhook, SECRET, Answer(503)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
@pytest.mark.one_store
def test_an_alert_reaches_each_kind_of_destination_after_a_refusal(start, peer, mock, secret, busy):
    shown = []

    def take(call):
        reply, text = mock(call)
        shown.append(text)
        return Answer(200, reply)

    peer.answers(busy, take)
    entry = {"type": mock.__name__, "url": f"{peer.url}?key=robot-key", "retry": QUICK}
    bida = start(
        alerts=[{**entry, "secret": secret} if secret else entry],
        alert_thresholds={"dead_letters": 0, **OFTEN},
        log="debug",
    )
    bida.dead_letter(queue="orders")

    [text] = until(lambda: shown)
    is_chinese = mock.__name__ in ("dingtalk", "wecom", "feishu")
    assert ("人工处理" if is_chinese else bida.items("/v1/alerts")[0]["detail"]) in text
    assert "orders" in text
    assert "robot-key" not in bida.log and ROBOT_SECRET not in bida.log


def test_the_sixth_final_failure_for_a_phone_raises_one_masked_alert(start_sms, peer, spare):
    peer.answers(Answer(500))
    bida = start_sms(
        {"breaker": {"failures": 99}},
        retry={**QUICK, "max_attempts": 2},
        alerts=[{"type": "webhook", "url": spare.url}],
    )
    bida.send(to=phone(1), wait=20)

    counts = [bida.send(wait=20) and len(bida.items("/v1/alerts")) for _ in range(7)]
    assert counts == [0, 0, 0, 0, 0, 1, 1]
    [call] = spare.await_calls(1)
    assert call.json["type"] == "phone_failures" and "138****8000" in call.json["detail"]
    assert PHONE not in call.body.decode() + bida.log
    assert "138****8000" in bida.cli("alerts").stdout


def await_a_check(bida):
    """Has an alert about another queue raised and resolved, which takes two whole checks."""
    markers = [bida.dead_letter(queue="marker") for _ in range(3)]

    def is_open():
        return "marker" in [alert["subject"] for alert in bida.items("/v1/alerts?state=open")]

    until(is_open)
    for marker in markers:
        bida.post(f"/v1/jobs/{marker['id']}/cancel").expect(200)
    until(lambda: not is_open())


def alerts_but_markers(bida):
    return [alert for alert in bida.items("/v1/alerts") if alert["subject"] != "marker"]


def test_dead_letters_past_the_threshold_raise_one_alert_until_they_are_cleared(start):
    bida = start(alert_thresholds={"dead_letters": 2, **OFTEN})
    bida.dead_letter(), bida.dead_letter()
    await_a_check(bida)
    assert alerts_but_markers(bida) == []

    bida.dead_letter()
    [alert] = until(lambda: bida.items("/v1/alerts?type=dead_letters&state=open"))
    bida.dead_letter()
    bida.restart()
    await_a_check(bida)
    alert["detail"] = alert["detail"].replace("3 jobs", "4 jobs")
    assert (alerts_but_markers(bida), alert["subject"]) == ([alert], "q")
    assert bida.metric('bida_open_alerts{tenant="default"}') == 1
    assert alert["detail"] in bida.cli("status").stdout

    bida.post("/v1/queues/q/retry").expect(200)
    until(lambda: not bida.items("/v1/alerts?state=open"))
    assert bida.items("/v1/alerts?type=backlog") == []


def test_a_backlog_alerts_by_the_age_of_what_is_due(start_nodes, store_kind):
    thresholds = {"backlog_age": 0.5, "dead_letters": 2, **OFTEN}
    bida, *_ = start_nodes(1 if store_kind == "sqlite" else 2, alert_thresholds=thresholds)
    bida.put(queue="later", delay="1h")
    bida.post("/v1/queues/paused/pause")
    bida.put(queue="paused")
    bida.put()

    until(lambda: bida.items("/v1/alerts"))
    await_a_check(bida)
    assert [(a["type"], a["subject"]) for a in alerts_but_markers(bida)] == [("backlog", "q")]
    bida.lease_one()
    until(lambda: not bida.items("/v1/alerts?state=open"))


def test_an_alert_survives_a_kill_before_its_delivery(start_sms, peer, spare):
    peer.answers(refusal("balance"))
    spare.answers(Answer(500))
    bida = start_sms(alerts=[{"type": "webhook", "url": spare.url, "retry": {"backoff": [1]}}])
    bida.send()
    until(lambda: "HTTP 500" in bida.log)
    bida.kill()
    bida.start()

    first, second, *_ = spare.await_calls(2)
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_a_tenants_alerts_go_only_to_its_own_destinations(start_sms, peer, spare):
    peer.answers(Answer(400))
    bida = start_sms(
        retry=ONCE,
        tokens=[{"name": name, "token": name, "tenant": name} for name in ["default", "other"]],
        alerts=[{"type": "webhook", "url": spare.url, "tenant": "other"}],
        alert_thresholds={"phone_failures": 0},
    )
    bida.client("default").send(wait=20)
    bida.client("other").send(wait=20)

    assert [call.json for call in spare.await_calls(1)] == bida.client("other").items("/v1/alerts")


def test_each_test_alert_reaches_the_destinations_of_its_tenant(start, peer):
    tokens = [{"name": name, "token": name * 20, "role": "admin", "tenant": name} for name in "ab"]
    bida = start(tokens=tokens, alerts=[{"type": "webhook", "url": peer.url, "tenant": "a"}])

    refusal = bida.cli("alerts", "test", BIDA_TOKEN="b" * 20)
    assert (refusal.returncode, "has no destination" in refusal.stderr) == (1, True)
    for _ in range(2):
        assert "1 destination" in bida.cli("alerts", "test", BIDA_TOKEN="a" * 20).stdout

    alerts = [call.json for call in peer.await_calls(2)]
    assert [(alert["type"], alert["tenant"]) for alert in alerts] == [("test", "a")] * 2
