"""Every feature at once, under every fault. `make torture` runs these long; see torture/."""
import pytest

from support.collectors import create_calls
from support.waiting import until
from torture.faults import Rack
from torture.workload import Trade

pytestmark = pytest.mark.slow

# How often each comes in a short run, and in a long one.
ON_A_FILE = {
    Rack.kill: (10, 1000),
    Rack.lose_power: (10, 200),
    Rack.fail_syncs: (2, 50),
    Rack.fill_disk: (2, 50),
    Rack.jump_clock: (2, 50),
}
ON_A_SERVER = {
    Rack.kill: (6, 100),
    Rack.restart_database: (1, 10),
    Rack.cut_connection: (5, 100),
    Rack.jump_clock: (1, 10),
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


def endure(rack, faults, seed):
    rack.rng.shuffle(faults)
    with Trade([rack.bida], seed) as trade:
        for fault in faults:
            confirmed = len(trade.jobs)
            until(lambda: len(trade.jobs) > confirmed, 60)
            rack.pause(0.2)
            fault(rack)
        until(lambda: len(trade.books) == 7 and all(b.confirmed for b in trade.books.values()))
    return trade


def test_every_promise_holds_under_every_fault(
    start_on, store, sink, peer, tmp_path, seed, request
):
    rack = Rack(start_on, store, sink, peer, tmp_path, seed)
    is_long = request.config.getoption("--long")
    plan = ON_A_SERVER if rack.proxy else ON_A_FILE
    faults = [fault for fault, counts in plan.items() for _ in range(counts[is_long])]

    trade = endure(rack, faults, seed)
    trade.check_all(rack.bida, peer, sink)
    assert rack.bida.stop() == 0
    if not rack.proxy:
        assert store.sql("PRAGMA integrity_check") == [("ok",)]


def test_the_harness_fails_when_syncs_are_dropped(start_on, new_store, sink, peer, tmp_path, seed):
    rack = Rack(start_on, new_store("sqlite"), sink, peer, tmp_path, seed)
    with Trade([rack.bida], seed) as trade:
        until(lambda: len(trade.jobs) > 50)
        with rack.disk.fault("sync-lies"):
            until(lambda: len(trade.jobs) > 150)
            trade.stopping.set()
            rack.bida.kill()
    rack.disk.lose_power(rack.rng, kept_share=0)
    rack.bida.start()

    with pytest.raises(AssertionError, match="something confirmed was lost"):
        trade.check_all(rack.bida, peer, sink)
