"""The limits in docs/limits.md that one request can reach: each is taken, and one more is
refused by name. The tests of a feature have those that take many, and those of HTTP itself."""
import re
import resource
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalk_port
from support.server import PHONE
from support.waiting import until

KB = 1024
DAY = 86400
YEAR = 365 * DAY

# The sanitizers keep freed memory aside, and this is the most that they may.
SMALL_QUARANTINE = {"ASAN_OPTIONS": "quarantine_size_mb=16"}
MOST_MEMORY_KB = 600 * KB


def job(**fields):
    return "POST", "queues/q/jobs", {"payload": 1, **fields}


def message(**fields):
    return "POST", "messages", {"to": PHONE, "text": "hi", "delay": "1h", **fields}


def email(**fields):
    return message(**{"channel": "email", "to": "a@shop.example", "subject": "s", **fields})


def batch(**fields):
    return "POST", "batches", {"queue": "b", "jobs": [{"payload": 1}], **fields}


def event(**fields):
    return "POST", "parcels/sf/N1/events", {"code": "50", **fields}


def notify(subscribers):
    return "PUT", "parcels/sf/N2", {"notify": subscribers}


def packet(name, **fields):
    return "PUT", f"packets/{name}", {"sender": "s", "amount": 10**7, "count": 1, **fields}


def sized(size):
    """An object whose JSON has that many bytes."""
    return {"a": "x" * (size - len('{"a": ""}'))}


LIMITS = {
    "items in a list": (10_000, lambda n: ("POST", "queues/q/jobs", [{"payload": 1}] * n)),
    "key": (255, lambda n: job(key="k" * n)),
    "reference": (255, lambda n: job(reference="r" * n)),
    "priority": (2**32 - 1, lambda n: job(priority=n)),
    "delay": (10 * YEAR, lambda n: job(delay=n)),
    "waits in a backoff": (32, lambda n: job(retry={"backoff": [1] * n})),
    "a wait in a backoff": (YEAR, lambda n: job(retry={"backoff": [n]})),
    "queue name": (200, lambda n: ("POST", f"queues/{'q' * n}/jobs", {"payload": 1})),
    "jobs in a lease": (1000, lambda n: ("POST", "queues/q/leases", {"max": n})),
    "lease": (7 * DAY, lambda n: ("POST", "queues/q/leases", {"lease": n})),
    "wait": (60, lambda n: ("POST", "queues/q/leases", {"wait": n})),
    "items on a page": (1000, lambda n: ("GET", f"jobs?limit={n}", None)),
    "reason": (2000, lambda n: ("POST", "queues/p/pause", {"reason": "r" * n})),
    "text of an SMS": (8 * KB, lambda n: message(text="x" * n)),
    "text of an e-mail": (64 * KB, lambda n: email(text="x" * n)),
    "HTML": (256 * KB, lambda n: email(html="x" * n)),
    "subject": (998, lambda n: email(subject="x" * n)),
    "topic": (255, lambda n: message(topic="t" * n)),
    "ttl": (YEAR, lambda n: message(ttl=n)),
    "parameters": (100, lambda n: message(text=None, template="t", params=["x"] * n)),
    "URL": (500, lambda n: message(channel="webhook", to="https://shop.example/".ljust(n, "x"))),
    "user of an inbox": (200, lambda n: message(channel="inbox", to="u" * n)),
    "batch's name": (255, lambda n: batch(name="n" * n)),
    "callback's payload": (64 * KB, lambda n: batch(then={"queue": "q", "payload": sized(n)})),
    "event's code": (100, lambda n: event(code="c" * n)),
    "event's location": (255, lambda n: event(location="l" * n)),
    "event's description": (2000, lambda n: event(description="d" * n)),
    "subscribers": (20, lambda n: notify([{"to": f"138001380{i:02}"} for i in range(n)])),
    "carrier's id": (64, lambda n: ("PUT", f"carriers/{'c' * n}", {})),
    "parcel's number": (64, lambda n: ("PUT", f"parcels/sf/{'N' * n}", {})),
    "packet's amount": (10**15, lambda n: packet(f"a{n}", amount=n)),
    "packet's shares": (10**6, lambda n: packet(f"s{n}", count=n)),
    "packet's id": (128, lambda n: packet("p" * n)),
    "packet's lifetime": (YEAR, lambda n: packet(f"l{n}", expires_in=n)),
    "sender": (200, lambda n: packet(f"u{n}", sender="s" * n)),
    "claim's user": (200, lambda n: ("POST", "packets/p/claims", {"user": "u" * n})),
    "claim's device": (200, lambda n: ("POST", "packets/p/claims", {"user": n, "device": "d" * n})),
    "record's data": (256 * KB, lambda n: ("POST", "collectors/c/records", {"data": sized(n)})),
}


def peak_memory_kb(bida):
    return int(
        re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{bida.process.pid}/status").read_text())[1]
    )


@pytest.mark.slow
@pytest.mark.across_features
def test_each_limit_is_taken_and_one_more_is_refused(start):
    bida = start(env=SMALL_QUARANTINE, collectors=[{"name": "c", "sink": {"queue": "groups"}}])
    bida.template("t", text="{{1}}")
    bida.call("PUT", "/v1/packets/p", {"sender": "s", "amount": 9, "count": 9}).expect(201)

    wrong = {}
    for name, (limit, make) in LIMITS.items():
        at, past = (
            bida.call(m, f"/v1/{path}", body) for m, path, body in map(make, [limit, limit + 1])
        )
        if at.status not in (200, 201) or past.status not in (400, 413):
            wrong[name] = at.raw[:200], past.raw[:200]

    assert wrong == {}
    assert peak_memory_kb(bida) < MOST_MEMORY_KB


@pytest.mark.slow
def test_others_are_served_beside_a_thousand_idle_and_slow_connections(start_on, new_store):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    bida = start_on(new_store("sqlite"), env=SMALL_QUARANTINE, beanstalk=ON_LOOPBACK)
    head = b"POST /v1/queues/idle/leases HTTP/1.1\r\nHost: localhost\r\nContent-Length: 12\r\n\r\n"
    beginnings = [b"", head[:30], head + b'{"wait"', head + b'{"wait": 60}']

    with ExitStack() as held:
        for number in range(1000):
            held.enter_context(bida.socket()).sendall(beginnings[number % 4])
            stalk = BeanstalkClient(beanstalk_port(bida))
            held.callback(stalk.close)
            stalk.socket.sendall([b"", b"put 0 0 9 100\r\nhalf", b"reserve\r\n"][number % 3])
        until(lambda: bida.metric("bida_http_connections") > 1000)

        # Those that wait are not woken by another queue's jobs, so each post is one operation.
        until(lambda: bida.metric("bida_operations_waiting") == 0)
        before = bida.metric("bida_operations_total")
        for _ in range(100):
            bida.put()
        assert bida.metric("bida_operations_total") - before < 1000
        assert peak_memory_kb(bida) < MOST_MEMORY_KB
