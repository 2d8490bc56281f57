import time

import pytest

from support.packets import audit
from support.waiting import until


def test_a_dead_letter_is_retried_with_who_and_why(bida):
    job = bida.dead_letter(payload="wrong")
    order = {"reason": "fixed the address", "payload": "right" * 2000}
    retried = bida.post(f"/v1/jobs/{job['id']}/retry", order).expect(200)
    item = bida.lease_one()

    _edit, action = retried["actions"]
    assert (action["action"], action["by"], action["reason"]) == ("retry", "local", order["reason"])
    assert (item["id"], item["attempt"], item["payload"]) == (job["id"], 1, order["payload"])
    assert len(bida.job(job)["attempts"]) == 2
    assert bida.items("/v1/actions")[0]["subject"] == f"jobs/{job['id']}"
    assert 'by="local" reason="fixed the address"' in bida.log


def test_dead_letters_are_retried_in_bulk_by_class_and_time(bida):
    def retry(**fields):
        return bida.post("/v1/queues/q/retry", {"reason": "back up", **fields}).expect(200)["count"]

    old = bida.dead_letter(error_class="auth")
    time.sleep(0.02)
    new = bida.dead_letter(error_class="auth")
    bida.dead_letter()
    bida.dead_letter(queue="other")

    assert retry(dry_run=True) == retry(dry_run=True, since="1h") == 3
    assert bida.counts() == {"failed": 3}
    assert retry(since=new["finished_at"], **{"class": "auth"}) == 1
    assert [bida.job(job)["state"] for job in (old, new)] == ["failed", "waiting"]
    assert retry() == 2
    assert bida.job(old)["actions"][0]["reason"] == "back up"
    assert (bida.counts(), bida.counts("other")) == ({"waiting": 3}, {"failed": 1})


def test_a_bulk_retry_covers_more_than_one_slice(bida):
    bida.put_many(1300, retry={"max_attempts": 1})
    while bida.lease(max=1000, lease=0.01):
        pass
    until(lambda: bida.counts() == {"failed": 1300})

    assert bida.post("/v1/queues/q/retry", {"dry_run": True}).json["count"] == 1300
    assert bida.post("/v1/queues/q/retry").json["count"] == 1300
    assert bida.counts() == {"waiting": 1300}
    assert [entry["count"] for entry in bida.items("/v1/actions")] == [1300]


def test_waiting_work_is_cancelled_by_id_or_key(bida):
    by_id = bida.put()
    by_key = bida.put(key="close-order-7", delay="30m")
    order = {"key": "close-order-7", "reason": "paid"}

    assert bida.post(f"/v1/jobs/{by_id['id']}/cancel").expect(200)["state"] == "cancelled"
    cancelled = bida.post("/v1/queues/q/cancel", order).expect(200)
    assert (cancelled["id"], cancelled["actions"][0]["reason"]) == (by_key["id"], "paid")
    assert bida.post("/v1/queues/q/cancel", order).expect(200) == cancelled
    bida.post("/v1/queues/other/cancel", order).refused(404, "not_found")
    assert (bida.lease(), bida.counts()) == ([], {"cancelled": 2})


def test_a_dead_letter_can_be_dismissed_and_a_running_job_cannot_be_cancelled(bida):
    assert bida.post(f"/v1/jobs/{bida.dead_letter()['id']}/cancel").json["state"] == "cancelled"

    bida.put()
    refusal = bida.post(f"/v1/jobs/{bida.lease_one()['id']}/cancel").refused(409, "wrong_state")
    assert "is running" in refusal["detail"]


def test_lists_filter_and_page_newest_first(bida):
    def ids(query):
        return [job["id"] for job in bida.items(f"/v1/jobs?{query}")]

    dead = bida.dead_letter(queue="b", reference="订单 7&8")["id"]
    jobs = [bida.put(queue=queue, reference=queue)["id"] for queue in "abcabc"]
    bida.send()

    assert ids("") == sorted([dead, *jobs], reverse=True)
    assert ids("queue=a") == ids("reference=a&state=waiting") == [jobs[3], jobs[0]]
    assert ids("state=failed") == ids("class=permanent") == [dead]
    assert ids("reference=%E8%AE%A2%E5%8D%95+7%268&queue=b") == [dead]
    running = bida.lease_one("c")["id"]
    assert ids("state=running") == ids("state=running&queue=c") == [running]
    assert ids("state=waiting&queue=c") == [jobs[5]]
    assert ids("queue=a&state=failed") == ids("queue=none") == []

    first = bida.get("/v1/jobs?limit=4").json
    bida.put()
    rest = bida.get(f"/v1/jobs?limit=4&cursor={first['next']}").json
    assert [job["id"] for job in first["items"] + rest["items"]] == ids("")[1:]
    assert rest["next"] is None
    for unset in ["jobs?reference=", "messages?reference=", "messages?to="]:
        bida.get(f"/v1/{unset}").refused(400, "invalid")
    assert "waiting" in bida.get("/v1/jobs?state=dead").refused(400, "invalid")["detail"]


def test_queues_show_their_counts_and_their_oldest_due_job(start):
    bida = start(queues=[{"name": "configured", "rate": 0.5}])
    bida.put(delay="1h", priority=0)
    oldest = bida.put(priority=2000)
    bida.put(priority=1)
    bida.send()

    first = bida.get("/v1/queues?limit=1").json
    [queue] = bida.get(f"/v1/queues?cursor={first['next']}").json["items"]
    assert [(entry["name"], entry["rate"]) for entry in first["items"]] == [("configured", 0.5)]
    assert (queue["counts"]["waiting"], queue["oldest_due_at"]) == (3, oldest["run_at"])
    bida.get("/v1/queues/unused").refused(404, "not_found")


def test_outcomes_become_events_and_events_make_no_more(start):
    types = ["job.succeeded", "job.failed", "job.cancelled"]
    bida = start(events=[{"queue": "all", "types": types}, {"queue": "bad", "types": "job.failed"}])

    dead = bida.dead_letter(payload="x" * 5000, reference="r")
    bida.put()
    bida.report("ack", bida.lease_one())
    bida.post(f"/v1/jobs/{bida.put()['id']}/cancel")
    events = bida.lease("all", max=9)

    assert sorted(event["payload"]["type"] for event in events) == sorted(types)
    assert bida.lease_one("bad")["payload"] == {
        "type": "job.failed",
        "at": dead["finished_at"],
        "data": bida.job(dead),
    }
    bida.ack_all(events)
    assert bida.counts("all") == {"succeeded": 3}


def test_finished_work_is_pruned_and_its_key_outlives_it(start, store):
    bida = start(retention=0.3)
    dead = bida.dead_letter()
    done = bida.put("p" * 5000, key="k")
    bida.report("ack", bida.lease_one())
    bida.post(f"/v1/jobs/{bida.put()['id']}/cancel")
    text = bida.send(key="k")

    until(lambda: bida.counts() == {"failed": 1} and not bida.items("/v1/messages"))
    bida.get(f"/v1/jobs/{done['id']}").refused(404, "not_found")
    repeat = bida.post("/v1/queues/q/jobs", {"payload": "p" * 5000, "key": "k"}).expect(200)
    resend = bida.post("/v1/messages", {"to": "13800138000", "text": text["text"], "key": "k"})

    assert repeat == {"id": done["id"], "state": "succeeded", "key": "k", "pruned": True}
    assert (resend.expect(200)["id"], resend.json["state"]) == (text["id"], "sent")
    assert bida.job(dead)["state"] == "failed"
    assert store.sql("SELECT id FROM bida_messages UNION SELECT id FROM bida_payloads") == []
    until(lambda: not bida.items("/v1/actions"))


def test_a_key_lasts_as_long_as_its_record_and_then_is_free(start):
    bida = start(retention=0, key_retention=0.5, failed_retention=0)
    waiting = bida.put(queue="slow", key="k")
    dead = bida.dead_letter(key="k")

    again = until(
        lambda: (job := bida.post("/v1/queues/q/jobs", {"payload": 2, "key": "k"})).status == 201
        and job.json
    )
    assert again["id"] != dead["id"]
    assert bida.post("/v1/queues/slow/jobs", {"payload": 1, "key": "k"}).expect(200) == waiting


@pytest.mark.slow
def test_a_tenant_has_at_most_ten_thousand_queues(start):
    bida = start(queues=[{"name": f"q{number}"} for number in range(9999)])

    bida.put(queue="last")
    bida.post("/v1/queues/more/jobs", {"payload": 1}).refused(409, "too_many_queues")
    bida.put(queue="q7")


def test_an_event_leaves_out_a_large_payload(start):
    bida = start(events=[{"queue": "bad", "types": "job.failed"}])
    dead = bida.dead_letter(payload="x" * 70_000)

    assert bida.lease_one("bad")["payload"]["data"] == dead
    assert "payload" not in dead


def test_a_payload_can_be_replaced_by_one_of_any_size(bida):
    job = bida.dead_letter()
    for payload in ["a" * 9000, "b" * 8000, "c", "d"]:
        bida.post(f"/v1/jobs/{job['id']}/retry", {"payload": payload}).expect(200)
        assert bida.post(f"/v1/jobs/{job['id']}/cancel").expect(200)["payload"] == payload


def test_a_queue_that_is_no_longer_used_can_be_deleted(start):
    bida = start(queues=[{"name": "named"}])
    dead = bida.dead_letter(key="k")
    bida.post("/v1/queues/q/pause").expect(200)

    for name in ["q", "named"]:
        bida.call("DELETE", f"/v1/queues/{name}").refused(409, "queue_in_use")
    bida.post(f"/v1/jobs/{dead['id']}/cancel").expect(200)
    bida.call("DELETE", "/v1/queues/q", {"reason": "unused"}).expect(200)

    assert [queue["name"] for queue in bida.items("/v1/queues")] == ["named"]
    assert bida.items("/v1/actions")[0]["reason"] == "unused"
    bida.call("DELETE", "/v1/queues/q").refused(404, "not_found")
    bida.put("again")
    assert bida.lease_one()["payload"] == "again"
    assert audit(bida)["findings"] == []


def test_a_retry_is_not_before_a_jobs_time_unless_it_is_told_to(bida):
    job = bida.put(delay="1h")

    for order, is_due in [({}, False), ({"delay": 0}, True)]:
        bida.post(f"/v1/jobs/{job['id']}/cancel").expect(200)
        bida.post(f"/v1/jobs/{job['id']}/retry", order).expect(200)
        assert bool(bida.lease()) == is_due
