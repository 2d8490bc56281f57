"""The second address, which faces the internet."""
import re
import socket

import pytest

from support.messages import gateway
from support.server import run_program
from support.vendors import HOOK_SECRET

pytestmark = pytest.mark.one_store

PUBLIC = {"public_listen": "127.0.0.1:0"}
TOKENS = [{"name": "operator", "token": "operator", "role": "operator"}]


@pytest.mark.parametrize("tokens", [TOKENS, None])
def test_nothing_but_the_public_routes_answers(start, tokens):
    bida = start(tokens=tokens, **PUBLIC)
    visitor = bida.visitor()
    visitor.token = "operator"
    routes = bida.client("operator").items_of("/v1/routes")
    served = set()

    for route in routes:
        path = re.sub(r"{\w+}", "1", route["path"])
        reply = visitor.call(route["method"], path, headers={"Host": "t.shop.example"})
        if b"there is no route" in reply.raw:
            assert reply.status == 404
        else:
            served.add(route["path"])

    assert len(routes) > 100
    assert served == {"/t/{token}", "/u/{token}", "/v1/hooks/{name}/{secret}", "/healthz"}


def test_hooks_are_served_there_and_follow_a_reload(start, peer):
    bida = start(providers=[gateway("main", peer, hook_secret=HOOK_SECRET)], **PUBLIC)
    message = bida.send(wait=20)
    receipt = {"id": message["id"], "status": "delivered"}
    visitor = bida.visitor()

    visitor.post(f"/v1/hooks/main/{HOOK_SECRET}", receipt).expect(200)
    assert bida.message(message)["state"] == "delivered"

    bida.reload(providers=[gateway("main", peer, hook_secret=HOOK_SECRET + "2")])
    visitor.post(f"/v1/hooks/main/{HOOK_SECRET}", receipt).refused(404, "not_found")
    visitor.post(f"/v1/hooks/main/{HOOK_SECRET}2", receipt).expect(200)


def test_visitors_cannot_use_up_the_connections_of_the_api(start):
    bida = start(limits={"connections": 3}, **PUBLIC)
    visitors = [bida.visitor() for _ in range(4)]

    assert [visitor.get("/healthz").status for visitor in visitors] == [200, 200, 200, 503]
    assert bida.put()["state"] == "waiting"


def test_an_address_in_use_is_named(program, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        settings = tmp_path / "bida.yaml"
        settings.write_text(f"public_listen: 127.0.0.1:{taken.getsockname()[1]}")
        options = ["--config", settings, "--listen", "127.0.0.1:0"]
        done = run_program(program, "serve", *options, cwd=tmp_path)

    assert (done.returncode, "public_listen" in done.stderr) == (1, True)
