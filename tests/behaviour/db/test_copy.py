import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest

from support.campaigns import Campaign
from support.packets import Packet, audit
from support.peer import HANG, Answer
from support.server import free_port, run_program
from support.stores import PASSWORD
from support.staff import signed_in
from support.tracking import Parcel, add_carrier
from support.vendors import HOOK_SECRET, Tencent
from support.waiting import until
from support.wechat import add_template, send

pytestmark = pytest.mark.shared

TENCENT_OK = {"Code": "Ok", "SerialNo": "1"}
TRICKY = "A a 😀 ' \\ ? {lock} \n"


@pytest.fixture
def copy(program):
    return lambda source, target: run_program(
        program, "copy", "--from", source.url, "--to", target.url
    )


def snapshot(bida):
    queues = [{**queue, "oldest_due_age": 0} for queue in bida.items("/v1/queues")]
    lists = [bida.items(f"/v1/{name}") for name in ["jobs", "messages", "actions"]]
    return queues, lists, bida.get("/v1/messages/counts").json


def make_work_in_every_state(bida, peer):
    peer.answers(Answer(), Answer(400), Answer(400, {"error_class": "content"}), HANG, Answer())
    states = [bida.send(TRICKY, on_unknown="hold", wait=20)["state"] for _ in range(4)]
    assert states == ["sent", "failed", "held", "unknown"]
    bida.send(delay="1h")

    bida.dead_letter(reference=TRICKY)
    bida.put(key="done")
    bida.report("ack", bida.lease_one())
    bida.post(f"/v1/jobs/{bida.put()['id']}/cancel", {"reason": TRICKY})
    bida.put("running")
    running = bida.lease_one(lease="1h")

    for key in ["A", "a", "a ", TRICKY]:
        bida.put(key, key=key)
    bida.put(delay="365d")
    bida.post("/v1/queues/paused/pause")
    bida.put_many(4500, queue="paused")
    for _ in range(6):
        bida.put("长" * 690_000, queue="large")
    return running


def test_work_in_every_state_is_copied_there_and_back_and_carries_on(
    start_on, new_store, store, peer, copy
):
    settings = {"providers": [{"type": "http", "url": peer.url, "timeout": 1}]}
    first, last = new_store("sqlite"), new_store("sqlite")
    bida = start_on(first, **settings)
    running = make_work_in_every_state(bida, peer)
    before = snapshot(bida)
    bida.stop()

    start_on(store).stop()  # a store that has only been tried out is still empty
    done = copy(first, store)
    assert done.returncode == 0, done.stderr
    assert "verifying" in done.stderr and "100%" in done.stderr

    bida = start_on(store, **settings)
    assert snapshot(bida) == before
    bida.report("ack", running).expect(200)
    bida.post("/v1/queues/q/jobs", {"payload": 1, "key": "done"}).expect(200)
    assert [item["payload"] for item in bida.lease(max=9)] == ["A", "a", "a ", TRICKY]
    assert bida.lease("paused") == []
    assert int(bida.put()["id"]) > int(before[1][0][0]["id"])
    assert bida.post("/v1/messages/retry").json["count"] == 1
    until(lambda: bida.get("/v1/messages/counts").json["counts"]["sent"] == 2)

    before = snapshot(bida)
    bida.stop()
    assert copy(store, last).returncode == 0
    assert snapshot(start_on(last, **settings)) == before


def test_a_copy_goes_from_one_kind_of_server_to_the_other(bida, store, new_store, start_on, copy):
    target = new_store("mariadb" if store.server.scheme == "postgres" else "postgres")
    for key in ["B", "a", "A", "a ", "é"]:
        bida.put(key=key, queue=key[0].replace("é", "_"))
    before = snapshot(bida)
    bida.stop()

    assert copy(store, target).returncode == 0
    assert snapshot(start_on(target)) == before


@pytest.mark.across_features
def test_every_table_but_the_bookkeeping_is_copied(
    start, peer, wechat, store, store_kind, new_store, copy
):
    outbox = new_store(store_kind)
    bida = start(
        providers=[
            {"type": "http", "url": peer.url},
            Tencent.settings_at(peer.url),
            wechat.provider(),
        ],
        queues=[{"name": "down", "url": f"http://127.0.0.1:{free_port()}/"}],
        messages={"caps": [{"max": 9, "per": "1d"}]},
        events=[{"queue": "events", "types": "message.sent"}],
        collectors=[{"name": "c", "sink": {"queue": "groups"}}],
        sources=[{"type": "outbox", "url": outbox.url}],
        alert_thresholds={"check_every": 1},
    )
    peer.answers(Answer(401), Answer(200, {"Response": {"SendStatusSet": [TENCENT_OK]}}))
    target = new_store("sqlite")
    bida.post(f"/v1/jobs/{bida.put('x' * 5000, key='k')['id']}/cancel")
    bida.post("/v1/collectors/c/records", {"data": {}}).expect(201)
    until(lambda: bida.items("/v1/sources")[0]["state"] == "running")
    outbox.sql("INSERT INTO bida_outbox (path) VALUES ('/nowhere')")
    until(lambda: bida.items("/v1/sources/outbox/rejects"))
    bida.put_many(20, queue="down")
    bida.put(queue="ordered", group="g", unique="u", tags=["t"])
    steps = [{"step": "a", "payload": 1}, {"after": "a", "payload": 2}]
    bida.post("/v1/batches", {"queue": "steps", "jobs": steps}).expect(201)
    bida.report("ack", bida.lease_one("steps"), result=1).expect(200)
    bida.call("PUT", "/v1/schedules/s", {"every": "1h", "queue": "q"}).expect(201)
    bida.put(run_at=int(time.time()) + 3600, group="later")
    bida.get("/v1/recipients/https%3A%2F%2Fexample.com%2F/secret").expect(200)
    add_carrier(bida)
    Parcel(bida).register()
    bida.batch([1], queue="sync", then={"queue": "done"})
    bida.batch([1], queue="failing")
    bida.report("fail", bida.lease_one("failing"), **{"class": "permanent"}).expect(200)
    bida.template("t", text="hi", providers={"tencent": {"id": "1"}})
    bida.template("login", providers={"tencent": {"id": "2"}})
    bida.send(None, template="t", topic="news", wait=20)
    add_template(bida)
    send(bida, wait=20)
    started = bida.post(
        "/v1/verifications", {"to": "13700137000", "ip": "::1", "template": "login"}
    )
    bida.await_state({"id": started.expect(201)["message"]}, "sent")
    bida.post(f"/v1/hooks/tencent/{HOOK_SECRET}", {"mobile": "13700137000", "text": "?"}).expect(
        200
    )
    bida.send(None, template="t", fallback=[{"to": "13600136000"}], delay="1h")
    bida.post("/v1/files", bytes(range(256))).expect(201)
    bida.call("PUT", "/v1/suppressions/13900139000").expect(201)
    bida.call("PUT", "/v1/blocks/user/7").expect(201)
    Packet(bida).win("a")
    audit(bida)
    Campaign(bida, template="t")
    signed_in(bida, "li", "admin")
    until(lambda: store.sql("SELECT taken_at FROM bida_samples"))
    bida.stop()
    store.sql("INSERT INTO bida_deliveries VALUES ('default calls 1', 1, '')")  # as from RabbitMQ
    store.sql("INSERT INTO bida_restores (id, lost_from) VALUES (1, 1)")
    assert copy(store, target).returncode == 0

    for [table] in store.sql(store.server.tables_sql):
        count = f"SELECT COUNT(*) FROM {table}"
        if table not in ["bida_bells", "bida_moves", "bida_nodes"]:
            assert target.sql(count) == store.sql(count) != [(0,)], table


def test_a_store_that_was_copied_does_not_start_or_get_copied_again(
    start_on, store, new_store, copy
):
    file = new_store("sqlite")
    for source, target in [(file, store), (store, new_store("sqlite"))]:
        bida = start_on(source)
        bida.put()
        bida.stop()
        assert copy(source, target).returncode == 0

        started = bida.cli("serve", "--config", bida.folder / "bida.yaml")
        for refused in [started, copy(source, new_store("sqlite"))]:
            assert (refused.returncode, "was copied to" in refused.stderr) == (1, True)
            assert quote(PASSWORD, safe="") not in refused.stderr

    file.sql("DELETE FROM bida_moves")
    assert len(start_on(file).items("/v1/jobs")) == 1


def test_a_store_that_is_running_missing_or_not_empty_is_refused(
    bida, store, new_store, start_on, copy
):
    def refusal(source, target):
        done = copy(source, target)
        assert done.returncode == 1
        return done.stderr

    file = new_store("sqlite")
    assert "No such file" in refusal(file, store)
    assert "in use by another bida" in refusal(store, file)

    other = start_on(file)
    other.put()
    assert "in use by another bida" in refusal(file, store)
    other.stop()
    assert "in use by another bida" in refusal(file, store)

    job = bida.put()
    bida.stop()
    assert "not empty" in refusal(file, store)
    assert "same store" in refusal(store, store)
    assert bida.start().items("/v1/jobs") == [job]


def test_a_copy_that_differs_is_reported_and_leaves_the_target_empty(
    bida, store, new_store, start_on, copy
):
    target = new_store("sqlite")
    start_on(target).stop()
    target.sql(
        "CREATE TRIGGER damage AFTER INSERT ON bida_jobs"
        " BEGIN UPDATE bida_jobs SET priority = 7 WHERE id = NEW.id; END"
    )
    bida.put()
    bida.stop()
    done = copy(store, target)

    assert (done.returncode, "bida_jobs differs" in done.stderr) == (1, True)
    assert target.sql("SELECT id FROM bida_jobs WHERE tenant <> '@system'") == []
    assert len(bida.start().items("/v1/jobs")) == 1


def test_a_node_does_not_start_on_a_store_that_is_being_copied(bida, store, new_store, copy):
    bida.stop()
    with closing(store.connect()) as other_program, ThreadPoolExecutor() as pool:
        other_program.cursor().execute("BEGIN")
        other_program.cursor().execute(store.server.lock_table_sql.format("bida_messages"))
        target = new_store("sqlite")
        copying = pool.submit(copy, store, target)  # held up by that lock
        until(target.path.exists)

        refused = bida.cli("serve", "--config", bida.folder / "bida.yaml")
        other_program.cursor().execute(store.server.unlock_table_sql)
        assert (refused.returncode, "bida copy is using it" in refused.stderr) == (1, True)
        assert copying.result().returncode == 0
