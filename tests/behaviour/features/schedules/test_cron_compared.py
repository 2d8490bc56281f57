"""Random expressions, against croniter and the library that Laravel uses. The zones have no summer
time, as the two libraries disagree about that."""
import json
import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from croniter import croniter

from support.waiting import seconds

ZONES = ["UTC", "Asia/Shanghai", "Asia/Kathmandu", "America/Bogota"]
MONTHS = dict(enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1))
WEEKDAYS = dict(enumerate("sun mon tue wed thu fri sat".split()))
FIELDS = [(0, 59, {}), (0, 23, {}), (1, 31, {}), (1, 12, MONTHS), (0, 6, WEEKDAYS)]


def random_field(rng, low, high, names):
    first, last = sorted(rng.sample(range(low + 1, high), 2))
    first -= rng.choice([0, 1])
    last += rng.choice([0, 1]) if first > low else 0  # croniter takes a whole range for *
    spell = names.get if names and rng.random() < 0.3 else str
    span = f"{spell(first)}-{spell(last)}".replace("sun-", "0-")  # Laravel's takes that as 7-
    values = sorted(rng.sample(range(low, high + 1), 3))
    return rng.choice(
        [
            "*",
            "*",
            spell(rng.randint(low, min(high, 28))),
            span,
            ",".join(map(str, values)),
            f"*/{rng.randint(2, high // 2)}",
            f"{first}-{last}/{rng.randint(1, last - first)}",
        ]
    )


def random_expression(rng):
    fields = [random_field(rng, *field) for field in FIELDS]
    if rng.random() < 0.05:
        fields[2] = "L"
    return " ".join(fields)


def by_croniter(expression, zone, after):
    times = croniter(expression, datetime.fromtimestamp(after, ZoneInfo(zone)).replace(tzinfo=None))
    return [times.get_next(datetime).replace(tzinfo=ZoneInfo(zone)).timestamp() for _ in range(3)]


@pytest.mark.one_store
@pytest.mark.slow
def test_the_next_runs_are_those_of_two_other_libraries(bida, scale):
    rng = random.Random(1)
    timings = [(random_expression(rng), rng.choice(ZONES)) for _ in range(1000 * scale)]

    def by_bida(number):
        cron, zone = timings[number]
        fields = {"cron": cron, "timezone": zone, "queue": "q"}
        reply = bida.call("PUT", f"/v1/schedules/{number}", fields)
        if reply.status == 400 and "never comes" in reply.json["detail"]:
            return None
        case = cron, zone, int(seconds(reply.expect(201)["created_at"]))
        return case, [seconds(at) for at in reply.json["next_runs"][:3]]

    with ThreadPoolExecutor(8) as pool:
        cases, ours = zip(*filter(None, pool.map(by_bida, range(len(timings)))))
    script = Path(__file__).with_name("next_runs.php")
    laravels = json.loads(
        subprocess.check_output(["php", script], input=json.dumps(cases).encode())
    )

    assert len(cases) > 0.99 * len(timings)
    answers = list(zip(cases, ours, laravels, (by_croniter(*case) for case in cases)))
    assert [case for case, own, *theirs in answers if own not in theirs] == []

    # They rarely disagree: croniter can pass over the first days of March if the 31st is named.
    assert sum(first != second for _, _, first, second in answers) < len(cases) / 100
