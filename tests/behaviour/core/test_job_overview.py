"""Finding jobs by tag or key, summing them up, and clearing a queue."""
import pytest

from support.packets import Packet
from support.server import PHONE
from support.waiting import until

PERMANENT = {"class": "permanent"}


def payloads(bida, query):
    return [job["payload"] for job in bida.items(f"/v1/jobs?{query}")]


def test_jobs_are_found_by_tag_and_by_key_together_with_other_filters(bida):
    first = bida.put("first", tags=["a", "订单:7", "a"], key="k", name="n")
    bida.put_many(1100, tags=["a"])
    bida.put("other", "r", tags="b", key="k")

    assert first["tags"] == ["a", "订单:7"]
    assert payloads(bida, "tag=a") == [*range(1099, -1, -1), "first"]
    assert payloads(bida, "tag=a&name=n") == payloads(bida, "tag=%E8%AE%A2%E5%8D%95:7") == ["first"]
    assert payloads(bida, "key=k") == ["other", "first"]
    assert payloads(bida, "key=k&queue=r") == payloads(bida, "tag=b&state=waiting") == ["other"]
    assert payloads(bida, "tag=b&state=failed") == payloads(bida, "key=none") == []


def test_tags_are_masked_for_viewers_and_go_with_their_jobs(start, store):
    server = start(
        retention=0.2, tokens=[{"name": r, "token": r, "role": r} for r in ("app", "viewer")]
    )
    bida = server.client("app")
    job = bida.put(tags=[f"phone:{PHONE}"])
    assert server.client("viewer").job(job)["tags"] == ["phone:138****8000"]

    bida.report("ack", bida.lease_one()).expect(200)
    until(lambda: store.sql("SELECT COUNT(*) FROM bida_job_tags") == [(0,)])


@pytest.mark.one_store
def test_bad_tags_and_filters_are_refused(bida):
    for tags in [""], ["x" * 256], list(map(str, range(21))), [{}]:
        bida.post("/v1/queues/q/jobs", {"payload": 1, "tags": tags}).refused(400, "invalid")
    for query in "tag=", "key=", "tag=a&key=b":
        bida.get(f"/v1/jobs?{query}").refused(400, "invalid")


def test_with_first_wins_only_the_key_is_compared(bida):
    first = bida.put("first", key="k", first_wins=True)
    repeat = {"payload": "second", "key": "k"}

    assert bida.post("/v1/queues/q/jobs", repeat | {"first_wins": True}).expect(200) == first
    bida.post("/v1/queues/q/jobs", repeat).refused(409, "key_conflict")


def test_dead_letters_are_counted_and_retried_by_name_and_cause(bida):
    for name, error in [("a", "no order 1"), ("a", "no order 2"), ("a", "down"), (None, "down")]:
        bida.put(name=name)
        bida.report("fail", bida.lease_one(), error=error, **PERMANENT).expect(200)

    causes = bida.items_of("/v1/queues/q/failures")
    assert [(cause["name"], cause["error"], cause["count"]) for cause in causes] == [
        ("a", "no order #", 2),
        ("a", "down", 1),
        (None, "down", 1),
    ]
    assert bida.cli("retry", "--queue=q", "--name=a", "--error=down").stdout == "retried 1\n"


def test_the_series_of_a_queue_adds_up_to_its_sums(bida):
    bida.dead_letter(name="a")
    bida.put_many(3, name="a")
    bida.put(name="b")
    bida.ack_all(bida.lease(max=9))

    stats = bida.get("/v1/queues/q/stats?since=1m&name=a").expect(200)
    sums = [sum(point[name] for point in stats["series"]) for name in ("succeeded", "failed")]
    assert (sums, len(stats["series"]), round(stats["step"])) == ([3, 1], 60, 1)
    assert [row["name"] for row in stats["items"]] == ["a"]


@pytest.mark.across_features
def test_clearing_a_queue_cancels_one_state_and_leaves_payouts(bida):
    def clear(**fields):
        return bida.post("/v1/queues/q/clear", fields).expect(200)["count"]

    bida.dead_letter()
    bida.put_many(600, group="g")
    bida.lease_one()
    bida.put(delay="1h")
    Packet(bida, payout_queue="q").win("a")

    assert bida.get("/v1/queues/q").json["delayed"] == 1
    assert [clear(state="failed", before="1h"), clear(state="waiting", reason="r")] == [0, 600]
    assert bida.counts() == {"waiting": 1, "running": 1, "failed": 1, "cancelled": 600}
    [action] = bida.items("/v1/actions")
    assert (action["action"], action["subject"], action["count"]) == ("cancel", "queues/q", 600)
    assert clear(state="failed") == 1
    bida.post("/v1/queues/q/clear", {}).refused(400, "invalid")
