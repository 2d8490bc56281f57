"""Who is spared a message: suppression, caps, topics, quiet hours and erasure."""
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.messages import ONCE, QUICK, gateway, phone, refusal
from support.packets import Packet, audit
from support.peer import Answer
from support.server import PHONE, PRINTING
from support.waiting import seconds, until

TEXT = {"to": PHONE, "text": "hi"}
SUPPRESSION = f"/v1/suppressions/{PHONE}"


def test_a_suppressed_recipient_is_refused_and_in_a_list_fails_alone(bida):
    before = bida.send(delay=1, key="before")
    entry = bida.call("PUT", "/v1/suppressions/+86%20138-0013-8000", {"reason": "asked"}).expect(
        201
    )

    bida.post("/v1/messages", {**TEXT, "key": "k"}).refused(409, "suppressed")
    rows = [{**TEXT, "wait": 20}, {"to": phone(1), "text": "hi", "wait": 20}]
    assert [m["state"] for m in bida.post("/v1/messages", rows).json["items"]] == ["failed", "sent"]
    assert bida.settled_message(before)["class"] == "invalid_recipient"
    assert (PHONE in bida.output, bida.items("/v1/suppressions")) == (False, [entry])

    bida.call("DELETE", SUPPRESSION).expect(200)
    bida.call("DELETE", SUPPRESSION).refused(404, "not_found")
    bida.post("/v1/messages", {**TEXT, "key": "k"}).expect(201)


def test_an_opt_out_stops_only_promotions_and_cannot_lift_a_ban(start):
    tokens = [{"name": role, "token": role, "role": role} for role in ["viewer", "app", "admin"]]
    bida = start(
        providers=PRINTING,
        tokens=[*tokens, {"name": "theirs", "token": "theirs", "tenant": "other"}],
    )
    app = bida.client("app")

    app.call("PUT", SUPPRESSION, {"scope": "promotion"}).expect(201)
    app.post("/v1/messages", {**TEXT, "kind": "promotion"}).refused(409, "suppressed")
    app.send()
    bida.client("theirs").send(kind="promotion")

    bida.client("admin").call("PUT", SUPPRESSION).expect(200)
    assert app.call("PUT", SUPPRESSION, {"scope": "promotion"}).json["scope"] == "all"
    assert PHONE not in str(bida.client("viewer").items("/v1/suppressions"))


def test_caps_count_each_phone_by_kind_and_in_all(start):
    bida = start(
        messages={"caps": [{"kind": "code", "max": 1, "per": 60}, {"max": 3, "per": "1d"}]}
    )
    code = {**TEXT, "kind": "code"}
    bida.post("/v1/messages", {**code, "key": "k"}).expect(201)
    bida.post("/v1/messages", {**code, "key": "k"}).expect(200)
    bida.restart()

    reply = bida.post("/v1/messages", code)
    assert "1 code in 1m" in reply.refused(429, "recipient_capped")["detail"]
    assert 30 < int(reply.headers["Retry-After"]) <= 60
    bida.send(to=phone(1), kind="code")
    items = bida.post("/v1/messages", [TEXT] * 4).json["items"]
    assert [item["state"] for item in items] == ["queued"] * 3 + ["failed"]


def test_a_cap_holds_under_a_rush(start_nodes, store_kind):
    caps = [{"max": 5, "per": "1h"}]
    nodes = start_nodes(1 if store_kind == "sqlite" else 2, messages={"caps": caps})

    with ThreadPoolExecutor(16) as pool:
        replies = list(
            pool.map(lambda n: nodes[n % len(nodes)].post("/v1/messages", TEXT), range(64))
        )
    assert sorted(reply.status for reply in replies) == [201] * 5 + [429] * 59


def test_a_topic_cancels_the_recipients_older_unsent_message(bida):
    older = bida.send(topic="parcel", delay="1h")
    others = [
        bida.send(topic="order", delay="1h"),
        bida.send(to=phone(1), topic="parcel", delay="1h"),
    ]
    rows = [{**TEXT, "topic": "parcel", "wait": 20}] * 2
    replaced, newest = bida.post("/v1/messages", rows).json["items"]

    states = [bida.message(message)["state"] for message in [older, replaced, newest, *others]]
    assert states == ["cancelled", "cancelled", "sent", "queued", "queued"]
    assert replaced["id"] in bida.message(older)["actions"][0]["reason"]


@pytest.mark.parametrize("status, state", [(200, "sent"), (500, "cancelled")])
def test_an_older_message_that_is_being_sent_never_arrives_after_the_newer(
    start_sms, peer, status, state
):
    peer.answers(Answer(status, delay=1), Answer())
    bida = start_sms(retry=QUICK)
    older = bida.send("in transit", topic="parcel")
    peer.await_calls(1)

    assert bida.send("delivered", topic="parcel", wait=20)["state"] == "sent"
    assert bida.message(older)["state"] == state
    assert [call.json["content"] for call in peer.calls] == ["in transit", "delivered"]
    assert peer.most_open == 1


def test_a_bulk_retry_leaves_out_a_message_that_was_replaced(start_sms, peer):
    peer.answers(Answer(400), Answer())
    bida = start_sms()
    bida.send("in transit", topic="parcel", wait=20)
    bida.send("delivered", topic="parcel", wait=20)

    assert bida.post("/v1/messages/retry").json["count"] == 0


def whole_store(store):
    listing = "SELECT name FROM sqlite_master WHERE type = 'table'"
    tables = store.sql(store.server.tables_sql if hasattr(store, "server") else listing)
    rows = [row for [table] in tables for row in store.sql(f"SELECT * FROM {table}")]
    cells = [bytes(cell) if isinstance(cell, memoryview) else cell for row in rows for cell in row]
    return str(cells)


def found_by(erasure):
    return {name: value for name, value in erasure.expect(200).items() if value}


def test_one_call_erases_everything_about_a_recipient(start_sms, peer, store):
    types = ["message.sent", "message.failed"]
    bida = start_sms(
        retry=ONCE,
        messages={"caps": [{"max": 1000, "per": "1d"}]},
        events=[{"queue": "q", "types": types}],
        alert_thresholds={"phone_failures": 0},
    )
    peer.answers(Answer(), Answer(), refusal("invalid_recipient"))
    kept = bida.send(to=phone(1), wait=20)
    bida.send("private words", key=f"hello-{PHONE}", reference=PHONE, topic="news", wait=20)
    bida.post("/v1/messages", [{**TEXT, "delay": "1h"}] * 900).expect(201)
    bida.send("private words", wait=20)
    assert bida.items("/v1/alerts") and PHONE in whole_store(store)

    erased = bida.call("DELETE", f"/v1/recipients/{PHONE}", {"reason": f"{PHONE} asked"})
    assert found_by(erased) == {"messages": 902, "events": 2}
    assert PHONE not in whole_store(store) and "private words" not in whole_store(store)
    assert (bida.items("/v1/messages"), bida.items("/v1/alerts")) == ([kept], [])
    assert sum(bida.get("/v1/messages/counts").json["counts"].values()) == 1
    assert (bida.counts(), bida.items("/v1/actions")[0]["action"]) == ({"waiting": 1}, "erase")


@pytest.mark.across_features
def test_an_erasure_takes_records_blocks_and_leftover_keys_and_says_what_stays(start, store):
    collector = {"name": "c", "flush": {"rows": 5000, "age": "1h"}, "sink": {"queue": "groups"}}
    bida = start(providers=PRINTING, collectors=[collector], retention=0.1)
    keys = [f"hi-{PHONE}", f"86{PHONE}/2", f"hi-{PHONE}7", *map(str, range(1100))]
    bida.post("/v1/messages", [{**TEXT, "key": key} for key in keys]).expect(201)
    until(lambda: not bida.items("/v1/messages"))
    bida.send(to=phone(1), key=f"invited-by-{PHONE}", delay="1h")

    theirs = [{"to": int(PHONE)}, {"call": {"from": [f"+86 {PHONE[:3]} {PHONE[3:]}"]}}]
    others = [{"order": f"{PHONE}7"}] * 1100
    records = [{"data": data} for data in [theirs[0], *others, theirs[1]]]
    bida.post("/v1/collectors/c/records", records).expect(201)
    for user in [PHONE, "7"]:
        bida.call("PUT", f"/v1/blocks/user/{user}").expect(201)
    Packet(bida).win(f"+86{PHONE}", "8")

    found = found_by(bida.call("DELETE", f"/v1/recipients/{PHONE}"))
    kept = {entry["what"]: entry["count"] for entry in found.pop("kept") if entry["why"]}
    assert (found, kept) == ({"keys": 2, "records": 2, "blocks": 1}, {"keys": 1, "claims": 1})
    assert store.sql("SELECT COUNT(*) FROM bida_records") == [(1100,)]
    assert store.sql("SELECT COUNT(*) FROM bida_keys") == [(1102,)]
    assert (len(bida.items("/v1/blocks")), audit(bida)["findings"]) == (1, [])
    assert bida.get("/v1/collectors/c").json["counts"]["buffered"] == 1100


def test_an_erasure_takes_rejects_but_for_those_with_other_work(start, new_store):
    shop = new_store("sqlite")
    shop.path.parent.mkdir(parents=True)
    shop.sql("CREATE TABLE calls (n INTEGER)")
    sink = {"url": shop.url, "table": "absent", "columns": {"n": "n"}}
    collector = {"name": "c", "flush": {"rows": 1}, "sink": sink}
    bida = start(collectors=[collector], sources=[{"type": "outbox", "url": shop.url}])
    until(lambda: bida.items("/v1/sources")[0]["state"] == "running")
    for body in [{"to": PHONE}, {"to": phone(1)}, [{"to": PHONE}, {"to": phone(1)}]]:
        row = f"'/v1/messages', '{json.dumps(body)}'"
        shop.sql(f"INSERT INTO bida_outbox (path, body) VALUES ({row})")
    until(lambda: len(bida.items("/v1/sources/outbox/rejects")) == 3)
    bida.post("/v1/collectors/c/records", {"data": {"n": PHONE}}).expect(201)
    until(lambda: bida.get("/v1/collectors/c").json["error"])

    found = found_by(bida.call("DELETE", f"/v1/recipients/{PHONE}"))
    kept = {entry["what"]: entry["count"] for entry in found.pop("kept")}
    assert (found, kept) == ({"rejects": 1}, {"records": 1, "rejects": 1})
    assert len(bida.items("/v1/sources/outbox/rejects")) == 2


def test_an_erasure_may_keep_the_opt_out(bida):
    bida.call("PUT", "/v1/suppressions/li@example.com").expect(201)
    erased = bida.call("DELETE", "/v1/recipients/Li@example.com", {"keep_suppression": True})

    assert erased.json["suppressed"] and bida.get("/v1/suppressions/li@example.com").status == 200


def test_a_recipient_who_is_erased_in_mid_send_is_not_stored_again(start, peer, store):
    peer.answers(refusal("invalid_recipient", delay=0.5), Answer())
    bida = start(providers=[gateway("main", peer)], messages={"concurrency": 1})
    bida.send()
    peer.await_calls(1)
    bida.call("DELETE", f"/v1/recipients/{PHONE}").expect(200)

    until(lambda: peer.open_count == 0)
    assert bida.send(to=phone(1), wait=20)["state"] == "sent"
    assert PHONE not in whole_store(store)


def test_capped_texts_are_no_dead_letters_and_are_retried_only_by_name(start):
    thresholds = {"dead_letters": 0, "check_every": 0.1}
    bida = start(messages={"caps": [{"max": 1, "per": "1d"}]}, alert_thresholds=thresholds)
    bida.post("/v1/messages", [TEXT] * 3).expect(201)
    bida.dead_letter()

    assert [alert["subject"] for alert in until(lambda: bida.items("/v1/alerts"))] == ["q"]
    assert bida.post("/v1/messages/retry").json["count"] == 0

    def retry_the_capped():
        reply = bida.post("/v1/messages/retry", {"class": "rate_limited"}).expect(200)
        return reply["count"], reply["held_back"]

    assert retry_the_capped() == (0, 2)
    bida.restart(messages={"caps": [{"max": 2, "per": "1d"}]})
    assert retry_the_capped() == (1, 1)


def test_a_bulk_retry_keeps_to_ttl(start_sms, peer):
    peer.answers(Answer(400))
    bida = start_sms()
    stale, fresh = bida.send(ttl=1, wait=20), bida.send(ttl="1h", wait=20)
    until(lambda: time.time() > seconds(stale["expires_at"]))

    peer.answers(Answer())
    assert "ttl has passed" in bida.cli("retry", "--messages").stdout
    assert bida.settled_message(fresh)["expires_at"] == fresh["expires_at"]
    assert (bida.message(stale)["state"], len(peer.calls)) == ("failed", 3)


def test_an_erased_address_is_masked_in_reasons_however_it_is_typed(bida):
    bida.call("DELETE", "/v1/recipients/li.na@example.com", {"reason": "Li.Na@Example.com asked"})

    assert bida.items("/v1/actions")[0]["reason"] == "L****@Example.com asked"


@pytest.mark.across_features
def test_an_erasure_keeps_and_names_what_is_also_someone_elses(start):
    collector = {"name": "c", "flush": {"rows": 50, "age": "1h"}, "sink": {"queue": "groups"}}
    bida = start(collectors=[collector])
    own = {"key": f"call-{PHONE}", "data": {"phone": PHONE}}
    shared = {"data": {"phone": phone(1), "courier": PHONE}}
    bida.post("/v1/collectors/c/records", [own, shared]).expect(201)
    bida.put(key=f"welcome-{PHONE}")
    Packet(bida, sender=PHONE)

    found = found_by(bida.call("DELETE", f"/v1/recipients/{PHONE}"))
    kept = {entry["what"]: entry["count"] for entry in found.pop("kept")}
    assert (found, kept) == ({"keys": 1, "records": 1}, {"keys": 1, "records": 1, "packets": 1})
