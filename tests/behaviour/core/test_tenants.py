"""Every route is tried with another tenant's token, and with its account. The list of routes is the
server's own, so a new one fails here until it has been given a record to aim at."""
import json
import re

import pytest

from support.campaigns import Campaign
from support.messages import gateway
from support.packets import Packet, audit
from support.server import PHONE
from support.staff import PASSWORD, put_account, signed_in
from support.tracking import Parcel, add_carrier
from support.vendors import HOOK_SECRET
from support.waiting import until

TOKENS = [
    {"name": "ours", "token": "ours", "role": "admin"},
    {"name": "theirs", "token": "theirs", "role": "admin", "tenant": "other"},
]
SECRET = "only-ours"

# Bodies that pass their checks, so that a route gets as far as looking for the record.
BODIES = {
    "/clear$": {"state": "waiting"},
    "/jobs$": {"payload": 1},
    "/(ack|fail|extend)$": {"token": "TOKEN"},
    "/snooze$": {"token": "TOKEN", "delay": 1},
    "^/v1/acks$": [{"id": "JOB", "token": "TOKEN"}],
    "queues/.*/cancel$": {"key": "k"},
    "^/v1/messages$": {"to": PHONE, "text": "theirs", "key": "k", "topic": "t"},
    "verifications$": {"to": PHONE, "ip": "::1"},
    "verifications/check$": {"to": "13900139000", "code": "1"},
    "campaigns$": {"file": "FILE", "template": "t"},
    "campaigns/.*/test$": {"to": PHONE},
    "/accounts/": {"role": "admin", "password": "a password"},
    "change-password$": {"current_password": PASSWORD, "password": "a password"},
    r"suppressions\.csv$": PHONE.encode(),
    "^/v1/batches$": {"queue": "q", "jobs": [{"payload": 1}], "key": "k"},
    "/items$": {"jobs": [{"payload": 1}]},
    "batches/.*/retry$": {"reason": "r", "idempotency_checked": True},
    "schedules/[^/]*$": {"every": "1h", "queue": "q"},
    "/templates/": {"text": "theirs"},
    "/events$": {"code": "200"},
    "/codes/": {"status": "delivered"},
    r"\.csv$": b"code,status\n101,delivered\n",
    "/records$": {"data": {}},
    "packets/[^/]*$": {"sender": "s", "amount": 1, "count": 1},
    "/claims$": {"user": "b"},
}


def fill(ours):
    """Returns a value for each part of a path, by what comes before it."""
    ours.put(SECRET, key="k", reference=SECRET)
    item = ours.lease_one(lease="1h")
    ours.dead_letter(payload=SECRET)
    ours.put(SECRET)
    ours.template("t", text=SECRET)
    message = ours.send(SECRET, delay="1h", key="k", topic="t")
    ours.send(SECRET, "7", channel="inbox", wait=20)
    started = ours.post("/v1/verifications", {"to": "13900139000", "ip": "::1"}).expect(201)
    ours.await_state({"id": started["message"]}, "sent")
    ours.post(f"/v1/hooks/main/{HOOK_SECRET}", {"from": PHONE, "text": SECRET}).expect(200)
    ours.call("PUT", f"/v1/suppressions/{PHONE}", {"scope": "promotion", "reason": SECRET})
    ours.call("PUT", "/v1/blocks/user/7", {"reason": SECRET}).expect(201)
    ours.post("/v1/collectors/c/records", {"data": {"a": SECRET}}).expect(201)
    add_carrier(ours, name=SECRET)
    Parcel(ours).put({"channel": "inbox", "to": "8", "statuses": ["delivered"]}, reference=SECRET)
    Parcel(ours).scan(999, description=SECRET)
    Packet(ours, sender=SECRET).win(SECRET)
    ours.call("PUT", "/v1/schedules/s", {"every": "1h", "queue": "q", "payload": SECRET})
    batch = ours.batch([SECRET], "b", name=SECRET, open=True, key="k")

    parts = {"jobs": item["id"], "messages": message["id"], "batches": batch["id"], "queues": "q"}
    parts |= {"templates": "t", "suppressions": PHONE, "recipients": PHONE, "inbox": "7"}
    parts |= {"parcels": "own", "carriers": "own", "own": "N1", "codes": "101", "providers": "main"}
    parts |= {
        "collectors": "c",
        "schedules": "s",
        "sources": "outbox",
        "packets": "p1",
        "blocks": "user",
        "user": "7",
    }
    parts["files"] = ours.post(f"/v1/files?name={SECRET}", b"1").expect(201)["id"]
    parts["campaigns"] = Campaign(ours, PHONE, "t", name=SECRET).made["id"]
    parts["accounts"] = put_account(ours, "li", role="viewer", password=PASSWORD).json["name"]
    return parts | {"audits": audit(ours)["id"], "TOKEN": item["token"]}


def aim(path, parts):
    path = path.replace("{to}/secret", "https%3A%2F%2Fexample.com%2F/secret")
    while "{" in path:
        path = re.sub(r"(\w+)/{\w+}", lambda match: f"{match[1]}/{parts[match[1]]}", path, 1)
    return path


def body_for(path, parts):
    body = next((body for pattern, body in BODIES.items() if re.search(pattern, path)), {})
    if isinstance(body, bytes):
        return body
    text = json.dumps(body).replace("TOKEN", parts["TOKEN"]).replace("JOB", parts["jobs"])
    return text.replace("FILE", parts["files"]).encode()


@pytest.mark.slow
@pytest.mark.across_features
@pytest.mark.parametrize("has_account", [False, True])
def test_no_route_shows_or_changes_what_is_another_tenants(start, peer, tmp_path, has_account):
    bida = start(
        tokens=TOKENS,
        providers=[gateway("main", peer, tenant="default", hook_secret=HOOK_SECRET)],
        collectors=[{"name": "c", "sink": {"queue": "groups"}}],
        sources=[{"type": "outbox", "url": f"sqlite:{tmp_path}/missing.db"}],
    )
    ours, theirs = bida.client("ours"), bida.client("theirs")
    if has_account:
        theirs = signed_in(theirs, "wang", "admin")
    parts = fill(ours)
    routes = [r for r in ours.items_of("/v1/routes") if r["role"] not in (None, "operator")]
    reads = [aim(route["path"], parts) for route in routes if route["method"] == "GET"]
    moving = re.compile(rb'"oldest_due_age":[\d.e-]+|"(next_runs|series)":\[.*?]')

    def all_of_ours():
        still = [
            path for path in reads if not re.search("activity|sources$|alerts|secret|xlsx", path)
        ]
        replies = {path: ours.get(path) for path in still}
        assert {reply.status for reply in replies.values()} == {200}
        return {path: moving.sub(b"", reply.raw) for path, reply in replies.items()}

    until(lambda: not ours.get("/v1/carriers/own").json["reviewing"])
    before = all_of_ours()
    assert sum(SECRET.encode() in body for body in before.values()) > 20

    for route in sorted(routes, key=lambda r: (r["method"] != "GET", "sign-out" in r["path"])):
        path = aim(route["path"], parts)
        body = None if route["method"] in ("GET", "DELETE") else body_for(path, parts)
        reply = theirs.call(route["method"], path, body)
        is_unknown = b'"unknown_' in reply.raw
        assert reply.status in (200, 201, 404, 409, 410) or is_unknown, (route, reply.raw)
        assert SECRET.encode() not in reply.raw, route

    until(lambda: not ours.get("/v1/carriers/own").json["reviewing"])
    assert all_of_ours() == before
