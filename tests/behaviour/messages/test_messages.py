import time
from urllib.parse import parse_qs, quote

import pytest

from support.messages import ONCE, QUICK, classes
from support.peer import DROP, ENDLESS, HANG, Answer
from support.server import PHONE
from support.waiting import seconds, until


@pytest.mark.one_store
def test_with_no_provider_a_text_is_printed_and_the_server_says_so(bida):
    message = bida.send("你好\n\x1b[2J", wait=20)

    assert (message["state"], message["to"]) == ("sent", "+86" + PHONE)
    assert bida.output == f'SMS {message["id"]} to +86{PHONE}: "你好\\n\\u001b[2J"\n'
    assert "sends nothing" in bida.log


def test_a_gateway_that_fails_twice_gets_the_text_on_the_third_try(start_sms, peer):
    peer.answers(Answer(500), Answer(200, {"success": False, "error_msg": "busy"}), Answer())
    message = start_sms(retry=QUICK).send("hello", wait=20)

    assert message["state"] == "sent"
    assert [(a["provider"], a["outcome"], a["error"]) for a in message["attempts"]] == [
        ("main", "failed", "HTTP 500"),
        ("main", "failed", "HTTP 200: busy"),
        ("main", "succeeded", None),
    ]
    assert [call.json for call in peer.calls] == 3 * [
        {
            "id": message["id"],
            "phone": "+86" + PHONE,
            "content": "hello",
            "template_id": None,
            "params": {},
        }
    ]


def test_wait_answers_queued_when_its_time_is_up_and_the_retries_go_on(start_sms, peer):
    peer.answers(Answer(500))
    bida = start_sms(retry={"backoff": [0.2], "max_attempts": None})
    began = time.monotonic()
    message = bida.send(wait=0.5)

    assert (message["state"], time.monotonic() - began >= 0.5) == ("queued", True)
    peer.answers(Answer())
    assert bida.settled_message(message)["state"] == "sent"


@pytest.mark.one_store
def test_only_a_clear_yes_counts_as_sent(start_sms, peer):
    refusal = {"success": False, "error_msg": "out of credit"}
    cases = [
        (Answer(204), "sent", None),
        (Answer(200, {"sid": "7"}), "sent", None),
        (Answer(200, refusal), "failed", "transient"),
        (Answer(200, {**refusal, "error_class": "permanent"}), "failed", "permanent"),
        (Answer(400, {"error_class": "content"}), "held", "content"),
        (Answer(200, b"out of credit"), "unknown", "unknown"),
        (Answer(200, b"\n<html>Sign in</html>"), "unknown", "unknown"),
        (Answer(200, b"\xff\xfe"), "unknown", "unknown"),
        (Answer(504), "unknown", "unknown"),
        (ENDLESS, "unknown", "unknown"),
    ]
    peer.answers(lambda call: cases[int(call.json["content"])][0])
    bida = start_sms(retry=ONCE)

    for number, (_, state, error_class) in enumerate(cases):
        message = bida.send(str(number), wait=20)
        assert (message["state"], message["class"]) == (state, error_class), number
    assert "out of credit" in bida.log


@pytest.mark.parametrize("fields", [{"on_unknown": "hold"}, {"kind": "promotion"}])
def test_silence_is_unknown_and_held_until_a_person_settles_it(start_sms, peer, fields):
    peer.answers(HANG, Answer())
    bida = start_sms({"timeout": 0.5}, retry=QUICK)
    message = bida.send(wait=20, **fields)

    assert (message["state"], message["attempts"][0]["outcome"]) == ("unknown", "unknown")
    assert bida.post("/v1/messages/retry").json["count"] == 0
    assert bida.send(delay=0.3, wait=20)["state"] == "sent"  # later than a resend would be
    assert len(peer.calls) == 2

    bida.post(f"/v1/messages/{message['id']}/retry", {"reason": "it never came"}).expect(200)
    assert bida.settled_message(message)["state"] == "sent"


def test_a_notice_is_sent_again_after_silence(start_sms, peer):
    peer.answers(HANG, Answer())
    message = start_sms({"timeout": 0.5}, retry=QUICK).send(wait=20)

    assert (message["state"], classes(message)) == ("sent", ["unknown", None])


@pytest.mark.one_store
def test_a_request_is_not_written_again_when_a_kept_connection_closes(start_sms, peer):
    peer.answers(Answer(), DROP, Answer())
    bida = start_sms()
    bida.send("opens the connection", wait=20)

    assert bida.send(on_unknown="hold", wait=20)["state"] == "unknown"
    assert len(peer.calls) == 2


def test_a_kill_in_mid_send_is_unknown(start_sms, peer):
    peer.answers(HANG, HANG, Answer())
    bida = start_sms({"timeout": 3})
    held, retried = bida.send(on_unknown="hold"), bida.send()
    peer.await_calls(2)
    bida.kill()
    bida.start()

    assert classes(bida.settled_message(retried)) == ["unknown", None]
    [attempt] = bida.settled_message(held)["attempts"]
    assert (bida.message(held)["state"], attempt["provider"]) == ("unknown", "main")
    assert len(peer.calls) == 3


def test_a_code_expires_rather_than_arrive_late(start_sms, peer):
    peer.answers(Answer(500))
    message = start_sms().send("482913", kind="code", ttl=6, retry={"backoff": [0.1, 6]}, wait=20)

    assert (message["state"], len(peer.calls), message["text"]) == ("expired", 2, None)


def test_a_message_expires_while_it_waits_its_turn(start_sms, peer):
    peer.answers(Answer(delay=1.5))
    bida = start_sms(messages={"concurrency": 1})
    bida.send("first")
    peer.await_calls(1)

    assert bida.send(ttl=0.2, wait=20)["state"] == "expired"
    assert len(peer.calls) == 1


def test_a_codes_text_is_erased_everywhere_once_it_is_sent(start_sms, peer, store):
    def echo(call):
        return Answer(500, {"error_msg": f"cannot send {call.json['content']} to {PHONE}"})

    peer.answers(echo, Answer())
    bida = start_sms(retry=QUICK, log="debug", events=[{"queue": "q", "types": "message.sent"}])
    message = bida.send("Your code is 482913", kind="code", wait=20)

    assert (message["state"], message["text"]) == ("sent", None)
    assert seconds(message["expires_at"]) - seconds(message["created_at"]) == 300
    assert bida.lease_one()["payload"]["data"] == message
    assert store.sql("SELECT body FROM bida_messages") == [(None,)]
    assert "482913" not in str(message) + bida.log
    assert "138****8000" in bida.log and PHONE not in bida.log


@pytest.mark.slow
def test_a_code_goes_next_behind_many_promotions(start_sms, peer, scale):
    peer.answers(Answer(delay=0.2))
    bida = start_sms(messages={"concurrency": 1})
    for _ in range(scale):
        promotions = [{"to": PHONE, "text": "sale", "kind": "promotion"}] * 10_000
        bida.post("/v1/messages", promotions).expect(201)

    code = bida.send("482913", kind="code")
    sent_before = len(peer.calls)
    assert bida.settled_message(code)["state"] == "sent"

    # One promotion may have been leased just before the code was stored.
    assert [call.json["id"] for call in peer.calls].index(code["id"]) <= sent_before + 1


def test_every_spelling_of_a_phone_is_one_recipient(bida):
    spellings = [
        "138 0013 8000",
        "+8613800138000",
        "008613800138000",
        "１３８００１３８０００",
        "'13800138000",
        13800138000,
    ]
    bida.post("/v1/messages", [{"to": to, "text": "hi"} for to in spellings]).expect(201)
    foreign = bida.send(to="+1 415 555 0100")

    for to in spellings:
        assert len(bida.items(f"/v1/messages?to={quote(str(to))}")) == len(spellings)
    assert [found["id"] for found in bida.items("/v1/messages?to=+14155550100")] == [foreign["id"]]


@pytest.mark.one_store
def test_a_number_in_scientific_notation_is_refused_with_its_row(bida):
    for number in [b'"1.38001E+10"', b"1.38001E+10"]:
        rows = b'[{"to": "13800138000", "text": "a"}, {"to": ' + number + b', "text": "b"}]'
        problem = bida.post("/v1/messages", rows).refused(400, "invalid")
        assert (problem["field"], "scientific" in problem["detail"]) == ("/1/to", True)
    assert bida.items("/v1/messages") == []


@pytest.mark.one_store
def test_the_default_country_can_be_set(start):
    assert (
        start(messages={"default_country": "+44"}).send(to="07700 900123")["to"] == "+447700900123"
    )


def test_a_key_sends_once_and_a_repeat_may_wait(start_sms, peer):
    bida = start_sms()
    text = {"to": PHONE, "text": "hi", "key": "k"}
    first = bida.post("/v1/messages", text).expect(201)
    repeat = bida.post("/v1/messages", {**text, "wait": 20}).expect(200)

    assert (repeat["id"], repeat["state"], len(peer.calls)) == (first["id"], "sent", 1)
    bida.post("/v1/messages", {**text, "text": "other"}).refused(409, "key_conflict")


def test_a_list_waits_for_the_items_that_ask(bida):
    texts = [{"to": PHONE, "text": "later", "delay": "1h"}]
    texts += [{"to": PHONE, "text": "now", "wait": 30}] * 600
    items = bida.post("/v1/messages", texts).expect(201)["items"]

    assert [item["state"] for item in items] == ["queued"] + ["sent"] * 600
    assert bida.get("/v1/messages/counts").json["counts"]["sent"] == 600


def test_messages_are_found_by_state_and_reference_and_are_not_jobs(bida):
    sent = bida.send(reference="order-7", wait=20)
    later = bida.send(reference="order-7", delay="1h")

    assert (
        bida.items("/v1/messages") == bida.items("/v1/messages?reference=order-7") == [later, sent]
    )
    assert bida.items("/v1/messages?state=sent") == [sent]
    assert bida.items(f"/v1/messages?state=queued&reference=order-7&to={PHONE}") == [later]
    assert bida.items("/v1/jobs?reference=order-7") == bida.items("/v1/queues") == []
    bida.post(f"/v1/jobs/{later['id']}/cancel").refused(404, "not_found")
    bida.get(f"/v1/messages/{bida.put()['id']}").refused(404, "not_found")


def test_a_message_is_cancelled_edited_and_retried(start_sms, peer):
    bida = start_sms()
    message = bida.send("482913", kind="code", delay="1h")
    path = f"/v1/messages/{message['id']}"

    assert bida.post(f"{path}/cancel", {"reason": "typo"}).expect(200)["state"] == "cancelled"
    bida.post(f"{path}/retry").refused(409, "text_erased")
    edit = {"text": "771204", "delay": 0}
    assert bida.post(f"{path}/retry", edit).expect(200)["state"] == "queued"

    sent = bida.settled_message(message)
    assert [action["action"] for action in sent["actions"]] == ["cancel", "edit", "retry"]
    assert [call.json["content"] for call in peer.calls] == ["771204"]
    bida.post(f"{path}/cancel").refused(409, "wrong_state")
    bida.post(f"{path}/retry").refused(409, "wrong_state")


def test_failed_messages_are_retried_in_bulk_but_not_codes(start_sms, peer):
    peer.answers(Answer(400))
    bida = start_sms(events=[{"queue": "q", "types": ["message.failed"]}])
    notice, code = bida.send(wait=20), bida.send(kind="code", wait=20)
    peer.answers(Answer())

    assert bida.post("/v1/messages/retry", {"class": "permanent"}).json["count"] == 1
    until(lambda: bida.message(notice)["state"] == "sent")
    assert bida.message(code)["state"] == "failed"
    assert [event["payload"]["data"] for event in bida.lease(max=9)] == [notice, code]


@pytest.mark.one_store
def test_settings_reshape_the_request_and_the_test_for_success(start_sms, peer):
    peer.answers(
        Answer(200, {"code": 7, "why": {"text": "bad key s3cr3t-key"}}), Answer(200, {"code": 0})
    )
    provider = {
        "headers": {"X-Key": "s3cr3t-key"},
        "body": {"to": ["{{national_phone}}"], "sms": {"text": "[Shop] {{content}}"}, "type": 2},
        "success": {"code": 0},
        "error": "/why/text",
    }
    message = start_sms(provider, retry=QUICK).send('"{{phone}}"', wait=20)

    assert [attempt["error"] for attempt in message["attempts"]] == [
        "HTTP 200: bad key [...]",
        None,
    ]
    assert peer.calls[0].headers["X-Key"] == "s3cr3t-key"
    assert peer.calls[0].json == {"to": [PHONE], "sms": {"text": '[Shop] "{{phone}}"'}, "type": 2}


@pytest.mark.one_store
def test_a_gateway_may_take_a_form_and_answer_in_plain_text(start_sms, peer):
    peer.answers(Answer(200, b"NOT OK"), Answer(200, b"OK\r\n"))
    provider = {"format": "form", "body": {"m": "{{phone}}", "c": "{{content}}"}, "success": "OK"}
    message = start_sms(provider, retry=QUICK).send("你好 a&b=c", wait=20)

    assert classes(message) == ["transient", None]
    assert peer.calls[0].headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert parse_qs(peer.calls[0].body.decode()) == {"m": ["+86" + PHONE], "c": ["你好 a&b=c"]}
