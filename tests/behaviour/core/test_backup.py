"""The continuous backup of a SQLite store, and the command that restores it."""
import itertools
import random
import shutil
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from support.bucket import SECRET_KEY, MockBucket, minio
from support.ledger import Ledger
from support.messages import alert_types, gateway
from support.packets import audit
from support.server import run_program
from support.shims import preloading
from support.waiting import until

OFTEN = {"every": 0.1}


@pytest.fixture
def store(new_store, migrated_sqlite):
    made = new_store("sqlite")
    made.copy_from(migrated_sqlite)
    return made


@pytest.fixture
def mock_bucket():
    with MockBucket() as running:
        yield running


@pytest.fixture
def bucket(request, tmp_path):
    program = request.config.getoption("--minio")
    with minio(program, tmp_path / "minio/data") if program else MockBucket() as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backups/bida"


@pytest.fixture
def restore(program, new_store):
    """Gives a new store, or the command's error."""

    def run_command(source, *options, env=None, kind="sqlite"):
        made = new_store(kind)
        done = run_program(
            program, "restore", "--from", source, "--store", made.url, *options, env=env
        )
        if done.returncode == 0:
            return made
        assert kind != "sqlite" or not list(made.path.parent.glob("*"))
        return done.stderr

    return run_command


def await_backup(bida):
    """Waits until the backup has all that is committed now."""
    since = time.monotonic()

    def is_covered():
        asked = time.monotonic()
        return asked - bida.metric("bida_backup_lag_seconds") > since + 0.002

    until(is_covered)


def payloads(store):
    assert store.sql("PRAGMA integrity_check") == [("ok",)]
    found = store.sql("SELECT payload FROM bida_jobs WHERE queue = 'q' ORDER BY id")
    return [int(payload) for (payload,) in found]


def copies_made(bida):
    return bida.log.count("the backup has a whole copy")


@pytest.fixture
def seed(request):
    return request.config.getoption("--seed")


class TimedLedger(Ledger):
    def __init__(self, *arguments):
        super().__init__(*arguments, workers=1)
        self.confirmed_at = {}

    def spawn(self, step, pause=0.01):
        super().spawn(step, pause)

    def record(self, confirmed, numbers, result):
        super().record(confirmed, numbers, result)
        self.confirmed_at.update((n, time.monotonic()) for n in numbers if n in confirmed)


@pytest.mark.slow
def test_a_lost_disk_takes_only_the_last_moments_and_no_text_goes_twice(
    start, store, program, bucket, peer, scale, seed
):
    """Only the long run is held to the clock. A short one shares its machine with other tests."""
    bida = start(backup=bucket.settings(), providers=[gateway("main", peer)])
    rng, numbers, kept = random.Random(seed), itertools.count(), set()

    for turn in range(2 * scale):
        with TimedLedger([bida], f"{seed}/{turn}") as ledger:
            ledger.numbers = numbers
            until(lambda: len(ledger.texts) > 5)
            time.sleep(rng.uniform(2, 3) if scale > 1 else 0)
            safe_until = time.monotonic()
            if scale == 1:
                await_backup(bida)
            else:
                safe_until -= 2
            bida.kill()
        kept |= {number for number, at in ledger.confirmed_at.items() if at < safe_until}

        shutil.rmtree(store.path.parent)
        arguments = ["restore", "--from", bucket.url, "--store", store.url]
        assert run_program(program, *arguments, env=bucket.env).returncode == 0
        texts = [int(text) for (text,) in store.sql("SELECT body FROM bida_messages")]
        assert kept <= {*payloads(store), *texts} and ledger.surprises == []

        bida.start()
        assert audit(bida)["findings"] == []
        assert bida.send(str(next(numbers)), wait=20)["state"] == "sent"
        until(lambda: bida.get("/v1/messages/counts").json["counts"]["queued"] == 0)
        assert set(Counter(call.json["id"] for call in peer.calls).values()) == {1}
    assert SECRET_KEY not in bida.log


def test_a_store_is_restored_as_it_was_at_a_time(start, folder, restore):
    bida = start(backup={"to": str(folder), **OFTEN})
    bida.put(1)
    await_backup(bida)
    between = time.time()
    bida.put(2)
    await_backup(bida)

    assert payloads(restore(folder, "--at", f"{between:.3f}")) == [1]
    assert payloads(restore(folder)) == [1, 2]
    assert "nothing from that time; it starts at 20" in restore(folder, "--at", "1h")
    assert {file.stat().st_mode & 0o777 for file in folder.glob("*/*")} == {0o600}


@pytest.mark.slow
def test_a_large_store_is_copied_in_parts_while_it_changes(start, folder, restore):
    bida = start()
    for _ in range(30):
        bida.put("x" * 3_000_000, queue="large")
    bida.restart(backup={"to": str(folder), **OFTEN})
    with Ledger([bida], 1, workers=1) as ledger:
        until(lambda: copies_made(bida) == 1 and len(ledger.jobs) > 100)
        confirmed = set(ledger.jobs)
        await_backup(bida)
        restored = restore(folder)

    assert len(list(folder.glob("*/*.part"))) >= 2
    assert confirmed <= set(payloads(restored))
    assert restored.sql("SELECT SUM(length(payload)) FROM bida_payloads") == [(30 * 3_000_002,)]


def test_a_clean_restart_copies_nothing_again_but_a_crash_or_an_edit_does(
    start, store, folder, restore
):
    bida = start(backup={"to": str(folder), "every": "1h"})
    until(lambda: copies_made(bida) == 1)
    bida.put(1)
    bida.restart()
    bida.put(2)
    bida.stop()
    assert (payloads(restore(folder)), copies_made(bida)) == ([1, 2], 1)

    store.sql("UPDATE bida_jobs SET payload = CAST(payload + 10 AS BLOB) WHERE queue = 'q'")
    bida.start().put(3)
    until(lambda: copies_made(bida) == 2)
    bida.kill()
    bida.start()
    until(lambda: copies_made(bida) == 3)
    assert payloads(restore(folder)) == [11, 12, 3]


def test_what_another_program_writes_to_the_store_is_copied_too(start, store, folder, restore):
    bida = start(backup={"to": str(folder), **OFTEN})
    await_backup(bida)
    with closing(sqlite3.connect(store.path, isolation_level=None, timeout=20)) as other:
        other.execute("CREATE TABLE own AS SELECT 1 AS n")
        await_backup(bida)
        assert restore(folder).sql("SELECT n FROM own") == [(1,)]

        other.executescript("UPDATE own SET n = 2; PRAGMA wal_checkpoint(TRUNCATE)")
    bida.put(1)
    await_backup(bida)

    restored = restore(folder)
    assert (restored.sql("SELECT n FROM own"), payloads(restored)) == ([(2,)], [1])


def test_a_silent_bucket_stops_no_work_fills_no_disk_and_raises_an_alert(
    start, store, mock_bucket, restore
):
    bida = start(backup=mock_bucket.settings(alert_after=0.5, **OFTEN))
    await_backup(bida)
    mock_bucket.answering.clear()
    for number in range(100):
        bida.put(number)
        bida.post(f"/v1/jobs/{bida.put('x' * 500_000, queue='large')['id']}/cancel").expect(200)

    until(lambda: "backup_behind" in alert_types(bida))
    assert bida.metric("bida_backup_lag_seconds") > 0.5
    assert store.bytes_on_disk() - store.path.stat().st_size < 25e6  # the log has its usual size

    mock_bucket.answering.set()
    until(lambda: bida.items("/v1/alerts?state=open&type=backup_behind") == [])
    await_backup(bida)
    assert payloads(restore(mock_bucket.url, env=mock_bucket.env)) == list(range(100))
    mock_bucket.answering.clear()  # which must not keep the server from stopping


def test_writes_that_fail_but_are_stored_do_no_harm(start, mock_bucket, restore):
    bida = start(backup=mock_bucket.settings(**OFTEN))
    await_backup(bida)
    mock_bucket.denies_what_it_stored = True
    for number in 1, 2:
        bida.put(number)
        until(lambda: bida.metric("bida_backup_failures_total") >= number)
    mock_bucket.denies_what_it_stored = False
    bida.put(3)
    await_backup(bida)

    assert payloads(restore(mock_bucket.url, env=mock_bucket.env)) == [1, 2, 3]
    assert "HTTP 500: InternalError" in bida.log and copies_made(bida) == 1


@pytest.mark.parametrize(
    "change, cause",
    [({"secret_key": "wrong"}, "SignatureDoesNotMatch"), ({"to": "s3://other"}, "NoSuchBucket")],
)
def test_the_alert_has_the_buckets_refusal(start, bucket, change, cause):
    bida = start(backup=bucket.settings(alert_after=0.1, **change))

    until(lambda: any(cause in alert["detail"] for alert in bida.items("/v1/alerts")))


def test_a_folder_leaves_room_for_the_store(start, folder, tmp_path):
    env = preloading(tmp_path, "nearly_full", "-D_FILE_OFFSET_BITS=64")
    bida = start(env=env, backup={"to": str(folder)})

    until(lambda: "its disk is nearly full" in bida.log)
    assert list(folder.glob("*/*")) == []
    bida.put()


def test_an_empty_store_does_not_take_over_the_backup_of_a_lost_one(start, store, folder, restore):
    bida = start(backup={"to": str(folder), "keep": 1, **OFTEN})
    bida.put(1)
    bida.stop()
    shutil.rmtree(store.path.parent)
    bida.start().put(2)

    until(lambda: "it holds the backup of another store" in bida.cli("status").stdout)
    bida.stop()
    assert payloads(restore(folder)) == [1]


def test_the_trial_of_a_restore_does_not_take_over_the_backup(start, start_on, bucket, restore):
    settings = bucket.settings(**OFTEN)
    production = start(backup=settings)
    production.put(1)
    await_backup(production)
    trial = start_on(restore(bucket.url, env=bucket.env), backup=settings)
    trial.put(99)
    until(lambda: copies_made(trial) == 1 or "has written there since" in trial.log)

    production.put(2)
    await_backup(production)
    trial.put(98)
    trial.restart()
    until(lambda: "has written there since" in trial.cli("status").stdout)
    production.restart()
    production.put(3)
    await_backup(production)
    assert payloads(restore(bucket.url, env=bucket.env)) == [1, 2, 3]


def test_a_lost_server_that_comes_back_leaves_the_backup_to_its_successor(
    start, start_on, folder, restore
):
    settings = {"to": str(folder), **OFTEN}
    lost = start(backup=settings)
    lost.put(1)
    await_backup(lost)
    lost.kill()
    successor = start_on(restore(folder), backup=settings)
    successor.put(2)
    await_backup(successor)

    lost.start().put(99)
    until(lambda: "has taken it over" in lost.log)
    lost.stop()
    assert payloads(restore(folder)) == [1, 2]


def test_a_file_that_is_missing_from_the_middle_is_noticed(start, folder, restore):
    bida = start(backup={"to": str(folder), **OFTEN})
    for number in range(4):
        bida.put(number)
        await_backup(bida)
    next(folder.glob("*/00000002-*")).unlink()
    bida.restart()
    await_backup(bida)

    assert payloads(restore(folder)) == [0, 1, 2, 3]


def test_the_file_of_a_crashed_store_is_restored_with_its_log(bida, store, restore):
    bida.put(1)
    assert "in use" in restore(store.path)
    bida.kill()

    assert payloads(restore(store.path)) == [1]


def test_old_generations_are_deleted(start, bucket, restore):
    bida = start(backup=bucket.settings(keep=1, **OFTEN))
    bida.put(1)
    await_backup(bida)
    early = ["--at", f"{time.time():.3f}"]

    until(lambda: copies_made(bida) >= 3)
    until(lambda: "nothing from that time" in str(restore(bucket.url, *early, env=bucket.env)))
    bida.stop()
    assert payloads(restore(bucket.url, env=bucket.env)) == [1]


def test_a_backup_that_someone_deletes_is_made_again(start, folder, restore):
    bida = start(backup={"to": str(folder), **OFTEN})
    await_backup(bida)
    folder.rename(folder.with_name("moved"))
    bida.put(1)
    await_backup(bida)

    assert payloads(restore(folder)) == [1]


@pytest.mark.parametrize("harm", ["is damaged", "is missing"])
def test_a_harmed_backup_is_refused_with_the_last_good_time(start, folder, restore, harm):
    bida = start(backup={"to": str(folder), **OFTEN})
    for number in 1, 2, 3:
        before = set(folder.glob("*/*.point"))
        bida.put(number)
        await_backup(bida)
        if number == 2:
            victim = min(set(folder.glob("*/*.point")) - before)
    bida.stop()

    if harm == "is missing":
        victim.unlink()
    else:
        data = victim.read_bytes()
        victim.write_bytes(data[:100] + bytes([data[100] ^ 1]) + data[101:])
    refusal = restore(folder)
    assert harm in refusal
    assert payloads(restore(folder, *refusal.split()[-2:])) == [1]


def test_a_restore_never_replaces_a_store_and_names_what_is_wrong(
    bida, store, program, restore, tmp_path
):
    saved = tmp_path / "saved.db"
    bida.put(1)
    assert bida.cli("backup", saved).returncode == 0
    done = run_program(program, "restore", "--from", saved, "--store", store.url)
    assert done.returncode == 1 and "never replaces a store" in done.stderr
    assert payloads(restore(saved)) == [1]

    (tmp_path / "cut.db").write_bytes(saved.read_bytes()[:100_000])
    (tmp_path / "text.db").write_text("not a store " * 100)
    (tmp_path / "empty.db").touch()
    (tmp_path / "holed.db").write_bytes(saved.read_bytes()[:-8192] + b"\xff" * 8192)
    for name in "cut.db", "text.db", "empty.db", "holed.db":
        assert f"{name} cannot be restored" in restore(tmp_path / name)
    assert "there is no backup in" in restore(tmp_path / "absent")
    assert "only one moment" in restore(saved, "--at", "1h")
    assert "in the future" in restore(tmp_path, "--at", "2199-01-01T00:00:00Z")
    assert "AWS_ACCESS_KEY_ID" in restore("s3://bucket", env={})


@pytest.mark.parametrize(
    "backup, cause",
    [
        ({"keep": "1d"}, "to"),
        ({"to": "s3://bucket"}, "access_key"),
        ({"to": "oss://bucket"}, "s3://bucket/prefix"),
        ({"to": "s3:/bucket"}, "s3://bucket/prefix"),
        ({"to": "~/backups"}, "whole path"),
        ({"to": "bucket/prefix", "endpoint": "https://s3.example"}, "must start with s3://"),
        ({"to": "s3://a b", "access_key": "a", "secret_key": "b"}, "only ASCII letters"),
    ],
)
def test_a_mistaken_setting_is_refused(start, backup, cause):
    bida = start(backup=backup, waits=False)
    process, bida.process = bida.process, None

    assert process.wait(60) == 1 and cause in bida.log


def test_the_daily_backup_gives_way_to_the_settings(start, folder, restore):
    bida = start(options=["--daily-backup", folder], backup={"to": "none"})
    bida.put(1)
    bida.stop()
    assert not folder.exists()

    del bida.settings["backup"]
    bida.start()
    until(lambda: copies_made(bida) == 1)
    assert payloads(restore(folder)) == [1]
