"""A real broker, published to by php-amqplib. These are few and long, as it is slow to start."""
import json
import random
import time
from contextlib import closing

import pytest

from support.brokers import Rabbit
from support.collectors import (
    await_counts,
    await_source,
    calls_collector,
    counts,
    create_calls,
    numbers,
)
from support.proxy import Proxy
from support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def rabbit():
    broker = Rabbit()
    try:
        yield broker.start()
    finally:
        broker.remove()


def source_at(rabbit, **settings):
    return {
        "type": "amqp",
        "url": rabbit.url,
        "exchange": "calls",
        "queue": "calls",
        "routing_key": "call",
        "into": "collectors/calls",
        **settings,
    }


def test_messages_are_acked_once_stored_known_again_and_held_back_when_full(
    rabbit, start_on, new_store
):
    source = source_at(rabbit, key=["/mailno", "/at"], prefetch=5, heartbeat=1)
    collector = {
        "name": "calls",
        "flush": {"rows": 50},
        "backlog": 50,
        "sink": {"url": "sqlite:/nowhere", "table": "t", "columns": {"n": "n"}},
    }
    bida = start_on(new_store("sqlite"), sources=[source], collectors=[collector])
    since = await_source(bida, "running")["since"]
    rabbit.await_dropping_a_silent_client()  # so the source lives by its heartbeats alone

    keyed, named, plain = (
        (b'{"mailno": "SF1", "at": 1}', None),
        (b'{"n": 2}', "id-2"),
        (b'{"n": 3}', None),
    )
    junk = [(b"", None), (b"\xff<xml>", None), (b"[1]", None)]
    rabbit.publish(
        "calls",
        "call",
        [keyed, named, plain] * 2 + junk + [(b'{"n": %d}' % n, None) for n in range(30)],
    )
    await_counts(bida, buffered=34, rejected=3)
    assert await_source(bida, "running")["since"] == since
    assert [reject["data"] for reject in bida.items("/v1/collectors/calls/rejects")] == [
        [1],
        "\ufffd<xml>",
        "",
    ]
    assert bida.post("/v1/collectors/calls/rejects/retry").json == {
        "count": 0,
        "refused": 0,
        "left": 3,
    }

    assert bida.stop() == 0
    assert rabbit.ready_in("calls") == 0  # though nothing has been flushed

    rabbit.publish("calls", "call", [plain] * 100)
    await_source(bida.start(), "paused")
    until(lambda: counts(bida)["buffered"] + rabbit.ready_in("calls") == 134)
    assert counts(bida)["buffered"] < 70

    parts = {
        "type": "amqp",
        "host": "localhost",
        "port": rabbit.tls_port,
        "login": "shop",
        "password": "p@ss/word",
        "vhost": "orders",
        "queue": "calls",
        "declare": False,
        "into": "queues/q",
    }
    trusting = {**parts, "tls": {"ca": rabbit.certificate["cert"]}}
    for faulty, words in [
        ({**parts, "tls": True}, "SSL"),
        ({**trusting, "queue": "other"}, "NOT_FOUND"),
        ({**trusting, "password": "wrong"}, "ACCESS_REFUSED"),
    ]:
        bida.restart(sources=[faulty])
        assert words in await_source(bida, "failing")["error"]
    bida.restart(sources=[trusting])
    assert bida.lease_one()["payload"] == {"n": 3} and "p@ss" not in bida.log

    assert bida.stop() == 0
    rabbit.publish("", "frail", [(b'{"n": %d}' % n, None) for n in range(60)])
    frail = {**trusting, "queue": "frail", "into": "queues/slow", "backlog": 1, "prefetch": 10}
    bida.settings["sources"] = [frail]
    bida.start()
    await_source(bida, "paused")
    arrived = []
    while len(arrived) < 60:
        arrived += [item["payload"]["n"] for item in until(lambda: bida.lease("slow", max=99))]
    assert sorted(arrived) == list(range(60))


def test_each_row_arrives_once_though_everything_is_restarted(rabbit, start_on, new_store, scale):
    total = 10_000 * scale
    sink = new_store("mariadb")
    create_calls(sink)
    collector = calls_collector(sink.url, where={"type": "delivery"}, flush={"rows": 50, "age": 1})
    bida = start_on(
        new_store("sqlite"), sources=[source_at(rabbit, prefetch=500)], collectors=[collector]
    )
    await_source(bida, "running")
    assert bida.stop() == 0

    bodies = [{"n": n, "type": "pickup" if n % 10 == 0 else "delivery"} for n in range(total)]
    rabbit.publish(
        "calls", "call", [(json.dumps(body).encode(), f"m{body['n']}") for body in bodies]
    )
    rng = random.Random(7)

    for kill in range(10):
        bida.start()
        taken = sum(counts(bida).values())
        if kill == 3:
            rabbit.stop()
            rabbit.start()
        if kill == 6:
            sink.server.stop(crash=True)
            sink.server.start()
        until(lambda: sum(counts(bida).values()) >= min(taken + total // 50, total), 90)
        time.sleep(rng.uniform(0, 0.05))
        bida.kill()

    await_counts(bida.start(), timeout=180, written=total * 9 // 10, filtered=total // 10)
    assert numbers(sink) == [n for n in range(total) if n % 10 != 0]


@pytest.mark.one_store
def test_messages_with_no_key_are_stored_once_from_a_queue_that_is_not_durable(rabbit, start):
    numbers = [*range(40), 7, 7, 40]
    rabbit.publish("transient", "plain", [(b"%d" % number, None) for number in numbers])

    def payloads():
        return [job["payload"] for job in bida.items("/v1/jobs")]

    with closing(Proxy(rabbit.port)) as proxy:
        proxy.cut_at(b"\x00\x3c\x00\x50", lets_it_through=False)  # the first ack
        url = rabbit.url.replace(f":{rabbit.port}", f":{proxy.server_address[1]}")
        source = {"type": "amqp", "url": url, "exchange": "transient", "queue": "plain"}
        bida = start(sources=[{**source, "into": "queues/q", "prefetch": 30}])
        until(lambda: proxy.has_finished_a_cut)
        rabbit.publish("transient", "plain", [(b"99", None)])
        until(lambda: 99 in payloads())

        # A batch that starts with one of several equal bodies is ambiguous, so bida stores it.
        stored = sorted(payloads())
        assert [number for number in stored if number != 7] == sorted({*numbers, 99} - {7})
        assert 3 <= stored.count(7) <= 6
        assert bida.stop() == 0
