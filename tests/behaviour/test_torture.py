"""Every feature at once, under every fault. `make torture` runs these long; see torture/."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.collectors import create_calls
from support.waiting import until
from torture.faults import FaultyServer
from torture.workload import Workload

pytestmark = [pytest.mark.slow, pytest.mark.across_features]

# How often each comes in a short run, and in a long one.
ON_A_FILE = {
    FaultyServer.kill: (10, 1000),
    FaultyServer.lose_power: (10, 200),
    FaultyServer.fail_syncs: (2, 50),
    FaultyServer.fill_disk: (2, 50),
    FaultyServer.jump_clock: (2, 50),
}
ON_A_SERVER = {
    FaultyServer.kill: (6, 100),
    FaultyServer.restart_database: (1, 10),
    FaultyServer.cut_connection: (5, 100),
    FaultyServer.jump_clock: (1, 10),
}


@pytest.fixture
def seed(request):
    return request.config.getoption("--seed")


@pytest.fixture
def sink(new_store):
    made = new_store("sqlite")
    made.path.parent.mkdir(parents=True)
    made.path = made.path.with_name("shop.db")
    made.url = f"sqlite:{made.path}"
    made.sql("PRAGMA journal_mode = WAL")
    create_calls(made)
    return made


def endure(target, faults, seed):
    target.rng.shuffle(faults)
    with Workload([target.bida], seed) as workload:
        for fault in faults:
            confirmed = len(workload.jobs)
            until(lambda: len(workload.jobs) > confirmed, 60)
            target.pause(0.2)
            fault(target)
        until(
            lambda: len(workload.requests) == 7
            and all(b.confirmed for b in workload.requests.values())
        )
    return workload


def test_every_promise_holds_under_every_fault(
    start_on, store, sink, peer, tmp_path, seed, request
):
    target = FaultyServer(start_on, store, sink, peer, tmp_path, seed)
    is_long = request.config.getoption("--long")
    plan = ON_A_SERVER if target.proxy else ON_A_FILE
    faults = [fault for fault, counts in plan.items() for _ in range(counts[is_long])]

    workload = endure(target, faults, seed)
    workload.check_all(target.bida, peer, sink)
    assert target.bida.stop() == 0
    if not target.proxy:
        assert store.sql("PRAGMA integrity_check") == [("ok",)]


def test_the_harness_fails_when_syncs_are_dropped(start_on, new_store, sink, peer, tmp_path, seed):
    target = FaultyServer(start_on, new_store("sqlite"), sink, peer, tmp_path, seed)
    with Workload([target.bida], seed) as workload:
        until(lambda: len(workload.jobs) > 50)
        with target.disk.fault("sync-lies"):
            until(lambda: len(workload.jobs) > 150)
            workload.stopping.set()
            target.bida.kill()
    target.disk.lose_power(target.rng, kept_share=0)
    target.bida.start()

    with pytest.raises(AssertionError, match="something confirmed was lost"):
        workload.check_all(target.bida, peer, sink)


def test_a_step_of_the_date_changes_no_time_that_was_shown(
    start_on, new_store, sink, peer, tmp_path, seed
):
    target = FaultyServer(start_on, new_store("sqlite"), sink, peer, tmp_path, seed)
    with ThreadPoolExecutor(8) as callers:
        posts = [callers.submit(target.bida.put) for _ in range(2000)]
        for hours, post in enumerate(posts[::50]):
            post.result()
            target.disk.shift_clock(hours * 3600)

    shown = {post.result()["id"]: post.result()["created_at"] for post in posts}
    assert {job["id"]: job["created_at"] for job in target.bida.items("/v1/jobs")} == shown
