"""Several nodes on one database."""
import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.ledger import ENDLESS_RETRY, Ledger
from support.peer import Answer
from support.shims import preloading
from support.waiting import seconds, until

pytestmark = pytest.mark.shared


@pytest.mark.new_store
def test_nodes_that_start_together_migrate_once_and_touch_only_their_tables(start_nodes, store):
    store.sql("CREATE TABLE jobs (id INT)")
    nodes = start_nodes(4)

    assert sum("store migrated" in node.log for node in nodes) == 1
    tables = [name for [name] in store.sql(store.server.tables_sql)]
    assert [name for name in tables if not name.startswith("bida_")] == ["jobs"]
    assert store.sql("SELECT COUNT(*) FROM bida_jobs WHERE queue = '@prune'") == [(1,)]


def test_any_node_takes_any_request(start_nodes):
    a, b, c = start_nodes(3)
    job = a.put()
    item = b.lease_one()

    c.report("ack", item).expect(200)
    assert a.job(job)["state"] == "succeeded"
    assert a.counts() == b.counts() == c.counts() == {"succeeded": 1}


def test_what_happens_at_one_node_wakes_a_worker_at_another(start_nodes):
    a, b = start_nodes(2)
    for action in [a.put, lambda: a.put(delay=0.1)] * 3:
        # It gives up sooner than a node looks again unasked, and then looks one last time.
        waiting = b.begin_poll(wait=1.8, lease=60)
        job = action()
        [item] = waiting.result()
        assert seconds(item["lease_expires_at"]) - 60 - seconds(job["run_at"]) < 1.4


def test_one_key_posted_to_all_nodes_at_once_makes_one_job(start_nodes):
    nodes = start_nodes(3)

    def post(node, jobs):
        return node.post("/v1/queues/q/jobs", jobs)

    with ThreadPoolExecutor(9) as pool:
        for turn in range(20):
            jobs = [{"payload": 1, "key": f"{turn}/{number}"} for number in range(3)]
            replies = list(pool.map(post, nodes * 3, [jobs, jobs[::-1], jobs] * 3))
            assert sorted(reply.status for reply in replies) == [200] * 8 + [201]
            assert len({job["id"] for reply in replies for job in reply.json["items"]}) == 3
    assert nodes[0].counts() == {"waiting": 60}


def test_a_queues_concurrency_holds_across_the_nodes(start_nodes, peer):
    peer.answers(Answer(delay=0.2))
    nodes = start_nodes(3, queues=[{"name": "q", "url": peer.url, "concurrency": 4}])
    for node in nodes:
        node.put_many(10)

    until(lambda: nodes[0].counts() == {"succeeded": 30})
    assert (peer.most_open, len(peer.calls)) == (4, 30)


def test_a_queues_rate_holds_across_the_nodes(start_nodes):
    nodes = start_nodes(3, queues=[{"name": "q", "rate": 10}])
    nodes[0].put_many(21)

    def work(node):
        return [node.lease_one(max=5) for _ in range(7)]

    with ThreadPoolExecutor(3) as pool:
        ends = sorted(seconds(item["lease_expires_at"]) for item in sum(pool.map(work, nodes), []))
    assert min(later - earlier for earlier, later in zip(ends, ends[1:])) > 0.099


def test_each_text_goes_out_once_and_any_node_can_wait_for_it(start_nodes, peer):
    nodes = start_nodes(3, providers=[{"type": "http", "url": peer.url}])

    with ThreadPoolExecutor(12) as pool:
        sent = list(pool.map(lambda node: node.send(wait=20), nodes * 40))
    assert {message["state"] for message in sent} == {"sent"}
    assert sorted(call.json["id"] for call in peer.calls) == sorted(each["id"] for each in sent)


def test_a_node_with_a_wrong_date_ends_no_lease_early(start, tmp_path):
    def skewed(offset):
        node = start(env=preloading(tmp_path, "skew", f"-DSKEW_SECONDS={offset}"))
        assert seconds(node.log.split()[0]) == pytest.approx(time.time() + offset, abs=60)
        return node

    behind, ahead = skewed(-3600), skewed(3600)
    job = behind.put()
    item = behind.lease_one(lease=60)
    behind.put(delay=600)

    assert seconds(job["created_at"]) == pytest.approx(time.time(), abs=60)
    assert ahead.lease(wait=2.5) == []
    ahead.report("ack", item).expect(200)


def assert_leases_never_overlapped(leases, length):
    ends = defaultdict(list)
    for item in sorted(leases, key=lambda item: int(item["token"])):
        ends[item["id"]].append(seconds(item["lease_expires_at"]))
    for job_id, times in ends.items():
        for earlier, later in zip(times, times[1:]):
            assert later - length >= earlier - 0.002, f"job {job_id} had two live leases"


@pytest.mark.slow
def test_thirty_workers_drain_a_queue_through_kills_and_restarts(start_nodes, store, scale):
    nodes = start_nodes(3)
    rng = random.Random(3)
    ledger = Ledger(nodes, seed=3, posts=False, workers=30, lease=3)
    for node in (nodes * 2)[:5]:
        numbers = [next(ledger.numbers) for _ in range(1000 * scale)]
        jobs = [{"payload": number, "retry": ENDLESS_RETRY} for number in numbers]
        ledger.record(ledger.jobs, numbers, node.post("/v1/queues/q/jobs", jobs).expect(201))

    with ledger:
        ledger.spawn(ledger.post_job, pause=0.01)
        for turn in range(1, 9):
            until(lambda: len(ledger.acked) >= turn * 450 * scale, 120)
            if turn % 4 == 2:
                store.server.stop(crash=turn == 2)
                store.server.start()
            else:
                victim = rng.choice(nodes)
                victim.kill()
                victim.start()
        until(lambda: len(ledger.acked) >= 4500 * scale, 120)

    with Ledger(nodes, seed=4, posts=False, workers=30, lease=3) as rest:
        until(lambda: set(nodes[0].counts()) == {"succeeded"}, 120)

    ledger.check_jobs(nodes[0])
    assert rest.surprises == [] and ledger.acked.keys().isdisjoint(rest.acked)
    assert nodes[0].counts()["succeeded"] >= len(ledger.jobs) > 5000 * scale
    assert len(ledger.leases + rest.leases) > len(ledger.jobs), "the faults interrupted nothing"
    assert_leases_never_overlapped(ledger.leases + rest.leases, 3)
