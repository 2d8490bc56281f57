"""Nothing holds up a login code. These assert the order of events; bench/ has the times."""
import fcntl
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.messages import ONCE, await_ends, gateway, message_counts, phone, post_many, refusal
from support.peer import Answer
from support.server import PHONE
from support.waiting import until

WEBHOOKS = {"type": "webhook", "allow": ["127.0.0.1"], "timeout": "5m"}


@pytest.fixture
def stall(start):
    """`stall.answer` is given only when the test is over, before its server is stopped."""
    over = threading.Event()
    over.answer = lambda call: over.wait() and Answer()
    yield over
    over.set()


def test_a_code_has_slots_that_nothing_else_can_fill(start_sms, peer, stall):
    peer.answers(lambda call: Answer() if call.json["content"] == "482913" else stall.answer(call))
    bida = start_sms({"timeout": "5m"})
    post_many(bida, 300, kind="promotion")
    post_many(bida, 300, kind="notice")
    peer.await_calls(64)

    assert bida.send("482913", kind="code", wait=20)["state"] == "sent"
    assert message_counts(bida) == {"queued": 600, "sent": 1}


@pytest.mark.parametrize("has_own_host", [True, False])
def test_a_url_that_hangs_holds_up_no_other(start, peer, spare, stall, has_own_host):
    peer.answers(lambda call: stall.answer(call) if call.path == "/in" else Answer())
    bida = start(providers=[WEBHOOKS])
    post_many(bida, 320, channel="webhook", to=peer.url)
    peer.await_calls(32)

    healthy = spare.url if has_own_host else peer.url + "/other"
    assert bida.send(channel="webhook", to=healthy, wait=20)["state"] == "sent"
    stall.set()
    assert await_ends(bida) == {"sent": 321}


def test_a_providers_rate_holds_up_only_its_own_messages(start, peer, spare):
    slow = {"type": "aliyun", "url": peer.url, "rate": 0.001, "sign_name": "s"}
    keys = {"access_key_id": "FAKE-KEY-ID", "access_key_secret": "fake-secret"}
    peer.answers(Answer(200, {"Code": "OK"}))
    bida = start(providers=[{**slow, **keys}, gateway("plain", spare)])
    bida.template("t", text="hi", providers={"aliyun": {"id": "T1"}})
    post_many(bida, 300, text=None, template="t")

    assert bida.send(wait=20)["state"] == "sent"
    assert len(peer.await_calls(1)) == 1


@pytest.mark.slow
def test_a_code_never_shares_its_commit_with_a_large_list(start_on, new_store):
    """So it waits only for the one that is being stored. With SQLite's one writer, the time of a
    record tells its commit."""
    bida = start_on(new_store("sqlite"))
    texts = [{"to": phone(number), "text": "hi", "delay": "1h"} for number in range(10_000)]
    lists = []

    def has_backlog():
        """The engine may keep up for a while, so six lists are kept in flight until it does not."""
        if bida.metric("bida_operations_waiting") >= 3:
            return True
        for _ in range(6 - sum(not posted.done() for posted in lists)):
            lists.append(pool.submit(bida.post, "/v1/messages", texts))
        return False

    with ThreadPoolExecutor(6) as pool:
        until(has_backlog, 120)
        code = bida.send(kind="code")
    began = [posted.result().expect(201)["items"][0]["created_at"] for posted in lists]

    assert code["created_at"] not in began and code["created_at"] < max(began)


def test_a_cap_without_a_kind_counts_codes_apart(start):
    bida = start(messages={"caps": [{"max": 3, "per": "1d"}]})

    for kind in ["notice", "code"]:
        for _ in range(3):
            bida.send(kind=kind)
        fourth = bida.post("/v1/messages", {"to": PHONE, "text": "hi", "kind": kind})
        fourth.refused(429, "recipient_capped")


@pytest.mark.one_store
def test_a_log_that_nobody_reads_holds_up_nothing(start_sms, peer):
    peer.answers(refusal("permanent"))
    bida = start_sms(retry=ONCE)
    assert bida.stop() == 0
    bida.settings["listen"] = f"127.0.0.1:{bida.port}"
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)

    bida.process = subprocess.Popen(bida.command(), stderr=writer, env=bida.env)
    with open(reader, "rb") as log, open(writer, "wb"):
        until(lambda: b"is listening" in log.readline())
        bida.run += 1
        post_many(bida, 3000)

        assert await_ends(bida, 60) == {"failed": 3000}
        assert bida.metric("bida_log_dropped_total") > 0
        assert bida.stop() == 0
