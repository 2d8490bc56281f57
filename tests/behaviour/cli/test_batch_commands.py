import json
import re
from collections import Counter

import pytest

from support.batches import counts, fail
from support.peer import HANG, Answer
from support.server import run_program


@pytest.mark.slow
def test_one_class_of_failures_is_told_apart_and_retried_alone(start, peer):
    def erp(call):
        customer = call.json["payload"]
        if customer == 7:
            return HANG
        return Answer(401, {"class": "auth"}) if customer >= 490 else Answer()

    peer.answers(erp)
    queue = {"name": "q", "url": peer.url, "timeout": 2, "retry": {"max_attempts": 1}}
    server = start(queues=[queue], tokens=[{"name": "li", "token": "t", "role": "admin"}])
    bida = server.client("t")
    batch = bida.batch(range(500), name="sync", allow_failures=True)

    def cli(action, *options):
        return server.cli("batch", action, batch["id"], *options, BIDA_TOKEN="t")

    watched = cli("watch")
    assert (watched.returncode, "489 succeeded, 11 failed" in watched.stdout) == (1, True)
    _, expired, timed_out = cli("failures").stdout.splitlines()
    assert re.fullmatch(r"10 +auth +\d+ +HTTP 401", expired)
    assert re.fullmatch(r"1 +unknown +\d+ +no reply within 2s", timed_out)

    peer.answers(Answer())
    assert cli("retry", "--class", "auth", "--dry-run").stdout == "would retry 10\n"
    retried = cli("retry", "--class", "auth", "--reason", "new ERP key", "--idempotency-checked")
    assert retried.stdout == "retrying 10 in round 2\n"
    assert "499 succeeded, 1 failed" in cli("watch").stdout

    runs = Counter(call.json["payload"] for call in peer.calls)
    assert runs == {customer: 2 if customer >= 490 else 1 for customer in range(500)}
    assert re.search(r"retry +\S+ +li +auth +10 +new ERP key", cli("show").stdout)
    [logged] = [line for line in server.log.splitlines() if "new ERP key" in line]
    assert "li" in re.findall(r"\w+", logged) and batch["id"] in logged


@pytest.mark.one_store
def test_batches_are_listed_opened_and_cancelled(bida):
    batch = bida.batch(range(3), name="同步", allow_failures=True)
    other = bida.batch([], name="other")
    failed = fail(bida, bida.lease_one(), error="no such customer")

    listed = bida.cli("batch", "list", "--state", "running").stdout
    assert (batch["id"] in listed, other["id"] in listed) == (True, False)
    assert "no such customer" in bida.cli("batch", "items", batch["id"], "--state", "failed").stdout
    assert batch["id"] in bida.cli("jobs", failed["id"]).stdout
    assert "no failed item" in bida.cli("batch", "failures", other["id"]).stdout
    assert bida.cli("batch", "watch", other["id"]).returncode == 0

    assert "left 1 in batches" in bida.cli("retry", "--queue", "q").stdout
    assert "idempotency" in bida.cli("retry", failed["id"], "--reason", "r").stderr
    assert bida.cli("retry", failed["id"], "--reason", "r", "--idempotency-checked").returncode == 0

    assert "cancelled" in bida.cli("batch", "cancel", batch["id"], "--reason", "wrong day").stdout
    assert counts(json.loads(bida.cli("batch", "watch", batch["id"], "--json").stdout)) == {
        "skipped": 3
    }
    missing = bida.cli("batch", "show", "7")
    assert (missing.returncode, "no batch 7" in missing.stderr) == (1, True)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "list | (show"),
        (["show"], "ID"),
        (["cancel", "x", "--reason", "--dry-run"], "--reason needs a value"),
        (["retry", "x", "--class=", "--dry-run"], "--class needs a value"),
        (["list", "--json=1"], "--json takes no value"),
        (["list", "--to", "13800138000"], "--to is not an option"),
        (["list", "x"], "show"),
        (["cancel", "x", "--dry-run"], "--dry-run does not go with cancel"),
        (["retry", "x", "--reason", "r"], "--idempotency-checked"),
    ],
)
def test_misuse_is_named(program, arguments, words):
    done = run_program(program, "batch", *arguments)

    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_one_cause_of_a_class_is_retried_alone(bida):
    errors = ["order 1 is gone", "no stock", "order 22 is gone"]
    batch = bida.batch(errors, allow_failures=True)
    bida.post("/v1/queues/q/jobs", [{"payload": error} for error in errors]).expect(201)
    for item in bida.lease(max=6):
        bida.report("fail", item, error=item["payload"], **{"class": "permanent"}).expect(200)
    cause = bida.items(f"/v1/batches/{batch['id']}/failures")[0]["error"]

    order = ["--error", cause, "--reason", "restored", "--idempotency-checked"]
    assert bida.cli("batch", "retry", batch["id"], *order).stdout == "retrying 2 in round 2\n"
    assert bida.cli("retry", "--queue", "q", "--error", cause).stdout == "retried 2\n"
    assert sorted(item["payload"] for item in bida.lease(max=6)) == sorted(errors[::2] * 2)
