"""The channels webhook and inbox. The guard is only ever aimed at the test's own listener."""
import socket
from urllib.parse import quote

import pytest

from support.messages import ONCE, QUICK, classes, gateway
from support.peer import Answer
from support.waiting import until
from support.webhooks import SECRET, is_signed

ALLOWING = {"type": "webhook", "secret": SECRET, "allow": ["127.0.0.1"]}


def send(bida, url, **fields):
    return bida.send(channel="webhook", to=url, wait=20, **fields)


def test_a_webhook_is_signed_and_keeps_its_id(start, peer):
    peer.answers(Answer(500, b"private page"), lambda call: Answer(204 if is_signed(call) else 401))
    bida = start(providers=[ALLOWING], retry=QUICK)
    message = send(bida, peer.url, params={"order": 7}, reference="r")

    assert (classes(message), "private" in str(message)) == (["transient", None], False)
    assert [call.headers["webhook-id"] for call in peer.calls] == [f"msg_{message['id']}"] * 2
    data = {"id": message["id"], "reference": "r", "subject": None, "text": message["text"]}
    assert peer.calls[1].json == {
        "type": "message",
        "timestamp": message["created_at"],
        "data": {**data, "params": {"order": "7"}, "payload": None},
    }


def test_a_payload_arrives_as_it_was_posted(start, peer):
    bida = start(providers=[ALLOWING])
    payload = '{"count": 3, "price": 19.990, "note": "%s"}' % ("长" * 5000)
    body = f'{{"channel": "webhook", "to": "{peer.url}", "payload": {payload}, "wait": 20}}'
    message = bida.post("/v1/messages", body.encode()).expect(201)

    assert payload.encode() in peer.calls[0].body
    assert message["payload"] == peer.calls[0].json["data"]["payload"]
    text = {"to": "13800138000", "text": "hi", "payload": 1}
    assert bida.post("/v1/messages", text).refused(400, "invalid")["field"] == "/payload"


def test_each_receiver_has_its_own_secret(start, peer, spare):
    tokens = [{"name": name, "token": name, "role": "admin", "tenant": name} for name in "ab"]
    server = start(providers=[{"type": "webhook", "allow": ["127.0.0.1"]}], tokens=tokens)
    ours, theirs = map(server.client, "ab")

    def secret_of(client, receiver):
        path = f"/v1/recipients/{quote(receiver.url, safe='')}/secret"
        return client.get(path).expect(200)["secret"]

    secrets = [secret_of(ours, peer), secret_of(ours, spare), secret_of(theirs, peer)]
    server.restart()
    send(ours, peer.url + "?order=1042")

    assert [is_signed(peer.calls[0], secret) for secret in secrets] == [True, False, False]
    assert ours.items("/v1/actions")[0]["action"] == "reveal" and secrets[0] not in server.log
    ours.get("/v1/recipients/13800138000/secret").refused(400, "invalid")


@pytest.mark.one_store
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"])
def test_a_loopback_destination_is_never_dialled_by_default(bida, host):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        message = send(bida, f"http://{host}:{listener.getsockname()[1]}/")

        assert (message["state"], classes(message)) == ("failed", ["permanent"])
        assert "allow" in message["error"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.one_store
def test_the_guard_is_not_passed_by_a_kept_connection_or_a_proxy(start, peer):
    bida = start(providers=[gateway("main", peer)], env={"http_proxy": peer.url, "no_proxy": ""})
    assert bida.send(wait=20)["state"] == "sent"
    assert (send(bida, peer.url)["class"], len(peer.calls)) == ("permanent", 1)

    bida.env["no_proxy"] = "*"
    bida.restart()
    assert bida.send(wait=20)["state"] == "sent"
    assert (send(bida, peer.url)["class"], len(peer.calls)) == ("permanent", 2)


@pytest.mark.one_store
def test_a_redirect_is_not_followed_and_gone_suppresses_the_url(start, peer, spare):
    peer.answers(Answer(307, headers={"Location": spare.url}), Answer(401), Answer(410))
    bida = start(providers=[ALLOWING])

    assert [send(bida, peer.url, retry=ONCE)["state"] for _ in range(3)] == ["failed"] * 3
    assert (spare.calls, bida.provider("webhook")["state"]) == ([], "up")
    assert [entry["to"] for entry in bida.items("/v1/suppressions")] == [peer.url]


def test_an_inbox_shows_a_users_messages_at_once_and_counts_the_unread(bida):
    first, second = [bida.send(text, channel="inbox", to=42, subject="Hi") for text in "ab"]
    foreign = bida.send(channel="inbox", to="43")
    bida.send(channel="inbox", to=42, delay="1h")

    page = bida.get("/v1/inbox/42?limit=1").expect(200)
    assert (first["state"], page["unread"], page["items"][0]["text"]) == ("sent", 2, "b")

    marked = bida.post("/v1/inbox/42/read", {"ids": [second["id"], foreign["id"]]})
    assert marked.expect(200) == {"unread": 1}
    assert [item["id"] for item in bida.items("/v1/inbox/42?unread=true")] == [first["id"]]
    assert bida.post("/v1/inbox/42/read", {"ids": []}).json == {"unread": 1}
    assert bida.post("/v1/inbox/42/read").json == {"unread": 0}
    assert [item["read"] for item in bida.items("/v1/inbox/42")] == [True, True]
    assert bida.get("/v1/inbox/43").json["unread"] == 1


def test_a_delayed_inbox_message_appears_when_it_is_due(bida):
    bida.send(channel="inbox", to="张 三/1", delay=0.2)

    assert len(until(lambda: bida.items("/v1/inbox/%E5%BC%A0%20%E4%B8%89%2F1"))) == 1


def test_a_large_inbox_is_marked_as_read_in_one_call(bida):
    bida.post("/v1/messages", [{"channel": "inbox", "to": "7", "text": "a"}] * 2500).expect(201)

    assert bida.get("/v1/inbox/7").json["unread"] == 2500
    assert bida.post("/v1/inbox/7/read").json == {"unread": 0}
