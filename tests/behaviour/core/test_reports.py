"""Names, results and traces, and what is shown of them and of the workers."""
import pytest

from support.peer import Answer

TOKENS = [{"name": role, "token": role, "role": role} for role in ("admin", "viewer")]


def test_a_result_is_kept_as_its_bytes_and_a_viewer_sees_neither_it_nor_a_trace(start):
    server = start(tokens=TOKENS, retry={"backoff": [0]})
    bida, viewer = server.client("admin"), server.client("viewer")
    job = bida.put()
    bida.report("fail", bida.lease_one(), trace="#0 secret.php").expect(200)
    item = bida.lease_one()

    bida.report("ack", item, result="x" * 65536).refused(413, "too_large")
    for result in b"[19.990, 1]", b"2":
        body = b'{"token": "%s", "result": %s}' % (item["token"].encode(), result)
        bida.post(f"/v1/jobs/{job['id']}/ack", body).expect(200)

    assert b'"result":[19.990, 1]' in bida.get(f"/v1/jobs/{job['id']}").raw
    assert bida.job(job)["attempts"][0]["trace"] == "#0 secret.php"
    assert (viewer.job(job)["result"], viewer.job(job)["attempts"][0]["trace"]) == (None, None)
    assert "secret.php" not in server.log


@pytest.mark.one_store
def test_long_traces_push_no_attempt_out(start):
    bida = start(retry={"backoff": [0], "max_attempts": 9})
    job = bida.put()
    for _ in range(9):
        bida.report("fail", bida.lease_one(), trace="\\" * 99999).expect(200)

    attempts = bida.job(job)["attempts"]
    assert (len(attempts), len(attempts[-1]["trace"])) == (9, 16384)


@pytest.mark.one_store
def test_an_endpoint_gives_a_trace_and_a_result_and_gets_inputs(start, peer):
    peer.answers(
        Answer(500, {"class": "transient", "trace": "#0"}),
        Answer(200, {"result": {"id": 7}}),
        Answer(200, {"result": "x" * 70000}),
    )
    bida = start(queues=[{"name": "q", "url": peer.url, "retry": {"backoff": [0]}}])
    jobs = [{"step": "a", "payload": 1}, {"step": "b", "after": "a", "payload": 2}]
    batch = bida.ended_batch(bida.post("/v1/batches", {"queue": "q", "jobs": jobs}).json)

    second, first = bida.items(f"/v1/batches/{batch['id']}/items")
    assert (first["attempts"][0]["trace"], peer.calls[2].json["inputs"]) == ("#0", {"a": {"id": 7}})
    assert second["state"] == "failed" and "64 KB" in second["error"]
    assert bida.settled_job(bida.put())["state"] == "succeeded"


def test_lists_retries_and_stats_go_by_name(bida):
    for name in "App\\Mail", "App\\Mail", "Sync":
        bida.dead_letter(name=name)
    bida.put_many(3, name="Sync")
    bida.put(queue="other", name="Sync")
    bida.post("/v1/batches", {"queue": "q", "jobs": [{"payload": 1, "step": "a"}]}).expect(201)
    bida.ack_all(bida.lease(max=9) + bida.lease("other"))

    stats = bida.items_of("/v1/queues/q/stats")
    counts = [(row["name"], row["succeeded"], row["failed"]) for row in stats]
    assert counts == [(None, 1, 0), ("App\\Mail", 0, 2), ("Sync", 3, 1)]
    assert stats[1]["run_ms"] == {"p50": None, "p95": None}
    assert 0 <= stats[0]["run_ms"]["p95"] < 60000 and 0 <= stats[2]["wait_ms"]["p50"] < 60000
    assert bida.items_of("/v1/queues/q/stats?since=2099-01-01T00:00:00Z") == []
    assert len(bida.items("/v1/jobs?name=Sync&state=succeeded")) == 4
    assert bida.post("/v1/queues/q/retry", {"name": "App\\Mail"}).expect(200)["count"] == 2


def test_workers_are_listed_with_what_they_run(bida):
    job = bida.put(name="Sync")
    bida.lease_one(host="web-1", worker=41)
    bida.lease("mail", host="web-1", worker=41)
    bida.lease("mail")

    workers = bida.items_of("/v1/workers")
    assert [(w["host"], w["worker"], w["queues"]) for w in workers] == [
        ("127.0.0.1", None, ["mail"]),
        ("web-1", "41", ["mail", "q"]),
    ]
    assert [[(run["id"], run["name"]) for run in w["running"]] for w in workers] == [
        [],
        [(job["id"], "Sync")],
    ]


def test_a_lease_can_carry_the_ack_that_frees_its_job(bida):
    bida.put_many(2, group="g")
    first = bida.lease_one()
    ack = {"id": first["id"], "token": first["token"]}

    reply = bida.post("/v1/queues/q/leases", {"ack": ack}).expect(200)
    assert (reply["acked"], [item["payload"] for item in reply["items"]]) == (True, [1])
    stale = {"ack": {**ack, "token": "1"}, "wait": 0.05}
    assert bida.post("/v1/queues/q/leases", stale).expect(200) == {"acked": False, "items": []}
    assert bida.counts() == {"succeeded": 1, "running": 1}


def test_an_idle_worker_gets_back_only_its_own_job_with_no_attempt_spent(bida):
    bida.put_many(3)
    bida.lease_one(worker="other")
    lost = bida.lease_one(worker="w")

    again = bida.lease_one(worker="w", idle=True)
    assert (again["id"], again["attempt"]) == (lost["id"], 1)
    assert bida.counts() == {"running": 2, "waiting": 1}
    bida.report("ack", lost).refused(409, "lease_lost")
    bida.post("/v1/queues/q/leases", {"idle": True}).refused(400, "invalid")


def test_a_delay_replaces_the_backoff_but_not_the_limit_of_attempts(bida):
    bida.put(retry={"max_attempts": 2, "backoff": ["1h"]})
    states = [bida.report("fail", bida.lease_one(), delay=0).json["state"] for _ in range(2)]
    assert states == ["waiting", "failed"]
