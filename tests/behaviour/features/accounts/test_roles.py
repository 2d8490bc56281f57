"""Every route is tried with every role. What a role may call is written out here, so that a new
route cannot reach the staff unnoticed."""
import re

import pytest

from support.campaigns import Campaign
from support.messages import refusal
from support.server import PHONE, PRINTING
from support.staff import signed_in

LADDER = ["viewer", "app", "admin", "operator"]
ROLES = [*LADDER, "support", "marketing"]
TOKENS = [{"name": role, "token": role, "role": role} for role in ROLES]

EVERYONE = r"GET /v1/(status|routes)|POST /v1/(sign-out|change-password)"
STAFF = {
    "support": r"""GET\ /v1/(campaigns/.*|suppressions\..*|inbox/.*)
        | POST\ /v1/(messages|messages/{id}/(retry|cancel)|suppressions\.csv)
        | (PUT|DELETE)\ /v1/suppressions/{to}""",
    "marketing": r"""\w+\ /v1/(campaigns|files|templates|usage).*
        | (GET|POST|PUT)\ /v1/suppressions.* | POST\ /v1/messages/segments""",
}


def may_call(role, route):
    if role in LADDER:
        return LADDER.index(role) >= LADDER.index(route["role"])
    call = f"{route['method']} {route['path']}"
    if re.fullmatch(EVERYONE, call) or re.fullmatch(STAFF[role], call, re.X):
        return True
    return role == "support" and route["role"] == "viewer"


@pytest.fixture
def shop(start):
    return start(tokens=TOKENS, providers=PRINTING)


@pytest.mark.one_store
@pytest.mark.parametrize("role", ROLES)
def test_a_role_reaches_the_same_routes_with_a_token_and_with_an_account(shop, role):
    for caller in shop.client(role), signed_in(shop.client("operator"), "person", role):
        routes = [route for route in caller.items_of("/v1/routes") if route["role"]]
        assert len(routes) > 100
        for route in sorted(routes, key=lambda route: route["path"] == "/v1/sign-out"):
            body = {"copy_of": "7"} if route["method"] == "POST" else None
            reply = caller.call(route["method"], re.sub(r"{\w+}", "7", route["path"]), body)
            is_allowed = may_call(role, route)
            assert (route["allowed"], reply.status != 403) == (is_allowed, is_allowed), route
            assert reply.status != 401, route


def test_support_resends_but_writes_to_nobody_new(shop):
    app, support = shop.client("app"), shop.client("support")
    sent = app.send("Original", wait=20)
    assert support.message(sent)["text"] == "Original"

    copy = {"to": PHONE, "text": "Again", "copy_of": sent["id"]}
    support.post("/v1/messages", copy).expect(201)
    for body in [
        {"to": PHONE, "text": "New"},
        {**copy, "to": "13900139000"},
        {**copy, "kind": "code"},
        {**copy, "fallback": [{"channel": "sms", "to": "13900139000"}]},
        [copy, {"to": "13900139000", "text": "New"}],
    ]:
        support.post("/v1/messages", body).refused(403, "forbidden")

    late = app.send(delay="1h")
    support.post(f"/v1/messages/{late['id']}/cancel").expect(200)
    support.post(f"/v1/messages/{late['id']}/retry", {"text": "Edited"}).expect(200)


def test_marketing_has_only_promotions_and_nothing_else_can_use_them(shop):
    admin, marketing = shop.client("admin"), shop.client("marketing")
    admin.template("login", text="Your code is {{code}}")
    admin.template("shipped", text="Shipped, {{name}}")
    notices = Campaign(admin, template="shipped", kind="notice")
    assert marketing.template("sale", text="Hi {{name}}")["kind"] == "promotion"

    assert [template["name"] for template in marketing.items("/v1/templates")] == ["sale"]
    marketing.get("/v1/templates/login").refused(404, "not_found")
    marketing.call("DELETE", "/v1/templates/login").refused(404, "not_found")
    for name, kind in ("login", "promotion"), ("sale", "notice"), ("new", "code"):
        marketing.call("PUT", f"/v1/templates/{name}", {"text": "Mine", "kind": kind}).expect(403)

    marketing.get(notices.path).refused(404, "not_found")
    marketing.post(f"{notices.path}/start").refused(404, "not_found")
    assert marketing.items("/v1/campaigns") == []
    body = {"file": notices.made["options"]["file"], "template": "shipped"}
    marketing.post("/v1/campaigns", body).refused(400, "unknown_template")
    for option in {"kind": "code"}, {"topic": "order-7"}, {"channel": "webhook"}:
        marketing.post("/v1/campaigns", {**body, "template": "sale", **option}).expect(403)

    for kind in "code", "notice":
        message = {"to": PHONE, "template": "sale", "params": {"name": "Li"}, "kind": kind}
        assert "promotion" in admin.post("/v1/messages", message).expect(400)["detail"]
    own = Campaign(marketing)
    assert own.run()["progress"]["sent"] == 2
    admin.template("sale", text="Not a promotion any more")
    assert own.seen()["preview"] == []


@pytest.mark.one_store
def test_the_command_tells_a_marketer_of_a_failure(start_sms, peer, tmp_path):
    shop = start_sms(tokens=TOKENS)
    peer.answers(refusal("permanent", delay=0.5))
    shop.client("marketing").template("sale", text="Sale")
    (tmp_path / "list.csv").write_text(PHONE)

    command = ["send", "--csv", tmp_path / "list.csv", "--template", "sale", "--wait", "20"]
    done = shop.cli(*command, BIDA_TOKEN="marketing")
    assert (done.returncode, "1 new" in done.stdout) == (1, True)


def test_a_waiting_notice_does_not_take_a_marketers_words(shop):
    admin = shop.client("admin")
    admin.template("shipped", text="Shipped")
    notice = admin.send(None, template="shipped", delay="1h")
    admin.call("DELETE", "/v1/templates/shipped").expect(200)
    shop.client("marketing").template("shipped", text="Buy now")

    admin.post(f"/v1/messages/{notice['id']}/cancel").expect(200)
    admin.post(f"/v1/messages/{notice['id']}/retry", {"delay": 0})
    admin.settled_message(notice)
    assert "Buy now" not in shop.output
