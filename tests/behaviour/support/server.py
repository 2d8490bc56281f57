"""The real program, running, and a client for its API."""
import http.client
import itertools
import json
import os
import random
import re
import signal
import socket
import subprocess
import threading
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import yaml

from .waiting import until

PHONE = "13800138000"

# So that no test depends on how fast the machine is.
PATIENT = {"overload": {"delay": "1h"}}

# A server that has tokens prints texts only if it is told to.
PRINTING = [{"type": "print"}]


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.raw = response.read()

    @property
    def json(self):
        return json.loads(self.raw)

    def expect(self, *statuses):
        assert self.status in statuses, self.raw
        return self.json

    def refused(self, status, code):
        problem = self.expect(status)
        assert self.headers["Content-Type"] == "application/problem+json"
        assert (problem["code"], problem["status"]) == (code, status)
        assert problem["detail"]
        return problem


class Poll:
    """A request for a lease that has been sent, on a connection of its own."""

    def __init__(self, server, queue, fields):
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port, 60)
        self.connection.request("POST", f"/v1/queues/{queue}/leases", json.dumps(fields).encode())

    def result(self):
        with closing(self.connection):
            return Reply(self.connection.getresponse()).expect(200)["items"]


class Client:
    """Keeps one connection for each thread that uses it."""

    def __init__(self, server, token=None):
        self.server = server
        self.token = token
        self.local = threading.local()

    def connection(self):
        if getattr(self.local, "run", None) != self.server.run:
            self.local.connection = http.client.HTTPConnection("127.0.0.1", self.server.port, 60)
            self.local.run = self.server.run
        return self.local.connection

    def call(self, method, path, body=None, headers=None):
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        headers = dict(headers or {})
        if self.token is not None:
            headers["Authorization"] = f"Bearer {self.token}"

        connection = self.connection()
        try:
            connection.request(method, path, body, headers)
            return Reply(connection.getresponse())
        except (OSError, http.client.HTTPException):
            connection.close()
            raise

    def get(self, path):
        return self.call("GET", path)

    def post(self, path, body=None, **headers):
        return self.call("POST", path, body, headers)

    def items(self, path):
        """Every item of a list, through all its pages."""
        found, cursor = [], ""
        while cursor is not None:
            page = self.get(f"{path}{'&' if '?' in path else '?'}limit=1000&cursor={cursor}")
            found += page.expect(200)["items"]
            cursor = page.json["next"]
        return found

    def items_of(self, path):
        """The items of a list that has no pages."""
        return self.get(path).expect(200)["items"]

    def put(self, payload=1, queue="q", **fields):
        return self.post(f"/v1/queues/{queue}/jobs", {"payload": payload, **fields}).expect(201)

    def put_many(self, count, queue="q", **fields):
        jobs = [{"payload": number, **fields} for number in range(count)]
        return self.post(f"/v1/queues/{queue}/jobs", jobs).expect(201)["items"]

    def lease(self, queue="q", **fields):
        return self.post(f"/v1/queues/{queue}/leases", fields).expect(200)["items"]

    def lease_one(self, queue="q", **fields):
        [item] = self.lease(queue, wait=20, **fields)
        return item

    def begin_poll(self, queue="q", **fields):
        """Returns a long poll that is waiting: a later one has been through the same code."""
        poll = Poll(self.server, queue, {"wait": 20, **fields})
        assert self.lease("marker") == []
        return poll

    def report(self, verb, item, **fields):
        return self.post(f"/v1/jobs/{item['id']}/{verb}", {"token": item["token"], **fields})

    def ack_all(self, items):
        acks = [{"id": item["id"], "token": item["token"]} for item in items]
        return self.post("/v1/acks", acks).expect(200)["items"]

    def dead_letter(self, queue="q", error_class="permanent", **fields):
        self.put(queue=queue, **fields)
        return self.report("fail", self.lease_one(queue), **{"class": error_class}).expect(200)

    def job(self, record):
        return self.get(f"/v1/jobs/{record['id']}").expect(200)

    def counts(self, queue="q"):
        """Without the states that have none."""
        counts = self.get(f"/v1/queues/{queue}").expect(200)["counts"]
        return {state: count for state, count in counts.items() if count}

    def send(self, text="Your order has shipped", to=PHONE, **fields):
        return self.post("/v1/messages", {"to": to, "text": text, **fields}).expect(201)

    def message(self, record):
        return self.get(f"/v1/messages/{record['id']}").expect(200)

    def settled_message(self, record):
        return until(lambda: (seen := self.message(record))["state"] != "queued" and seen)

    def await_state(self, message, state):
        return until(lambda: (seen := self.message(message))["state"] == state and seen)

    def template(self, name, **fields):
        return self.call("PUT", f"/v1/templates/{name}", fields).expect(200, 201)

    def provider(self, name):
        [found] = [entry for entry in self.items_of("/v1/providers") if entry["name"] == name]
        return found

    def settled_job(self, record):
        return until(lambda: (seen := self.job(record))["finished_at"] and seen)

    def batch(self, payloads, queue="q", **fields):
        jobs = [{"payload": payload} for payload in payloads]
        return self.post("/v1/batches", {"queue": queue, "jobs": jobs, **fields}).expect(201)

    def seen_batch(self, batch):
        return self.get(f"/v1/batches/{batch['id']}").expect(200)

    def ended_batch(self, batch, timeout=20):
        return until(lambda: (seen := self.seen_batch(batch))["finished_at"] and seen, timeout)

    def retry_batch(self, batch, **fields):
        order = {"reason": "fixed", "idempotency_checked": True, **fields}
        return self.post(f"/v1/batches/{batch['id']}/retry", order)

    def metric(self, name):
        """`name` has its labels, as they are written."""
        lines = self.get("/metrics").raw.decode().splitlines()
        [value] = [line.split()[-1] for line in lines if line.startswith(f"{name} ")]
        return float(value)


class Server(Client):
    def __init__(self, program, folder, store_url, settings, env=None):
        super().__init__(self)
        self.program = program
        self.folder = folder
        self.settings = {"listen": "127.0.0.1:0", "store": store_url, **PATIENT, **settings}
        # MariaDB's client library would parse the system's certificates for each connection.
        self.env = {**os.environ, "SSL_CERT_FILE": os.devnull, **(env or {})}
        self.options = []
        self.prefix = []
        self.manager = None
        self.expects_failure = False
        self.process = None
        self.port = None
        self.run = 0
        folder.mkdir()

    def command(self):
        config = self.folder / "bida.yaml"
        config.write_text(yaml.safe_dump(self.settings, allow_unicode=True))
        return [*self.prefix, self.program, "serve", "--config", config, *self.options]

    def launch(self):
        with open(self.folder / "log", "ab") as log, open(self.folder / "out", "ab") as out:
            self.log_start = log.tell()
            options = {"args": self.command(), "env": self.env}
            if self.manager is not None:
                options = self.manager.start_options(self.command(), self.env)
            self.process = subprocess.Popen(stdout=out, stderr=log, **options)

    def await_ready(self):
        def banner():
            assert self.process.poll() is None, self.log
            news = (self.folder / "log").read_bytes()[self.log_start :]
            return re.search(rb'is listening[ ",]+url[=":]+\S+?:(\d+)[ "]', news)

        self.port = int(until(banner, 60)[1])
        self.run += 1
        return self

    def start(self):
        self.launch()
        return self.await_ready()

    def stop(self, how=signal.SIGTERM):
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            return process.wait(30)
        finally:
            process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, **changed_settings):
        assert self.stop() == 0, self.log
        self.settings.update(changed_settings)
        self.start()

    def reload(self, **changed_settings):
        count = self.log.count("settings are reloaded")
        self.settings.update(changed_settings)
        self.command()
        self.process.send_signal(signal.SIGHUP)
        until(lambda: self.log.count("settings are reloaded") > count)

    def visitor(self):
        """A client of `public_listen`."""
        port = int(re.findall(r"hooks are served at=\S+:(\d+)", self.log)[-1])
        return Client(SimpleNamespace(port=port, run=self.run))

    def peak_memory_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

    def client(self, token):
        return Client(self, token)

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), 20)

    def cli(self, *arguments, **env):
        env = {**self.env, "BIDA_URL": f"http://127.0.0.1:{self.port}", **env}
        return run_program(self.program, *arguments, env=env)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def output(self):
        return (self.folder / "out").read_text()


def run_program(program, *arguments, **options):
    done = subprocess.run(
        [program, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    assert "Sanitizer" not in done.stderr, done.stderr
    return done


def own_ports():
    """Each of pytest's workers has its own, below those that the kernel gives out. Nothing else
    then takes a port while its server is starting or stopped."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    ports = list(range(20000 + worker, 32768, workers))
    random.Random().shuffle(ports)  # so that two runs of the tests rarely meet
    return itertools.cycle(ports)


OWN_PORTS = own_ports()


def free_port():
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", next(OWN_PORTS)))
            return probe.getsockname()[1]
