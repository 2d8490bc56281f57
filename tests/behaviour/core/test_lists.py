"""Filtered lists: they give exactly what matches, and read little else."""
import itertools
import random
from collections import Counter
from urllib.parse import urlencode

import pytest

from support.server import PHONE
from support.tracking import Parcel, add_carrier, hour
from support.waiting import until

ORDER = {"reason": "fixed", "idempotency_checked": True}


def blocks_and_singles(chance, choices, count):
    """Long runs of one choice, with stretches between them in which the choices alternate."""
    picked = []
    while len(picked) < count:
        picked += [chance.choice(choices)] * 300 + chance.choices(choices, k=300)
    return picked[:count]


def paged_ids(bida, path, filters, identify):
    found, cursor = [], ""
    while cursor is not None and len(found) < 120:
        page = bida.get(f"{path}?{urlencode({**filters, 'limit': 40, 'cursor': cursor})}")
        found += map(identify, page.expect(200)["items"])
        cursor = page.json["next"]
    return found


def check_every_mix(bida, path, choices, read, identify=lambda item: item["id"]):
    """`read` gives the value that an item has for each filter."""
    everything = [(identify(item), read(item)) for item in bida.items(path)]
    sizes = set()
    for values in itertools.product(*([None, *options] for options in choices.values())):
        filters = {name: value for name, value in zip(choices, values) if value is not None}
        wanted = [name for name, has in everything if filters.items() <= has.items()]
        assert paged_ids(bida, path, filters, identify) == wanted[:120], filters
        sizes.add(min(len(wanted), 120))
    assert {0, 120} < sizes


def fail(bida, item, error, error_class="permanent"):
    bida.report("fail", item, error=error, **{"class": error_class}).expect(200)


def test_jobs_by_every_mix_of_filters(bida):
    chance = random.Random(1)
    references = blocks_and_singles(chance, ["a", "b"], 1500)
    for first in range(0, len(references), 250):
        jobs = [{"payload": 1, "reference": name} for name in references[first : first + 250]]
        bida.post(f"/v1/queues/{chance.choice('qqr')}/jobs", jobs).expect(201)
    leased = bida.lease(max=800, lease="1h")
    for item in chance.sample(leased[:400], 12):
        fail(bida, item, "no", chance.choice(["permanent", "content"]))
    bida.ack_all(leased[400:700])

    choices = {
        "queue": ["q"],
        "reference": ["a", "none"],
        "state": ["waiting", "running", "succeeded", "failed"],
        "class": ["permanent"],
    }
    check_every_mix(bida, "/v1/jobs", choices, lambda job: {name: job[name] for name in choices})


def test_messages_by_every_mix_of_filters(bida):
    chance = random.Random(2)
    columns = [
        blocks_and_singles(chance, options, 1200)
        for options in (["a", "b"], [PHONE, "+8613900139000"], ["1h", "1h", "2h"])
    ]
    messages = [
        {"to": to, "text": "Hello", "reference": reference, "delay": delay}
        for reference, to, delay in zip(*columns)
    ]
    made = bida.post("/v1/messages", messages).expect(201)["items"]
    for message in chance.sample(made, 9):
        bida.post(f"/v1/messages/{message['id']}/cancel").expect(200)

    choices = {
        "reference": ["a", "none"],
        "to": ["+8613900139000"],
        "state": ["queued", "cancelled"],
        "channel": ["sms", "inbox"],
    }
    check_every_mix(bida, "/v1/messages", choices, lambda one: {key: one[key] for key in choices})


@pytest.mark.across_features
def test_parcels_by_every_mix_of_filters(bida):
    chance = random.Random(3)
    for carrier in ["own", "other"]:
        add_carrier(bida, carrier)
    for number, carrier in enumerate(blocks_and_singles(chance, ["own", "other"], 420)):
        parcel = Parcel(bida, f"N{number}", carrier)
        parcel.scan(chance.choices([102, 200, 310], [90, 8, 2])[0], chance.choice([0, 47, 47]))

    def read(parcel):
        is_old = parcel["last_seen_at"] == hour(0) and parcel["status"] != "delivered"
        return {**parcel, "silent_for": "1d" if is_old else None}

    choices = {"carrier": ["own"], "status": ["in_transit", "exception", "customs"]}
    choices["silent_for"] = ["1d"]
    check_every_mix(bida, "/v1/parcels", choices, read, lambda parcel: parcel["number"])


def test_the_causes_of_a_batch_follow_its_failures(bida):
    chance = random.Random(4)
    batch = bida.batch(range(40), allow_failures=True)
    path = f"/v1/batches/{batch['id']}"
    errors = ["no stock", "HTTP 500", "HTTP 502", "no order 17", "no order 18"]

    for _ in range(4):
        for item in bida.lease(max=40):
            fail(bida, item, chance.choice(errors))
        failed = bida.items(f"{path}/items?state=failed")
        counts = Counter(job["error"] for job in failed)
        if counts["no order 17"] and counts["no order 18"]:
            counts["no order #"] = counts.pop("no order 17") + counts.pop("no order 18")

        causes = bida.items_of(f"{path}/failures")
        assert {cause["error"]: cause["count"] for cause in causes} == +counts
        assert {cause["example"] for cause in causes} <= {job["id"] for job in failed}

        bida.post(f"/v1/jobs/{causes[0]['example']}/retry", ORDER).expect(200)
        bida.retry_batch(batch, error=causes[1]["error"]).expect(200)

    bida.retry_batch(batch).expect(200)
    until(lambda: bida.items_of(f"{path}/failures") == [])


def test_a_batch_stores_no_more_causes_than_it_lists(bida, store):
    batch = bida.batch(range(210), allow_failures=True)
    for number, item in enumerate(bida.lease(max=210)):
        fail(bida, item, f"no address for {chr(0x4E00 + number)}")

    causes = bida.items_of(f"/v1/batches/{batch['id']}/failures")
    assert (len(causes), causes[0]["error"], causes[0]["count"]) == (201, "(other causes)", 10)
    assert store.sql("SELECT COUNT(*) FROM bida_causes") == [(201,)]


def test_causes_go_with_their_batch(start, store):
    bida = start(retention="1s", failed_retention="1s")
    batch = bida.batch([1, 2], allow_failures=True)
    for item in bida.lease(max=2):
        fail(bida, item, "no stock")
    until(lambda: bida.get(f"/v1/batches/{batch['id']}").status == 404)
    bida.stop()

    assert store.sql("SELECT * FROM bida_failures") == store.sql("SELECT * FROM bida_causes") == []


def test_a_short_answer_reads_few_rows(start_on, new_store):
    """Only MariaDB counts the rows that it reads. The SQL is the same on every store."""
    store = new_store("mariadb")
    bida = start_on(store)
    jobs = [{"payload": 1, "retry": {"max_attempts": 1}}] * 5000
    batch = bida.batch([], jobs=jobs, allow_failures=True)
    for _ in range(5):
        bida.lease(max=1000, lease=0.001)
    bida.ended_batch(batch, 60)
    message = {"to": PHONE, "text": "Hello", "reference": "sale", "delay": "1h"}
    bida.post("/v1/messages", [message] * 5000).expect(201)

    store.sql("SET GLOBAL userstat = 1")
    for path in [
        "/v1/jobs?class=auth",
        f"/v1/batches/{batch['id']}/failures",
        f"/v1/batches/{batch['id']}/items?class=auth",
        "/v1/messages?reference=sale&state=failed",
        f"/v1/messages?to={PHONE}&reference=none",
    ]:
        store.sql("FLUSH TABLE_STATISTICS")
        assert len(bida.items_of(path)) <= 1
        [(read,)] = store.sql(
            "SELECT SUM(rows_read) FROM information_schema.table_statistics"
            " WHERE table_schema = DATABASE()"
        )
        assert 0 < read < 2500, path
