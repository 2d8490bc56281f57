"""Changes by hand: what is on record, what two saves do, and what a retry of all leaves."""
import json

import pytest

from support.messages import QUICK, phone, refusal
from support.peer import DROP, Answer
from support.server import PHONE, PRINTING
from support.tracking import Parcel, add_carrier, await_review, map_code
from support.waiting import until

TOKENS = [{"name": role, "token": role, "role": role} for role in ("admin", "viewer")]


def if_match(record):
    return {"If-Match": record["etag"]}


def test_a_retry_from_an_outdated_page_is_refused(bida):
    seen = bida.job(bida.dead_letter())
    path = f"/v1/jobs/{seen['id']}/retry"
    bida.call("POST", path, {"payload": "first"}, if_match(seen)).expect(200)
    bida.call("POST", path, {"payload": "second"}, if_match(seen)).refused(412, "changed")

    bida.report("fail", bida.lease_one(), **{"class": "permanent"}).expect(200)
    bida.call("POST", path, {"payload": "second"}, if_match(seen)).refused(412, "changed")
    assert bida.job(seen)["payload"] == "first"


@pytest.mark.across_features
def test_a_template_or_a_code_is_saved_only_as_it_was_seen(bida):
    add_carrier(bida)
    for path, first, second in [
        ("/v1/templates/t", {"text": "a"}, {"text": "b"}),
        ("/v1/carriers/own/codes/777", {"status": "customs"}, {"status": "delivered"}),
    ]:
        seen = bida.call("PUT", path, first, {"If-None-Match": "*"}).expect(201)
        bida.call("PUT", path, second, {"If-None-Match": "*"}).refused(412, "changed")
        bida.call("PUT", path, second, if_match(seen)).expect(200)
        bida.call("PUT", path, first, if_match(seen)).refused(412, "changed")
        assert second.items() <= bida.get(path).json.items()


def test_an_edit_is_on_record_with_the_old_value_but_not_for_a_viewer(start):
    server = start(providers=PRINTING, tokens=TOKENS)
    admin, viewer = server.client("admin"), server.client("viewer")
    large = "x" * 5000
    job = admin.dead_letter(payload=large)
    texts = [admin.send("old words", kind=kind, delay=60) for kind in ["notice", "code"]]
    for text in texts:
        admin.post(f"/v1/messages/{text['id']}/cancel").expect(200)

    for path, edit, old in [
        (f"jobs/{job['id']}", {"payload": 2}, f'"{large}"'),
        (f"messages/{texts[0]['id']}", {"text": "new"}, "old words"),
        (f"messages/{texts[1]['id']}", {"text": "new"}, None),
    ]:
        entry = admin.post(f"/v1/{path}/retry", edit).expect(200)["actions"][-2]
        assert (entry["action"], entry["by"], entry["old"]) == ("edit", "admin", old)
        assert viewer.get(f"/v1/{path}").json["actions"][-2]["old"] is None
        logged = admin.items("/v1/actions")[1]
        assert (logged["action"], logged["subject"]) == ("edit", path)


@pytest.mark.one_store
def test_a_viewer_is_not_shown_a_templates_wording(start):
    server = start(tokens=TOKENS)
    server.client("admin").template("t", text="secret", subject="secret", html="secret")
    for path in ["/v1/templates", "/v1/templates/t"]:
        assert b"secret" not in server.client("viewer").get(path).raw


@pytest.mark.one_store
def test_full_width_braces_are_refused(bida):
    refused = bida.call("PUT", "/v1/templates/t", {"text": "｛｛name｝｝你好"})
    assert "full-width" in refused.refused(400, "invalid")["detail"]


def test_a_retry_of_all_leaves_what_may_have_arrived_and_who_is_suppressed(start_sms, peer):
    failure = refusal("permanent")
    peer.answers(DROP, failure, failure, failure, Answer())
    bida = start_sms(retry=QUICK)
    for number in range(3):
        bida.await_state(bida.send(to=phone(number)), "failed")
    bida.call("PUT", f"/v1/suppressions/{phone(1)}").expect(201)

    done = bida.post("/v1/messages/retry").expect(200)
    assert (done["count"], done["held_back"], done["may_have_arrived"]) == (1, 1, 1)


def test_an_open_alert_keeps_up_with_its_figure(start):
    bida = start(alert_thresholds={"dead_letters": 0, "check_every": 0.1})
    bida.dead_letter()
    [first] = until(lambda: bida.items("/v1/alerts"))
    bida.dead_letter()

    until(lambda: bida.items("/v1/alerts")[0]["detail"] != first["detail"])
    assert [alert["id"] for alert in bida.items("/v1/alerts")] == [first["id"]]


def test_an_edit_keeps_the_old_value_of_each_field(start):
    bida = start()
    wording = {"channel": "email", "subject": "Old", "html": "<p>Old</p>", "delay": "1h"}
    path = f"/v1/messages/{bida.send(None, 'a@example.com', **wording)['id']}"
    bida.post(f"{path}/cancel").expect(200)
    actions = bida.post(f"{path}/retry", {"subject": "New", "html": "<p>New</p>"}).json["actions"]

    edits = {action["field"]: action["old"] for action in actions if action["action"] == "edit"}
    assert edits == {"subject": "Old", "html": "<p>Old</p>"}


@pytest.mark.across_features
def test_the_log_has_copies_and_what_a_template_or_a_code_was(start):
    server = start(tokens=TOKENS, providers=PRINTING)
    admin = server.client("admin")
    add_carrier(admin)
    map_code(admin, 101, "customs")
    for text in ["Old", "New"]:
        admin.template("t", text=text)
    original = admin.send()
    again = {"to": PHONE, "text": "Again", "key": "k", "copy_of": original["id"]}
    copy = admin.post("/v1/messages", again).expect(201)
    admin.post("/v1/messages", again).expect(200)
    admin.post("/v1/messages", {**again, "key": "l", "copy_of": "7"}).refused(400, "invalid")

    copied, edited, made, mapped = admin.items("/v1/actions")[:4]
    assert (copied["action"], copied["subject"]) == ("copy", f"messages/{original['id']}")
    assert copy["id"] in copied["reason"]
    assert (json.loads(edited["old"])["text"], made["old"]) == ("Old", None)
    assert json.loads(mapped["old"])["status"] == "picked_up"
    assert {action["old"] for action in server.client("viewer").items("/v1/actions")} == {None}


def test_a_template_that_no_sms_can_hold_is_refused_for_sms(bida):
    text = "长" * 2730 + "{{name}}"
    bida.template("t", text=text, channel="sms")
    bida.template("t", text=text + "长")
    reply = bida.call("PUT", "/v1/templates/t", {"text": text + "长", "channel": "sms"})
    assert "8193 bytes" in reply.refused(400, "invalid")["detail"]


@pytest.mark.across_features
def test_a_mapping_is_counted_before_it_is_made(bida):
    add_carrier(bida)
    told = [Parcel(bida, f"N{number}").register() for number in range(2)]
    for parcel in [*told, Parcel(bida, "NOBODY")]:
        parcel.scan(777, 1)
    Parcel(bida, "OLD").register().scan(777, -100)
    bida.call("PUT", f"/v1/suppressions/{phone(1)}", {"scope": "all"}).expect(201)
    told[0].register({"to": PHONE}, {"to": phone(1)})
    Parcel(bida, "OTHER").register().scan(102, 1)
    check = "/v1/carriers/own/codes/777/check"

    hidden = bida.post(check, {"status": "delivered", "visible": False}).expect(200)
    assert hidden == {"parcels": 4, "notices": 0}
    assert bida.post(check, {"status": "delivered"}).json == {"parcels": 4, "notices": 2}
    assert len(bida.items("/v1/messages")) == 1

    map_code(bida, 777, "delivered")
    await_review(bida)
    assert len(bida.items(f"/v1/messages?to={PHONE}")) == 1 + 2
    assert bida.post(check, {"status": "delivered"}).json == {"parcels": 0, "notices": 0}


def test_a_cancel_or_a_deletion_from_an_outdated_page_is_refused(bida):
    seen = bida.job(bida.dead_letter())
    bida.post(f"/v1/jobs/{seen['id']}/retry", {"payload": "corrected"}).expect(200)
    bida.call("POST", f"/v1/jobs/{seen['id']}/cancel", {}, if_match(seen)).refused(412, "changed")

    seen = bida.template("t", text="Old")
    bida.template("t", text="New")
    bida.call("DELETE", "/v1/templates/t", None, if_match(seen)).refused(412, "changed")


def test_an_edit_far_into_a_large_payload_keeps_what_it_replaced(bida):
    job = bida.dead_letter(payload=["长" * 9000, "Old St"])
    reply = bida.post(f"/v1/jobs/{job['id']}/retry", {"payload": ["长" * 9000, "New St"]})

    assert "Old St" in reply.expect(200)["actions"][0]["old"]


def test_a_retry_of_a_batch_leaves_a_text_that_may_have_arrived(start_sms, peer):
    peer.answers(DROP, refusal("permanent"))
    bida = start_sms(messages={"concurrency": 1})
    texts = [{"to": phone(number), "text": "Hi", "retry": QUICK} for number in range(2)]
    batch = bida.ended_batch(bida.post("/v1/batches", {"messages": texts}).expect(201))
    peer.answers(Answer())

    retried = bida.retry_batch(batch).expect(200)
    assert (retried["count"], retried["may_have_arrived"]) == (1, 1)
    assert bida.ended_batch(batch)["counts"]["succeeded"] == 1
    assert "by its id" in bida.retry_batch(batch).refused(409, "nothing_to_retry")["detail"]
