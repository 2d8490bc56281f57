import socket
import time
from email.utils import formatdate

import pytest

from support.peer import DROP, ENDLESS, HANG, RESET, Answer
from support.server import free_port
from support.shims import preloading
from support.waiting import seconds, until
from support.webhooks import SECRET, is_signed

pytestmark = pytest.mark.one_store


@pytest.fixture
def start_push(start, peer):
    def start_server(**queue):
        usual = {"name": "q", "url": peer.url, "secret": SECRET, "retry": {"backoff": [0.05]}}
        return start(queues=[{**usual, **queue}])

    return start_server


@pytest.mark.each_store
def test_a_job_is_pushed_signed_and_under_one_id_until_it_is_accepted(start_push, peer):
    peer.answers(Answer(500), lambda call: Answer(204 if is_signed(call) else 401))
    bida = start_push()
    job = bida.post("/v1/queues/q/jobs", b'{"payload": [19.990], "reference": "r"}').json

    assert bida.settled_job(job)["state"] == "succeeded"
    first, second = peer.calls
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert b"[19.990]" in second.body
    assert second.json == {
        "id": job["id"],
        "attempt": 2,
        "payload": [19.99],
        "reference": "r",
        "batch": None,
        "queue": "q",
    }
    bida.post("/v1/queues/q/leases").refused(409, "queue_is_pushed")


def test_a_reply_counts_though_a_reset_follows_it(start_push, peer):
    peer.answers(RESET)
    bida = start_push()
    bida.put_many(200)

    until(lambda: bida.counts() == {"succeeded": 200})
    assert len(peer.calls) == 200


def test_each_reply_gets_its_class(start_push, peer):
    cases = [
        (Answer(500, b"<html>"), "transient", "HTTP 500"),
        (Answer(404), "transient", "HTTP 404"),
        (Answer(302, headers={"Location": peer.url}), "transient", "HTTP 302"),
        (Answer(401), "auth", "HTTP 401"),
        (Answer(410), "permanent", "HTTP 410"),
        (Answer(500, {"class": "permanent", "error": "no such order"}), "permanent", "no such"),
        (Answer(400, {"class": "made up", "error": "hm"}), "permanent", "hm"),
        (HANG, "unknown", "no reply within 1s"),
        (DROP, "unknown", "closed without a reply"),
    ]
    peer.answers(lambda call: cases[call.json["payload"]][0])
    bida = start_push(timeout=1, retry={"max_attempts": 1}, breaker={"failures": 99})

    for job, (_, error_class, words) in zip(bida.put_many(len(cases)), cases):
        dead = bida.settled_job(job)
        assert (dead["state"], dead["class"]) == ("failed", error_class)
        assert words in dead["error"]


def test_an_endpoint_that_is_down_is_transient_and_its_url_stays_out_of_the_log(start_push):
    bida = start_push(url=f"http://user:hunter2@127.0.0.1:{free_port()}/jobs?token=hunter2")
    job = bida.put()

    assert until(lambda: bida.job(job)["class"]) == "transient"
    assert "Connection refused" in bida.log and "hunter2" not in bida.log


def test_a_name_lookup_that_hangs_holds_up_no_other_queue(start, peer, tmp_path):
    silent = {"url": "http://silent.invalid/", "timeout": 0.2}
    queues = [{"name": "silent", **silent}, {"name": "q", "url": peer.url}]
    bida = start(queues=queues, env=preloading(tmp_path, "lookup", "-D_GNU_SOURCE"))

    job = bida.put(queue="silent")
    assert "no connection within" in until(lambda: bida.job(job)["error"])
    assert bida.settled_job(bida.put())["state"] == "succeeded"


def test_an_endpoint_is_not_offered_http_2(start_push):
    """Its ordinary goodbye would leave the outcome of the requests in flight unknown."""
    alpn_with_http_1_1_alone = b"\x00\x10\x00\x0b\x00\x09\x08http/1.1"

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        start_push(url=f"https://127.0.0.1:{listener.getsockname()[1]}/").put()
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as stream:
            record_header = stream.read(5)
            hello = stream.read(int.from_bytes(record_header[3:], "big"))

    assert alpn_with_http_1_1_alone in hello


def test_a_reply_without_end_is_cut_off(start_push, peer):
    peer.answers(ENDLESS)
    bida = start_push()

    assert bida.settled_job(bida.put())["state"] == "succeeded"


def test_retry_after_is_honoured_and_costs_no_attempt(start_push, peer):
    peer.answers(Answer(429, headers={"Retry-After": 1}), Answer())
    bida = start_push(retry={"max_attempts": 1, "backoff": [0.01]})

    assert bida.settled_job(bida.put())["state"] == "succeeded"
    assert peer.gaps()[0] >= 0.999


@pytest.mark.parametrize("as_date", [False, True])
def test_a_retry_after_of_a_year_is_capped(start_push, peer, as_date):
    year = 365 * 86400
    wait = formatdate(time.time() + year, usegmt=True) if as_date else year
    peer.answers(Answer(429, headers={"Retry-After": wait}))
    bida = start_push()
    job = bida.put()

    waiting = until(lambda: (seen := bida.job(job))["class"] and seen)
    assert waiting["state"] == "waiting"
    assert seconds(waiting["run_at"]) - seconds(waiting["attempts"][0]["ended_at"]) == 3600


@pytest.mark.each_store
def test_transfers_run_side_by_side_up_to_the_concurrency(start_push, peer):
    peer.answers(Answer(delay=0.5))
    bida = start_push(concurrency=20)
    bida.put_many(50)

    until(lambda: bida.counts() == {"succeeded": 50})
    assert (peer.most_open, len(peer.calls)) == (20, 50)


@pytest.mark.each_store
def test_a_clean_stop_waits_for_the_transfer_under_way(start_push, peer):
    peer.answers(Answer(delay=0.5))
    bida = start_push(concurrency=1)
    first, second = bida.put_many(2)
    peer.await_calls(1)
    bida.restart()

    assert [len(bida.settled_job(job)["attempts"]) for job in (first, second)] == [1, 1]
    assert len(peer.calls) == 2
