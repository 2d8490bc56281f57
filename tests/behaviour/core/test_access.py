import http.client
import re
import ssl

import pytest

from support.certificate import make_certificate
from support.peer import Answer
from support.server import PHONE, PRINTING

ROLES = ["viewer", "app", "admin", "operator"]
TOKENS = [{"name": f"our {role}", "token": f"{role}-token", "role": role} for role in ROLES]
TOKENS += [{"name": "theirs", "token": "other-token", "role": "admin", "tenant": "other"}]


@pytest.mark.one_store
def test_every_route_checks_the_token(start):
    bida = start(tokens=TOKENS)
    routes = bida.client("viewer-token").get("/v1/routes").expect(200)["items"]
    open_paths = {route["path"] for route in routes if route["role"] is None}
    console = {"/", "/console/{file}", "/console/pages/{file}"}
    public = {"/healthz", "/v1/hooks/{name}/{secret}", "/u/{token}"}
    assert open_paths - {"/t/{token}"} == {"/openapi.yaml", "/v1/sign-in", *public, *console}
    bida.get("/healthz").expect(200)

    for route in filter(lambda route: route["role"], routes):
        request = route["method"], re.sub(r"{\w+}", "7", route["path"])
        for token in [None, "wrong", "app-token-and-more"]:
            reply = bida.client(token).call(*request)
            reply.refused(401, "unauthorized")
            assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_a_tenant_sees_and_touches_only_its_own(start):
    bida = start(
        providers=PRINTING, tokens=TOKENS, events=[{"queue": "events", "types": "job.cancelled"}]
    )
    ours, theirs = bida.client("admin-token"), bida.client("other-token")
    ours.dead_letter(reference="r")
    job = ours.put(key="k")
    item = ours.lease_one()
    message = ours.send(reference="r", delay="1h")
    ours.post("/v1/queues/q/pause")

    for path in [
        "jobs",
        "jobs?reference=r",
        "queues",
        "messages",
        f"messages?to={PHONE}",
        "actions",
    ]:
        assert (theirs.items(f"/v1/{path}"), bool(ours.items(f"/v1/{path}"))) == ([], True)
    for path in [f"/v1/jobs/{job['id']}", f"/v1/messages/{message['id']}"]:
        theirs.get(path).refused(404, "not_found")
        theirs.post(f"{path}/cancel").refused(404, "not_found")
        theirs.post(f"{path}/retry").refused(404, "not_found")
    theirs.report("ack", item).refused(404, "not_found")
    theirs.post("/v1/queues/q/cancel", {"key": "k"}).refused(404, "not_found")
    assert theirs.post("/v1/queues/q/retry").json["count"] == 0

    assert theirs.put("their own", key="k")["id"] != job["id"]
    assert theirs.lease_one()["payload"] == "their own"
    assert theirs.send(wait=20)["state"] == "sent"
    theirs.post(f"/v1/jobs/{theirs.put()['id']}/cancel").expect(200)
    assert ours.counts("events") == {}


def test_a_provider_may_serve_one_tenant(start_sms):
    bida = start_sms({"tenant": "other"}, tokens=TOKENS)
    ours, theirs = bida.client("app-token"), bida.client("other-token")

    ours.post("/v1/messages", {"to": PHONE, "text": "hi"}).refused(409, "no_provider")
    assert ours.items_of("/v1/providers") == []
    assert theirs.send(wait=20)["state"] == "sent"


def test_a_viewer_sees_no_text_no_payload_and_no_whole_phone(start_sms, peer):
    peer.answers(Answer(400, {"error_msg": f"{PHONE} is closed"}))
    bida = start_sms(tokens=TOKENS, events=[{"queue": "q", "types": "message.failed"}])
    admin, viewer = bida.client("admin-token"), bida.client("viewer-token")
    message = admin.send("private words", key=f"otp-{PHONE}", reference=f"user-{PHONE}", wait=20)
    admin.post(f"/v1/messages/{message['id']}/cancel", {"reason": f"{PHONE} asked"})

    assert viewer.message(message)["to"] == "+86138****8000"
    assert viewer.message(message)["actions"][0]["by"] == "our admin"
    for path in ["messages", f"messages?to={PHONE}", "jobs", "actions"]:
        seen = str(viewer.items(f"/v1/{path}"))
        assert "'id'" in seen and PHONE not in seen and "private" not in seen, seen


@pytest.mark.one_store
def test_without_tokens_a_foreign_host_or_origin_is_refused(bida):
    own = f"127.0.0.1:{bida.port}"
    for headers, status in [
        ({"Host": "localhost"}, 200),
        ({"Host": "[::1]:8740"}, 200),
        ({"Origin": f"http://{own}"}, 200),
        ({"Host": "shop.example"}, 403),
        ({"Host": "127.0.0.1.shop.example"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert bida.call("GET", "/v1/jobs", headers=headers).status == status, headers


@pytest.fixture
def certificate(tmp_path):
    return make_certificate(tmp_path)


@pytest.mark.one_store
def test_the_listener_speaks_tls(start, certificate):
    bida = start(tls=certificate)
    context = ssl.create_default_context(cafile=certificate["cert"])
    connection = http.client.HTTPSConnection("127.0.0.1", bida.port, context=context, timeout=20)
    connection.request("POST", "/v1/queues/q/jobs", '{"payload": "' + "x" * 100_000 + '"}')
    assert connection.getresponse().status == 201

    url = f"https://127.0.0.1:{bida.port}"
    assert bida.cli("status", BIDA_URL=url, CURL_CA_BUNDLE=certificate["cert"]).returncode == 0
    assert "certificate" in bida.cli("status", BIDA_URL=url).stderr
