"""Fallback from one channel to another."""
import threading
import time

import pytest

from support.messages import ONCE, QUICK, alert_types, await_ends, gateway, refusal
from support.packets import audit
from support.peer import DROP, Answer
from support.server import PHONE
from support.tracking import Parcel, add_carrier
from support.vendors import HOOK_SECRET
from support.waiting import until
from support.wechat import (
    OPENID,
    TOKEN,
    add_template,
    error,
    job_finished,
    message_fields,
    push_event,
    send,
)

SMS = [{"to": PHONE}]
LATER = {"backoff": ["1h"]}


@pytest.fixture
def start_both(start, wechat, peer):
    def start_server(**settings):
        entries = [
            wechat.provider(hook_secret=HOOK_SECRET, token=TOKEN),
            gateway("main", peer, hook_secret=HOOK_SECRET),
        ]
        bida = start(providers=entries, **settings)
        add_template(bida)
        return bida

    return start_server


@pytest.fixture
def bida(start_both):
    return start_both()


def next_of(bida, message):
    following = until(lambda: bida.message(message)["fell_back_to"])
    return bida.settled_message({"id": following})


def texts(peer):
    return [call.json["content"] for call in peer.calls]


def assert_no_sms(bida, peer):
    """A later SMS has overtaken any that was made before it."""
    bida.send("marker", "13900139000", wait=20)
    assert texts(peer) == ["marker"]


def test_someone_who_does_not_follow_gets_one_sms_at_once(start_both, wechat, peer):
    bida = start_both(events=[{"queue": "e", "types": ["message.failed"]}])
    wechat.refuse = lambda message: error(43004)
    first = send(bida, fallback=SMS, reference="1042", ttl="1h", key="k", wait=20)
    second = next_of(bida, first)

    assert (first["state"], first["fell_back_to"], first["fallback"]) == (
        "failed",
        second["id"],
        [],
    )
    assert (second["state"], second["channel"], second["fallback_of"]) == (
        "sent",
        "sms",
        first["id"],
    )
    assert [second[name] for name in ("reference", "expires_at", "kind")] == [
        first[name] for name in ("reference", "expires_at", "kind")
    ]
    assert bida.lease_one("e")["payload"]["data"]["fell_back_to"] == second["id"]
    assert bida.items("/v1/suppressions") == []
    assert bida.metric('bida_fallbacks_total{tenant="default",channel="wechat"}') == 1

    again = message_fields(fallback=SMS, reference="1042", ttl="1h", key="k", wait=20)
    assert bida.post("/v1/messages", again).expect(200)["fell_back_to"] == second["id"]
    refused = bida.post(f"/v1/messages/{first['id']}/retry").refused(409, "wrong_state")
    assert second["id"] in refused["detail"]
    assert bida.post("/v1/messages/retry", {"reason": "r"}).expect(200)["count"] == 0
    assert (texts(peer), " error " in bida.log) == (["茶具 has shipped"], False)


def test_after_fallback_after_only_the_sms_goes(bida, wechat, peer):
    wechat.refuse = lambda message: error(-1)
    posted_at = time.time()
    first = send(bida, fallback=[{"to": PHONE, "text": "own", "fallback_after": 0.5}], retry=LATER)
    assert first["fallback"] == [{"channel": "sms", "to": f"+86{PHONE}", "fallback_after": 0.5}]

    second = next_of(bida, first)
    wechat.refuse = lambda message: None
    first = bida.message(first)
    assert (first["state"], first["finished_at"]) == ("cancelled", second["created_at"])
    assert (texts(peer), wechat.taken) == (["own"], [])
    assert peer.calls[0].at >= posted_at + 0.49


@pytest.mark.parametrize("outcome", [None, error(-1)])
def test_an_attempt_under_way_has_its_outcome_first(bida, wechat, peer, outcome):
    may_answer = threading.Event()
    wechat.refuse = lambda message: may_answer.wait(20) and outcome
    first = send(bida, fallback=[{"to": PHONE, "fallback_after": 0.3}], retry=LATER)
    until(lambda: len(wechat.calls) == 2)
    timers = 'bida_jobs{tenant="default",queue="@fallbacks",state="succeeded"}'
    until(lambda: f"{timers} 1" in bida.get("/metrics").raw.decode())
    assert bida.message(first)["fell_back_to"] is None

    may_answer.set()
    if outcome is None:
        assert bida.settled_message(first)["state"] == "sent"
        assert_no_sms(bida, peer)
    else:
        assert next_of(bida, first)["state"] == "sent"


@pytest.mark.parametrize("on_unknown", ["hold", "retry"])
def test_an_unknown_outcome_falls_back_only_if_it_may_be_retried(bida, wechat, peer, on_unknown):
    wechat.refuse = lambda message: DROP
    retry = {"max_attempts": 2, **QUICK}
    first = send(bida, fallback=SMS, on_unknown=on_unknown, retry=retry, wait=20)

    assert first["state"] == "unknown"
    if on_unknown == "hold":
        assert_no_sms(bida, peer)
    else:
        assert (len(first["attempts"]), next_of(bida, first)["state"]) == (2, "sent")


def test_nothing_follows_a_cancel_a_replacement_an_opt_out_or_a_ban(bida, wechat, peer):
    soon = {"fallback": [{"to": PHONE, "fallback_after": 0.01}], "delay": 1}
    cancelled = send(bida, **soon)
    bida.post(f"/v1/messages/{cancelled['id']}/cancel").expect(200)
    send(bida, topic="t", **soon)
    send(bida, topic="t")
    opted_out = send(bida, to="o1", kind="promotion", fallback=SMS, delay=1)
    bida.call("PUT", "/v1/suppressions/wechat:o1", {"scope": "promotion"}).expect(201)
    bida.call("PUT", "/v1/suppressions/wechat:o2", {}).expect(201)

    for fields in [{"to": "o1", "kind": "promotion"}, {"to": "o2"}]:
        bida.post("/v1/messages", message_fields(fallback=SMS, **fields)).refused(409, "suppressed")
        [listed] = bida.post("/v1/messages", [message_fields(fallback=SMS, **fields)]).json["items"]
        assert (listed["state"], listed["fell_back_to"]) == ("failed", None)
    assert bida.settled_message(opted_out)["state"] == "failed"
    assert_no_sms(bida, peer)


def test_a_chain_goes_on_past_a_dead_number_and_a_receipt(bida, wechat, peer):
    peer.answers(refusal("invalid_recipient"))
    bida.send(wait=20)
    chain = [{"channel": "wechat", "to": OPENID}, {"channel": "inbox", "to": "7", "subject": "Hi"}]
    first = send(bida, channel="sms", to=PHONE, fallback=chain)
    assert (first["state"], first["attempts"]) == ("failed", [])

    second = next_of(bida, first)
    assert (second["state"], [entry["to"] for entry in second["fallback"]]) == ("sent", ["7"])
    for _ in range(2):
        push_event(bida, job_finished(wechat.taken[0]["msgid"], "failed:user block"))
    [shown] = bida.items("/v1/inbox/7")
    assert (shown["id"], shown["text"]) == (next_of(bida, second)["id"], "茶具 has shipped")


def test_a_newer_message_and_a_cancel_reach_the_fallback(bida, wechat, peer):
    wechat.refuse = lambda message: error(43004)
    bida.post("/v1/providers/main/pause").expect(200)
    old, cancelled, new = [
        send(bida, topic=topic, fallback=[{"to": PHONE, "text": text}], wait=20)
        for topic, text in [("t", "old"), ("u", "cancelled"), ("t", "new")]
    ]
    answer = bida.post(f"/v1/messages/{cancelled['id']}/cancel").expect(200)
    bida.post("/v1/providers/main/resume").expect(200)

    assert (answer["id"], answer["state"]) == (cancelled["fell_back_to"], "cancelled")
    assert [next_of(bida, message)["state"] for message in (old, new)] == ["cancelled", "sent"]
    assert texts(peer) == ["new"]
    bida.post(f"/v1/messages/{new['id']}/cancel").refused(409, "wrong_state")


def test_old_news_that_was_not_delivered_does_not_fall_back(bida, wechat, peer):
    old = send(bida, topic="t", fallback=SMS, wait=20)
    send(bida, topic="t", wait=20)
    push_event(bida, job_finished(wechat.taken[0]["msgid"], "failed: system failed"))

    assert bida.message(old)["state"] == "undelivered"
    assert_no_sms(bida, peer)


def test_a_late_receipt_withdraws_a_fallback_that_has_not_gone(bida, wechat, peer):
    peer.answers(DROP)
    bida.post("/v1/providers/wx/pause").expect(200)
    chain = [{"channel": "wechat", "to": OPENID}]
    first = send(bida, channel="sms", to=PHONE, fallback=chain, retry=ONCE, wait=20)
    bida.post(f"/v1/hooks/main/{HOOK_SECRET}", {"id": first["id"], "status": "delivered"})

    assert (bida.message(first)["state"], next_of(bida, first)["state"]) == (
        "delivered",
        "cancelled",
    )


def test_a_fallback_takes_the_place_of_its_message_in_a_batch(bida, wechat, peer):
    wechat.refuse = lambda message: error(43004) if message["touser"] != "o0" else None
    peer.answers(lambda call: refusal("permanent") if call.json["phone"][-1] == "2" else Answer())
    items = [message_fields(to=f"o{n}", fallback=[{"to": f"1390000000{n}"}]) for n in range(3)]
    batch = bida.post("/v1/batches", {"messages": items}).expect(201)
    counts = bida.ended_batch(batch)["counts"]
    assert [counts[name] for name in ("total", "succeeded", "failed")] == [3, 2, 1]
    assert len(bida.items(f"/v1/batches/{batch['id']}/items")) == 3

    peer.answers(Answer())
    bida.retry_batch(batch).expect(200)
    until(lambda: bida.seen_batch(batch)["state"] == "succeeded")
    assert (len(wechat.calls), len(peer.calls), audit(bida)["findings"]) == (4, 3, [])


@pytest.mark.one_store
def test_a_broken_template_falls_back_and_raises_an_alert(bida, wechat):
    wechat.refuse = lambda message: error(40037)
    first = send(bida, fallback=SMS, wait=20)

    assert (first["state"], next_of(bida, first)["state"]) == ("held", "sent")
    assert alert_types(bida) == ["fallback_for_content"]


def test_a_code_is_erased_from_the_whole_chain(bida, wechat, peer, store):
    wechat.refuse = lambda message: error(43004) if message["touser"] == "o1" else None
    code = {"kind": "code", "params": {"item": "739184", "order": 1}, "fallback": SMS}
    send(bida, to="o1", **code)
    send(bida, to="o2", **code)

    assert await_ends(bida) == {"failed": 1, "sent": 2}
    assert texts(peer) == ["739184 has shipped"]
    assert "739184" not in str(store.sql("SELECT * FROM bida_messages"))


def test_erasing_a_phone_takes_it_out_of_waiting_chains(bida, wechat, peer, store):
    first = send(bida, fallback=SMS, delay="1h")
    assert bida.call("DELETE", f"/v1/recipients/{PHONE}", {}).expect(200)["mentions"] == 1

    assert bida.message(first)["fallback"] == []
    assert PHONE not in str(store.sql("SELECT * FROM bida_messages"))
    assert store.sql("SELECT * FROM bida_contacts") == []


@pytest.mark.one_store
def test_a_fallback_is_checked_when_it_is_posted(bida):
    for fallback, status, field in [
        ([{"to": "123"}], 400, "/fallback/0/to"),
        ([{"channel": "sms"}], 400, "/fallback/0/to"),
        ([*SMS, {"to": PHONE, "template": "absent"}], 400, "/fallback/1/template"),
        ([{"to": PHONE, "fallback": SMS}], 400, "/fallback/0/fallback"),
        ([{"channel": "email", "to": "a@b.example", "subject": "s"}], 409, "/fallback/0"),
        (SMS * 5, 400, "/fallback/4/to"),
    ]:
        assert (
            bida.post("/v1/messages", message_fields(fallback=fallback)).expect(status)["field"]
            == field
        )

    step = {"messages": [message_fields(fallback=SMS, step="tell")]}
    assert "step" in bida.post("/v1/batches", step).refused(400, "invalid")["detail"]
    assert bida.items("/v1/messages") == []


@pytest.mark.across_features
def test_a_parcels_notice_falls_back(bida, wechat, peer):
    wechat.refuse = lambda message: error(43004)
    data = {"thing1": "{{status_name}}"}
    bida.template(
        "parcel.picked_up", text="{{number}}!", providers={"wx": {"id": "T", "data": data}}
    )
    add_carrier(bida)
    entry = {"channel": "wechat", "to": OPENID, "fallback": [{"to": PHONE, "fallback_after": "5m"}]}
    parcel = Parcel(bida).register(entry)
    assert parcel.seen()["notify"][0]["fallback"][0]["fallback_after"] == 300

    parcel.scan(101, 0)
    peer.await_calls(1)
    parcel.scan(200, 1)  # which has no template for WeChat
    peer.await_calls(2)
    assert texts(peer) == ["N1!", "您的包裹 N1（own）：已签收。"]
    assert len(bida.items(f"/v1/parcels?to={PHONE}")) == 1

    bida.call("DELETE", f"/v1/recipients/{PHONE}", {}).expect(200)
    assert [(kept["to"], "fallback" in kept) for kept in parcel.seen()["notify"]] == [
        (OPENID, False)
    ]


def test_a_code_falls_back_in_time_while_its_provider_is_paused(bida, peer):
    bida.post("/v1/providers/wx/pause").expect(200)
    first = send(bida, kind="code", ttl=4, fallback=SMS)
    assert next_of(bida, first)["state"] == "sent"

    late = message_fields(kind="code", fallback=[{"to": PHONE, "fallback_after": "10m"}])
    assert "ttl" in bida.post("/v1/messages", late).refused(400, "invalid")["detail"]


def test_nothing_follows_a_sent_message_that_was_cancelled_or_whose_batch_was(bida, wechat, peer):
    single = send(bida, fallback=SMS, wait=20)
    bida.post(f"/v1/messages/{single['id']}/cancel").refused(409, "wrong_state")
    items = [message_fields(fallback=SMS), message_fields(delay="1h")]
    batch = bida.post("/v1/batches", {"messages": items}).expect(201)
    until(lambda: bida.seen_batch(batch)["counts"]["succeeded"])
    bida.post(f"/v1/batches/{batch['id']}/cancel").expect(200)

    for taken in wechat.taken:
        push_event(bida, job_finished(taken["msgid"], "failed:user block"))
    assert len(bida.items("/v1/messages?state=undelivered")) == 2
    assert_no_sms(bida, peer)


def test_a_ban_during_the_attempt_ends_the_chain(bida, wechat, peer):
    may_answer = threading.Event()
    wechat.refuse = lambda message: may_answer.wait(20) and error(43004)
    first = send(bida, fallback=[*SMS, {"to": "13700137000"}])
    until(lambda: len(wechat.calls) == 2)
    bida.call("PUT", f"/v1/suppressions/wechat:{OPENID}", {}).expect(201)
    may_answer.set()

    assert next_of(bida, first)["state"] == "failed"
    assert_no_sms(bida, peer)


def test_a_cancel_reaches_past_a_message_that_was_erased(bida, wechat):
    wechat.refuse = lambda message: error(43004)
    bida.post("/v1/providers/main/pause").expect(200)
    first = send(bida, fallback=[{"channel": "wechat", "to": "o2"}, *SMS])
    until(lambda: bida.items(f"/v1/messages?to={PHONE}"))
    bida.call("DELETE", "/v1/recipients/wechat:o2", {}).expect(200)

    cancelled = bida.post(f"/v1/messages/{first['id']}/cancel").expect(200)
    assert (cancelled["channel"], cancelled["state"]) == ("sms", "cancelled")


@pytest.mark.parametrize("openids", [["o2", "o3"], ["o2", "o2"]], ids=["in turn", "at once"])
def test_a_cancel_reaches_past_two_messages_that_were_erased(bida, wechat, openids):
    wechat.refuse = lambda message: error(43004)
    bida.post("/v1/providers/main/pause").expect(200)
    others = [{"channel": "wechat", "to": openid} for openid in openids]
    first = send(bida, fallback=[*others, *SMS])
    until(lambda: bida.items(f"/v1/messages?to={PHONE}"))
    for openid in openids:
        bida.call("DELETE", f"/v1/recipients/wechat:{openid}", {}).expect(200)

    cancelled = bida.post(f"/v1/messages/{first['id']}/cancel").expect(200)
    assert (cancelled["channel"], cancelled["state"]) == ("sms", "cancelled")
    assert cancelled["fallback_of"] == first["id"]


def test_a_cancel_reaches_past_messages_whose_retention_has_ended(start_both, wechat):
    bida = start_both(retention="500ms")
    wechat.refuse = lambda message: error(43004)
    bida.post("/v1/providers/main/pause").expect(200)
    later = [{"to": phone, "fallback_after": "50ms"} for phone in ["13700137000", "13900139000"]]
    first = send(bida, fallback=[*SMS, *later])
    [last] = until(lambda: bida.items("/v1/messages?to=13900139000"))
    until(lambda: len(bida.items("/v1/messages")) == 2)

    cancelled = bida.post(f"/v1/messages/{first['id']}/cancel").expect(200)
    assert (cancelled["id"], cancelled["state"]) == (last["id"], "cancelled")


def test_a_chain_whose_sent_end_is_gone_is_not_said_to_be_cancelled(bida, wechat):
    wechat.refuse = lambda message: error(43004)
    first = send(bida, fallback=SMS)
    assert next_of(bida, first)["state"] == "sent"
    bida.call("DELETE", f"/v1/recipients/{PHONE}", {}).expect(200)

    refused = bida.post(f"/v1/messages/{first['id']}/cancel").refused(409, "wrong_state")
    assert "no longer stored" in refused["detail"]
