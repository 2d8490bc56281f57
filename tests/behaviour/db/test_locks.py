"""A node that freezes or is cut off, and a row that stays locked."""
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalk_port
from support.messages import gateway, phone
from support.packets import Packet, audit
from support.peer import HANG, Answer
from support.proxy import Proxy
from support.waiting import until

pytestmark = pytest.mark.across_features

CLAIMS = 100


@contextmanager
def frozen(node):
    os.kill(node.process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(node.process.pid, signal.SIGCONT)


def other_work_goes_on(bida, other_packet, turn):
    assert bida.send("1234", to=phone(turn), kind="code", wait=20)["state"] == "sent"
    other_packet.win(f"u{turn}")
    bida.put_many(3)
    assert len(bida.ack_all(bida.lease(max=3, wait=20))) == 3


@pytest.mark.shared
def test_only_the_claims_of_a_locked_packet_wait(start, store, peer):
    bida = start(providers=[gateway("main", peer)], overload={"delay": "3s"})
    packet, other = Packet(bida, count=CLAIMS), Packet(bida, name="p2")

    with closing(store.connect()) as program, ThreadPoolExecutor(CLAIMS) as pool:
        [(name,)] = store.sql("SELECT CONCAT(name) FROM bida_packets WHERE id = 'p1'")
        program.cursor().execute("BEGIN")
        program.cursor().execute("SELECT id FROM bida_packets WHERE name = %s FOR UPDATE", [name])
        claims = [pool.submit(packet.claim, f"u{number}") for number in range(CLAIMS)]
        until(lambda: "keeps a row locked" in bida.log)
        for turn in range(5):
            other_work_goes_on(bida, other, turn)

        assert not any(claim.done() for claim in claims)
        program.cursor().execute("COMMIT")
        assert {claim.result().status for claim in claims} == {201}
    assert "table=bida_packets" in bida.log and "overloaded" not in bida.log
    assert audit(bida)["findings"] == []


@pytest.mark.shared
def test_a_lease_without_a_wait_outlasts_a_passing_lock(start, store):
    bida = start(beanstalk=ON_LOOPBACK)
    worker = BeanstalkClient(beanstalk_port(bida))

    def gets_job(take):
        bida.put(queue="default")
        program.cursor().execute("BEGIN")
        program.cursor().execute("SELECT id FROM bida_jobs WHERE queue = 'default' FOR UPDATE")
        taken = pool.submit(take)
        time.sleep(0.015)
        program.cursor().execute("COMMIT")
        return taken.result()

    with closing(store.connect()) as program, ThreadPoolExecutor(1) as pool:
        # On a busy machine, one try may take longer than the lease allows.
        until(lambda: gets_job(lambda: bida.lease("default")))
        until(lambda: gets_job(lambda: "RESERVED" in worker.say("reserve-with-timeout 0")))
    worker.close()


@pytest.mark.shared
def test_an_ack_that_comes_with_a_lease_is_stored_after_a_wait_for_a_lock(start, store):
    bida = start(queues=[{"name": "q", "concurrency": 5}])
    job = bida.put()
    token = bida.lease_one()["token"]

    with closing(store.connect()) as program, ThreadPoolExecutor(1) as pool:
        program.cursor().execute("BEGIN")
        program.cursor().execute("SELECT name FROM bida_queues FOR UPDATE")
        body = {"ack": {"id": job["id"], "token": token}}
        reply = pool.submit(bida.post, "/v1/queues/q/leases", body)
        until(lambda: "keeps a row locked" in bida.log)
        program.cursor().execute("COMMIT")
        assert reply.result().expect(200)["acked"]
    assert bida.job(job)["state"] == "succeeded"


@pytest.mark.shared
def test_a_node_with_nothing_to_send_does_not_lock_the_queue(start_sms, store):
    bida = start_sms()
    bida.post("/v1/providers/main/pause", {}).expect(200)

    with closing(store.connect()) as program:
        program.cursor().execute("BEGIN")
        program.cursor().execute("SELECT name FROM bida_queues FOR UPDATE")
        bida.post("/v1/providers/main/resume", {}).expect(200)  # which makes it look for work
        time.sleep(2)
    assert "keeps a row locked" not in bida.log


@pytest.mark.shared
@pytest.mark.slow
def test_a_node_that_is_cut_off_inside_a_claim_soon_loses_its_lock(start, store, store_kind, peer):
    healthy = start(providers=[gateway("main", peer)])
    packet, other = Packet(healthy), Packet(healthy, name="p2")

    with closing(Proxy(store.server.port)) as proxy, ThreadPoolExecutor() as pool:
        store.url = store.url_at(proxy.place) + "?sslmode=disable"
        cut_off = start(options=["--paused"])
        proxy.stall_at(b"INSERT INTO bida_claims")
        lost = pool.submit(packet.claim, "lost", via=cut_off)
        until(lambda: not proxy.flowing.is_set())

        waiting = pool.submit(packet.claim, "patient")
        other_work_goes_on(healthy, other, 1)
        if store_kind == "mysql":  # which ends the transaction only after 30 s
            until(lambda: waiting.done() and packet.claim("patient").status in (200, 201), 45)
        else:
            assert waiting.result().status == 201  # which it would not be after 20 s
        proxy.flowing.set()
        assert lost.result().status in (201, 503)
        packet.claim("lost").expect(200, 201)
        assert cut_off.stop() == 0
    assert len(packet.claims) == 2 and audit(healthy)["findings"] == []


@pytest.mark.one_store
def test_a_reply_that_came_during_a_freeze_is_read(start_sms, peer):
    peer.answers(Answer(delay=1))
    bida = start_sms({"timeout": 2})
    message = bida.send(on_unknown="hold")
    peer.await_calls(1)
    with frozen(bida):
        time.sleep(3)

    assert bida.settled_message(message)["state"] == "sent"


@pytest.mark.one_store
def test_a_send_that_gets_no_reply_still_ends_after_a_freeze(start_sms, peer):
    peer.answers(HANG)
    bida = start_sms({"timeout": 2})
    message = bida.send(on_unknown="hold")
    peer.await_calls(1)
    with frozen(bida):
        time.sleep(2)

    assert "no reply within 2s" in bida.settled_message(message)["error"]


@pytest.mark.shared
def test_a_send_that_a_frozen_node_completed_is_not_left_unknown(start, store, peer):
    peer.answers(Answer(delay=1))
    providers = [gateway("main", peer, timeout=2)]
    first = start(providers=providers)
    message = first.send(on_unknown="hold")
    peer.await_calls(1)

    with frozen(first):
        frozen_at = time.monotonic()
        store.sql(f"UPDATE bida_jobs SET clock_at = 1 WHERE id = {message['id']}")  # its lease
        second = start(providers=providers)
        second.await_state(message, "unknown")
        time.sleep(max(0, frozen_at + 3 - time.monotonic()))
    second.await_state(message, "sent")
    assert len(peer.calls) == 1
