"""Which notices a parcel has, and which changes are still news."""
import time

import pytest

from support.tracking import Parcel, add_carrier, await_review, map_code

LAST_MONTH = int(time.time()) - 30 * 86400


@pytest.fixture
def parcel(bida):
    add_carrier(bida)
    return Parcel(bida).register()


def test_a_parcels_notices_are_its_own_whatever_its_reference(bida, parcel):
    other = Parcel(bida, "N2").register(reference="shared")
    parcel.register(reference="shared").scan(101, 0)
    other.scan(101, 0)
    parcel.register(reference="changed").scan(200, 1)

    notices = bida.items("/v1/messages?topic=parcels/own/N1")
    assert [notice["reference"] for notice in notices] == ["changed", "shared"]


def test_a_way_out_of_a_problem_is_told_once_its_code_is_mapped(bida, parcel):
    for at, code in enumerate([102, 310, 777]):
        parcel.scan(code, at)
    map_code(bida, 777, "ready_for_pickup")
    await_review(bida)

    assert ["待取件" in notice["text"] for notice in parcel.notices()] == [False, False, True]


def test_old_events_move_the_parcel_and_tell_nobody(parcel):
    assert parcel.scan(101, str(LAST_MONTH))["status"] == "picked_up"
    assert parcel.notices() == []

    parcel.scan(200, 0)
    assert len(parcel.notices()) == 1


@pytest.mark.one_store
def test_a_time_may_lack_its_seconds_or_be_a_bare_date(parcel):
    parcel.scan(101, "2026-08-15")
    parcel.scan(102, "2026-08-15T09:00+08:00")

    times = [event["at"] for event in parcel.seen()["events"]]
    assert times == ["2026-08-14T16:00:00.000Z", "2026-08-15T01:00:00.000Z"]


@pytest.mark.one_store
def test_a_delivery_with_a_bare_date_comes_after_that_days_pickup(parcel):
    parcel.scan(101, "2026-08-15 08:00")
    parcel.scan(200, "2026-08-15")
    assert (parcel.seen()["status"], parcel.seen()["leg"]) == ("delivered", 1)
