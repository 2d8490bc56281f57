"""The items of a batch that wait for each other. The simulator has the cases with timers."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.batches import CALLBACKS, CONFIRMED, act, counts, events, fail
from support.packets import audit
from support.server import PHONE
from support.waiting import until


def step(name, *after, **fields):
    return {"step": name, "after": after, "payload": name, **fields}


def post(bida, *jobs, **fields):
    return bida.post("/v1/batches", {"queue": "q", "jobs": jobs, **fields})


def due(bida, queue="q"):
    return {item["step"]: item for item in bida.lease(queue, max=1000)}


def states(bida, batch):
    return {item["step"]: item["state"] for item in bida.items(f"/v1/batches/{batch['id']}/steps")}


def test_a_step_runs_once_with_its_inputs_and_a_message_follows_it(bida):
    message = {"step": "tell", "after": ["c"], "to": PHONE, "text": "shipped"}
    jobs = step("a"), step("b", queue="stock"), step("c", "a", "b", "b")
    batch = post(bida, *jobs, messages=[message], **CALLBACKS).expect(201)
    a, b = due(bida)["a"], due(bida, "stock")["b"]

    bida.post(f"/v1/jobs/{a['id']}/ack", b'{"token":"%s","result":[1.50 ]}' % a["token"].encode())
    c, tell = [bida.items(f"/v1/batches/{batch['id']}/steps")[n] for n in (2, 3)]
    assert (a["inputs"], due(bida), bida.job(c)["blocking_job"]) == ({}, {}, b["id"])
    for _ in range(2):
        bida.report("ack", b, result="B4").expect(200)

    leased = bida.post("/v1/queues/q/leases", {"max": 9})
    assert b'"inputs":{"a":[1.50 ],"b":"B4"}' in leased.raw
    assert bida.message(tell)["blocked_by"] == "steps"
    bida.ack_all(leased.json["items"])
    assert counts(bida.ended_batch(batch)) == {"succeeded": 4}
    assert events(bida) == ["then", "finally"]
    items = bida.items(f"/v1/batches/{batch['id']}/items")
    assert [item["state"] for item in items] == ["sent"] + ["succeeded"] * 3


@pytest.mark.parametrize("allows_failures", [True, False])
@pytest.mark.parametrize("how", ["batch", "class", "item"])
def test_a_retry_goes_on_from_what_failed(bida, allows_failures, how):
    jobs = step("d", "c"), step("a"), step("b"), step("c", "a", "b"), step("e", "a")
    batch = post(bida, *jobs, allow_failures=allows_failures).expect(201)
    first = due(bida)
    bida.report("ack", first["a"], result=1).expect(200)
    bida.ack_all([due(bida)["e"]])
    fail(bida, first["b"])

    assert counts(bida.ended_batch(batch)) == {"succeeded": 2, "failed": 1, "skipped": 2}
    c = bida.items(f"/v1/batches/{batch['id']}/steps")[3]
    assert (
        '"b"'
        in bida.post(f"/v1/jobs/{c['id']}/retry", CONFIRMED).refused(409, "wrong_state")["detail"]
    )
    if how == "item":
        bida.post(f"/v1/jobs/{first['b']['id']}/retry", CONFIRMED).expect(200)
    else:
        bida.retry_batch(batch, **({"class": "permanent"} if how == "class" else {})).expect(200)

    assert audit(bida)["ok"]
    for name, inputs in ("b", {}), ("c", {"a": 1, "b": None}), ("d", {"c": None}):
        [item] = due(bida).values()
        assert (item["step"], item["inputs"]) == (name, inputs)
        bida.ack_all([item])
    assert bida.ended_batch(batch)["state"] == "succeeded"


def test_other_steps_go_on_after_a_failure_and_a_cancelled_one_is_not_revived(bida):
    jobs = step("a"), step("b"), step("c", "b"), step("d", "a"), step("e", "b")
    batch = post(bida, *jobs, allow_failures=True).expect(201)
    first = due(bida)
    e = bida.items(f"/v1/batches/{batch['id']}/steps")[4]
    bida.post(f"/v1/jobs/{e['id']}/cancel").expect(200)
    fail(bida, first["b"])
    bida.ack_all([first["a"]])
    bida.retry_batch(batch).expect(200)

    assert list(states(bida, batch).values()) == [
        "succeeded",
        "waiting",
        "blocked",
        "waiting",
        "skipped",
    ]


def test_a_bad_graph_is_refused_by_name_and_nothing_is_stored(bida):
    bida.put(queue="other", key="taken", payload="a")
    code = {"after": ["a"], "kind": "code", "to": PHONE, "text": "1"}
    for jobs, fields, words in [
        (
            [step("x"), step("a", "c"), step("b", "a"), step("c", "b", "x")],
            {},
            '"a" after "c" after "b" after "a"',
        ),
        ([step("a", "a")], {}, '"a" after "a"'),
        ([step("a", "shpi")], {}, '"shpi"'),
        (
            [step("a", key="k")],
            {"messages": [{"step": "a", "to": PHONE, "text": "1"}]},
            'named "a"',
        ),
        ([step("a"), step("b", "a", run_at=4000000000 // 2)], {}, '"delay"'),
        ([step("a")], {"messages": [code]}, "code"),
    ]:
        assert words in post(bida, *jobs, **fields).refused(400, "invalid")["detail"]

    repeat = step("a", key="k")
    post(bida, repeat).expect(201)
    post(bida, step("b", key="new"), repeat).refused(409, "key_conflict")
    post(bida, step("b", key="new"), messages=[{"to": PHONE, "template": "no"}]).refused(
        400, "unknown_template"
    )
    post(bida, step("b", key="new")).expect(201)
    assert (len(bida.items("/v1/batches")), bida.counts()) == (2, {"waiting": 2})


def test_steps_can_be_added_to_an_open_batch(bida):
    batch = post(bida, step("a"), step("b"), open=True, allow_failures=True).expect(201)
    first = due(bida)
    bida.report("ack", first["a"], result="A").expect(200)
    fail(bida, first["b"])

    act(bida, batch, "items", jobs=[step("a")]).refused(400, "invalid")
    act(bida, batch, "items", jobs=[step("c", "a"), step("d", "b"), step("e", "d")]).expect(201)
    assert due(bida)["c"]["inputs"] == {"a": "A"}
    assert [states(bida, batch)[name] for name in "de"] == ["skipped"] * 2


def test_results_and_skipped_steps_outlast_the_retention_until_their_batch_is_done(start, store):
    bida = start(retention=0)
    batch = post(bida, step("a"), step("b"), step("c", "a", "b")).expect(201)
    first = due(bida)
    bida.report("ack", first["a"], result="kept").expect(200)
    fail(bida, first["b"])
    marker = bida.batch([])
    until(lambda: bida.get(f"/v1/batches/{marker['id']}").status == 404)

    bida.retry_batch(batch).expect(200)
    bida.ack_all([due(bida)["b"]])
    c = due(bida)["c"]
    assert c["inputs"]["a"] == "kept"
    bida.ack_all([c])
    for table in "batches", "steps", "step_links", "step_parents", "results":
        until(lambda: store.sql(f"SELECT COUNT(*) FROM bida_{table}") == [(0,)])


@pytest.mark.slow
def test_a_long_chain_is_skipped_and_revived_and_many_steps_join_in_one(bida, scale):
    size = 1000 * scale
    names = [str(number) for number in range(size)]
    chain = [step(name, *names[max(0, n - 1) : n]) for n, name in enumerate(names)]
    batch = post(bida, *reversed(chain), allow_failures=True).expect(201)
    fail(bida, due(bida)["0"])
    assert counts(bida.seen_batch(batch)) == {"failed": 1, "skipped": size - 1}
    bida.retry_batch(batch).expect(200)
    until(lambda: counts(bida.seen_batch(batch)) == {"pending": size})

    post(bida, *map(step, names[1:]), step("all", *names[1:]), queue="wide").expect(201)
    while "all" not in (items := due(bida, "wide")):
        assert bida.ack_all(items.values())
    assert len(items["all"]["inputs"]) == size - 1 and audit(bida)["ok"]


@pytest.mark.one_store
@pytest.mark.slow
def test_too_many_steps_or_too_large_inputs_are_refused(bida):
    names = [str(number) for number in range(10000)]
    last = {"step": "last", "to": PHONE, "text": "1"}
    post(bida, *map(step, names), messages=[last]).refused(413, "too_large")
    post(bida, *[step(name, *names[:101]) for name in names[:1000]]).refused(413, "too_large")

    batch = post(bida, *map(step, names[:260]), step("all", *names[:260])).expect(201)
    for item in due(bida).values():
        bida.report("ack", item, result="x" * 65000).expect(200)
    assert "16 MB" in bida.items(f"/v1/batches/{batch['id']}/failures")[0]["error"]


def test_the_audit_finds_a_step_that_nothing_will_wake(bida, store):
    post(bida, step("a"), step("b", "a")).expect(201)
    assert bida.stop() == 0
    store.sql("UPDATE bida_steps SET unfinished_parents = 2 WHERE is_blocked = 1")

    assert [finding["type"] for finding in audit(bida.start())["findings"]] == ["never_woken"]


@pytest.mark.shared
@pytest.mark.slow
def test_workers_on_two_nodes_run_each_step_once_and_after_its_parents(start_nodes):
    nodes = start_nodes(2)
    layers = [[f"{layer}.{n}" for n in range(8)] for layer in range(8)]
    jobs = [step(name, *before) for before, names in zip([[]] + layers, layers) for name in names]
    batches = [post(node, *jobs).expect(201) for node in nodes]
    ran = []

    def work(number):
        node = nodes[number % 2]
        while node.counts().keys() != {"succeeded"}:
            for item in node.lease(max=2, wait=0.2):
                ran.append(all(name == result for name, result in item["inputs"].items()))
                node.report("ack", item, result=item["step"]).expect(200)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert ran == [True] * 128
    assert [nodes[0].ended_batch(batch)["state"] for batch in batches] == ["succeeded"] * 2
