import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.server import run_program
from support.staff import PASSWORD, Browser, put_account, signed_in
from support.waiting import until

TOKENS = [
    {"name": "root", "token": "root", "role": "operator"},
    {"name": "theirs", "token": "theirs", "role": "admin", "tenant": "other"},
]


@pytest.fixture
def root(start):
    return start(tokens=TOKENS).client("root")


def test_the_first_account_closes_the_door_and_the_log_names_the_person(bida, store):
    li = signed_in(bida, "Li", "admin")

    bida.get("/v1/jobs").refused(401, "unauthorized")
    bida.restart()
    bida.get("/v1/jobs").refused(401, "unauthorized")
    li.post("/v1/queues/q/pause").expect(200)
    assert [(row["by"], row["action"]) for row in li.items("/v1/actions")] == [
        ("li", "pause"),
        ("li", "sign_in"),
        ("local", "edit"),
    ]
    [[stored]] = store.sql("SELECT password_hash FROM bida_accounts")
    assert "$argon2id$" in str(stored) and PASSWORD not in bida.log


@pytest.mark.one_store
def test_a_lease_by_cookie_stores_its_ack(root):
    li = signed_in(root, "li", "admin")
    job = root.put()
    ack = {"id": job["id"], "token": root.lease_one()["token"]}

    assert li.post("/v1/queues/q/leases", {"ack": ack}).expect(200)["acked"]
    assert root.job(job)["state"] == "succeeded"


@pytest.mark.one_store
def test_the_cookie_is_closed_to_scripts_and_to_other_sites(root):
    li = signed_in(root, "li", "admin")
    [cookie, _] = li.sign_in(" LI ").headers.get_all("Set-Cookie")
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and "Secure" not in cookie
    body = {"name": "li", "password": PASSWORD}
    proxied = li.post("/v1/sign-in", body, **{"X-Forwarded-Proto": "https"})
    assert "; Secure" in proxied.headers["Set-Cookie"]

    own = f"http://127.0.0.1:{root.server.port}"
    for headers, status in [
        ({"Origin": own}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": own, "Sec-Fetch-Site": "same-site"}, 403),
    ]:
        assert li.post("/v1/queues/q/pause", **headers).status == status, headers
        assert li.post("/v1/sign-in", body, **headers).status == status, headers

    whole = li.cookies["bida_sign_in"]
    for forged in whole[:-2], whole[:9] + whole[10:], li.cookies["bida_browser"]:
        li.cookies["bida_sign_in"] = forged
        li.get("/v1/jobs").refused(401, "unauthorized")


def check_that_sign_ins_end(root, node):
    changes = [{"disabled": True}, {"password": "another one"}, {"role": "viewer"}, None]
    for number, change in enumerate(changes):
        browser = signed_in(root, f"p{number}", "admin").on(node)
        put_account(root, f"p{number}", disabled=False).expect(200)
        browser.put()
        root.call("PUT" if change else "DELETE", f"/v1/accounts/p{number}", change).expect(200)
        for path in "/v1/jobs", "/v1/status", "/v1/suppressions.csv":
            browser.get(path).refused(401, "unauthorized")
        browser.post("/v1/queues/q/jobs", {"payload": 1}).refused(401, "unauthorized")
    assert root.counts() == {"waiting": 4}
    Browser(node).sign_in("p0").refused(401, "unauthorized")


def test_a_change_to_an_account_ends_its_sign_ins(root):
    check_that_sign_ins_end(root, root.server)


@pytest.mark.shared
def test_sign_ins_end_on_every_node(start_nodes):
    one, other = start_nodes(2, tokens=TOKENS)
    check_that_sign_ins_end(one.client("root"), other)


@pytest.mark.shared
def test_the_first_account_closes_every_node(start_nodes):
    one, other = start_nodes(2)
    signed_in(one, "li", "admin")
    until(lambda: other.get("/v1/jobs").status == 401)


def test_a_person_changes_their_password_and_signs_out(root):
    li = signed_in(root, "li", "support")
    elsewhere = li.on(root.server)

    def change(current, new):
        return li.post("/v1/change-password", {"current_password": current, "password": new})

    change("wrong", "a new password").refused(400, "invalid")
    change(PASSWORD, "short").refused(400, "invalid")
    change(PASSWORD, "一个新的长长密码").expect(200)
    li.get("/v1/status").expect(200)
    elsewhere.get("/v1/status").refused(401, "unauthorized")
    elsewhere.sign_in("li").refused(401, "unauthorized")
    elsewhere.sign_in("li", "一个新的长长密码").expect(200)

    copied = li.on(root.server)
    li.post("/v1/sign-out").expect(200)
    copied.get("/v1/status").refused(401, "unauthorized")
    elsewhere.get("/v1/status").expect(200)


@pytest.mark.one_store
def test_a_sign_in_expires(start):
    li = signed_in(start(tokens=TOKENS, sign_in_lasts="2s").client("root"), "li", "viewer")
    li.get("/v1/status").expect(200)
    until(lambda: li.get("/v1/status").status == 401)


@pytest.mark.one_store
def test_guesses_are_limited_and_do_not_lock_the_owner_out(root):
    li = signed_in(root, "li", "support")
    stranger = Browser(root.server)
    unknown = stranger.sign_in("nobody").refused(401, "unauthorized")
    assert stranger.sign_in("li", "guess").json["detail"] == unknown["detail"]

    with ThreadPoolExecutor(12) as pool:
        statuses = list(pool.map(lambda n: stranger.sign_in("li", f"guess {n}").status, range(12)))
    assert sorted(statuses) == [401] * 9 + [429] * 3
    assert int(stranger.sign_in("li").headers["Retry-After"]) <= 15 * 60
    assert root.metric("bida_wrong_passwords_total") == 15
    assert "guess 1" not in root.server.log

    li.sign_in("li").expect(200)


def test_an_admin_manages_the_accounts_of_its_tenant_up_to_its_own_role(root):
    li, theirs = signed_in(root, "li", "admin"), root.server.client("theirs")
    put_account(root, "chief", role="operator", password=PASSWORD).expect(201)

    put_account(li, "wang", role="operator", password=PASSWORD).refused(403, "forbidden")
    put_account(li, "chief", password="mine now!").refused(403, "forbidden")
    li.call("DELETE", "/v1/accounts/chief").refused(403, "forbidden")
    put_account(li, "li", disabled=True).refused(409, "conflict")
    put_account(li, "wang", role="support").refused(400, "invalid")
    made = put_account(li, "%E7%8E%8B%E8%8A%B3", role="marketing", password=PASSWORD).expect(201)
    assert (made["name"], "password" in str(made)) == ("王芳", False)

    assert theirs.items("/v1/accounts") == []
    put_account(theirs, "li", role="admin", password="mine now!").refused(409, "conflict")
    assert signed_in(theirs, "zhao", "admin").get("/v1/status").json["caller"]["tenant"] == "other"
    assert [account["name"] for account in li.items("/v1/accounts")] == ["chief", "li", "王芳"]


@pytest.mark.one_store
def test_the_command_takes_the_password_from_its_input(root):
    def account(*arguments, typed=PASSWORD):
        env = {"BIDA_URL": f"http://127.0.0.1:{root.server.port}", "BIDA_TOKEN": "root"}
        program = root.server.program
        return run_program(program, "account", *arguments, env=os.environ | env, input=typed + "\n")

    assert "at least" in account("add", "li", "--role", "admin", typed="short").stderr
    assert account("add", "li").returncode == 2
    assert "no such account" in account("password", "li").stderr
    assert account("add", "li", "--role", "admin").returncode == 0
    assert "exists" in account("add", "li", "--role", "admin").stderr
    assert account("password", "li", typed="another one").returncode == 0
    for verb, status in ("disable", 401), ("enable", 200), ("delete", 401):
        assert "li" in account("list").stdout
        assert account(verb, "li").returncode == 0
        assert Browser(root.server).sign_in("li", "another one").status == status
