import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from support.waiting import seconds, until


def test_a_job_is_leased_acked_and_remembered(bida):
    job = bida.put({"order": 7}, reference="order-7")
    item = bida.lease_one()

    assert (item["id"], item["attempt"], item["payload"]) == (job["id"], 1, {"order": 7})
    assert (item["reference"], item["batch"]) == ("order-7", None)
    assert [attempt["outcome"] for attempt in bida.job(job)["attempts"]] == ["running"]

    assert bida.report("ack", item).expect(200)["state"] == "succeeded"
    assert bida.report("ack", item).expect(200)["state"] == "succeeded"
    assert [attempt["outcome"] for attempt in bida.job(job)["attempts"]] == ["succeeded"]
    assert bida.counts() == {"succeeded": 1}


def test_a_dead_workers_job_is_offered_again_and_says_why(bida):
    job = bida.put(retry={"max_attempts": 2})
    first = bida.lease_one(lease=0.3)
    second = bida.lease_one(lease=0.1)
    dead = bida.settled_job(job)

    assert (second["attempt"], int(second["token"]) > int(first["token"])) == (2, True)
    assert dead["attempts"][1]["started_at"] >= first["lease_expires_at"]
    assert dead["state"] == "failed"
    assert [attempt["class"] for attempt in dead["attempts"]] == ["unknown"] * 2
    assert "lease expired" in dead["attempts"][0]["error"]


def test_the_old_holder_can_do_nothing_and_an_ack_is_never_undone(bida):
    job = bida.put()
    slow = bida.lease_one(lease=0.1)
    current = bida.lease_one()

    for verb, fields in [("ack", {}), ("fail", {}), ("extend", {}), ("snooze", {"delay": 1})]:
        bida.report(verb, slow, **fields).refused(409, "lease_lost")
    bida.report("ack", {**current, "token": "nonsense"}).refused(409, "lease_lost")

    bida.report("ack", current).expect(200)
    bida.report("fail", current).refused(409, "lease_lost")
    bida.post(f"/v1/jobs/{job['id']}/cancel").refused(409, "wrong_state")
    bida.post(f"/v1/jobs/{job['id']}/retry").refused(409, "wrong_state")
    assert bida.job(job)["state"] == "succeeded"


def test_eight_workers_lease_each_of_a_thousand_jobs_once(bida):
    bida.put_many(1000)

    def work(batch_size):
        seen = []
        while items := bida.lease(max=batch_size):
            assert {result["status"] for result in bida.ack_all(items)} == {200}
            seen += [item["payload"] for item in items]
        return seen

    with ThreadPoolExecutor(8) as pool:
        assert sorted(sum(pool.map(work, range(1, 9)), [])) == list(range(1000))
    assert bida.counts() == {"succeeded": 1000}


def test_each_ack_of_a_list_has_its_own_result(bida):
    bida.put_many(2)
    good, other = bida.lease(max=2)
    results = bida.ack_all([good, {**other, "token": good["token"]}, {**good, "id": "7"}, good])

    assert [result["status"] for result in results] == [200, 409, 404, 200]
    assert results[1]["code"] == "lease_lost"
    assert bida.counts() == {"succeeded": 1, "running": 1}


def test_a_long_poll_gets_a_job_that_arrives_or_ends_empty(bida):
    began = time.monotonic()
    assert bida.lease(wait=0.3) == []
    assert time.monotonic() - began >= 0.3

    polls = [bida.begin_poll() for _ in range(3)]
    bida.put_many(3)
    assert sorted(item["payload"] for poll in polls for item in poll.result()) == [0, 1, 2]


def test_a_worker_that_hung_up_costs_no_attempt(bida):
    bida.begin_poll().connection.close()
    bida.put()

    assert bida.lease_one()["attempt"] == 1


def test_extend_keeps_the_lease(bida):
    bida.put()
    item = bida.lease_one(lease="1m")
    extended = bida.report("extend", item, lease="1h").expect(200)

    assert seconds(extended["lease_expires_at"]) > seconds(item["lease_expires_at"]) + 3500
    assert bida.job(item)["lease_expires_at"] == extended["lease_expires_at"]
    bida.report("ack", item).expect(200)


def test_a_snooze_and_a_rate_limit_cost_no_attempt(bida):
    job = bida.put(retry={"max_attempts": 1})
    snoozed = bida.report("snooze", bida.lease_one(), delay=0.2).expect(200)
    bida.report("fail", bida.lease_one(), retry_after=0.1, **{"class": "rate_limited"}).expect(200)
    last = bida.lease_one()

    assert last["attempt"] == 1
    assert bida.job(job)["attempts"][0]["started_at"] >= snoozed["run_at"]
    assert [attempt["class"] for attempt in bida.job(job)["attempts"]] == ["rate_limited", None]


def test_failures_follow_the_policy_and_end_as_a_dead_letter(start):
    bida = start(retry={"max_attempts": 3}, queues=[{"name": "q", "retry": {"jitter": 0}}])
    job = bida.put(retry={"backoff": [0.1, 0.3]})

    for number, wait in [(1, 0.1), (2, 0.3), (3, None)]:
        item = bida.lease_one()
        failed = bida.report("fail", item, error=f"try {number}").expect(200)
        assert item["attempt"] == number
        if wait is not None:
            ended = seconds(failed["attempts"][-1]["ended_at"])
            assert round(seconds(failed["run_at"]) - ended, 3) == wait

    assert bida.report("fail", item, error="a repeat").expect(200) == failed
    assert [attempt["error"] for attempt in bida.job(job)["attempts"]] == [
        "try 1",
        "try 2",
        "try 3",
    ]
    assert bida.counts() == {"failed": 1}
    assert f"job failed id={job['id']} tenant=default queue=q" in bida.log


def test_any_error_text_is_taken_and_reaches_neither_the_log_nor_a_viewer(start):
    server = start(tokens=[{"name": r, "token": r, "role": r} for r in ["app", "viewer"]])
    bida = server.client("app")
    bida.put()
    error = "line\nfor 13800138000 \0" + "长" * 9000
    failed = bida.report("fail", bida.lease_one(), error=error).expect(200)

    assert failed["error"].startswith("line\nfor 13800138000 ?长")
    assert len(failed["error"].encode()) <= 2000
    assert "will be retried" in server.log
    assert "长" not in server.log + str(server.client("viewer").job(failed))


@pytest.mark.one_store
def test_a_long_poll_whose_client_hung_up_gives_its_descriptor_back(bida):
    def open_count():
        return len(os.listdir(f"/proc/{bida.process.pid}/fd"))

    before = open_count()
    with ExitStack() as clients:
        for _ in range(50):
            clients.enter_context(bida.socket()).sendall(
                b"POST /v1/queues/q/leases HTTP/1.1\r\nHost: localhost\r\n"
                b'Content-Length: 11\r\n\r\n{"wait":60}'
            )
        until(lambda: open_count() >= before + 50)
        bida.lease(wait=0.1)  # by which the others have been read

    until(lambda: open_count() < before + 10)


def test_concurrency_caps_the_running_jobs(start):
    bida = start(queues=[{"name": "q", "concurrency": 2}])
    bida.put_many(5)
    running = bida.lease(max=5)

    assert (len(running), bida.lease()) == (2, [])
    waiting = bida.begin_poll(max=5)
    bida.report("ack", running[0]).expect(200)
    assert len(waiting.result()) == 1


def test_a_paused_queue_takes_jobs_and_leases_none(bida):
    assert bida.post("/v1/queues/q/pause", {"reason": "deploy"}).expect(200)["paused"]
    bida.put()
    bida.restart()
    assert bida.lease() == []

    waiting = bida.begin_poll()
    bida.post("/v1/queues/q/resume").expect(200)
    assert [item["attempt"] for item in waiting.result()] == [1]
    assert [(entry["action"], entry["reason"]) for entry in bida.items("/v1/actions")] == [
        ("resume", None),
        ("pause", "deploy"),
    ]


def test_a_lease_outlives_a_restart(bida):
    bida.put()
    item = bida.lease_one()
    bida.kill()
    bida.start()

    assert bida.lease() == []
    bida.report("ack", item).expect(200)


def test_more_jobs_than_one_slice_come_due_together(bida):
    bida.put_many(2500, delay=0.3)
    leased = []

    until(lambda: leased.extend(bida.lease(max=1000)) or len(leased) == 2500)
    assert len({item["id"] for item in leased}) == 2500


def test_large_payloads_are_leased_a_few_at_a_time(bida):
    for _ in range(5):
        bida.put("x" * 3_000_000)

    assert [len(bida.lease(max=100)) for _ in range(3)] == [3, 2, 0]


def test_extend_without_a_length_gives_the_queues_usual_lease(start):
    bida = start(queues=[{"name": "q", "timeout": "30m"}])
    bida.put()
    item = bida.lease_one()

    assert bida.report("extend", item).expect(200)["lease_expires_at"] >= item["lease_expires_at"]
