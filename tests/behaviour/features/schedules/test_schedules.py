"""The simulator has the cases with changes of the clocks, and with long downtime."""
import random
import time

import pytest

from support.packets import audit
from support.waiting import seconds, until

PATH = "/v1/schedules/report"
DAILY = {"cron": "30 2 * * *", "timezone": "Asia/Shanghai"}


def put(bida, path=PATH, **fields):
    return bida.call("PUT", path, {"queue": "q", **fields})


def seen(bida):
    return bida.get(PATH).expect(200)


def test_a_deploy_leaves_the_next_run_and_a_pause_as_they_were(bida):
    first = put(bida, every="1h").expect(201)
    times = [seconds(at) for at in first["next_runs"]]
    assert [round(at - seconds(first["created_at"])) for at in times] == [
        3600 * n for n in range(1, 6)
    ]
    assert put(bida, every=3600).expect(200) == first
    assert put(bida, every="1h", payload=2).expect(200)["next_runs"] == first["next_runs"]

    assert bida.post(f"{PATH}/pause", {"reason": "a move"}).expect(200)["next_runs"] == []
    assert put(bida, **DAILY).expect(200)["state"] == "paused"
    assert bida.metric('bida_schedules{tenant="default",state="paused"}') == 1
    resumed = bida.post(f"{PATH}/resume").expect(200)
    assert {at[10:] for at in resumed["next_runs"]} == {"T18:30:00.000Z"} and audit(bida)["ok"]

    bida.call("DELETE", PATH).expect(200)
    assert bida.items("/v1/schedules") == []
    verbs = [action["action"] for action in bida.items("/v1/actions")]
    assert verbs == ["delete", "resume", "edit", "pause", "edit"]


def test_a_run_by_hand_is_a_job_and_never_overlaps_a_retry(bida):
    put(bida, **DAILY, payload={"a": 1}, retry={"max_attempts": 1}).expect(201)
    first = bida.post(f"{PATH}/run").expect(201)
    bida.post(f"{PATH}/run").refused(409, "wrong_state")
    item = bida.lease_one()
    assert (item["name"], item["payload"]) == ("report", {"a": 1})
    assert item["scheduled_for"] == first["scheduled_for"] is not None

    assert bida.report("fail", item).expect(200)["state"] == "failed"
    second = bida.post(f"{PATH}/run").expect(201)
    assert bida.post(f"/v1/jobs/{first['id']}/retry").expect(200)["blocked_by"] == "unique"
    assert seen(bida)["last_run"]["id"] == second["id"]


@pytest.mark.slow
def test_runs_are_skipped_while_the_last_is_going_and_three_raise_an_alert(bida):
    def alerts():
        return bida.items("/v1/alerts?state=open&type=schedule_skipped")

    put(bida, every=1).expect(201)
    item = bida.lease_one()

    assert [alert["subject"] for alert in until(alerts)] == ["report"]
    assert [run["outcome"] for run in seen(bida)["history"]][:4] == ["started"] + ["skipped"] * 3
    bida.report("ack", item).expect(200)
    bida.lease_one()
    assert alerts() == []


@pytest.mark.one_store
@pytest.mark.parametrize(
    "fields, words",
    [
        ({"cron": "0 0 31 2 *"}, "never comes"),
        ({"cron": "0 0 0 * * ?"}, "no field for seconds"),
        ({"cron": "*/90 * * * *"}, '"every"'),
        ({"timezone": None}, "timezone"),
        ({"timezone": "CST"}, "Asia/Shanghai"),
        ({"every": 5}, "together"),
        ({"cron": None}, '"every" is required'),
        ({"cron": None, "every": "1d"}, "time of day"),
        ({"cron": None, "every": 0.5}, "every"),
    ],
)
def test_a_bad_schedule_is_refused_with_its_cause(bida, fields, words):
    assert words in put(bida, **DAILY | fields).refused(400, "invalid")["detail"]


@pytest.mark.one_store
def test_the_command_shows_runs_and_deletes(bida):
    def command(*words):
        done = bida.cli("schedule", *words)
        return done.stdout + done.stderr

    assert "5m" in command("set", "report", "--every", "5m", "--queue", "q", "--payload", "[1]")
    assert "must be JSON" in command("set", "report", "--payload", "text")
    assert "does not go with pause" in command("pause", "report", "--every", "1m")
    assert "started as job" in command("run", "report")
    assert "started" in command("show", "report") and "waiting" in command()
    assert "deleted" in command("delete", "report") and bida.lease_one()["payload"] == [1]


@pytest.mark.shared
@pytest.mark.slow
def test_three_nodes_make_one_job_for_each_second_while_one_is_killed(start_nodes):
    nodes = start_nodes(3)
    put(nodes[0], every=1, overlap="allow").expect(201)

    for victim in nodes[:2]:
        nodes[2].lease_one()
        time.sleep(random.Random(1).uniform(0.9, 1))
        victim.kill()
    until(lambda: len(nodes[2].items("/v1/jobs")) >= 5)

    times = sorted(seconds(job["scheduled_for"]) for job in nodes[2].items("/v1/jobs"))
    assert {round(later - earlier, 1) for earlier, later in zip(times, times[1:])} == {1}
    for victim in nodes[:2]:
        victim.start()
