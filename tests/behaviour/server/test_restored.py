"""The first start of a store that has been restored."""
import re
import shlex
import time
from types import SimpleNamespace

import pytest

from support.campaigns import Campaign, long_list
from support.messages import gateway, phone
from support.packets import CHINESE, Packet, audit, payouts
from support.peer import HANG, Answer
from support.programs import ROOT
from support.server import PHONE, run_program
from support.staff import signed_in
from support.tracking import Parcel, add_carrier
from support.vendors import HOOK_SECRET
from support.waiting import seconds, until

pytestmark = pytest.mark.across_features

TOKENS = [
    {"name": "admin", "token": "admin", "role": "operator"},
    {"name": "site", "token": "site", "role": "app"},
]


@pytest.fixture
def restored(program, store):
    """Treats the store as if its database's own tools had just restored it."""

    def start_again(bida):
        bida.kill()
        arguments = ["restore", "--in-place", "--store", store.url]
        until(lambda: run_program(program, *arguments).returncode == 0)
        return bida.start()

    return start_again


def sent_texts(peer):
    return [call.json["content"] for call in peer.calls]


def test_what_may_have_been_sent_stops_and_the_rest_goes_on(start, peer, restored):
    peer.answers(HANG, Answer())
    bida = start(providers=[gateway("main", peer, timeout="1m", hook_secret=HOOK_SECRET)])
    fallback = [{"channel": "inbox", "to": "u1"}]
    running = bida.send("running", on_unknown="retry", fallback=fallback)
    peer.await_calls(1)
    bida.post("/v1/providers/main/pause").expect(200)
    due = bida.send("due", on_unknown="retry", fallback=fallback)
    later = bida.send("later", delay="1h")
    promotion = bida.send("promotion", kind="promotion", delay="1h")
    job, leased = bida.put(queue="other"), bida.put() and bida.lease_one(lease=1)
    began = time.time()

    restored(bida).post("/v1/providers/main/resume").expect(200)
    assert bida.send("new", wait=20)["state"] == "sent"
    states = [bida.message(each)["state"] for each in (running, due, later, promotion)]
    assert states == ["unknown", "unknown", "queued", "held"]
    assert sent_texts(peer) == ["running", "new"] and len(bida.items("/v1/messages")) == 5
    assert (bida.lease_one("other")["id"], bida.lease_one()["id"]) == (job["id"], leased["id"])
    assert audit(bida)["findings"] == []

    [alert] = bida.items("/v1/alerts?type=restored")
    lost_from, lost_until = [seconds(word) for word in alert["detail"].split() if "Z" in word]
    assert began - 60 < lost_from < began < lost_until < time.time()
    assert "2 unknown messages, 1 held promotions" in alert["detail"]
    assert "opt-outs" in alert["detail"] and alert["detail"] in bida.cli("status").stdout

    bida.post(f"/v1/messages/{due['id']}/retry", {}).expect(200)
    bida.await_state(due, "sent")
    [command] = re.findall(r"`bida (retry --messages .*?)`", (ROOT / "docs/backups.md").read_text())
    assert bida.cli(*shlex.split(command)).stdout.startswith("retried 1")
    released = bida.message(promotion)
    assert (released["state"], released["run_at"]) == ("queued", promotion["run_at"])

    bida.restart()
    assert bida.message(promotion)["state"] == "queued"
    assert len(bida.items("/v1/alerts?type=restored")) == 1


@pytest.mark.one_store
def test_a_late_receipt_settles_a_message_that_was_stopped(start, peer, restored):
    bida = start(providers=[gateway("main", peer, hook_secret=HOOK_SECRET)], options=["--paused"])
    message = bida.send()
    restored(bida)

    receipt = {"id": message["id"], "status": "delivered"}
    bida.post(f"/v1/hooks/main/{HOOK_SECRET}", receipt).expect(200)
    assert bida.message(message)["state"] == "delivered" and audit(bida)["findings"] == []


def test_an_open_packet_is_frozen_until_an_admin_decides(start, restored):
    bida = start(tokens=TOKENS)
    admin, site = bida.client("admin"), bida.client("site")
    resumed, refunded, settled = (Packet(admin, name=name, payout_queue="pay") for name in "abc")
    [won] = resumed.win("first")
    bida.options = ["--paused"]
    bida.restart()
    expiring = Packet(admin, name="d", payout_queue="pay", expires_in=0.1)
    bida.options = []
    restored(bida)

    marker = Packet(admin, name="new", expires_in=0.1)
    until(lambda: marker.seen["state"] == "expired")
    assert (expiring.seen["state"], expiring.seen["remaining_count"]) == ("frozen", 10)
    assert resumed.claim("second", CHINESE).refused(409, "frozen")["message"]
    assert resumed.claim("first").expect(200) == won
    site.post(f"{refunded.path}/close").refused(409, "frozen")
    site.post(f"{resumed.path}/resume").refused(403, "forbidden")
    assert [pay["type"] for pay in payouts(admin).values()] == ["claim"]
    assert audit(admin)["findings"] == []

    for packet in resumed, expiring:
        admin.post(f"{packet.path}/resume", {"reason": "checked"}).expect(200)
    resumed.win("second")
    admin.post(f"{resumed.path}/close", {"refund": False}).refused(409, "wrong_state")
    refunded.close()
    assert bida.cli("packet", "close", "c", "--no-refund", BIDA_TOKEN="admin").returncode == 0
    until(lambda: expiring.seen["state"] == "expired")

    refunds = [pay["packet"] for pay in payouts(admin).values() if pay["type"] == "refund"]
    assert sorted(refunds) == ["b", "d"] and settled.seen["state"] == "expired"
    assert "has ended" in bida.cli("packet", "resume", "c", BIDA_TOKEN="admin").stderr
    assert audit(admin)["findings"] == []


def test_campaigns_pause_and_steps_behind_a_job_do_not_send_again(start_sms, peer, restored):
    bida = start_sms()
    bida.template("sale", text="Hi {{name}}", kind="promotion")
    sending, scheduled = Campaign(bida, long_list(50)), Campaign(bida, name="later")
    draft = Campaign(bida, name="draft")
    sending.do("start", rate=0.001).expect(200)
    scheduled.do("start", run_at=int(time.time()) + 3600).expect(200)
    until(lambda: sending.seen()["progress"]["sent"] == 1)
    charge = {"step": "charge", "payload": 1}
    tell = {"step": "tell", "after": ["charge"], "to": PHONE, "text": "charged"}
    order = {"queue": "q", "jobs": [charge], "messages": [tell]}
    batch = bida.post("/v1/batches", order).expect(201)

    restored(bida).report("ack", bida.lease_one()).expect(200)
    for campaign in sending, scheduled:
        assert campaign.seen()["state"] == "paused" and "restored" in campaign.seen()["error"]
    assert draft.seen()["state"] == "ready" and "may have been started" in draft.seen()["error"]
    assert bida.send("new", wait=20)["state"] == "sent"
    assert sent_texts(peer) == ["Hi n0", "new"] and audit(bida)["findings"] == []
    assert "2 paused campaigns" in bida.get("/v1/status").json["restored"]
    assert scheduled.do("resume").expect(200)["state"] == "scheduled"

    [told] = bida.items("/v1/messages?state=unknown")
    confirmed = {"reason": "checked", "idempotency_checked": True}
    bida.post(f"/v1/messages/{told['id']}/retry", confirmed).expect(200)
    assert bida.ended_batch(batch)["state"] == "succeeded"


@pytest.mark.one_store
def test_a_retry_of_its_parent_does_not_send_a_stopped_message(start_sms, peer, restored):
    bida = start_sms()
    tell = {"step": "tell", "after": ["charge"], "to": PHONE, "text": "charged"}
    order = {"queue": "q", "jobs": [{"step": "charge", "payload": 1}], "messages": [tell]}
    bida.post("/v1/batches", order).expect(201)
    failed = restored(bida).report("fail", bida.lease_one(), **{"class": "permanent"}).expect(200)

    confirmed = {"reason": "mended", "idempotency_checked": True}
    bida.post(f"/v1/jobs/{failed['id']}/retry", confirmed).expect(200)
    bida.report("ack", bida.lease_one()).expect(200)
    assert bida.send("new", wait=20)["state"] == "sent" and sent_texts(peer) == ["new"]
    assert len(bida.items("/v1/messages?state=unknown")) == 1 and audit(bida)["findings"] == []


def test_a_refund_and_a_callback_that_are_made_again_keep_their_ids(start_on, new_store):
    original, copy = start_on(new_store("sqlite")), new_store("sqlite")
    Packet(original, payout_queue="pay")
    original.batch([1], then={"queue": "callbacks"})
    assert original.cli("backup", copy.path).returncode == 0

    def ids_after_finishing(bida):
        bida.post("/v1/packets/p1/close").expect(200)
        bida.report("ack", bida.lease_one()).expect(200)
        return bida.lease_one("pay")["id"], bida.lease_one("callbacks")["id"]

    assert ids_after_finishing(original) == ids_after_finishing(start_on(copy))


def test_a_parcels_event_from_before_the_restore_tells_nobody_by_itself(start_sms, peer, restored):
    bida = start_sms()
    add_carrier(bida)
    parcel = Parcel(bida).register(notify=[{"to": PHONE}])
    restored(bida)

    path = f"{parcel.path}/events"
    bida.post(path, {"code": 101, "at": time.time() - 60}).expect(200, 201)
    [repeat] = bida.items("/v1/messages")
    bida.post(path, {"code": 200, "at": time.time() + 1}).expect(200, 201)
    assert repeat["state"] == "unknown" and "签收" in peer.await_calls(1)[0].json["content"]
    assert len(peer.calls) == 1 and audit(bida)["findings"] == []


def test_buffered_records_wait_among_the_rejects(start, restored):
    bida = start(collectors=[{"name": "calls", "sink": {"queue": "q"}}])
    bida.post("/v1/collectors/calls/records", [{"data": {"n": n}} for n in range(3)]).expect(201)
    restored(bida).post("/v1/collectors/calls/records", {"data": {"n": 3}}).expect(201)

    bida.post("/v1/collectors/calls/flush").expect(200)
    assert bida.lease_one()["payload"] == [{"n": 3}]
    [alert] = bida.items("/v1/alerts")
    assert "3 rejected records" in alert["detail"]
    assert bida.post("/v1/collectors/calls/rejects/retry").json["count"] == 3
    bida.post("/v1/collectors/calls/flush").expect(200)
    assert len(bida.lease_one()["payload"]) == 3


def test_codes_and_sign_ins_end_and_schedules_skip_the_lost_span(start, peer, restored):
    bida = start(tokens=TOKENS, providers=[gateway("main", peer)], options=["--paused"])
    admin = bida.client("admin")
    browser = signed_in(admin, "wang", "admin")
    admin.post("/v1/verifications", {"to": phone(1), "ip": "203.0.113.7"}).expect(201)
    terms = {"queue": "q", "every": 1, "missed": "all", "overlap": "allow"}
    made = admin.call("PUT", "/v1/schedules/report", terms).expect(201)
    until(lambda: time.time() > seconds(made["next_runs"][0]))
    bida.options, stopped = [], time.time()
    restored(bida)

    assert browser.get("/v1/jobs").status == 401
    admin.post("/v1/verifications/check", {"to": phone(1), "code": "123456"}).expect(410)
    assert seconds(admin.lease_one()["scheduled_for"]) > stopped
    history = admin.get("/v1/schedules/report").json["history"]
    assert "missed" in [entry["outcome"] for entry in history]


def test_a_backups_file_knows_what_it_is_in_any_store(
    start_on, new_store, program, store_kind, tmp_path
):
    original = start_on(new_store("sqlite"), options=["--paused"])
    original.post("/v1/messages", [{"to": phone(n), "text": "Hi"} for n in range(1000)]).expect(201)
    saved = tmp_path / "saved.db"
    assert original.cli("backup", saved).returncode == 0

    store = SimpleNamespace(url=f"sqlite:{saved}")
    if store_kind != "sqlite":
        store = new_store(store_kind)
        arguments = ["restore", "--from", saved, "--store", store.url]
        assert run_program(program, *arguments, cwd=tmp_path).returncode == 0
        assert "not empty" in run_program(program, *arguments, cwd=tmp_path).stderr
    nodes = [start_on(store, waits=False) for _ in range(1 if store_kind == "sqlite" else 2)]

    for node in nodes:
        assert node.await_ready().get("/v1/messages/counts").json["counts"]["unknown"] == 1000
        [alert] = node.items("/v1/alerts?type=restored")
        assert "1000 unknown messages" in alert["detail"]


@pytest.mark.new_store
def test_only_a_store_that_is_not_in_use_can_be_marked(start, program, store):
    arguments = ["restore", "--in-place", "--store", store.url]
    assert run_program(program, *arguments).returncode == 1
    bida = start()

    assert "in use" in run_program(program, *arguments).stderr
    bida.restart()
    assert "restored" not in bida.get("/v1/status").json
