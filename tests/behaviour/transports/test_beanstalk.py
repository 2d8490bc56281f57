"""What is bida's own in the beanstalk protocol. test_beanstalk_compared.py has what is not."""
import base64
import re
import signal
import socket
import stat
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalk_port, beanstalk_ports
from support.server import run_program
from support.waiting import until

LARGEST = 4 * 1024 * 1024


@pytest.fixture
def bida(start):
    return start(beanstalk=ON_LOOPBACK)


@pytest.fixture
def dial(bida):
    dialled = []

    def connect():
        dialled.append(BeanstalkClient(beanstalk_port(bida)))
        return dialled[-1]

    yield connect
    for stalk in dialled:
        stalk.close()


@pytest.fixture
def stalk(dial):
    return dial()


def await_waiting(stalk, count):
    until(lambda: stalk.stats("stats")["current-waiting"] == count)


def test_a_tube_is_a_queue_and_a_buried_job_is_a_dead_letter(bida, stalk):
    posted = bida.put({"order": 7}, "default", priority=5)
    assert stalk.reserve() == (int(posted["id"]), b'{"order": 7}')
    assert stalk.say(f"bury {posted['id']} 9") == "BURIED"

    job = bida.job(posted)
    assert (job["state"], job["priority"], job["error"]) == ("failed", 9, "buried by its worker")
    bida.post(f"/v1/jobs/{posted['id']}/retry", {"reason": "fixed"}).expect(200)
    assert stalk.reserve()[0] == int(posted["id"])
    assert stalk.say(f"delete {posted['id']}") == "DELETED"
    bida.get(f"/v1/jobs/{posted['id']}").refused(404, "not_found")

    bida.dead_letter("default")
    assert stalk.say("kick 10") == "KICKED 1"
    assert bida.counts("default") == {"waiting": 1}
    assert bida.post("/v1/audits", {}).json["ok"]


@pytest.mark.parametrize("body", [b"", b"\xff\x00\r\n", b"plain", b"\xef\xbb\xbf{}"])
def test_a_body_that_is_not_json_is_shown_as_base64(bida, stalk, body):
    number = stalk.put(body)
    for seen in bida.job({"id": number}), (item := bida.lease_one("default")):
        assert "payload" not in seen and base64.b64decode(seen["payload_base64"]) == body

    bida.report("fail", item, **{"class": "permanent"}).expect(200)
    retried = bida.post(f"/v1/jobs/{number}/retry", {"payload": [1]}).expect(200)
    assert retried["payload"] == bida.job(retried)["payload"] == [1]


def test_a_put_to_a_pushed_queue_is_pushed_and_never_reserved(start, peer):
    queue = {"name": "default", "url": peer.url}
    stalk = BeanstalkClient(beanstalk_port(start(beanstalk=ON_LOOPBACK, queues=[queue])))
    delayed = stalk.put(delay=100)
    assert stalk.say(f"reserve-job {delayed}") == "NOT_FOUND"
    stalk.put(b'{"a": 1}\n')
    assert stalk.say("reserve-with-timeout 0") == "TIMED_OUT"
    assert peer.await_calls(1)[0].json["payload"] == {"a": 1}


def test_no_attempt_limit_applies_and_reserves_survive_a_crash(bida, dial):
    stalk = dial()
    number = stalk.put(ttr=2)
    for _ in range(6):
        stalk.reserve()
        assert stalk.say(f"release {number} 1024 0") == "RELEASED"
    stalk.reserve()

    bida.kill()
    bida.start()
    stalk = dial()
    assert stalk.reserve() == (number, b"job")
    assert stalk.job(number, "reserves", "releases") == [8, 6]


def test_deleting_leaves_a_record_where_something_counts_on_it(bida, stalk):
    batch = bida.batch([1, 2], "default")
    keyed = bida.put(3, "default", key="once")
    first, _ = stalk.reserve()
    assert stalk.say(f"bury {first} 0") == "BURIED"
    assert [stalk.say("kick 1"), stalk.say(f"kick-job {first}")] == ["KICKED 0", "NOT_FOUND"]
    delayed = stalk.put(delay=100)
    assert [stalk.say("kick 9"), stalk.say(f"delete {delayed}")] == ["KICKED 1", "DELETED"]

    bida.retry_batch(batch).expect(200)
    for _ in range(3):
        assert stalk.say(f"delete {stalk.reserve()[0]}") == "DELETED"
    assert bida.ended_batch(batch)["state"] == bida.job(keyed)["state"] == "succeeded"
    assert stalk.say(f"peek {keyed['id']}") == "NOT_FOUND"

    waiting = bida.put(4, "default", key="twice")
    assert stalk.say(f"delete {waiting['id']}") == "DELETED"
    assert bida.job(waiting)["state"] == "cancelled"


@pytest.mark.across_features
def test_a_payout_is_deleted_only_by_the_worker_that_holds_it(bida, stalk):
    terms = {"sender": "shop", "amount": 100, "count": 1, "payout_queue": "default"}
    bida.call("PUT", "/v1/packets/p", terms).expect(201)
    bida.post("/v1/packets/p/claims", {"user": "u"}).expect(201)

    number = int(stalk.say("peek-ready").split()[1])
    assert stalk.say(f"delete {number}") == "NOT_FOUND"
    stalk.reserve()
    assert stalk.say(f"delete {number}") == "DELETED"
    assert bida.post("/v1/audits", {}).json["ok"]


def test_a_listener_sees_only_the_queues_of_its_tenant(start):
    bida = start(beanstalk=[ON_LOOPBACK, {**ON_LOOPBACK, "tenant": "other"}])
    own, foreign = map(BeanstalkClient, beanstalk_ports(bida))
    own.say("use private")
    number, text = own.put(delay=100), bida.send(delay=100)["id"]

    for verb in "peek", "stats-job", "delete", "kick-job", "reserve-job":
        assert foreign.say(f"{verb} {number}") == own.say(f"{verb} {text}") == "NOT_FOUND"
    assert foreign.stats("list-tubes") == ["default"]
    assert own.stats("list-tubes") == ["default", "private"]


def test_a_waiting_reserve_is_woken_from_any_tube_and_over_http(bida, stalk, dial):
    worker = dial()
    worker.say("watch q")
    worker.send("reserve")
    await_waiting(stalk, 1)
    posted = bida.put("hello")
    assert worker.receive() == (f"RESERVED {posted['id']} 7", b'"hello"')


def test_a_worker_that_hung_up_while_waiting_gets_no_job(stalk, dial):
    worker = dial()
    worker.send("reserve")
    await_waiting(stalk, 1)
    worker.close()
    await_waiting(stalk, 0)
    assert stalk.job(stalk.put(), "state", "reserves") == ["ready", 0]


@pytest.mark.one_store
def test_a_half_closed_connection_gets_all_its_replies(stalk):
    stalk.socket.sendall(b"put 0 0 9 1\r\na\r\n" * 50 + b"watch e\r\nignore default\r\nreserve\r\n")
    stalk.socket.shutdown(socket.SHUT_WR)
    words = [line.split()[0] for line in stalk.file]
    assert words == [b"INSERTED"] * 50 + [b"WATCHING"] * 2 + [b"TIMED_OUT"]


@pytest.mark.one_store
def test_large_replies_wait_for_a_client_that_reads_late(stalk, dial):
    body = bytes(range(256)) * (LARGEST // 256)
    number = stalk.put(body)
    assert stalk.say(f"put 0 0 9 {LARGEST + 1}", body + b"x") == "JOB_TOO_BIG"

    stalk.socket.sendall(f"peek {number}\r\n".encode() * 8)
    assert dial().job(number, "state") == ["ready"]
    assert all(stalk.receive()[1] == body for _ in range(8))
    stalk.socket.sendall(f"peek {number}\r\n".encode() * 8)  # and it never reads these


@pytest.mark.one_store
def test_bodies_that_are_arriving_have_a_budget(stalk, dial):
    slow = [dial() for _ in range(64)]
    for other in slow:
        assert other.say(f"use a:b\r\nput 0 0 9 {LARGEST}") == "USING a:b"
    assert stalk.say(f"put 0 0 9 {LARGEST}", bytes(LARGEST)) == "OUT_OF_MEMORY"

    assert slow[0].say(bytes(LARGEST)).startswith("INSERTED")
    stalk.put(bytes(LARGEST))


def test_a_queue_keeps_its_concurrency(start):
    port = beanstalk_port(
        start(beanstalk=ON_LOOPBACK, queues=[{"name": "default", "concurrency": 1}])
    )
    first, second = BeanstalkClient(port), BeanstalkClient(port)
    numbers = [first.put(), first.put()]
    first.reserve()
    second.send("reserve")
    await_waiting(first, 1)
    first.say(f"delete {numbers[0]}")
    assert second.receive()[0] == f"RESERVED {numbers[1]} 3"
    second.close()


def test_a_pause_holds_for_http_too_and_ends_by_itself(bida, stalk):
    stalk.put()
    assert stalk.say("pause-tube default 100") == "PAUSED"
    queue = bida.get("/v1/queues/default").json
    assert queue["paused"] and queue["paused_until"] and bida.lease("default") == []
    assert not bida.post("/v1/queues/default/resume").expect(200)["paused"]

    began = time.monotonic()
    stalk.say("pause-tube default 1")
    stalk.reserve()
    assert time.monotonic() - began >= 0.999


def test_a_kick_goes_on_past_one_commit(bida, stalk):
    bida.put_many(1300, "default", delay=100)
    assert stalk.say("kick 1200") == "KICKED 1200"
    stats = stalk.stats("stats-tube default")
    assert (stats["current-jobs-ready"], stats["current-jobs-delayed"]) == (1200, 100)


def test_polling_an_empty_tube_writes_nothing(start_on, new_store):
    store = new_store("sqlite")
    stalk = BeanstalkClient(beanstalk_port(start_on(store, beanstalk=ON_LOOPBACK)))
    stalk.say(f"delete {stalk.put()}")

    before = store.bytes_on_disk()
    for _ in range(200):
        for line in "watch idle", "list-tubes-watched", "reserve-with-timeout 0", "ignore idle":
            stalk.say(line)
    assert store.bytes_on_disk() - before < 100_000  # a page for each poll would be 800 kB


def test_sigusr1_refuses_puts_and_lets_workers_finish(bida, stalk):
    number = stalk.put()
    bida.process.send_signal(signal.SIGUSR1)
    until(lambda: stalk.stats("stats")["draining"] == "true")
    assert stalk.say("put 0 0 9 1", b"a") == "DRAINING"
    assert stalk.reserve()[0] == number


def test_a_stop_waits_for_the_worker_of_a_reserved_job(bida, stalk, dial):
    number, idle = stalk.put(), dial()
    stalk.reserve()
    idle.send("reserve")
    await_waiting(dial(), 1)

    with ThreadPoolExecutor() as pool:
        stopped = pool.submit(bida.stop)
        until(lambda: "stopping" in bida.log)
        stalk.put()  # which nobody may begin now
        assert stalk.say(f"delete {number}") == "DELETED"
        assert (stopped.result(), idle.receive()) == (0, ("", None))


@pytest.mark.one_store
def test_pheanstalk_5_can_read_the_list_of_tubes_and_the_servers_id(bida, stalk):
    """It refuses a name with a colon, and takes a bare id such as 12e45 for a number."""
    bida.put(queue="shop:orders")
    bida.put(queue="plain")

    assert stalk.stats("list-tubes") == ["default", "plain"]
    assert re.fullmatch(r'"\w+"', stalk.stats("stats")["id"])


@pytest.mark.one_store
def test_a_browsers_post_runs_no_command(stalk, dial):
    stalk.socket.sendall(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\nput 0 0 9 1\r\na\r\n")
    assert list(stalk.file) == [b"UNKNOWN_COMMAND\r\n"]
    assert dial().say("peek-ready") == "NOT_FOUND"


def test_a_connection_watches_a_thousand_tubes_at_most(stalk):
    replies = [stalk.say(f"watch t{number}") for number in range(1000)]
    assert replies[-2:] == ["WATCHING 1000", "OUT_OF_MEMORY"]
    assert stalk.put() == stalk.reserve()[0]


def test_only_listed_peers_are_served_and_only_so_many(start_on, new_store):
    listener = {**ON_LOOPBACK, "allow": ["127.0.0.2/31"]}
    bida = start_on(new_store("sqlite"), beanstalk=listener, limits={"connections": 1})
    assert BeanstalkClient(beanstalk_port(bida)).receive() == ("", None)
    until(lambda: bida.metric("bida_beanstalk_connections") == 0)

    listed = BeanstalkClient(beanstalk_port(bida), ("127.0.0.3", 0))
    listed.put()
    assert BeanstalkClient(beanstalk_port(bida), ("127.0.0.3", 0)).receive() == ("", None)
    assert bida.metric("bida_beanstalk_refused_total") == 2


@pytest.mark.parametrize(
    "listener, complaint",
    [
        ("{listen: '0.0.0.0:11300'}", "the protocol has no password"),
        ("{listen: 11300}", "HOST:PORT"),
        ("{listen: 'unix:a', allow: 10.0.0.1}", "guarded by its permissions"),
        ("{tenant: a}", "listen"),
    ],
)
def test_bad_settings_are_refused_by_name(program, tmp_path, listener, complaint):
    (tmp_path / "bida.yaml").write_text(f"beanstalk: {listener}\n")
    done = run_program(program, "check", "--config", tmp_path / "bida.yaml")
    assert done.returncode == 1 and complaint in done.stderr


def test_a_unix_socket_is_served_again_after_a_crash_but_never_stolen(start_on, new_store, program):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stalk.sock"
        bida = start_on(new_store("sqlite"), beanstalk={"listen": f"unix:{path}"})
        number = BeanstalkClient(path).put()
        assert stat.S_IMODE(path.stat().st_mode) == 0o660

        options = ["--config", bida.folder / "bida.yaml", "--store", new_store("sqlite").url]
        assert "in use" in run_program(program, "serve", *options).stderr

        bida.kill()
        bida.start()
        assert BeanstalkClient(path).reserve()[0] == number
        assert bida.stop() == 0 and not path.exists()


@pytest.mark.shared
def test_workers_on_several_nodes_each_get_different_jobs(start_nodes):
    nodes = start_nodes(2, beanstalk=ON_LOOPBACK)

    def work(node):
        stalk, bodies = BeanstalkClient(beanstalk_port(node)), []
        stalk.say("watch q")
        for _ in range(50):
            number, body = stalk.reserve()
            assert stalk.say(f"delete {number}") == "DELETED"
            bodies.append(int(body))
        return bodies

    with ThreadPoolExecutor(8) as pool:
        done = pool.map(work, nodes * 4)
        nodes[0].put_many(400)
        assert sorted(sum(done, [])) == list(range(400))
    assert nodes[1].counts() == {}
