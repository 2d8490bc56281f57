from support.messages import refusal
import pytest

from support.peer import Answer
from support.server import PHONE


def test_a_template_is_filled_in_when_a_message_is_posted_and_edited_while_running(bida):
    def text():
        return bida.send(None, template="发货", params={"姓名": "<b>{{n}}", "n": 1.50})["text"]

    path = "/v1/templates/%E5%8F%91%E8%B4%A7"
    created = bida.call("PUT", path, {"text": "{{姓名}}: {{ n }}"}).expect(201)
    assert (created["fields"], text()) == (["姓名", "n"], "<b>{{n}}: 1.5")

    edited = bida.call("PUT", path, {"text": "No. {{n}}"}).expect(200)
    del edited["waiting"]
    assert (bida.items("/v1/templates"), text()) == ([edited], "No. 1.5")

    bida.call("DELETE", path).expect(200)
    bida.get(path).refused(404, "not_found")
    bida.post("/v1/messages", {"to": PHONE, "template": "发货"}).refused(400, "unknown_template")


def test_parameters_may_be_a_list_and_come_from_the_command_line(bida):
    bida.template("t", text="{{2}} {{1}}")

    assert bida.send(None, template="t", params=["a", "b"])["text"] == "b a"
    assert bida.cli("send", PHONE, "--template", "t", "1=x=y", "2=你").returncode == 0
    assert '"你 x=y"' in bida.output


def test_a_gateway_gets_its_own_template_id_beside_the_text(start_sms, peer):
    bida = start_sms()
    bida.template("t", text="Code {{code}}", providers={"main": {"id": 77}})
    message = bida.send(None, template="t", params={"code": "0042"}, kind="code", wait=20)

    sent = peer.calls[0].json
    assert (sent["content"], sent["template_id"], sent["params"]) == (
        "Code 0042",
        "77",
        {"code": "0042"},
    )
    assert (message["text"], message["params"]) == (None, None)


def test_a_message_with_its_own_subject_needs_no_field_of_the_templates(bida):
    bida.template("t", subject="Order {{id}}", text="Hi")
    message = {"channel": "inbox", "to": "u1", "template": "t"}

    bida.post("/v1/messages", message).refused(400, "invalid")
    assert bida.post("/v1/messages", {**message, "subject": "x"}).expect(201)["subject"] == "x"


@pytest.mark.one_store
def test_a_wrong_template_is_refused_with_its_cause(bida):
    for body, field, words in [
        ({}, "/text", "required"),
        ({"text": "Hi {{first name}}"}, "/text", "{{first name}}"),
        (
            {"text": "a", "providers": {"prnt": {"id": 1}}},
            "/providers/prnt",
            'known provider; did you mean "print"',
        ),
        (
            {"text": "a", "providers": {"print": {"order": ["a"]}}},
            "/providers/print/id",
            "required",
        ),
    ]:
        problem = bida.call("PUT", "/v1/templates/t", body).refused(400, "invalid")
        assert (problem["field"], words in problem["detail"]) == (field, True), problem


def test_a_list_with_one_wrong_wording_stores_nothing_and_leaves_no_key(bida):
    bida.template("t", text="{{a}}" * 100)
    good = {"to": PHONE, "template": "t", "params": {"a": 1}, "key": "k"}

    for params, words in [
        ({"b": 1}, 'lacks "a"'),
        ({"a": [1]}, "string"),
        ({"a": "x" * 99}, "limit"),
    ]:
        wrong = {"to": PHONE, "template": "t", "params": params}
        problem = bida.post("/v1/messages", [good, wrong]).refused(400, "invalid")
        assert (problem["field"], words in problem["detail"]) == ("/1/params", True), problem

    assert bida.items("/v1/messages") == []
    bida.post("/v1/messages", good).expect(201)


@pytest.mark.one_store
def test_a_small_request_cannot_be_filled_into_a_huge_one(bida):
    bida.template("t", subject="Hi", html="x" * 250_000)
    mails = [{"channel": "email", "to": "li@example.com", "template": "t"}] * 10_000

    bida.post("/v1/messages", mails).refused(413, "too_large")


def test_a_held_message_goes_out_with_new_parameters_or_a_corrected_template(start_sms, peer):
    peer.answers(lambda call: refusal("content") if "bad" in call.json["content"] else Answer())
    bida = start_sms()
    bida.template("t", text="bad {{a}}")
    first, second = [
        bida.send(None, template="t", params={"a": a}, wait=20) for a in ["one", "bad"]
    ]
    bida.template("t", text="good {{a}}")

    bida.post(f"/v1/messages/{first['id']}/retry").expect(200)
    bida.post(f"/v1/messages/{second['id']}/retry", {"params": {"a": "two"}}).expect(200)
    assert [bida.await_state(m, "sent")["text"] for m in [first, second]] == [
        "good one",
        "good two",
    ]


def test_a_bulk_retry_uses_the_corrected_template(start_sms, peer):
    peer.answers(refusal("content"), Answer())
    bida = start_sms()
    bida.template("t", text="Casino")
    message = bida.send(None, template="t", wait=20)
    bida.template("t", text="Sale")
    bida.post("/v1/messages/retry", {"class": "content"}).expect(200)

    assert bida.await_state(message, "sent")["text"] == peer.calls[1].json["content"] == "Sale"
