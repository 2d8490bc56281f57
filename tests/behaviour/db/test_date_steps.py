"""The date of a database server steps under two nodes. The simulator has the cases for SQLite."""
import time

import pytest

from support.waiting import seconds, until

pytestmark = pytest.mark.shared


@pytest.fixture
def move_date(store):
    with store.server.with_movable_date() as move:
        yield move


def test_lengths_last_and_run_at_follows_the_date(move_date, start):
    first, second = start(), start()
    first.put()
    leased = first.lease_one(lease="10m")
    delayed = first.put(delay="10m")
    dated = first.put(run_at=int(time.time()) + 1800)

    move_date(+1)
    assert second.lease_one()["id"] == dated["id"]
    assert first.lease() == second.lease() == []
    second.report("ack", leased).expect(200)
    for node in first, second:  # each notices the step by itself
        until(lambda: seconds(node.job(delayed)["run_at"]) > time.time() + 3600)

    soon = first.put(delay=1)
    move_date(-1)
    assert second.lease_one()["id"] == soon["id"]
    for node in first, second:
        until(lambda: seconds(node.put(queue="other")["created_at"]) < time.time() - 3500)
