"""A change and its notices are one commit, whatever else is going on."""
import http.client
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.tracking import CHANGES, Parcel, add_carrier, await_review, changes, map_code
from support.waiting import until

SUBSCRIBERS = [{"channel": "inbox", "to": "buyer"}, {"channel": "inbox", "to": "shop"}]

# Each is in transit at a higher rank than the last, or a problem, so most scans are changes.
STEPS = [(310 if step % 4 == 3 else f"r{step}", step) for step in range(16)]


def prepare(bida, count):
    add_carrier(bida)
    for code, step in STEPS:
        if code != 310:
            map_code(bida, code, "in_transit", rank=20 + step, name=code)
    return [Parcel(bida, f"N{number}").register(*SUBSCRIBERS) for number in range(count)]


def check_parcels(bida, parcels):
    """The events of a parcel form a chain from pending to its status, and each has its notices."""
    by_number = defaultdict(list)
    for change in changes(bida):
        by_number[change["number"]].append(change)

    for parcel in parcels:
        own, seen = by_number[parcel.number], parcel.seen()
        names = Counter(change["name"] for change in own)
        old_names = Counter(change["old_name"] for change in own)
        assert names + Counter(["暂无物流信息"]) == old_names + Counter([seen["name"]])

        told = Counter(
            (notice["to"], notice["subject"].split("：")[1]) for notice in parcel.notices()
        )
        assert told == {
            (to, name): count for name, count in names.items() for to in ["buyer", "shop"]
        }
        assert parcel.codes() == [str(code) for code, _ in STEPS]


@pytest.mark.slow
def test_kill_9_never_parts_a_change_from_its_notices(start):
    bida = start(events=CHANGES)
    parcels = prepare(bida, 96)
    rng = random.Random(6)
    done, cut_off = [], []

    def feed(parcel):
        for code, step in STEPS:
            while True:
                try:
                    done.append(parcel.scan(code, step))
                    break
                except (OSError, http.client.HTTPException):
                    cut_off.append(step)
                    time.sleep(0.05)

    with ThreadPoolExecutor(16) as pool:
        fed = pool.map(feed, parcels)
        for kill in range(1, 9):
            until(lambda: len(done) >= kill * 120, 60)
            time.sleep(rng.uniform(0, 0.01))
            bida.kill()
            bida.start()
        list(fed)

    assert cut_off
    check_parcels(bida, parcels)


@pytest.mark.shared
def test_two_nodes_take_one_parcels_events_at_once(start_nodes):
    nodes = start_nodes(2, events=CHANGES)
    parcels = prepare(nodes[0], 12)
    an_hour_ago = int(time.time()) - 3600

    with ThreadPoolExecutor(16) as pool:
        posts = [
            pool.submit(Parcel(node, parcel.number).post, {"code": code, "at": an_hour_ago + step})
            for parcel in parcels
            for code, step in STEPS
            for node in nodes
        ]
    assert Counter(post.result().status for post in posts) == {
        201: len(posts) // 2,
        200: len(posts) // 2,
    }
    check_parcels(nodes[1], parcels)


@pytest.mark.shared
def test_a_code_that_is_mapped_while_it_arrives_reaches_every_parcel(start_nodes):
    nodes = start_nodes(2)
    add_carrier(nodes[0])

    with ThreadPoolExecutor(8) as pool:
        for code in range(900, 905):
            posts = [
                pool.submit(Parcel(node, f"N{code}-{number}").scan, code)
                for number in range(20)
                for node in nodes
            ]
            posts[12].result()
            map_code(nodes[code % 2], code, "delivered")
            for post in posts:
                post.result()

    await_review(nodes[0])
    assert len(nodes[0].items("/v1/parcels?status=delivered")) == 100
    assert (
        len(nodes[0].items("/v1/alerts?state=resolved")) == len(nodes[0].items("/v1/alerts")) == 5
    )
    carrier = nodes[0].get("/v1/carriers/own").json
    assert (carrier["parcels"], carrier["events"], carrier["unmapped_events"]) == (100, 100, 0)
