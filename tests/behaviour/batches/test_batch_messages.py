"""Batches of messages."""
import pytest

from support.batches import CALLBACKS, CONFIRMED, act, callbacks, counts, events
from support.messages import ONCE, phone, refusal
from support.peer import DROP, Answer


def texts(bida, count, batch=None, **fields):
    messages = [{"to": phone(number), "text": "hi", **fields} for number in range(count)]
    return bida.post("/v1/batches", {"messages": messages, **(batch or {})}).expect(201)


def test_a_held_or_unknown_message_is_pending_until_it_is_settled(start_sms, peer):
    peer.answers(Answer(), refusal("content"), DROP, Answer())
    bida = start_sms(messages={"concurrency": 1})
    batch = texts(bida, 3, CALLBACKS, kind="promotion")
    unknown, held, _ = bida.items(f"/v1/batches/{batch['id']}/items")
    assert bida.await_state(unknown, "unknown")["batch"] == batch["id"]
    assert counts(bida.seen_batch(batch)) == {"pending": 2, "succeeded": 1}

    bida.post(f"/v1/messages/{held['id']}/retry", {"text": "b"}).refused(400, "invalid")
    for message in [held, unknown]:
        bida.post(f"/v1/messages/{message['id']}/retry", {"text": "b", **CONFIRMED}).expect(200)
    assert (bida.ended_batch(batch)["state"], events(bida)) == ("succeeded", ["then", "finally"])


def test_a_suppressed_recipient_is_skipped_and_the_batch_succeeds(start_sms, peer):
    bida = start_sms()
    bida.call("PUT", f"/v1/suppressions/{phone(0)}").expect(201)
    ended = bida.ended_batch(texts(bida, 3, CALLBACKS))
    assert (ended["state"], counts(ended)) == ("succeeded", {"succeeded": 2, "skipped": 1})
    assert (ended["suppressed"], events(bida)) == (1, ["then", "finally"])


def test_an_expired_message_fails_and_its_callback_is_erased_with_its_recipient(start_sms, peer):
    bida = start_sms()
    bida.post("/v1/providers/main/pause").expect(200)
    late = bida.ended_batch(texts(bida, 1, CALLBACKS, ttl=0.1))
    [cause] = bida.items(f"/v1/batches/{late['id']}/failures")
    assert (late["state"], "ttl" in cause["error"]) == ("failed", True)
    assert callbacks(bida)[0]["item"]["to"] == phone(0)
    assert bida.call("DELETE", f"/v1/recipients/{phone(0)}").json["events"] == 1


def test_a_campaign_is_stopped_corrected_and_resumed(start_sms, peer):
    bida = start_sms(retry=ONCE)
    bida.post("/v1/providers/main/pause").expect(200)
    bida.template("sale", text="Half prize")
    batch = texts(bida, 4, text=None, template="sale", topic="sale")
    bida.call("DELETE", f"/v1/recipients/{phone(0)}").expect(200)
    act(bida, batch, "cancel").expect(200)
    assert counts(bida.ended_batch(batch)) == {"skipped": 4}

    bida.template("sale", text="Half price")
    bida.send("Newer", to=phone(1), topic="sale")
    bida.post("/v1/providers/main/resume").expect(200)
    assert bida.retry_batch(batch).json["count"] == 2
    assert counts(bida.ended_batch(batch)) == {"succeeded": 2, "skipped": 2}
    assert sorted(c.json["content"] for c in peer.await_calls(3)) == ["Half price"] * 2 + ["Newer"]


def test_held_and_unknown_messages_are_retried_by_class_but_not_once_dismissed(start_sms, peer):
    replies = {"held": refusal("content"), "lost": DROP}
    peer.answers(lambda call: replies.get(call.json["content"], Answer()))
    bida = start_sms()
    texts = ["held", "held", "lost", "lost", "fine"]
    messages = [
        {"to": phone(n), "text": text, "on_unknown": "hold"} for n, text in enumerate(texts)
    ]
    batch = bida.post("/v1/batches", {"messages": messages}).expect(201)

    watched = bida.cli("batch", "watch", batch["id"])
    assert (watched.returncode, "manual action: 4" in watched.stdout) == (1, True)
    causes = bida.items(f"/v1/batches/{batch['id']}/failures")
    assert {(cause["class"], cause["count"]) for cause in causes} == {
        ("content", 2),
        ("unknown", 2),
    }

    arrived = bida.items("/v1/messages?state=unknown")[0]
    bida.post(f"/v1/messages/{arrived['id']}/cancel", {"reason": "it arrived"}).expect(200)
    replies.clear()
    assert bida.retry_batch(batch).expect(200)["count"] == 2
    assert bida.retry_batch(batch, **{"class": "unknown"}).expect(200)["count"] == 1
    assert (counts(bida.ended_batch(batch)), len(peer.calls)) == ({"succeeded": 4, "skipped": 1}, 8)
    bida.retry_batch(batch).refused(409, "nothing_to_retry")


def test_a_retry_never_sends_the_words_that_were_corrected(start_sms, peer):
    bida = start_sms()
    bida.template("t", text="wrong {{name}}")
    message = {"to": phone(1), "template": "t", "params": {"name": "Li"}, "delay": "1h"}
    batch = bida.post("/v1/batches", {"messages": [message]}).expect(201)
    act(bida, batch, "cancel").expect(200)

    bida.template("t", text="right {{name}} {{coupon}}")
    assert bida.retry_batch(batch).expect(200)["held"] == 1
    assert "coupon" in bida.items(f"/v1/batches/{batch['id']}/failures")[0]["error"]
    bida.template("t", text="right {{name}}")
    bida.retry_batch(batch, delay=0).expect(200)
    assert bida.ended_batch(batch)["state"] == "succeeded"
    assert [call.json["content"] for call in peer.calls] == ["right Li"]


@pytest.mark.parametrize("in_parts", [False, True])
def test_one_refused_number_stops_no_other_message_by_default(start_sms, peer, in_parts):
    peer.answers(refusal("invalid_recipient"), Answer())
    bida = start_sms(messages={"concurrency": 1})
    texts = {"messages": [{"to": phone(number), "text": "hi"} for number in range(10)]}
    batch = bida.post("/v1/batches", {"open": True} if in_parts else texts).expect(201)
    if in_parts:
        bida.post(f"/v1/batches/{batch['id']}/items", texts).expect(201)
        bida.post(f"/v1/batches/{batch['id']}/seal").expect(200)

    assert bida.ended_batch(batch)["counts"]["succeeded"] == 9
