"""What bida says to systemd, and the sockets that it gets from it."""
import http.client
import json
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.beanstalk import BeanstalkClient
from support.server import Reply, free_port
from support.service_manager import ServiceManager
from support.waiting import until

pytestmark = pytest.mark.one_store


@pytest.fixture
def manager(tmp_path_factory):
    with ServiceManager(tmp_path_factory.mktemp("run") / "notify") as running:
        yield running


def fresh_request(port, path, body):
    """As PHP-FPM makes it, with a new connection, and with no second try."""
    connection = http.client.HTTPConnection("127.0.0.1", port, 60)
    connection.request("POST", path, json.dumps(body).encode())
    try:
        return Reply(connection.getresponse()).expect(200, 201)
    finally:
        connection.close()


@pytest.mark.slow
def test_ten_restarts_refuse_no_connection_and_fail_no_job(manager, start):
    port, posted, is_done = free_port(), [], threading.Event()
    bida = start(manager=manager, listen=f"127.0.0.1:{port}")

    def post_and_work():
        while not is_done.is_set():
            job = {"payload": uuid.uuid4().hex, "retry": {"max_attempts": 1}}
            posted.append(fresh_request(port, "/v1/queues/q/jobs", job)["id"])
            for item in fresh_request(port, "/v1/queues/q/leases", {"wait": 0.05})["items"]:
                fresh_request(port, f"/v1/jobs/{item['id']}/ack", {"token": item["token"]})

    with ThreadPoolExecutor() as pool:
        load = [pool.submit(post_and_work) for _ in range(4)]
        try:
            for _ in range(10):
                count = len(posted)
                until(lambda: len(posted) > count + 5 or any(task.done() for task in load))
                bida.restart()
        finally:
            is_done.set()
    assert [task.result() for task in load] == [None] * 4

    bida.ack_all(bida.lease(max=1000))
    assert bida.counts() == {"succeeded": len(posted)}
    until(lambda: manager.notices.count("READY=1") == 11)


def test_each_listener_outlives_a_crash_and_follows_its_setting(manager, start):
    api, public, beanstalk, moved = (free_port() for _ in range(4))
    tokens = [{"name": "site", "token": "a-token-that-is-long", "role": "app"}]
    bida = start(
        manager=manager,
        tokens=tokens,
        listen=f"127.0.0.1:{api}",
        public_listen=f"127.0.0.1:{public}",
        beanstalk={"listen": f"127.0.0.1:{beanstalk}"},
    )
    until(lambda: len(manager.sockets) == 3)
    bida.kill()
    early = BeanstalkClient(beanstalk)
    socket.create_connection(("127.0.0.1", public)).close()
    bida.start()
    assert early.say("put 1 0 60 1", b"x").startswith("INSERTED")
    early.close()

    bida.restart(public_listen=f"127.0.0.1:{moved}")
    until(lambda: sorted(manager.sockets) == sorted(f"port-{n}" for n in (api, beanstalk, moved)))


def test_a_socket_unit_starts_the_server(start):
    place = f"127.0.0.1:{free_port()}"
    bida = start(listen=place)
    bida.stop()
    bida.prefix = ["systemd-socket-activate", "--setenv=ASAN_OPTIONS", f"--listen={place}"]
    bida.launch()
    until(lambda: "Listening on" in bida.log)

    assert fresh_request(bida.port, "/v1/queues/q/jobs", {"payload": 1})["state"] == "waiting"


def test_the_watchdog_hears_from_a_server_only_while_its_engine_runs(manager, start, store):
    bida = start(manager=manager, env={"WATCHDOG_USEC": "200000"})
    until(lambda: manager.notices.count("WATCHDOG=1") >= 3)

    with closing(store.connect()) as other:
        other.execute("PRAGMA busy_timeout = 20000")
        other.execute("BEGIN IMMEDIATE")  # The engine then waits for two seconds at a time.
        until(lambda: bida.get("/healthz").status == 503)
        count = manager.notices.count("WATCHDOG=1")
        bida.post("/v1/queues/q/jobs", {"payload": 1}).refused(503, "unavailable")
        assert manager.notices.count("WATCHDOG=1") <= count + 3
    until(lambda: manager.notices.count("WATCHDOG=1") > count + 6)
