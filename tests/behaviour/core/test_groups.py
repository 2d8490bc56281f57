"""The jobs of a group run one at a time and in order. The simulator has the cases with timers."""
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalk_port
from support.packets import audit
from support.waiting import until

PERMANENT = {"class": "permanent"}


def take(bida):
    """Acks all that can be leased, and gives the payloads."""
    items = bida.lease(max=100)
    bida.ack_all(items)
    return [item["payload"] for item in items]


def open_alerts(bida):
    return [alert["subject"] for alert in bida.items("/v1/alerts?state=open&type=group_held")]


def test_a_group_waits_through_a_retry_and_a_crash_while_others_go_on(bida):
    created = bida.put("created", group="a", retry={"backoff": ["1h"]})
    paid = bida.put("paid", group="a", priority=0)
    assert (created["blocked_by"], paid["blocked_by"], paid["state"]) == (None, "group", "waiting")

    [item] = bida.lease(max=9)
    bida.report("fail", item).expect(200)
    bida.kill()
    bida.start()
    bida.put("other", group="b")
    bida.put("elsewhere", queue="r", group="a")

    assert (take(bida), len(bida.lease("r"))) == (["other"], 1)
    assert bida.job(paid)["blocking_job"] == created["id"]
    assert bida.get("/v1/queues/q").json["blocked"] == 1
    assert bida.metric('bida_blocked_jobs{tenant="default",queue="q"}') == 1
    assert [job["payload"] for job in bida.items("/v1/jobs?group=a&queue=q")] == ["paid", "created"]


@pytest.mark.parametrize("verb, rest", [("retry", [[0], [1], [2]]), ("cancel", [[1], [2], []])])
def test_a_dead_letter_holds_its_group_with_one_alert(bida, verb, rest):
    first, *_ = bida.put_many(3, group="order 13800138000")
    bida.report("fail", bida.lease_one(), **PERMANENT).expect(200)

    assert (take(bida), open_alerts(bida)) == ([], ["order 138****8000"])
    assert audit(bida)["ok"]
    bida.post(f"/v1/jobs/{first['id']}/{verb}").expect(200)
    assert ([take(bida) for _ in rest], open_alerts(bida)) == (rest, [])


def test_a_retry_by_hand_joins_at_the_back_of_a_group_that_has_gone_on(start, store):
    bida = start(queues=[{"name": "q", "on_group_failure": "continue"}])
    first, *_ = bida.put_many(3, group="a")
    bida.report("fail", bida.lease_one(), **PERMANENT).expect(200)
    second = bida.lease_one()

    assert bida.post(f"/v1/jobs/{first['id']}/retry").expect(200)["blocked_by"] == "group"
    assert take(bida) == []
    bida.report("ack", second).expect(200)
    assert [take(bida), take(bida), open_alerts(bida)] == [[2], [0], []]
    for table in "bida_job_sequences", "bida_job_entries":
        assert store.sql(f"SELECT COUNT(*) FROM {table}") == [(0,)]


def test_a_job_joins_its_group_when_it_comes_due_and_leaves_when_cancelled(bida):
    bida.put("later", group="a", delay="30m")
    jobs = bida.put_many(5, group="a")
    for job in jobs[1], jobs[2], jobs[4]:
        bida.post(f"/v1/jobs/{job['id']}/cancel").expect(200)
    bida.put(5, group="a")

    assert [take(bida) for _ in range(4)] == [[0], [3], [5], []]


def test_jobs_that_come_due_together_keep_their_order(bida):
    bida.put_many(1500, group="a", delay=0.2)

    until(lambda: bida.get("/v1/queues/q").json["blocked"] == 1499)
    assert [take(bida) for _ in range(3)] == [[0], [1], [2]]


def test_a_post_does_not_pass_a_job_that_the_timers_are_late_for(bida, store):
    due = time.time() + 2
    bida.put_many(6000, queue="crowd", run_at=due - 0.001)
    bida.put(0, group="a", run_at=due)
    time.sleep(max(0, due + 0.002 - time.time()))
    others = [{"payload": "other", "group": str(number)} for number in range(50)]
    bida.post("/v1/queues/q/jobs", [{"payload": 1, "group": "a"}, *others]).expect(201)
    for number in 2, 3:
        bida.put(number, group="a")

    until(lambda: bida.get("/v1/queues/q").json["blocked"] == 3)
    assert [set(take(bida)) for _ in range(4)] == [{0, "other"}, {1}, {2}, {3}]
    assert store.sql("SELECT COUNT(*) FROM bida_group_delays") == [(0,)]


def test_setting_a_queue_to_continue_frees_the_groups_that_are_held(bida):
    bida.put_many(2, group="a")
    bida.report("fail", bida.lease_one(), **PERMANENT).expect(200)

    bida.restart(queues=[{"name": "q", "on_group_failure": "continue"}])
    assert (take(bida), open_alerts(bida)) == ([1], [])


def test_a_kick_does_not_run_the_old_payload_of_a_unique_job(start):
    bida = start(beanstalk=ON_LOOPBACK)
    stalk = BeanstalkClient(beanstalk_port(bida))
    old = bida.dead_letter("default", unique="u")
    other = bida.dead_letter("default")
    bida.put(queue="default", unique="u")

    assert [stalk.say(f"kick-job {old['id']}"), stalk.say("kick 1")] == ["NOT_FOUND", "KICKED 1"]
    assert [bida.job(job)["state"] for job in (old, other)] == ["cancelled", "waiting"]


def test_a_long_group_does_not_keep_a_short_one_waiting(bida):
    bida.put_many(500, group="long")
    bida.put("short", group="short")

    bida.report("ack", bida.lease_one()).expect(200)
    assert bida.lease_one()["payload"] == "short"


def test_no_beanstalk_command_lets_a_job_pass_another(start):
    bida = start(beanstalk=ON_LOOPBACK)
    stalk = BeanstalkClient(beanstalk_port(bida))
    first, second = bida.put_many(2, queue="default", group="a")
    delayed = bida.put(2, queue="default", group="a", delay="1h")

    assert stalk.say(f"bury {stalk.reserve()[0]} 0") == "BURIED"
    for command in "kick-job", "reserve-job":
        assert stalk.say(f"{command} {second['id']}") == "NOT_FOUND"
    assert stalk.say(f"reserve-job {delayed['id']}") == "NOT_FOUND"
    assert [stalk.say("kick 9"), stalk.say("kick 9")] == ["KICKED 1"] * 2

    for job in first, second, delayed:
        number, _ = stalk.reserve()
        assert (str(number), stalk.say("reserve-with-timeout 0")) == (job["id"], "TIMED_OUT")
        assert stalk.say(f"delete {number}") == "DELETED"


def test_the_items_of_a_batch_keep_their_groups_order_through_its_cancellation(bida):
    jobs = [{"payload": number, "group": "a"} for number in range(3)]
    batch = bida.post("/v1/batches", {"queue": "q", "jobs": jobs}).expect(201)
    bida.put("after", group="a")
    assert take(bida) == [0]

    bida.post(f"/v1/batches/{batch['id']}/cancel").expect(200)
    assert take(bida) == ["after"]
    bida.retry_batch(batch).expect(200)
    assert [take(bida), take(bida)] == [[1], [2]]


def test_the_audit_finds_a_job_that_nothing_will_wake(bida, store):
    first, second = bida.put_many(2, group="a")
    assert bida.stop() == 0
    store.sql(f"DELETE FROM bida_job_entries WHERE id = {2 * int(first['id'])}")

    [finding] = audit(bida.start())["findings"]
    assert finding["type"] == "never_woken" and second["id"] in finding["detail"]


@pytest.mark.shared
@pytest.mark.slow
def test_eight_workers_on_two_nodes_keep_every_group_in_order(start_nodes, scale):
    nodes = start_nodes(2, retry={"backoff": [0.02], "max_attempts": 99})
    groups, length = 12, 15 * scale
    done = {group: [] for group in range(groups)}
    running = {group: threading.Lock() for group in done}

    def post(group):
        for number in range(length):
            nodes[number % 2].put([group, number], group=str(group))

    def work(seed):
        rng, node = random.Random(seed), nodes[seed % 2]
        while sum(map(len, done.values())) < groups * length:
            for item in node.lease(max=3, wait=0.2):
                group, number = item["payload"]
                assert running[group].acquire(blocking=False) and number == len(done[group])
                succeeds = rng.random() < 0.8
                done[group] += [number] * succeeds
                running[group].release()
                node.report("ack" if succeeds else "fail", item).expect(200)

    with ThreadPoolExecutor(8 + groups) as pool:
        tasks = [pool.submit(post, group) for group in done]
        tasks += [pool.submit(work, seed) for seed in range(8)]
        try:
            until(lambda: all(task.done() and task.result() is None for task in tasks[:groups]), 90)
            until(lambda: all([task.done() and task.result() is None for task in tasks]), 90)
        finally:
            length = 0  # which stops the workers
    assert nodes[0].counts() == {"succeeded": groups * 15 * scale} and audit(nodes[0])["ok"]
