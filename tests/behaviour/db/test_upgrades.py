"""Nodes are upgraded one at a time, to a build with one more migration and one more channel."""
import fcntl
import itertools
import re
import shutil
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.ledger import CONNECTION_ERRORS
from support.messages import gateway
from support.packets import audit
from support.programs import ROOT, run
from support.server import PHONE, run_program
from support.waiting import until

pytestmark = pytest.mark.slow

MIGRATION = """static const struct db_step next_version[] = {
    { .sql = "ALTER TABLE bida_jobs ADD colour {text}" },
    { .sql = "ALTER TABLE bida_messages ADD beeps BIGINT NOT NULL DEFAULT 0" },
    { .sql = "CREATE TABLE bida_pagers (id {id} PRIMARY KEY, name {name}) {table}" },
    { .sql = "CREATE INDEX bida_pagers_by_name ON bida_pagers (name)" },
};

"""
PAGE = {"channel": "pager", "to": "1234", "text": "Call home"}


def change(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.S)
    assert count == 1
    path.write_text(text)


def write_next_version(source):
    for folder in "src", "cmake", "console", "docs":
        shutil.copytree(ROOT / folder, source / folder)
    shutil.copy(ROOT / "CMakeLists.txt", source)
    change(source / "CMakeLists.txt", r"bida VERSION [\d.]+", "bida VERSION 99.0.0")
    change(source / "CMakeLists.txt", r"check_ipo_supported\(.*?\)", "")

    migrations = source / "src/db/migrations/migrations.c"
    version = 2 + migrations.read_text().count("DB_MIGRATION(version_")
    listing = r"(static const struct db_migration \*const migrations.*?)};"
    change(migrations, listing, MIGRATION + r"\1 DB_MIGRATION(next_version) };")

    channels = source / "src/messages/channels"
    pager = (channels / "inbox.c").read_text().replace("inbox", "pager")
    traits = f'.label = "PAGE", .since_version = {version}'
    (channels / "pager.c").write_text(pager.replace(".is_local = true", traits))
    change(channels / "channel.h", r"(ROW\(\w+, \w+\))\n", r"\1 ROW(PAGER, pager)\n")


@pytest.fixture
def newer_program(tmp_path_factory, worker_id):
    own = tmp_path_factory.getbasetemp()
    source = (own if worker_id == "master" else own.parent) / "next"

    with open(source.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not source.exists():
            write_next_version(source)
            run(["cmake", "-S", source, "-B", source / "build", "-DCMAKE_BUILD_TYPE=None"])
            run(["cmake", "--build", source / "build", "--parallel", "2"], timeout=900)
    return str(source / "build/bida")


class Shop:
    """Posts and works as the PHP client does, which repeats a request with its key."""

    def __init__(self, nodes):
        self.nodes = nodes
        self.keys = []
        self.is_done = threading.Event()

    def ask(self, path, body):
        turns = itertools.islice(itertools.cycle(self.nodes), len(self.keys) % 3, None)
        for node in itertools.islice(turns, 6):
            try:
                return node.post(path, body).expect(200, 201)
            except CONNECTION_ERRORS:
                time.sleep(0.02)
        raise AssertionError("no node answers")

    def run(self):
        while not self.is_done.is_set():
            key = uuid.uuid4().hex
            self.ask("/v1/queues/q/jobs", {"payload": key, "key": key})
            self.ask("/v1/messages", {"to": PHONE, "text": key, "key": key})
            self.keys.append(key)
            for item in self.ask("/v1/queues/q/leases", {"max": 5})["items"]:
                self.ask(f"/v1/jobs/{item['id']}/ack", {"token": item["token"]})


def replace(node, program, shop):
    assert node.stop() == 0
    node.program = program
    node.start()
    count = len(shop.keys)
    until(lambda: len(shop.keys) > count + 5)


def versions(node):
    listed = node.get("/v1/nodes").expect(200)
    running = [each["version"] for each in listed["items"] if each["state"] == "running"]
    return running.count("99.0.0"), len(running), listed["upgrading"]


@pytest.mark.shared
@pytest.mark.new_store
def test_three_nodes_are_upgraded_under_load(newer_program, program, start_nodes, store, peer):
    nodes = first, second, third = start_nodes(3, providers=[gateway("main", peer)])
    shop = Shop(nodes)

    with ThreadPoolExecutor() as pool, closing(store.connect()) as report:
        load = [pool.submit(shop.run) for _ in range(3)]
        try:
            # The migration gives way to a long read, and the work goes on meanwhile.
            report.cursor().execute("BEGIN")
            report.cursor().execute("SELECT COUNT(*) FROM bida_messages")
            migrating = pool.submit(replace, first, newer_program, shop)
            until(lambda: "waits for a long transaction" in first.log, 60)
            second.send()
            report.cursor().execute("COMMIT")
            migrating.result()

            until(lambda: versions(third) == (1, 3, True))
            assert "finish-upgrade" in first.post("/v1/messages", PAGE).expect(400)["detail"]
            assert "still runs bida" in first.cli("nodes", "finish-upgrade").stderr
            for node, build in (first, program), *((node, newer_program) for node in nodes):
                replace(node, build, shop)

            until(lambda: versions(first) == (3, 3, True))
            assert second.cli("nodes", "finish-upgrade").returncode == 0
        finally:
            shop.is_done.set()
    assert [task.result() for task in load] == [None] * 3

    until(lambda: first.post("/v1/messages", PAGE).json.get("field") != "/channel")
    until(lambda: first.get("/v1/messages/counts").json["counts"]["queued"] == 0)
    assert sorted(job["payload"] for job in first.items("/v1/jobs?queue=q")) == sorted(shop.keys)
    texts = [call.json["content"] for call in peer.calls]
    assert sorted(text for text in texts if " " not in text) == sorted(shop.keys)
    assert audit(third)["findings"] == [] and first.metric("bida_upgrading") == 0

    refused = run_program(program, "serve", "--config", first.folder / "bida.yaml")
    assert refused.returncode == 1 and "from a newer bida" in refused.stderr


@pytest.mark.shared
@pytest.mark.new_store
def test_an_upgrade_finishes_by_itself_a_day_after_the_last_old_node(newer_program, bida, store):
    bida.stop()
    bida.program = newer_program
    assert versions(bida.start()) == (1, 1, True)

    bida.stop()
    store.sql("UPDATE bida_nodes SET seen_at = seen_at - 25 * 3600 * 1000")
    assert versions(bida.start()) == (1, 1, False)


def test_a_migration_that_old_nodes_run_beside_only_adds():
    source = (ROOT / "src/db/migrations/migrations.c").read_text()
    rolling = source.split("FIRST_ROLLING_VERSION")[1].split("migrations[]")[0] + MIGRATION
    steps = [re.sub(r'"\s*"', "", sql) for sql in re.findall(r'\.sql =\s*((?:".*"\s*)+)', rolling)]
    adding = r'"(CREATE (TABLE|INDEX) .*|ALTER TABLE \w+ ADD \w+ \S+( NOT NULL DEFAULT \S+)?)"\s*'

    assert len(steps) >= 6 and [sql for sql in steps if not re.fullmatch(adding, sql)] == []
