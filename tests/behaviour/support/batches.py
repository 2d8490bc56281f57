"""What the tests of batches share."""

CONFIRMED = {"reason": "fixed", "idempotency_checked": True}
CALLBACKS = {
    event: {"queue": "callbacks", "payload": {"for": event}}
    for event in ["then", "catch", "finally"]
}


def counts(batch):
    """Without the standings that have none. They must add up."""
    found = dict(batch["counts"])
    assert found.pop("total") == sum(found.values())
    return {standing: count for standing, count in found.items() if count}


def callbacks(bida):
    """The payloads of those that have been made since the last call, in order."""
    items = bida.lease("callbacks", max=100)
    bida.ack_all(items)
    return [item["payload"] for item in items]


def events(bida):
    return [payload["event"] for payload in callbacks(bida)]


def fail(bida, item, error_class="permanent", error="no"):
    return bida.report("fail", item, error=error, **{"class": error_class}).expect(200)


def add_jobs(bida, batch, count, **fields):
    part = {"jobs": [{"payload": number} for number in range(count)], **fields}
    return bida.post(f"/v1/batches/{batch['id']}/items", part)


def act(bida, batch, verb, **fields):
    return bida.post(f"/v1/batches/{batch['id']}/{verb}", fields)
