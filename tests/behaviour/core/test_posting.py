import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.waiting import seconds

JOBS = "/v1/queues/q/jobs"


def test_a_payload_comes_back_byte_for_byte(bida):
    payload = '{"a\\u0000": [9999999999999999999, 19.99,1e400], "😀" :"\\ud83d \\/\'\\\\"}'.encode()
    posted = bida.post(JOBS, b'{"payload": ' + payload + b"}")
    bida.restart()

    assert payload in posted.raw
    assert payload in bida.get(f"/v1/jobs/{posted.json['id']}").raw
    assert payload in bida.post("/v1/queues/q/leases").raw


@pytest.mark.parametrize("payload", [None, "", [], "x" * 5000, "长" * 600_000], ids=range(5))
def test_small_and_large_payloads_are_leased_and_listed_whole(bida, payload):
    bida.put(payload)

    assert bida.items("/v1/jobs")[0]["payload"] == payload
    assert bida.lease_one()["payload"] == payload


def test_lower_priority_goes_first_and_equals_in_order(bida):
    for name, priority in [("c", None), ("a", 0), ("e", 2000), ("d", 1024), ("b", 5)]:
        bida.put(name, priority=priority)

    assert [item["payload"] for item in bida.lease(max=9)] == list("abcde")


def test_a_delayed_job_is_not_leased_early(bida):
    bida.put("next year", delay="365d", priority=0)
    job = bida.put(delay=0.5)
    item = bida.lease_one()

    assert item["id"] == job["id"]
    assert seconds(job["run_at"]) - seconds(job["created_at"]) == pytest.approx(0.5, abs=0.002)
    assert bida.job(job)["attempts"][0]["started_at"] >= job["run_at"]
    assert bida.lease() == []


@pytest.mark.parametrize("zone", ["UTC", "CST-8"])
@pytest.mark.one_store
def test_the_schedule_is_the_same_in_every_zone(start, zone):
    bida = start(env={"TZ": zone})

    assert bida.put(run_at="2035-03-01T09:00:00+08:00")["run_at"] == "2035-03-01T01:00:00.000Z"
    assert seconds(bida.put(delay="1h")["run_at"]) == pytest.approx(time.time() + 3600, abs=30)
    assert "zone" in bida.post(JOBS, {"payload": 1, "run_at": "2035-03-01 09:00:00"}).json["detail"]


def test_a_key_makes_a_repeat_harmless_and_a_different_body_a_conflict(bida):
    assert bida.put("same")["id"] != bida.put("same")["id"]

    first = bida.put({"a": 1, "b": 2}, key="k", priority=5)
    bida.restart()
    repeat = bida.post(JOBS, {"priority": 5, "key": "k", "payload": {"b": 2, "a": 1}})
    other = bida.post(JOBS, {"payload": {"a": 1, "b": 3}, "key": "k", "priority": 5})

    assert repeat.expect(200) == first
    assert other.refused(409, "key_conflict")["field"] == "/key"
    assert bida.counts() == {"waiting": 3}


def test_keys_are_exact_and_belong_to_one_queue(bida):
    keys = ["A", "a", "a ", "á", "😀", "😁", "'; --\\"]
    ids = {bida.put(queue=queue, key=key)["id"] for key in keys for queue in ["q", "Q"]}

    assert len(ids) == 2 * len(keys)
    assert {job["key"] for job in bida.items("/v1/jobs?queue=Q")} == set(keys)


def test_a_refusal_leaves_no_key_behind(bida):
    bida.put(key="taken")
    bida.post(JOBS, {"payload": 1, "key": "k", "delay": "soon"}).refused(400, "invalid")
    conflict = bida.post(JOBS, [{"payload": 2, "key": "k"}, {"payload": 2, "key": "taken"}])

    assert conflict.refused(409, "key_conflict")["field"] == "/1/key"
    assert bida.put(3, key="k")["payload"] == 3
    assert bida.counts() == {"waiting": 2}


def test_one_key_posted_by_many_at_once_makes_one_job(bida):
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda _: bida.post(JOBS, {"payload": 1, "key": "k"}), range(64)))

    assert sorted(reply.status for reply in replies) == [200] * 63 + [201]
    assert len({reply.json["id"] for reply in replies}) == 1


def test_the_header_is_a_key_for_one_job_or_a_whole_list(bida):
    def post(body, key):
        return bida.post(JOBS, body, **{"Idempotency-Key": key})

    one = post({"payload": 1}, "one").expect(201)
    assert bida.post(JOBS, {"payload": 1, "key": "one"}).expect(200) == one
    post({"payload": 1, "key": "other"}, "one").refused(400, "invalid")

    pair = [{"payload": 1}, {"payload": 1}]
    assert post(pair, "list").expect(201) == post(pair, "list").expect(200)
    post(pair + pair, "list").refused(409, "key_conflict")
    post(pair[0], "list").refused(409, "key_conflict")
    assert bida.counts() == {"waiting": 3}


def test_a_list_commits_whole_or_not_at_all(bida):
    bad = bida.post(JOBS, [{"payload": 1}, {"payload": 2, "priority": -1}])
    assert bad.refused(400, "invalid")["field"] == "/1/priority"
    assert bida.items("/v1/jobs") == []

    old = bida.put("old", key="old")
    jobs = [{"payload": "new", "key": "n"}, {"payload": "old", "key": "old"}] * 2
    items = bida.post(JOBS, jobs).expect(201)["items"]

    assert items == [items[0], old] * 2
    assert bida.post(JOBS, jobs).expect(200)["items"] == items
    assert bida.post(JOBS, []).expect(200) == {"items": []}


def test_a_list_may_have_ten_thousand_items(bida):
    assert [job["payload"] for job in bida.put_many(10_000)] == list(range(10_000))
    assert "10000" in bida.post(JOBS, [{"payload": 1}] * 10_001).refused(413, "too_large")["detail"]
    assert bida.counts() == {"waiting": 10_000}


@pytest.mark.one_store
def test_fields_are_taken_as_php_sends_them(bida):
    job = bida.put(key=42, reference=9999999999999999999, priority="7", retry=[], delay=None)
    item = bida.post("/v1/queues/q/leases", []).expect(200)["items"][0]

    assert (job["key"], job["reference"], job["priority"]) == ("42", "9999999999999999999", 7)
    assert bida.ack_all([{"id": int(item["id"]), "token": int(item["token"])}])[0]["status"] == 200


@pytest.mark.one_store
def test_a_wrong_field_is_named(bida):
    for body, field, words in [
        ({"paylod": 1}, "/paylod", 'did you mean "payload"'),
        ({}, "/payload", "required"),
        ({"payload": 1, "retry": {"max_attempts": 0}}, "/retry/max_attempts", "from 1"),
        ({"payload": 1, "retry": {"tries": 3}}, "/retry/tries", "max_attempts"),
        ({"payload": 1, "retry": {"backoff": []}}, "/retry/backoff", "exponential"),
        ({"payload": 1, "delay": 1, "run_at": 2e9}, "/run_at", "delay"),
        ({"payload": 1, "key": "k" * 256}, "/key", "255"),
        ({"payload": 1, "key": False}, "/key", "string"),
        ({"payload": 1, "reference": "a\0b"}, "/reference", "u0000"),
        (b'{"payload": 1, "payload": 2}', "/payload", "twice"),
    ]:
        problem = bida.post(JOBS, body).refused(400, "invalid")
        assert (problem["field"], words in problem["detail"]) == (field, True), problem


def test_a_queues_name_may_be_escaped_and_cannot_be_a_builtin_one(bida):
    assert bida.put(queue="mail%2Fhigh%3A1")["queue"] == "mail/high:1"
    for name in ["@sms", "a%20b", "a%00", "q" * 201, "q" * 5000]:
        for route in ["jobs", "leases", "pause", "retry"]:
            body = {"payload": 1} if route == "jobs" else {}
            bida.post(f"/v1/queues/{name}/{route}", body).refused(400, "invalid")


def test_a_short_list_of_repeats_cannot_ask_for_a_huge_reply(bida):
    job = bida.post(JOBS, b'{"key": "k", "payload": [' + b" " * 4_000_000 + b"]}").expect(201)
    reply = bida.post(JOBS, [{"key": "k", "payload": []}] * 1000)

    assert [item["id"] for item in reply.expect(200)["items"]] == [job["id"]] * 1000
    assert len(reply.raw) < 13_000_000
