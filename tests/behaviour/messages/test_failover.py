"""What each class of refusal does to the message, the recipient and the provider."""
import time
from collections import Counter
from itertools import count

import pytest

from support.messages import ONCE, QUICK, classes, gateway, phone, post_many, providers, refusal
from support.peer import HANG, Answer, Peer
from support.server import PHONE
from support.waiting import seconds, until


@pytest.fixture
def start_two(start, peer, spare):
    def start_server(main=None, **settings):
        entries = [gateway("main", peer, **(main or {})), gateway("spare", spare)]
        return start(providers=entries, **settings)

    return start_server


def await_probe_time(bida):
    due = seconds(bida.provider("main")["probe_at"])
    until(lambda: time.time() > due)


def await_sent(bida, total, timeout=20):
    until(lambda: bida.get("/v1/messages/counts").json["counts"]["sent"] == total, timeout)


@pytest.mark.parametrize("error_class", ["balance", "auth"])
def test_a_locked_out_provider_pauses_and_the_next_takes_over(start_two, peer, error_class):
    peer.answers(refusal(error_class))
    bida = start_two(retry=ONCE)
    first, second = bida.send(wait=20), bida.send(wait=20)

    assert (first["state"], providers(first)) == ("sent", ["main", "spare"])
    assert (providers(second), bida.provider("main")["state"]) == (["spare"], "paused")
    assert bida.metric('bida_provider_up{provider="main"}') == 0
    [alert] = bida.items("/v1/alerts")
    assert (alert["type"], alert["state"]) == ("provider_paused", "open")
    assert alert["detail"] in bida.cli("status").stdout

    peer.answers(Answer())
    assert bida.cli("providers", "resume", "main").stdout == "provider main: up\n"
    assert providers(bida.send(wait=20)) == ["main"]
    assert [alert["state"] for alert in bida.items("/v1/alerts")] == ["resolved"]


def test_with_no_provider_left_messages_wait_and_spend_no_attempts(start_sms, peer):
    peer.answers(refusal("balance"))
    bida = start_sms(retry={**ONCE, "within": 0.1})
    first = bida.send()
    until(lambda: bida.provider("main")["state"] == "paused")
    second, code = bida.send(), bida.send(kind="code", ttl=0.3)
    bida.restart()

    assert bida.settled_message(code)["state"] == "expired"
    assert (bida.message(second)["attempts"], len(peer.calls)) == ([], 1)

    peer.answers(Answer())
    bida.post("/v1/providers/main/resume").expect(200)
    assert [bida.settled_message(m)["state"] for m in [first, second]] == ["sent", "sent"]


def test_a_paused_provider_is_probed_and_comes_back_by_itself(start_sms, peer):
    peer.answers(refusal("balance"), Answer(500), refusal("balance"), Answer())
    bida = start_sms({"breaker": {"pause": 0.3}}, retry=ONCE)

    assert bida.send(wait=20)["state"] == "sent"
    assert min(peer.gaps()) > 0.25
    assert [alert["state"] for alert in bida.items("/v1/alerts")] == ["resolved"]


def test_a_pause_by_hand_raises_no_alert(start_two):
    bida = start_two({"breaker": {"pause": 0.01}})
    assert bida.cli("providers", "pause", "main", "--reason", "new contract").returncode == 0

    assert (providers(bida.send(wait=20)), bida.items("/v1/alerts")) == (["spare"], [])
    assert "paused by local" in bida.cli("providers").stdout
    assert bida.items("/v1/actions")[0]["reason"] == "new contract"
    bida.post("/v1/providers/other/pause").refused(404, "not_found")


@pytest.mark.one_store
@pytest.mark.parametrize("action", [[], ["list"]])
def test_a_list_of_providers_refuses_a_reason(bida, action):
    done = bida.cli("providers", *action, "--reason", "new contract")

    assert (done.returncode, done.stdout) == (2, "")
    assert "--reason does not go with list" in done.stderr


def test_a_failure_moves_on_to_the_next_provider_without_waiting(start_two, peer, spare):
    peer.answers(Answer(500))
    spare.answers(Answer(), Answer(500))
    bida = start_two(retry={"backoff": ["1h"]})

    assert providers(bida.send(wait=20)) == ["main", "spare"]
    waiting = bida.send(wait=1)
    assert (waiting["state"], providers(waiting)) == ("queued", ["main", "spare"])


def test_the_breaker_rests_a_failing_provider_and_probes_it(start_two, peer):
    peer.answers(Answer(500))
    bida = start_two({"breaker": {"failures": 3, "rest": 2}})

    # The fourth is a probe, in case the first three were themselves to blame.
    assert [providers(bida.send(wait=20))[0] for _ in range(5)] == ["main"] * 4 + ["spare"]
    assert bida.provider("main")["state"] == "resting"

    peer.answers(Answer())
    await_probe_time(bida)
    assert providers(bida.send(kind="code", wait=20)) == ["spare"]
    assert providers(bida.send(wait=20)) == ["main"]
    assert bida.provider("main")["state"] == "up"


def test_silence_with_hold_does_not_fail_over(start_two, peer, spare):
    peer.answers(HANG)
    bida = start_two({"timeout": 0.5}, retry=QUICK)

    held, retried = bida.send(on_unknown="hold", wait=20), bida.send(wait=20)
    assert (held["state"], providers(retried)) == ("unknown", ["main", "spare"])
    assert [call.json["id"] for call in spare.calls] == [retried["id"]]


def test_an_invalid_recipient_is_called_once_and_suppressed(start_two, peer, spare):
    peer.answers(refusal("invalid_recipient"), Answer())
    bida = start_two(retry=QUICK)
    message = bida.send(wait=20)

    assert (message["state"], len(peer.calls), spare.calls) == ("failed", 1, [])
    assert bida.get(f"/v1/suppressions/{PHONE}").json["by"] == "main"
    bida.post("/v1/messages", {"to": PHONE, "text": "hi"}).refused(409, "suppressed")
    bida.post(f"/v1/messages/{message['id']}/retry").refused(409, "suppressed")

    bida.call("DELETE", f"/v1/suppressions/{PHONE}").expect(200)
    assert bida.send(wait=20)["state"] == "sent"


def test_refused_content_is_held_and_goes_out_under_its_id_after_an_edit(start_two, peer, spare):
    peer.answers(lambda call: refusal("content") if "casino" in call.json["content"] else Answer())
    bida = start_two(retry=QUICK)
    message = bida.send("casino night", wait=20)
    assert (message["state"], spare.calls) == ("held", [])

    bida.post(f"/v1/messages/{message['id']}/retry", {"text": "games night"}).expect(200)
    assert bida.settled_message(message)["state"] == "sent"
    assert [call.json["id"] for call in peer.calls] == [message["id"]] * 2


def test_one_number_at_the_vendors_cap_waits_while_others_go_on(start_two, peer, spare):
    peer.answers(lambda call: refusal("rate_limited") if PHONE in call.json["phone"] else Answer())
    bida = start_two(retry={**ONCE, "backoff": [0.1]})
    capped = bida.send()
    peer.await_calls(3)

    assert providers(bida.send(to=phone(1), wait=20)) == ["main"]
    assert (bida.message(capped)["state"], bida.provider("main")["state"]) == ("queued", "up")

    peer.answers(Answer())
    assert (set(classes(bida.settled_message(capped))), spare.calls) == ({"rate_limited", None}, [])


def test_a_tenants_own_provider_serves_nobody_else(start, peer, spare):
    tokens = [{"name": n, "token": n, "role": "admin", "tenant": n} for n in ["ours", "theirs"]]
    bida = start(
        tokens=tokens, providers=[gateway("own", peer, tenant="ours"), gateway("shared", spare)]
    )
    ours, theirs = bida.client("ours"), bida.client("theirs")
    peer.answers(Answer(), refusal("balance"))

    assert [providers(client.send(wait=20)) for client in [ours, theirs, ours]] == [
        ["own"],
        ["shared"],
        ["own", "shared"],
    ]
    assert [provider["name"] for provider in theirs.items_of("/v1/providers")] == ["shared"]
    assert (len(ours.items("/v1/alerts")), theirs.items("/v1/alerts")) == (1, [])
    theirs.post("/v1/providers/own/resume").refused(404, "not_found")
    theirs.post("/v1/providers/shared/pause").refused(403, "forbidden")
    ours.post("/v1/providers/own/resume").expect(200)


@pytest.mark.slow
def test_credit_runs_out_halfway_through_many_texts(start_nodes, store_kind, peer, spare, scale):
    total = 1000 * scale
    calls, accepted = count(), []

    def until_the_credit_is_gone(call):
        if next(calls) >= total // 2:
            return refusal("balance")
        accepted.append(call)
        return Answer()

    peer.answers(until_the_credit_is_gone)
    with Peer() as ops:
        bida, *_ = start_nodes(
            1 if store_kind == "sqlite" else 2,
            providers=[gateway("main", peer), gateway("spare", spare)],
            alerts=[{"type": "webhook", "url": ops.url}],
            retry=ONCE,
        )
        post_many(bida, total)
        await_sent(bida, total, 240)

        copies = Counter(call.json["phone"] for call in accepted + spare.calls)
        assert copies == {phone(number): 1 for number in range(total)}
        assert len(spare.calls) == total // 2 and len(peer.calls) < total // 2 + 200
        assert [call.json for call in ops.await_calls(1)] == bida.items("/v1/alerts")
        assert len(ops.calls) == 1


@pytest.mark.shared
def test_nodes_share_a_providers_rate_and_its_pause(start_nodes, peer):
    first, second = start_nodes(2, providers=[gateway("main", peer, rate=20, burst=1)])
    first.post("/v1/providers/main/pause").expect(200)
    post_many(second, 40)
    assert second.settled_message(second.send(kind="code", ttl=0.5))["state"] == "expired"
    assert peer.calls == []

    first.post("/v1/providers/main/resume").expect(200)
    await_sent(first, 40)
    assert peer.calls[-1].at - peer.calls[0].at > 1.7


def test_a_failover_is_not_barred_by_within_and_uses_no_backoff(start_two, peer, spare):
    peer.answers(Answer(500, delay=0.1))
    bida = start_two()
    assert providers(bida.send(retry={"within": 0.01}, wait=20)) == ["main", "spare"]

    spare.answers(Answer(500), Answer())
    message = bida.send(retry={"backoff": [0.1, 0.1, 60], "max_attempts": 4}, wait=20)
    assert providers(message) == ["main", "spare", "main", "spare"]


def test_a_silent_provider_is_not_probed_with_a_message_that_would_be_held(start_two, peer):
    peer.answers(HANG)
    bida = start_two({"timeout": 0.2, "breaker": {"failures": 1, "rest": 0.05}}, retry=QUICK)
    bida.send(wait=20)
    await_probe_time(bida)

    assert providers(bida.send(kind="promotion", wait=20)) == ["spare"]
