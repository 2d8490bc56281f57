from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.packets import CHINESE, Packet
from support.server import PHONE
from support.shims import preloading
from support.waiting import until

JOBS = "/v1/queues/q/jobs"


def text(kind):
    return {"to": PHONE, "text": "hi", "kind": kind}


@pytest.mark.slow
@pytest.mark.one_store
@pytest.mark.across_features
def test_a_rising_load_sheds_work_in_steps(start, tmp_path):
    load = tmp_path / "load"
    load.write_text("9.9")
    env = {**preloading(tmp_path, "load"), "LOAD_FILE": str(load)}
    bida = start(env=env, overload={"load": 10, "delay": "1h"})
    packet = Packet(bida)
    bida.put_many(10)
    steps = [
        {
            "list": lambda: bida.post(JOBS, [{"payload": 1}]),
            "batch": lambda: bida.post("/v1/batches", {"queue": "b", "jobs": [{"payload": 1}]}),
            "promotion": lambda: bida.post("/v1/messages", text("promotion")),
        },
        {
            "job": lambda: bida.post(JOBS, {"payload": 1}),
            "notice": lambda: bida.post("/v1/messages", text("notice")),
            "page": lambda: bida.get(packet.path),
        },
        {
            "claim": lambda: packet.claim("a"),
            "code": lambda: bida.post("/v1/messages", text("code")),
        },
    ]

    def shed():
        return {name for step in steps for name, ask in step.items() if ask().status == 503}

    assert shed() == set()
    expected = set()
    for average, step in zip([10.1, 20.1, 40.1], steps):
        load.write_text(str(average))
        expected |= set(step)
        until(lambda: next(iter(step.values()))().status == 503)
        assert shed() == expected

    reply = packet.claim("b", CHINESE)
    assert reply.refused(503, "overloaded")["message"] == "当前参与人数过多，请稍后再试"
    assert reply.headers["Retry-After"] == "1"
    bida.get("/healthz").expect(200)
    bida.report("ack", bida.lease_one()).expect(200)
    assert len(bida.ack_all(bida.lease(max=2))) == 2
    assert bida.metric('bida_shed_total{work="urgent"}') >= 3

    with ThreadPoolExecutor() as pool:
        shed_before = bida.metric('bida_shed_total{work="normal"}')
        command = pool.submit(bida.cli, "packet", "show", "p1")
        until(lambda: bida.metric('bida_shed_total{work="normal"}') > shed_before)
        load.write_text("1")
        assert command.result().returncode == 0
    assert shed() == set()
    assert packet.seen["claimed_count"] == 1


@pytest.mark.across_features
def test_work_is_shed_while_the_store_is_slow_and_what_was_taken_is_done(start_on, new_store):
    store = new_store("sqlite")
    bida = start_on(store, overload={"delay": 0.05})
    packet = Packet(bida)
    bida.put()
    item = bida.lease_one()

    taken = []

    def has_fallen_behind():
        """A claim is shed only when claims wait, whatever less urgent work does."""
        taken.append(pool.submit(packet.claim, len(taken) % 3))
        return any(claim.done() for claim in taken)

    with ThreadPoolExecutor(32) as pool, closing(store.connect()) as other:
        other.execute("BEGIN IMMEDIATE")
        until(has_fallen_behind)

        assert bida.metric("bida_queueing_delay_seconds") > 0.05
        bida.post(JOBS, [{"payload": 1}]).refused(503, "overloaded")
        packet.claim("late").refused(503, "overloaded")
        bida.get("/healthz").expect(200)
        ack = pool.submit(bida.report, "ack", item)
        other.execute("ROLLBACK")

        ack.result().expect(200)
        taken[0].result().expect(200, 201)
    assert bida.counts() == {"succeeded": 1}
    assert "overloaded: work has been waiting" in bida.log
    packet.win("late")
