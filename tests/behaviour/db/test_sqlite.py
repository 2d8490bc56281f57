"""What is particular to a store that is a file."""
import random
import resource
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from support.server import Server, run_program
from support.stores import SqliteStore
from support.waiting import until


@pytest.fixture
def store(tmp_path):
    return SqliteStore(tmp_path)


def serve(program, url):
    return run_program(program, "serve", "--listen", "127.0.0.1:0", "--store", url)


def test_no_column_that_may_be_null_has_a_default(bida, store):
    """On MySQL it would take the place of a NULL, which an insert leaves out."""
    columns = store.sql(
        "SELECT t.name, c.name, c.dflt_value FROM sqlite_schema t, pragma_table_info(t.name) c"
        ' WHERE NOT c."notnull"'
    )

    assert ("bida_jobs", "expires_at", None) in columns
    assert [column for column in columns if column[2] is not None] == []


def test_a_file_that_another_bida_holds_is_refused_by_name(bida, program, store, tmp_path):
    alias = tmp_path / "alias.db"
    alias.symlink_to(store.path)

    for path in [store.path, alias]:
        done = serve(program, f"sqlite:{path}")
        assert done.returncode == 1
        assert f"{path}: it is in use by another bida" in done.stderr
    bida.put()


def test_a_file_that_is_not_a_database_is_refused_and_left_alone(program, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("not a database\n" * 100)

    assert "not a database" in serve(program, f"sqlite:{notes}").stderr
    assert notes.read_text() == "not a database\n" * 100


def test_a_port_in_use_is_named(bida, program, tmp_path):
    address = f"127.0.0.1:{bida.port}"
    done = run_program(program, "serve", "--listen", address, cwd=tmp_path)

    assert (done.returncode, f"cannot listen on {address}" in done.stderr) == (1, True)


@pytest.mark.new_store
def test_a_clean_stop_leaves_one_private_file(bida, store):
    bida.put()
    assert bida.stop() == 0

    assert list(store.path.parent.iterdir()) == [store.path]
    assert store.path.stat().st_mode & 0o077 == 0


def test_a_kill_during_the_first_start_leaves_a_store_that_opens(program, tmp_path):
    rng = random.Random(1)
    for number in range(8):
        store = SqliteStore(tmp_path / f"store{number}")
        bida = Server(program, tmp_path / f"node{number}", store.url, {})
        bida.launch()
        while not store.path.exists():
            assert bida.process.poll() is None
        time.sleep(rng.uniform(0, 0.01))
        bida.kill()

        bida.start().put()
        assert bida.stop() == 0


def test_a_restored_store_does_not_give_an_id_again(bida, store, tmp_path):
    bida.stop()
    shutil.copy(store.path, tmp_path / "backup.db")
    lost = bida.start().put_many(100)
    bida.stop()
    shutil.copy(tmp_path / "backup.db", store.path)

    assert int(bida.start().put()["id"]) > int(lost[-1]["id"])


def test_a_store_that_cannot_grow_refuses_by_name_and_recovers(bida, store):
    kept = bida.put()
    unlimited = resource.RLIM_INFINITY
    resource.prlimit(bida.process.pid, resource.RLIMIT_FSIZE, (500_000, unlimited))
    large = {"payload": "x" * 600_000, "key": "k"}

    assert "disk" in bida.post("/v1/queues/q/jobs", large).refused(503, "unavailable")["detail"]
    assert "disk" in bida.get("/healthz").refused(503, "unavailable")["detail"]
    assert bida.items("/v1/jobs") == [kept]

    resource.prlimit(bida.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
    bida.post("/v1/queues/q/jobs", large).expect(201)
    bida.get("/healthz").expect(200)


def test_a_lease_does_not_end_while_the_store_cannot_take_its_report(bida, store):
    bida.put()
    item = bida.lease_one(lease=1)
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        assert "locked" in bida.report("ack", item).refused(503, "unavailable")["detail"]

    assert bida.lease(wait=1) == []
    bida.report("ack", item).expect(200)


@pytest.fixture
def trace(bida, tmp_path):
    """Has strace follow the server, and gives the file that it writes."""
    tracers = []

    def attach(*options):
        command = ["strace", "-f", "-o", tmp_path / "trace", *options, "-p", str(bida.process.pid)]
        tracers.append(subprocess.Popen(command, stderr=subprocess.PIPE))
        assert b"attached" in tracers[0].stderr.readline()
        return tmp_path / "trace"

    yield attach
    tracers[0].terminate()
    tracers[0].communicate()


def test_no_reply_leaves_before_its_commit_is_synced(bida, trace):
    output = trace("-e", "trace=pwrite64,fdatasync,sendmsg,sendto")
    for _ in range(5):
        bida.put()
        bida.report("ack", bida.lease_one()).expect(200)
    until(lambda: output.read_text().count("HTTP/1.1 20") == 15)

    is_dirty, has_synced = False, False
    for line in output.read_text().splitlines():
        if "pwrite64" in line:
            is_dirty = True
        elif "fdatasync" in line and line.endswith("= 0"):
            is_dirty, has_synced = False, True
        elif "HTTP/1.1 20" in line:
            assert has_synced and not is_dirty, line
            has_synced = False


def test_after_a_failed_sync_there_is_no_reply_and_the_server_stops(bida, trace):
    kept = bida.put()
    trace("-e", "trace=fdatasync", "-e", "inject=fdatasync:error=EIO")

    with pytest.raises(ConnectionError):
        bida.put()
    assert bida.process.wait(20) == 1
    assert "failed to sync" in bida.log
    assert bida.start().job(kept) == kept


@pytest.mark.slow
def test_disk_use_levels_off_though_old_jobs_stay(start, store):
    bida = start(retention=0, key_retention=0)
    dead = bida.dead_letter()
    distant = bida.put(delay="365d")
    sizes = []

    for turn in range(60):
        jobs = [{"payload": "x" * 1000, "key": f"{turn}-{number}"} for number in range(1000)]
        bida.post("/v1/queues/q/jobs", jobs).expect(201)
        bida.ack_all(bida.lease(max=1000))
        until(lambda: bida.counts() == {"failed": 1, "waiting": 1})
        sizes.append(store.bytes_on_disk())

    assert sizes[-1] < sizes[29] + 2_000_000  # while another 30 MB passed through
    assert [bida.job(job)["state"] for job in (dead, distant)] == ["failed", "waiting"]


def test_rows_that_are_not_in_the_kernels_cache_are_each_found_once(bida, trace):
    jobs = [{"payload": "x" * 2000, "key": f"{number:0200}"} for number in range(2000)]
    ids = [job["id"] for job in bida.post("/v1/queues/q/jobs", jobs).expect(201)["items"]]
    bida.stop()
    bida.start()
    output = trace("-e", "trace=preadv2,fadvise64", "-e", "inject=preadv2:error=EAGAIN:when=9+3")

    picked = random.Random(1).sample(range(len(jobs)), 200)
    repeats = bida.post("/v1/queues/q/jobs", [jobs[number] for number in picked]).expect(200)

    assert [job["id"] for job in repeats["items"]] == [ids[number] for number in picked]
    assert bida.counts() == {"waiting": len(jobs)}
    until(lambda: "POSIX_FADV_WILLNEED" in output.read_text())
