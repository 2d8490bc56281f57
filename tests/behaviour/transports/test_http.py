import json
import re
import socket
import sqlite3
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import jsonschema
import pytest
import yaml

from support.campaigns import CLEAN, Campaign
from support.packets import Packet, audit
from support.server import PHONE
from support.tracking import Parcel
from support.waiting import until

pytestmark = pytest.mark.one_store

JOBS = "/v1/queues/q/jobs"
HEAD = b"POST /v1/queues/q/jobs HTTP/1.1\r\nHost: localhost\r\n"


def test_every_error_has_the_one_format(bida):
    bida.get("/v1/nothing").refused(404, "not_found")
    bida.get("/v1/jobs/abc").refused(404, "not_found")
    bida.get("/v1/jobs/%ff%fe").refused(404, "not_found")
    assert bida.get("/v1/jobs?stat=failed").refused(400, "invalid")["field"] == "/stat"
    assert "query" in bida.post(f"{JOBS}?delay=5", {"payload": 1}).refused(400, "invalid")["detail"]
    assert "at byte 1" in bida.post(JOBS, b"payload=1").refused(400, "invalid")["detail"]
    assert "UTF-8" in bida.post(JOBS, '{"payload":"你好"}'.encode("gbk")).json["detail"]

    wrong_method = bida.call("DELETE", "/v1/messages")
    wrong_method.refused(405, "method_not_allowed")
    assert wrong_method.headers["Allow"] == "POST, GET"


@pytest.mark.each_store
def test_sizes_and_depth_are_taken_up_to_their_limits(bida):
    def post(payload, padding=0):
        return bida.post(JOBS, b'{"payload":' + payload + b"}" + b" " * padding)

    largest = b'"' + b"x" * (4 * 2**20 - 2) + b'"'
    post(largest).expect(201)
    assert post(largest[:-1] + b'x"').refused(413, "too_large")["field"] == "/payload"

    post(b"1", 16 * 2**20 - 13).expect(201)
    post(b"1", 16 * 2**20 - 12).refused(413, "too_large")

    assert post(b"[" * 511 + b"]" * 511).status == 201
    assert "depth" in post(b"[" * 512 + b"]" * 512).refused(400, "invalid")["detail"]


def test_a_body_is_refused_before_it_is_sent_or_as_its_chunks_pass_the_limit(start):
    bida = start(limits={"body": "4KB"})
    with bida.socket() as client:
        client.sendall(HEAD + b"Content-Length: 99999999999\r\n\r\n")
        assert client.recv(4096).startswith(b"HTTP/1.1 413")

    for chunks, status in [(3, 201), (5, 413)]:
        connection = bida.connection()
        connection.request("POST", JOBS, iter([b'{"payload": 1}', *[b" " * 1000] * chunks]))
        reply = connection.getresponse()
        assert (reply.status, bool(reply.read())) == (status, True)


def test_bodies_that_fit_are_taken_and_the_others_are_refused_before_they_are_sent(start):
    bida = start(limits={"body": "1MB"})
    body = b'{"payload": 1}'.ljust(2**20)
    head = HEAD + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
    with ExitStack() as held:
        clients = [held.enter_context(bida.socket()) for _ in range(84)]
        statuses = []
        for client in clients:
            client.sendall(head)
            statuses.append(int(client.recv(4096).split()[1]))
        assert statuses == [100] * 80 + [503] * 4

        bida.put()
        for client in clients[:80]:
            client.sendall(body)
            assert client.recv(4096).startswith(b"HTTP/1.1 201")


@pytest.mark.parametrize("name", ["X-Trace", "Cookie"])
def test_a_post_with_long_headers_is_answered_or_stores_nothing(bida, name):
    def post(size):
        return bida.call("POST", JOBS, {"payload": size}, {name: "a=" + "b" * size})

    for size in range(1000, 14_001, 1000):
        post(size).expect(201)
    for size in range(15_400, 16_000 if name == "Cookie" else 28_000, 100):
        post(size).refused(431, "too_large")
    assert len(bida.lease(max=100)) == 14


def test_a_long_url_is_refused_in_the_one_format(bida):
    bida.get("/v1/jobs?reference=" + "r" * 20_000).refused(414, "too_large")
    bida.get("/v1/jobs/" + "1" * 20_000).refused(414, "too_large")


def test_split_and_pipelined_requests_are_served(bida):
    request = HEAD + b'Content-Length: 13\r\n\r\n{"payload":1}'
    with bida.socket() as client:
        for start in range(0, len(request), 7):
            client.sendall(request[start : start + 7])
            time.sleep(0.005)
        client.sendall(request * 2)

        replies = b""
        while replies.count(b"201 Created") < 3:
            replies += client.recv(4096)
    assert bida.counts() == {"waiting": 3}


def test_a_connection_past_the_limit_is_told_so(start):
    bida = start(limits={"connections": 3})
    with ExitStack() as held:
        for _ in range(3):
            held.enter_context(bida.socket())
        refusal = bida.get("/healthz")
        refusal.refused(503, "overloaded")
        assert refusal.headers["Retry-After"] == "1"
    until(lambda: bida.get("/healthz").status == 200)


def test_an_idle_connection_is_closed_but_a_long_poll_is_not(start):
    bida = start(limits={"idle": 1})
    with bida.socket() as idle:
        idle.sendall(HEAD)
        assert bida.lease(wait=2.5) == []
        assert idle.recv(1) == b""


@pytest.mark.each_store
def test_a_stop_answers_the_long_polls_and_ends_despite_idle_clients(bida):
    with ThreadPoolExecutor() as pool, bida.socket():
        poll = bida.begin_poll(wait=60)
        waiting = pool.submit(bida.send, delay="1h", wait=60)
        until(lambda: bida.items("/v1/messages") and bida.metric("bida_http_connections") == 4)

        assert bida.stop() == 0
        assert (poll.result(), waiting.result()["state"]) == ([], "queued")


@pytest.mark.each_store
def test_metrics_count_what_happened(bida):
    bida.dead_letter(error_class="auth")
    bida.send(wait=20)
    bida.get("/nothing")
    bida.post("/v1/queues/q/pause")

    assert bida.metric('bida_jobs{tenant="default",queue="q",state="failed"}') == 1
    assert bida.metric('bida_attempts_total{tenant="default",queue="q",outcome="auth"}') == 1
    assert bida.metric('bida_messages{tenant="default",channel="sms",state="sent"}') == 1
    assert bida.metric('bida_queue_paused{tenant="default",queue="q"}') == 1
    assert bida.metric('bida_http_replies_total{status="4xx"}') == 1
    for line in bida.get("/metrics").raw.decode().splitlines():
        assert re.fullmatch(r'# (HELP|TYPE) bida_\w+ .+|bida_\w+({(\w+="[^"]*",?)+})? [\d.]+', line)


@pytest.fixture(scope="module")
def openapi():
    return yaml.safe_load((Path(__file__).parents[3] / "docs/openapi.yaml").read_text())


def resolved(openapi, node):
    while "$ref" in node:
        *_, section, name = node["$ref"].split("/")
        node = openapi["components"][section][name]
    return node


def operations(openapi):
    return [
        (method.upper(), path, operation)
        for path, methods in openapi["paths"].items()
        for method, operation in methods.items()
        if method != "parameters"
    ]


def test_an_unknown_field_is_refused_as_a_field(bida):
    bida.call("PUT", "/v1/templates/t", {"text": "a", "providers": {"x": {}}}).expect(400)

    detail = bida.post("/v1/alerts/test", {"x": 1}).refused(400, "invalid")["detail"]
    assert detail == '"x" is not a known field; no fields are allowed here'


def test_the_server_serves_its_reference_without_a_token(start, openapi):
    reply = start(tokens=[{"name": "site", "token": "t" * 20}]).get("/openapi.yaml")

    assert reply.headers["Content-Type"] == "application/yaml"
    assert yaml.safe_load(reply.raw) == openapi


@pytest.mark.across_features
def test_the_reference_lists_exactly_the_routes_with_their_roles(bida, openapi):
    served = {(r["method"], r["path"], r["role"]) for r in bida.items_of("/v1/routes")}

    assert served == {(method, path, op.get("x-role")) for method, path, op in operations(openapi)}


@pytest.mark.across_features
def test_the_reference_lists_exactly_the_fields_that_each_route_takes(bida, openapi):
    for method, path, operation in operations(openapi):
        if path in ("/", "/openapi.yaml") or path.startswith(("/console/", "/t/", "/u/")):
            continue
        if "/hooks/" in path or (method == "POST" and re.search(r"\.csv|/files", path)):
            continue  # the body is the vendor's, or a file
        path = path.replace("{kind}", "user")
        path = re.sub(r"{\w+}", "7", path.replace("{to}", PHONE).replace("{name}", "print"))
        if method == "GET":
            parameters = [resolved(openapi, entry) for entry in operation.get("parameters", [])]
            documented = {parameter["name"] for parameter in parameters}
            reply = bida.get(f"{path}?no_such_field=1")
        elif "requestBody" not in operation:
            documented = set()
            reply = bida.call(method, path, {"no_such_field": 1})
        else:
            body = resolved(openapi, operation["requestBody"])["content"]["application/json"]
            schema = body["schema"].get("oneOf", [body["schema"]])[0]
            documented = set(resolved(openapi, schema)["properties"])
            channel = {"channel": "email"} if "attachments" in documented else {}
            reply = bida.call(method, path, {"no_such_field": 1, **channel})

        _, _, choices = reply.refused(400, "invalid")["detail"].partition("the fields are ")
        assert set(re.findall(r"\w+", choices)) == documented, path


@pytest.mark.across_features
def test_replies_have_the_documented_shapes(start, openapi, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        shop.execute("CREATE TABLE bida_outbox AS SELECT 1 id, 'PUT' method, '/' path, '{}' body")
    bida = start(
        alert_thresholds={"dead_letters": 0, "check_every": 0.1},
        collectors=[{"name": "c", "sink": {"queue": "groups"}}],
        sources=[{"type": "outbox", "url": f"sqlite:{tmp_path}/shop.db"}],
    )

    def check(name, value):
        jsonschema.validate(value, {**openapi, "$ref": f"#/components/schemas/{name}"})
        schema = openapi["components"]["schemas"][name]
        assert set(value) == {*schema["properties"], *resolved(openapi, schema)["properties"]}

    job = bida.post(f"/v1/jobs/{bida.dead_letter(key='k')['id']}/retry").json
    check("Job", {**job, "payload_base64": "", "blocking_job": None})
    bida.call("PUT", "/v1/schedules/s", {"every": "1h", "queue": "q"}).expect(201)
    bida.post("/v1/schedules/s/run").expect(201)
    step = {"payload": 1, "step": "a", "group": "g"}
    batch = bida.post("/v1/batches", {"queue": "q", "jobs": [step]}).expect(201)
    plain, run, first_step = bida.lease(max=3)
    check("Lease", {**run, **first_step, **plain, "payload_base64": ""})
    check("Schedule", bida.get("/v1/schedules/s").json)
    check("Step", bida.items(f"/v1/batches/{batch['id']}/steps")[0])
    check("Worker", bida.items_of("/v1/workers")[0])
    file = bida.post("/v1/files?name=a.txt", b"x").json
    check("File", file)
    bida.template("sale", text="Hi {{name}}")
    campaign = Campaign(bida, CLEAN + "7,Li")
    check("Campaign", campaign.made)
    check("LeftOutRow", bida.items(f"{campaign.path}/left-out")[0])
    fields = {"cc": "a@example.com", "attachments": [{"file": file["id"]}], "subject": "s"}
    mail = bida.send(channel="email", to="li@example.com", fallback=[{"to": PHONE}], **fields)
    webhook = bida.send(channel="webhook", to="http://127.0.0.1/", delay="1h")
    check("Message", {**webhook, **mail, "link": None})
    check("Queue", bida.get("/v1/queues/q").json)
    check("Action", bida.items("/v1/actions")[0])
    refusal = bida.post(JOBS).json
    check("Problem", {**refusal, "message": "", "tries_left": 0})
    check("Template", bida.template("t", text="{{a}}", providers={"print": {"id": "1"}}))
    check("Suppression", bida.call("PUT", f"/v1/suppressions/{PHONE}").json)
    check("Provider", bida.post("/v1/providers/print/pause").json)
    bida.send(channel="inbox", to="7")
    check("InboxItem", bida.items("/v1/inbox/7")[0])
    batch = bida.batch([1], queue="b")
    bida.report("fail", bida.lease_one("b"), **{"class": "auth"}).expect(200)
    bida.retry_batch(batch).expect(200)
    bida.report("fail", bida.lease_one("b"), **{"class": "auth"}).expect(200)
    check("Batch", bida.seen_batch(batch))
    check("Cause", bida.items(f"/v1/batches/{batch['id']}/failures")[0])
    check("Record", bida.post("/v1/collectors/c/records", {"data": {}}).json)
    check("Collector", bida.items("/v1/collectors")[0])
    packet = Packet(bida)
    assert set(packet.win("a")[0]) < set(openapi["components"]["schemas"]["Share"]["properties"])
    check("PacketPage", packet.seen)
    check("Packet", bida.items("/v1/packets")[0])
    check("Claim", packet.claims[0])
    check("Block", bida.call("PUT", "/v1/blocks/user/7").json)
    check("Audit", audit(bida))
    check("Source", bida.items("/v1/sources")[0])
    check("Reject", until(lambda: bida.items("/v1/sources/outbox/rejects"))[0])
    entry = {"to": PHONE, "fallback": [{"to": "13900139000"}]}
    parcel = Parcel(bida, carrier="sf").register(entry)
    check("ParcelChange", parcel.scan(999))
    check("Parcel", parcel.seen())
    check("ParcelEvent", parcel.seen()["events"][0])
    check("Subscriber", {**parcel.seen()["notify"][0], "link": None})
    check("ParcelHead", bida.items("/v1/parcels")[0])
    check("StandardStatus", bida.items("/v1/parcel-statuses")[0])
    check("Carrier", bida.items("/v1/carriers")[0])
    check("Code", bida.items("/v1/carriers/sf/codes")[0])
    check("UnmappedCode", bida.items("/v1/unmapped-codes")[0])
    bida.dead_letter(queue="dead")
    check("Alert", until(lambda: bida.items("/v1/alerts"))[0])


def test_a_body_sent_to_healthz_takes_no_room_from_others(start):
    bida = start(limits={"body": "1MB"})
    head = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1048576\r\n\r\n"
    with ExitStack() as held:
        for _ in range(90):
            held.enter_context(bida.socket()).sendall(head + b" " * 1048575)
        bida.put("x" * 900_000)


def test_a_connection_that_is_reset_while_its_request_runs_harms_nothing(bida):
    body = json.dumps([{"payload": 1}] * 20)
    for number in range(200):
        head = f"POST {JOBS} HTTP/1.1\r\nHost: 127.0.0.1\r\nIdempotency-Key: k{number}\r\n"
        with bida.socket() as connection:
            connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            time.sleep(number % 4 / 2000)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    bida.put()
    assert until(lambda: (count := bida.counts()["waiting"]) > 1 and count) % 20 == 1
