"""While the other side is down, work waits and spends no attempt."""
from collections import Counter

import pytest

from support.messages import (
    QUICK,
    alert_types,
    await_ends,
    classes,
    gateway,
    message_counts,
    phone,
    post_many,
    providers,
)
from support.peer import HANG, Answer, Peer
from support.waiting import seconds, until
from support.webhooks import SECRET, is_signed

# An outage then takes a second to play out. With QUICK, that outlasts the four attempts.
BRISK = {"breaker": {"rest": 0.2}}

REFUSED = "refused"


@pytest.fixture
def outage(request):
    """A peer that refuses connections, or answers all with one status, until `end_outage`."""
    with Peer(is_down=request.param == REFUSED) as peer:
        if peer.is_down:
            peer.end_outage = peer.come_up
        else:
            peer.answers(Answer(request.param))
            peer.end_outage = lambda: peer.answers(Answer())
        yield peer


def outages(*kinds):
    return pytest.mark.parametrize("outage", kinds, indirect=True)


def start_queue(start, peer, **queue):
    return start(queues=[{"name": "q", "url": peer.url, "retry": QUICK, **BRISK, **queue}])


def await_probes(bida, count, path="/v1/providers"):
    """Until the time of the next probe has moved on so many times."""
    times = set()

    def note_time():
        seen = bida.get(path).json
        health = seen["endpoint"] if "endpoint" in seen else seen["items"][0]
        times.add(health["probe_at"] and round(seconds(health["probe_at"]) * 5))
        return len(times - {None}) > count

    until(note_time)


@outages(REFUSED, 503, 500, 502)
def test_texts_outlast_a_gateways_outage(start, outage):
    bida = start(providers=[gateway("main", outage, **BRISK)], retry=QUICK)
    post_many(bida, 200)

    [alert] = until(lambda: bida.items("/v1/alerts"))
    await_probes(bida, 5)
    assert (alert["type"], alert["subject"]) == ("provider_down", "providers/main")
    assert message_counts(bida) == {"queued": 200}

    outage.end_outage()
    assert await_ends(bida) == {"sent": 200}
    assert (alert_types(bida), alert_types(bida, "resolved")) == ([], ["provider_down"])


@outages(REFUSED, 503, 500, 401)
def test_jobs_and_their_batch_outlast_an_endpoints_outage(start, outage):
    bida = start_queue(start, outage)
    bida.put_many(50)
    batch = bida.batch(range(10))

    [alert] = until(lambda: bida.items("/v1/alerts"))
    await_probes(bida, 5, "/v1/queues/q")
    assert (alert["type"], alert["subject"]) == ("endpoint_down", "queues/q")
    assert bida.metric('bida_endpoint_up{tenant="default",queue="q"}') == 0
    assert bida.get("/v1/queues/q").json["oldest_due_age"] > 0

    outage.end_outage()
    until(lambda: bida.counts() == {"succeeded": 60})
    assert bida.ended_batch(batch)["state"] == "succeeded"
    assert (bida.get("/v1/queues/q").json["endpoint"]["state"], alert_types(bida)) == ("up", [])


@pytest.mark.one_store
@outages(REFUSED, 503, 500)
def test_webhooks_outlast_a_receivers_outage(start, outage):
    bida = start(providers=[{"type": "webhook", "allow": ["127.0.0.1"], **BRISK}], retry=QUICK)
    post_many(bida, 30, channel="webhook", to=outage.url + "?key=hunter2")

    [alert] = until(lambda: bida.items("/v1/alerts"))
    assert alert["type"] == "receiver_down" and "hunter2" not in str(alert) + bida.log

    outage.end_outage()
    assert await_ends(bida) == {"sent": 30}


@pytest.mark.one_store
@outages(502)
def test_webhooks_that_each_have_their_own_path_outlast_their_hosts_outage(start, outage):
    bida = start(providers=[{"type": "webhook", "allow": ["127.0.0.1"], **BRISK}], retry=QUICK)
    hooks = [{"channel": "webhook", "to": f"{outage.url}/{n}", "text": "hi"} for n in range(20)]
    bida.post("/v1/messages", hooks).expect(201)
    until(lambda: alert_types(bida) == ["receiver_down"] and len(outage.calls) > 30)

    outage.end_outage()
    assert await_ends(bida) == {"sent": 20}


@pytest.mark.one_store
def test_texts_of_one_wording_wait_for_a_gateway_that_says_no_to_all(start_sms, peer):
    peer.answers(Answer(200, {"error": "no credit"}))
    bida = start_sms(BRISK, retry=QUICK)
    post_many(bida, 20, text="One wording for all")
    until(lambda: alert_types(bida) == ["provider_down"])

    peer.answers(Answer())
    assert await_ends(bida) == {"sent": 20}


@pytest.mark.one_store
@outages(REFUSED, 503)
def test_a_lone_job_spends_nothing_on_an_endpoint_that_took_nothing_up(start, outage):
    bida = start_queue(start, outage, retry={"max_attempts": 1, "backoff": [0.05]})
    job = bida.put()
    until(lambda: len(bida.job(job)["attempts"]) > 4)

    outage.end_outage()
    assert bida.settled_job(job)["state"] == "succeeded"


@outages(503)
def test_only_probes_go_out_and_recovery_starts_small_with_the_codes(start, outage):
    bida = start(providers=[gateway("main", outage, breaker={"rest": 0.5})])
    post_many(bida, 300)
    until(lambda: bida.provider("main")["state"] == "resting" and alert_types(bida))
    codes = [bida.send(to=phone(number), kind="code")["id"] for number in range(5)]
    calls_before = len(outage.calls)
    await_probes(bida, 3)
    assert len(outage.calls) - calls_before < 30

    accepted = []
    outage.answers(lambda call: accepted.append(call.json["id"]) or Answer(delay=0.1))
    outage.most_open = 0
    until(lambda: len(accepted) >= 5)
    assert outage.most_open <= 16

    assert await_ends(bida) == {"sent": 305}
    assert max(accepted.index(code) for code in codes) < 20


@outages(REFUSED)
def test_an_outage_is_waited_out_only_until_within_or_ttl(start, outage):
    bida = start(providers=[gateway("main", outage, **BRISK)], retry=QUICK)
    post_many(bida, 5)
    until(lambda: alert_types(bida))
    code, hurried = bida.send(kind="code", ttl=0.3), bida.send(retry={"within": 0.3})

    assert bida.settled_message(code)["state"] == "expired"
    assert "within" in bida.await_state(hurried, "failed")["error"]
    assert message_counts(bida)["queued"] == 5


@outages(REFUSED)
def test_waiting_work_survives_a_crash_and_can_be_cancelled(start, outage):
    bida = start_queue(start, outage)
    first, *_ = bida.put_many(20)
    until(lambda: alert_types(bida))
    until(lambda: bida.post(f"/v1/jobs/{first['id']}/cancel").status == 200)
    bida.kill()
    bida.start()

    outage.end_outage()
    until(lambda: bida.counts() == {"succeeded": 19, "cancelled": 1}, 40)


@outages(REFUSED)
def test_workers_get_the_waiting_jobs_of_a_queue_that_is_no_longer_pushed(start, outage):
    bida = start_queue(start, outage)
    bida.put_many(20)
    until(lambda: alert_types(bida))
    bida.restart(queues=[])

    leased = []
    until(lambda: leased.extend(bida.lease(max=20, wait=1)) or len(leased) == 20)


@pytest.mark.shared
@outages(500)
def test_nodes_share_an_outage_and_its_one_alert(start_nodes, outage):
    first, second = start_nodes(2, providers=[gateway("main", outage, **BRISK)], retry=QUICK)
    post_many(first, 100)
    post_many(second, 100)
    until(lambda: alert_types(second))
    await_probes(first, 3)

    accepted = []
    outage.answers(lambda call: accepted.append(call.json["id"]) or Answer())
    assert await_ends(first) == {"sent": 200}
    assert (set(Counter(accepted).values()), len(first.items("/v1/alerts"))) == ({1}, 1)


def test_a_lone_message_that_always_gets_500_has_its_four_attempts(start_sms, peer):
    peer.answers(Answer(500))
    bida = start_sms(retry={"backoff": [0.1, 0.2, 0.4]})
    message = bida.send(wait=20)

    assert (message["state"], classes(message)) == ("failed", ["transient"] * 4)
    assert all(gap > wait - 0.002 for gap, wait in zip(peer.gaps(), [0.1, 0.2, 0.4]))
    assert bida.provider("main")["state"] == "up"


@pytest.mark.parametrize("bad_count", [3, 12])
def test_jobs_that_crash_the_endpoint_do_not_stop_the_rest(start, peer, bad_count):
    peer.answers(lambda call: Answer(500 if call.json["payload"] == "bad" else 200))
    bida = start_queue(start, peer, breaker={"rest": "1h"})
    bida.post("/v1/queues/q/jobs", [{"payload": "bad"}] * bad_count).expect(201)
    peer.await_calls(min(bad_count, 5))

    for _ in range(3):
        assert bida.settled_job(bida.put("good"))["state"] == "succeeded"
    until(lambda: bida.counts() == {"failed": bad_count, "succeeded": 3})


@pytest.mark.one_store
def test_jobs_that_looked_like_an_outage_spend_their_attempts_after_one_success(start, peer):
    peer.answers(lambda call: Answer(500 if call.json["payload"] == "bad" else 200))
    bida = start_queue(start, peer)
    bida.post("/v1/queues/q/jobs", [{"payload": "bad"}] * 12).expect(201)
    until(lambda: alert_types(bida) and len(peer.calls) > 30)
    bida.put("good")

    until(lambda: bida.counts() == {"failed": 12, "succeeded": 1})
    assert (alert_types(bida), len(bida.items("/v1/alerts"))) == ([], 1)


@pytest.mark.one_store
def test_a_time_out_is_unknown_even_in_an_outage(start_sms, peer):
    peer.answers(HANG)
    bida = start_sms({"timeout": 0.2, **BRISK}, retry=QUICK)
    post_many(bida, 8, on_unknown="hold")

    assert await_ends(bida) == {"unknown": 8}
    assert len(peer.calls) == 8


def test_failing_over_does_not_use_up_the_retries(start, peer):
    peer.answers(Answer(500))
    bida = start(providers=[gateway(name, peer) for name in "abc"], retry=QUICK)

    assert providers(bida.send(wait=20)) == list("abc" * 4)


@pytest.mark.one_store
def test_a_queue_with_the_wrong_secret_waits_for_the_right_one(start, peer):
    peer.answers(lambda call: Answer(200 if is_signed(call) else 403))
    bida = start_queue(start, peer, secret="whsec_" + "A" * 32)
    bida.put_many(20)
    assert "HTTP 403" in until(lambda: bida.items("/v1/alerts"))[0]["detail"]

    bida.restart(queues=[{**bida.settings["queues"][0], "secret": SECRET}])
    until(lambda: bida.counts() == {"succeeded": 20})


@pytest.mark.one_store
def test_a_reply_that_names_its_class_decides(start, peer):
    peer.answers(Answer(401, {"class": "auth", "error": "this order's account is closed"}))
    bida = start_queue(start, peer)
    bida.put_many(20)

    until(lambda: bida.counts() == {"failed": 20})
    assert len(peer.calls) == 20


@outages(429)
def test_a_gateway_that_answers_429_to_all_is_throttled(start, outage):
    bida = start(providers=[gateway("main", outage, **BRISK)], retry=QUICK)
    post_many(bida, 500)
    until(lambda: bida.provider("main")["state"] == "throttled")
    await_probes(bida, 3)
    assert len(outage.calls) < 200

    outage.end_outage()
    assert await_ends(bida) == {"sent": 500}


@pytest.mark.one_store
def test_a_gateways_retry_after_puts_off_the_probes(start_sms, peer):
    peer.answers(Answer(429, headers={"Retry-After": 600}))
    bida = start_sms()
    post_many(bida, 20)

    assert until(lambda: alert_types(bida)) == ["provider_throttled"]
    assert seconds(bida.provider("main")["probe_at"]) >= peer.calls[0].at + 599
