"""Records the stores of a release for test_formats.py. It is not a test, so it runs only by name:

/usr/bin/python3 -m pytest --bida=RELEASED_PROGRAM tests/behaviour/record_format.py
"""
from support import formats
from support.beanstalk import BeanstalkClient, beanstalk_port
from support.messages import phone, refusal
from support.packets import Packet, audit
from support.peer import HANG, Answer
from support.tracking import Parcel, add_carrier
from support.waiting import until

TRICKY = "A a 😀 ' \\ ? {lock} \n"


def add_jobs(bida):
    bida.dead_letter("done", reference=TRICKY)
    bida.put(TRICKY, "done", key="once")
    bida.report("ack", bida.lease_one("done")).expect(200)
    bida.post(f"/v1/jobs/{bida.put(queue='done')['id']}/cancel", {"reason": TRICKY}).expect(200)

    bida.put("retried", "waiting", retry={"backoff": [0]})
    bida.report("fail", bida.lease_one("waiting"), error="no").expect(200)
    bida.put("长" * 5000, "waiting")
    bida.put("later", "waiting", delay="3650d")
    bida.put("running", "running", retry={"within": None})
    bida.lease_one("running", lease=30)
    bida.post("/v1/queues/paused/pause").expect(200)


def add_batches(bida):
    bida.batch([1, 2], queue="members", then={"queue": "callbacks"})
    bida.report("fail", bida.lease_one("members"), **{"class": "permanent"}).expect(200)
    bida.batch([3, 4], queue="members", then={"queue": "callbacks"})
    bida.report("ack", bida.lease_one("members")).expect(200)


def add_messages(bida, peer):
    bida.template("shipped", text="Order {{order}} has shipped")
    peer.answers(
        *[Answer()] * 3, Answer(400), refusal("content"), refusal("invalid_recipient"), HANG
    )
    ended = [bida.send(TRICKY, to=phone(n), on_unknown="hold", wait=20) for n in range(7)]
    for message, status in zip(ended, ["delivered", "undelivered"]):
        bida.post("/v1/hooks/main/h", {"id": message["id"], "status": status}).expect(200)
    bida.send(to="42", channel="inbox")
    bida.post(f"/v1/messages/{bida.send(delay='1h')['id']}/cancel").expect(200)

    peer.answers(Answer())
    bida.send(to="+44 07700 900456", wait=20)
    bida.call("PUT", "/v1/suppressions/+4407700900456", {"scope": "promotion"}).expect(201)
    bida.call("PUT", f"/v1/suppressions/{phone(100)}", {"reason": TRICKY}).expect(201)

    bida.post("/v1/providers/main/pause").expect(200)
    bida.await_state(bida.send(kind="code", ttl=0.1), "expired")
    bida.send(None, template="shipped", params={"order": 1042}, topic="order")


def add_parcels(bida):
    add_carrier(bida)
    parcel = Parcel(bida).register()
    parcel.scan(101, at=1)
    parcel.scan(999, at=2)


def add_packets(bida):
    Packet(bida, name="open", payout_queue="pay", expires_in="365d").win("a", "b")
    closed = Packet(bida, name="closed", payout_queue="pay")
    closed.win("c")
    closed.close()
    bida.call("PUT", "/v1/blocks/user/7").expect(201)


def test_record(start, store, store_kind, peer):
    bida = start(**formats.settings(peer.url))
    add_jobs(bida)
    add_batches(bida)
    add_messages(bida, peer)
    add_parcels(bida)
    add_packets(bida)
    bida.post("/v1/collectors/c/records", {"data": {"n": 1}}).expect(201)
    until(lambda: not bida.get("/v1/carriers/own").json["reviewing"])
    audit(bida)

    worker = BeanstalkClient(beanstalk_port(bida))
    worker.put(b"\xff not JSON", ttr=30)
    worker.reserve()
    seen = formats.snapshot(bida)
    bida.kill()

    [(number,)] = store.sql("SELECT MAX(version) FROM bida_schema")
    formats.save(number, store_kind, store, seen)
