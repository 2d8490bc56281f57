"""A batch's counts, states, callbacks and rounds."""
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.batches import CALLBACKS, CONFIRMED, act, add_jobs, callbacks, counts, events, fail
from support.peer import Answer
from support.server import PHONE
from support.waiting import until


def test_a_repeated_ack_counts_once_and_each_callback_is_made_once(bida):
    batch = bida.batch("abc", name="sync", **CALLBACKS)
    a, b, c = bida.lease(max=3)
    pending = []
    for item in [a, a, b, c, c]:
        bida.report("ack", item).expect(200)
        pending.append(bida.seen_batch(batch)["counts"]["pending"])

    ended = bida.seen_batch(batch)
    assert (pending, ended["state"], ended["round"]) == ([2, 2, 1, 0, 0], "succeeded", 1)
    assert a["batch"] == bida.job(a)["batch"] == str(uuid.UUID(batch["id"]))
    assert ended.pop("payload") is None
    assert callbacks(bida) == [
        {"event": event, "batch": ended, "payload": {"for": event}} for event in ["then", "finally"]
    ]


def test_with_failures_allowed_the_rest_run(bida):
    batch = bida.batch("abcde", allow_failures=True, **CALLBACKS)
    fail(bida, bida.lease_one())
    [caught] = callbacks(bida)
    fail(bida, bida.lease_one())
    bida.ack_all(bida.lease(max=3))

    ended = bida.seen_batch(batch)
    assert (ended["state"], counts(ended)) == ("failed", {"succeeded": 3, "failed": 2})
    assert (caught["event"], caught["item"]["payload"], events(bida)) == ("catch", "a", ["finally"])


def test_by_default_a_failure_cancels_and_a_retry_runs_what_did_not_succeed(bida):
    batch = bida.batch("abc", **CALLBACKS)
    a, b = bida.lease(max=2)
    fail(bida, b)

    seen = bida.seen_batch(batch)
    assert (seen["state"], seen["cancelled_by"]) == ("cancelled", "failure")
    assert (counts(seen), events(bida)) == ({"pending": 1, "failed": 1, "skipped": 1}, ["catch"])
    assert (bida.lease(), bida.report("extend", a).json["batch_cancelled"]) == ([], True)
    bida.retry_batch(batch).refused(409, "wrong_state")
    bida.report("ack", a).expect(200)
    assert events(bida) == ["finally"]

    retried = bida.retry_batch(batch).expect(200)
    assert (retried["round"], retried["state"], retried["count"]) == (2, "running", 2)
    b, c = bida.lease(max=3)
    assert (b["payload"], c["payload"]) == ("b", "c")
    bida.report("ack", b).expect(200)
    fail(bida, c)
    assert events(bida) == ["catch", "finally"]

    bida.retry_batch(batch).expect(200)
    bida.ack_all(bida.lease(max=3))
    assert (events(bida), counts(bida.seen_batch(batch))) == (["then", "finally"], {"succeeded": 3})
    bida.retry_batch(batch).refused(409, "nothing_to_retry")


def test_a_failure_that_frees_a_slot_does_not_let_the_next_job_through(start, peer):
    peer.answers(Answer(), Answer(400), Answer())
    bida = start(queues=[{"name": "q", "url": peer.url, "concurrency": 1}])
    batch = bida.batch("abc")

    assert counts(bida.ended_batch(batch)) == {"succeeded": 1, "failed": 1, "skipped": 1}
    assert [(c.json["payload"], c.json["batch"]) for c in peer.calls] == [
        (payload, batch["id"]) for payload in "ab"
    ]


def test_a_retry_needs_a_reason_and_the_confirmation_and_is_recorded(start):
    tokens = [{"name": role, "token": role, "role": role} for role in ["app", "admin"]]
    server = start(tokens=tokens)
    app, admin = server.client("app"), server.client("admin")
    batch = app.batch("a")
    job = fail(app, app.lease_one())

    app.retry_batch(batch).refused(403, "forbidden")
    for path in [f"/v1/batches/{batch['id']}/retry", f"/v1/jobs/{job['id']}/retry"]:
        for field, value in [("reason", None), ("reason", " "), ("idempotency_checked", False)]:
            problem = admin.post(path, {**CONFIRMED, field: value}).refused(400, "invalid")
            assert problem["field"] == f"/{field}"
    assert act(admin, batch, "retry", dry_run=True).expect(200)["count"] == 1
    assert admin.post("/v1/queues/q/retry").json == {
        "count": 0,
        "in_batches": 1,
        "held_back": 0,
        "may_have_arrived": 0,
        "dry_run": False,
    }
    assert app.seen_batch(batch)["round"] == 1

    action = admin.retry_batch(batch).expect(200)["actions"][-1]
    assert action.pop("at") == admin.items("/v1/actions")[0]["at"]
    assert action == dict(
        CONFIRMED, action="retry", by="admin", round=2, count=1, **{"class": None}
    )


def test_retrying_one_member_opens_a_round_that_cannot_pass_for_a_success(bida):
    batch = bida.batch("ab", **CALLBACKS)
    job = fail(bida, bida.lease_one())
    callbacks(bida)
    bida.post(f"/v1/jobs/{job['id']}/retry", {**CONFIRMED, "payload": "A"}).expect(200)

    seen = bida.seen_batch(batch)
    assert (seen["round"], seen["state"], seen["finished_at"]) == (2, "running", None)
    bida.ack_all(bida.lease(max=2))
    seen = bida.seen_batch(batch)
    assert (seen["state"], counts(seen)) == ("failed", {"succeeded": 1, "skipped": 1})
    assert events(bida) == ["finally"]


def test_a_callback_that_fails_is_retried_alone(start):
    bida = start(retry={"backoff": [0.05]})
    batch = bida.batch("a", then=CALLBACKS["then"])
    bida.ack_all(bida.lease())
    ended = bida.seen_batch(batch)
    fail(bida, bida.lease_one("callbacks"), "transient")
    again = bida.lease_one("callbacks")
    fail(bida, again)

    assert (again["attempt"], again["batch"], again["reference"]) == (2, None, batch["id"])
    assert (bida.seen_batch(batch), bida.lease()) == (ended, [])


def test_a_callback_survives_a_kill_right_after_the_last_ack(bida):
    batch = bida.batch("ab", **CALLBACKS)
    items = bida.lease(max=2)
    bida.ack_all(items)
    bida.kill()
    bida.start()
    bida.ack_all(items)

    assert (bida.seen_batch(batch)["state"], events(bida)) == ("succeeded", ["then", "finally"])


def test_an_open_batch_ends_only_once_it_is_sealed(bida):
    batch = bida.post("/v1/batches", {"open": True, **CALLBACKS}).expect(201)
    assert add_jobs(bida, batch, 2).refused(400, "invalid")["field"] == "/queue"
    add_jobs(bida, batch, 2, queue="q", key="part 1").expect(201)
    add_jobs(bida, batch, 1).expect(201)
    bida.ack_all(bida.lease(max=9))
    assert (bida.seen_batch(batch)["state"], events(bida)) == ("open", [])

    assert act(bida, batch, "seal").json["state"] == act(bida, batch, "seal").json["state"]
    assert (counts(bida.seen_batch(batch)), events(bida)) == ({"succeeded": 3}, ["then", "finally"])
    add_jobs(bida, batch, 1).refused(409, "wrong_state")
    act(bida, batch, "cancel").refused(409, "wrong_state")
    repeat = add_jobs(bida, batch, 2, queue="q", key="part 1").expect(200)
    assert (repeat["added"], repeat["repeated"]) == (0, 2)


def test_a_batch_that_was_cancelled_half_built_is_open_again_after_a_retry(bida):
    batch = bida.batch("a", open=True, **CALLBACKS)
    fail(bida, bida.lease_one())
    assert "cancelled" in add_jobs(bida, batch, 1).refused(409, "wrong_state")["detail"]
    assert events(bida) == ["catch", "finally"]

    bida.retry_batch(batch).expect(200)
    bida.ack_all(bida.lease())
    assert (bida.seen_batch(batch)["state"], events(bida)) == ("open", [])


def test_an_empty_batch_succeeds_at_once(bida):
    assert (bida.batch([], **CALLBACKS)["state"], events(bida)) == (
        "succeeded",
        ["then", "finally"],
    )


def test_keys_make_a_batch_and_its_items_safe_to_repeat(bida):
    earlier = bida.put(key="x")
    jobs = [{"payload": 1, "key": key} for key in "xyy"]
    body = {"queue": "q", "jobs": jobs}
    header = {"Idempotency-Key": "k"}

    conflicting = {"queue": "q", "jobs": [{"payload": 1, "key": "y"}, {"payload": 2, "key": "x"}]}
    problem = bida.post("/v1/batches", conflicting, **header).refused(409, "key_conflict")
    assert (problem["field"], bida.items("/v1/batches")) == ("/jobs/1/key", [])

    batch = bida.post("/v1/batches", body, **header).expect(201)
    assert (batch["added"], batch["repeated"], bida.job(earlier)["batch"]) == (1, 2, None)
    assert bida.post("/v1/batches", {**body, "key": "k"}).expect(200)["id"] == batch["id"]
    bida.post("/v1/batches", {**body, "name": "other"}, **header).refused(409, "key_conflict")
    assert bida.counts() == {"waiting": 2}


@pytest.mark.one_store
def test_what_cannot_be_a_batch_is_refused_by_name(bida):
    text = {"to": PHONE, "text": "a"}
    for body, field in [
        ({}, "/jobs"),
        ({"jobs": [{"payload": 1}]}, "/queue"),
        ({"queue": "q", "jobs": {"1": {"payload": 1}}}, "/jobs"),
        ({"queue": "q", "jobs": [{"payload": 1}, {}]}, "/jobs/1/payload"),
        ({"messages": [text, {**text, "to": "1.38001E+10"}]}, "/messages/1/to"),
        ({"messages": [text, {"to": PHONE, "template": "none"}]}, "/messages/1/template"),
        ({"messages": [text], "then": {"payload": 1}}, "/then/queue"),
        ({"messages": [text], "catch": {"queue": "@sms"}}, "/catch/queue"),
    ]:
        assert bida.post("/v1/batches", body).expect(400)["field"] == field
    assert bida.items("/v1/batches") == bida.items("/v1/messages") == []


def test_batches_are_kept_to_their_tenant_and_masked_for_viewers(start):
    tokens = [
        {"name": "a", "token": "a", "role": "admin"},
        {"name": "b", "token": "b", "role": "admin", "tenant": "other"},
        {"name": "v", "token": "v", "role": "viewer"},
    ]
    server = start(tokens=tokens)
    own, other, viewer = map(server.client, "abv")
    batch = own.batch(["secret"], name=f"for {PHONE}")
    fail(own, own.lease_one(), error=f"{PHONE} is off")
    path = f"/v1/batches/{batch['id']}"

    for suffix in ["", "/items", "/failures"]:
        other.get(path + suffix).refused(404, "not_found")
        shown = viewer.get(path + suffix).raw.decode()
        assert not any(private in shown for private in [PHONE, "secret", "is off"])
    assert viewer.seen_batch(batch)["name"] == "for 138****8000"
    for reply in [other.retry_batch(batch), act(other, batch, "cancel"), add_jobs(other, batch, 1)]:
        reply.refused(404, "not_found")
    assert other.items("/v1/batches") == []
    own.get(f"/v1/batches/{batch['id'].upper()}").expect(200)
    own.get(path[:-1] + "01"[path[-1] == "0"]).refused(404, "not_found")


def test_failures_are_grouped_and_one_class_is_retried(bida):
    batch = bida.batch(range(6), allow_failures=True)
    causes = [("auth", "HTTP 401"), ("auth", "HTTP 403"), ("auth", "HTTP 401")]
    causes += [("permanent", f"no customer {number}") for number in [7, 8, 1042]]
    for item, cause in zip(bida.lease(max=6), causes):
        fail(bida, item, *cause)
    path = f"/v1/batches/{batch['id']}"

    assert [(g["class"], g["error"], g["count"]) for g in bida.items(f"{path}/failures")] == [
        ("permanent", "no customer #", 3),
        ("auth", "HTTP 401", 2),
        ("auth", "HTTP 403", 1),
    ]
    assert [job["payload"] for job in bida.items(f"{path}/items?class=auth")] == [2, 1, 0]
    bida.retry_batch(batch, **{"class": "content"}).refused(409, "nothing_to_retry")
    assert bida.retry_batch(batch, **{"class": "auth"}).json["count"] == 3
    assert [job["payload"] for job in bida.items(f"{path}/items?state=failed")] == [5, 4, 3]
    assert [item["payload"] for item in bida.lease(max=6)] == [0, 1, 2]
    assert [b["id"] for b in bida.items("/v1/batches?state=running")] == [batch["id"]]


def test_a_cancelled_batch_skips_what_is_scheduled_and_what_would_be_retried(bida):
    jobs = [{"payload": 1}, {"payload": 2, "delay": "1d"}]
    batch = bida.post("/v1/batches", {"queue": "q", "jobs": jobs, **CALLBACKS}).expect(201)
    running = bida.lease_one()

    assert act(bida, batch, "cancel", reason="wrong list").json["cancelled_by"] == "local"
    assert len(act(bida, batch, "cancel").expect(200)["actions"]) == 1
    fail(bida, running, "transient")
    assert (counts(bida.seen_batch(batch)), events(bida)) == ({"skipped": 2}, ["finally"])


def test_a_large_cancellation_and_retry_carry_on_after_a_kill(bida):
    batch = bida.batch(range(10_000), **CALLBACKS)
    other = bida.put("not in the batch")

    assert counts(act(bida, batch, "cancel").json)["pending"] > 0
    assert bida.lease(max=5) in ([], [other])
    bida.kill()
    bida.start()
    assert bida.lease_one()["id"] == other["id"]
    assert (counts(bida.ended_batch(batch)), events(bida)) == ({"skipped": 10_000}, ["finally"])

    assert bida.retry_batch(batch).json["count"] == 10_000
    bida.kill()
    bida.start()
    until(lambda: counts(bida.seen_batch(batch)) == {"pending": 10_000})
    assert (bida.counts()["waiting"], events(bida)) == (10_000, [])


def test_a_batch_holds_at_most_a_million(bida, store):
    batch = bida.batch([], open=True)
    store.sql("UPDATE bida_batches SET succeeded = 999998")

    add_jobs(bida, batch, 3).refused(413, "too_large")
    assert add_jobs(bida, batch, 2).expect(201)["counts"]["total"] == 1_000_000


def test_a_batch_outlasts_its_members_and_then_is_pruned(start):
    bida = start(retention=0.3)
    batch = bida.batch("ab", allow_failures=True, key="k", **CALLBACKS)
    bida.ack_all(bida.lease())
    dead = fail(bida, bida.lease_one())
    until(lambda: bida.counts() == {"failed": 1})
    marker = bida.ended_batch(bida.batch([]))
    until(lambda: bida.get(f"/v1/batches/{marker['id']}").status == 404)
    assert counts(bida.seen_batch(batch)) == {"succeeded": 1, "failed": 1}

    bida.post(f"/v1/jobs/{dead['id']}/cancel").expect(200)
    until(lambda: bida.get(f"/v1/batches/{batch['id']}").status == 404)
    body = {"queue": "q", "jobs": [{"payload": p} for p in "ab"], "allow_failures": True}
    repeat = bida.post("/v1/batches", {**body, "key": "k", **CALLBACKS}).expect(200)
    assert repeat == {"id": batch["id"], "state": "failed", "key": "k", "pruned": True}


@pytest.mark.slow
def test_forty_workers_drain_a_batch_with_exact_counts(start_nodes, store_kind, scale):
    nodes = start_nodes(1 if store_kind == "sqlite" else 2)
    batch = nodes[0].batch([], open=True, allow_failures=True, **CALLBACKS)

    def work(worker):
        node = nodes[worker % len(nodes)]
        done = []
        while (items := node.lease(max=10, wait=0.5)) or not node.seen_batch(batch)["finished_at"]:
            for item in items:
                if item["payload"] % 100 == 0:
                    fail(node, item)
            results = node.ack_all([item for item in items if item["payload"] % 100])
            assert {result["status"] for result in results} <= {200}
            counts(node.seen_batch(batch))
            done += [item["id"] for item in items]
        return done

    with ThreadPoolExecutor(40) as pool:
        results = pool.map(work, range(40))
        for part in range(10):
            add_jobs(nodes[part % len(nodes)], batch, 100 * scale).expect(201)
        act(nodes[0], batch, "seal").expect(200)
        done = [job_id for ids in results for job_id in ids]

    assert len(done) == len(set(done)) == 1000 * scale
    assert counts(nodes[0].seen_batch(batch)) == {"succeeded": 990 * scale, "failed": 10 * scale}
    assert events(nodes[0]) == ["catch", "finally"]


@pytest.mark.slow
def test_cancelling_and_retrying_under_workers_runs_each_job_once(start_nodes, store_kind, scale):
    total = 600 + 400 * scale
    nodes = start_nodes(1 if store_kind == "sqlite" else 2)
    batch = nodes[0].batch(range(total), **CALLBACKS)

    def work(worker):
        node = nodes[worker % len(nodes)]
        done = []
        while node.seen_batch(batch)["state"] != "succeeded":
            items = node.lease(max=5, wait=0.2)
            node.ack_all(items)
            done += [item["payload"] for item in items]
        return done

    with ThreadPoolExecutor(8) as pool:
        results = pool.map(work, range(8))
        for turn in range(4):
            if act(nodes[turn % len(nodes)], batch, "cancel").status == 200:
                nodes[0].ended_batch(batch)
                nodes[0].retry_batch(batch).expect(200)
        done = [payload for payloads in results for payload in payloads]

    rounds = nodes[0].seen_batch(batch)["round"]
    assert (sorted(done), rounds > 1) == (list(range(total)), True)
    assert events(nodes[0]) == ["finally"] * (rounds - 1) + ["then", "finally"]


def test_a_half_built_batch_can_be_opened_again_with_nothing_to_retry(bida):
    batch = bida.batch([1], open=True)
    bida.ack_all(bida.lease())
    act(bida, batch, "cancel").expect(200)

    assert bida.retry_batch(batch).expect(200)["state"] == "open"
    assert "succeeded" in bida.cli("batch", "seal", batch["id"]).stdout


def test_a_part_that_says_open_can_go_to_a_batch_that_is_sealed_or_has_ended(bida):
    batch = bida.batch([1], payload={"own": 19.90}, then={"queue": "done"})
    path = f"/v1/batches/{batch['id']}/items"

    def add(**fields):
        reply = bida.post(path, {"jobs": [{"payload": 2}], **fields}).expect(201)
        return reply["state"], reply["round"]

    assert [add(open=True), add(open=False)] == [("open", 1), ("running", 1)]
    bida.ack_all(bida.lease(max=9))
    bida.post(path, {"jobs": [{"payload": 2}]}).refused(409, "wrong_state")
    assert add(open=False) == ("running", 2)
    bida.ack_all(bida.lease(max=9))
    assert (bida.counts("done"), bida.seen_batch(batch)["payload"]) == (
        {"waiting": 2},
        {"own": 19.9},
    )

    add(open=True)
    bida.post(f"/v1/batches/{batch['id']}/cancel").expect(200)
    assert add(open=False) == ("cancelled", 3)


def test_jobs_that_are_added_to_a_cancelled_batch_are_skipped_until_a_retry(bida):
    batch = bida.batch("ab", **CALLBACKS)
    running, failing = bida.lease(max=2)
    fail(bida, failing)
    add_jobs(bida, batch, 2, open=False).expect(201)
    bida.report("ack", running).expect(200)
    add_jobs(bida, batch, 1, open=False).expect(201)

    seen = bida.seen_batch(batch)
    assert (seen["state"], seen["counts"]["skipped"], bida.lease()) == ("cancelled", 3, [])
    assert events(bida) == ["catch", "finally"]
    bida.retry_batch(batch).expect(200)
    assert len(bida.lease(max=9)) == 4
