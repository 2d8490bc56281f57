"""Posts with one `unique` value become one job. The simulator has the cases of `debounce`."""
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.waiting import seconds, until

JOBS = "/v1/queues/q/jobs"


def post(bida, payload, **fields):
    return bida.post(JOBS, {"payload": payload, "unique": "u", **fields})


def test_five_posts_make_one_job_with_the_last_payload(bida):
    first = post(bida, "x" * 5000, key="k0").expect(201)
    replies = [post(bida, number, key=f"k{number}").expect(200) for number in range(1, 5)]

    assert {reply["id"] for reply in replies} == {first["id"]}
    assert post(bida, 2, key="k2").expect(200)["payload"] == 4  # a late repeat changes nothing
    [item] = bida.lease(max=9)
    assert (item["id"], item["payload"]) == (first["id"], 4)
    assert post(bida, 2, key="k2").expect(200)["id"] == first["id"]
    assert bida.counts() == {"running": 1}


def test_the_posts_of_one_list_are_merged_too(bida):
    posts = [{"payload": n, "unique": "u", "key": f"k{n}"} for n in (1, 2, 2, 3)]
    items = bida.post(JOBS, posts).expect(201)["items"]

    assert len({item["id"] for item in items}) == 1
    assert [item["payload"] for item in bida.lease(max=9)] == [3]


@pytest.mark.parametrize("verb", ["extend", "fail"])
def test_a_post_after_the_start_makes_one_job_that_follows(bida, verb):
    first = post(bida, 1, retry={"backoff": ["1h"]}).expect(201)
    item = bida.lease_one()
    bida.report(verb, item).expect(200)

    second = post(bida, 2).expect(201)
    assert post(bida, 3).expect(200)["id"] == second["id"]
    assert (second["blocked_by"], bida.job(second)["blocking_job"]) == ("unique", first["id"])
    assert bida.lease() == []

    if verb == "extend":
        bida.report("ack", item).expect(200)
    else:
        bida.post(f"/v1/jobs/{first['id']}/cancel").expect(200)
    assert bida.lease_one()["payload"] == 3


def test_a_worker_that_dies_leaves_nothing_locked_or_stored(start, store):
    bida = start(retention=0, failed_retention=0)
    post(bida, 1, retry={"max_attempts": 1}).expect(201)
    bida.lease_one(lease=0.1)
    post(bida, 2).expect(201)

    item = bida.lease_one()
    bida.report("ack", item, result="r").expect(200)
    assert item["payload"] == 2
    for table in "uniques", "job_sequences", "job_entries", "results":
        until(lambda: store.sql(f"SELECT COUNT(*) FROM bida_{table}") == [(0,)])


def test_a_debounced_post_takes_a_due_job_out_of_its_group(bida):
    first = post(bida, 1, group="g").expect(201)
    bida.put("behind", group="g")
    later = post(bida, 2, group="g", debounce="1h").expect(200)

    assert seconds(later["run_at"]) >= seconds(first["run_at"]) + 3600
    assert [item["payload"] for item in bida.lease(max=9)] == ["behind"]


def test_a_debounce_never_brings_a_job_forward(bida):
    job = post(bida, 1, delay="1h").expect(201)

    assert post(bida, 2, debounce=1).expect(200)["run_at"] == job["run_at"]


def test_a_retry_does_not_put_an_old_payload_after_a_newer_one(bida):
    old = bida.dead_letter(unique="u")
    post(bida, 2).expect(201)

    bida.post(f"/v1/jobs/{old['id']}/retry").refused(409, "wrong_state")
    assert bida.post("/v1/queues/q/retry").expect(200)["held_back"] == 1


def test_no_job_waits_unseen_behind_a_dead_letter_of_another_group(bida):
    dead = bida.dead_letter(unique="u", group="g")

    post(bida, 2).refused(409, "group_conflict")
    post(bida, 2, group="g").expect(201)
    assert bida.post(f"/v1/jobs/{dead['id']}/retry").expect(200)["blocked_by"] is None


def test_what_cannot_be_merged_is_refused_and_changes_nothing(bida):
    job = post(bida, 1, group="a").expect(201)

    post(bida, 2).refused(409, "group_conflict")
    mixed = [{"payload": 2, "unique": "u", "group": group, "key": group} for group in "ab"]
    assert bida.post(JOBS, mixed).refused(409, "group_conflict")["field"] == "/1/group"
    for fields in (
        {"debounce_max": 1},
        {"debounce": 9, "debounce_max": 1},
        {"debounce": 1, "delay": 1},
    ):
        post(bida, 2, **fields).refused(400, "invalid")
    bida.post(JOBS, {"payload": 2, "debounce": 1}).refused(400, "invalid")
    bida.post("/v1/batches", {"queue": "q", "jobs": mixed}).refused(400, "invalid")
    assert (bida.job(job)["payload"], bida.counts()) == (1, {"waiting": 1})


@pytest.mark.shared
@pytest.mark.slow
def test_two_nodes_make_one_job_and_never_lose_the_last_post(start_nodes):
    nodes = start_nodes(2)
    last_seen = {}

    def post_both(number):
        return post(nodes[number % 2], number, unique=str(number // 8)).expect(200, 201)["id"]

    def post_many(value):
        for number in range(30):
            post(nodes[number % 2], [value, number], unique=f"v{value}").expect(200, 201)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(post_both, range(160)))) == 20
        nodes[0].ack_all(nodes[0].lease(max=99))

        posts = [pool.submit(post_many, value) for value in range(6)]
        while not all(task.done() for task in posts) or "waiting" in nodes[0].counts():
            items = nodes[0].lease(max=9, wait=0.1)
            last_seen.update(item["payload"] for item in items)
            nodes[1].ack_all(items)
    assert [task.result() for task in posts] == [None] * 6
    assert last_seen == {value: 29 for value in range(6)}
