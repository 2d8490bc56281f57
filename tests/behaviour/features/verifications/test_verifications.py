"""Login codes: sending, guessing, and the guards against scripts."""
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.messages import alert_types, await_ends, gateway, phone, refusal
from support.peer import Answer
from support.server import PHONE
from support.vendors import HOOK_SECRET
from support.waiting import until

IP = "203.0.113.7"
AT_ONCE = {"resend_after": 0}
CHINESE = {"Accept-Language": "zh-CN"}


def ask(bida, to=PHONE, ip=IP, **fields):
    return bida.post("/v1/verifications", {"to": to, "ip": ip, **fields})


def check(bida, code, to=PHONE, **fields):
    return bida.post("/v1/verifications/check", {"to": to, "code": code, **fields})


def code_of(peer, started):
    def find():
        return [call for call in peer.calls if call.json["id"] == started["message"]]

    return re.search(r"\d{4,}", until(find)[0].json["content"])[0]


def new_code(bida, peer, **fields):
    return code_of(peer, ask(bida, **fields).expect(201))


def statuses_at_once(calls):
    with ThreadPoolExecutor(25) as pool:
        return Counter(pool.map(lambda call: call().status, calls))


def test_a_code_is_sent_and_approved_once(start_sms, peer):
    bida = start_sms()
    started = ask(bida).expect(201)
    code = code_of(peer, started)

    assert sorted(started) == ["expires_at", "id", "message", "resend_at"]
    assert peer.calls[0].json["content"] == f"您的验证码是{code}，5分钟内有效，请勿告诉他人。"
    assert check(bida, "x").refused(422, "wrong_code")["tries_left"] == 4
    assert check(bida, code, f"+86 {PHONE}").expect(200) == {
        "id": started["id"],
        "state": "approved",
    }
    check(bida, code).refused(410, "expired")
    assert bida.metric('bida_verifications_total{tenant="default",outcome="approved"}') == 1


def test_checks_and_starts_that_race_keep_every_limit(start_nodes, store, peer):
    nodes = start_nodes(1 if "sqlite" in store.url else 2, providers=[gateway("main", peer)])
    each = [nodes[number % len(nodes)] for number in range(50)]
    right, guessed = new_code(nodes[0], peer), new_code(nodes[0], peer, to=phone(1))

    approvals = statuses_at_once([lambda node=node: check(node, right) for node in each])
    guesses = statuses_at_once([lambda node=node: check(node, "x", phone(1)) for node in each])
    resends = statuses_at_once([lambda node=node: ask(node, phone(2)) for node in each])
    floods = statuses_at_once(
        [lambda n=n, node=node: ask(node, phone(100 + n), "::1") for n, node in enumerate(each)]
    )

    assert (approvals, guesses) == ({200: 1, 410: 49}, {422: 5, 410: 45})
    assert (resends, floods) == ({201: 1, 429: 49}, {201: 20, 429: 30})
    check(nodes[-1], guessed, phone(1)).refused(410, "expired")


def test_asking_again_sends_the_same_code_with_the_same_tries_and_expiry(start_sms, peer):
    bida = start_sms(verifications={"resend_after": 1})
    first = ask(bida).expect(201)
    check(bida, "x").expect(422)
    early = ask(bida)
    second = until(lambda: (reply := ask(bida)).status == 201 and reply.json)

    assert early.refused(429, "too_soon") and int(early.headers["Retry-After"]) <= 2
    assert (second["id"], second["expires_at"]) == (first["id"], first["expires_at"])
    assert second["message"] != first["message"] and code_of(peer, second) == code_of(peer, first)
    assert check(bida, "x").expect(422)["tries_left"] == 3


def test_a_code_that_is_over_is_replaced_within_the_recipients_limit(start_sms, peer):
    bida = start_sms(verifications={**AT_ONCE, "tries": 1, "ttl": 2, "length": 10})
    codes = [new_code(bida, peer)]
    check(bida, codes[0]).expect(200)
    codes.append(new_code(bida, peer))
    check(bida, "x").expect(422)
    started = ask(bida).expect(201)
    codes.append(code_of(peer, started))
    assert bida.lease(wait=2.1) == []
    check(bida, codes[2]).refused(410, "expired")
    codes += [new_code(bida, peer, purpose=purpose, ip="::2") for purpose in ("login", "pay")]

    assert len(set(codes)) == 5
    refused = ask(bida, purpose="another", ip="::3")
    assert "per_recipient" in refused.refused(429, "rate_limited")["detail"]
    assert 3500 < int(refused.headers["Retry-After"]) <= 3600


def test_a_code_holds_only_for_its_purpose_phone_and_tenant(start_sms, peer):
    server = start_sms(tokens=[{"name": n, "token": n, "role": "app", "tenant": n} for n in "ab"])
    bida = server.client("a")
    code = new_code(bida, peer)

    check(bida, code, purpose="reset-password").refused(410, "expired")
    check(bida, code, phone(1)).refused(410, "expired")
    check(server.client("b"), code).refused(410, "expired")
    check(bida, code, purpose="login").expect(200)


@pytest.mark.one_store
def test_a_code_may_be_a_number_spaced_or_in_full_width(start_sms, peer):
    bida = start_sms(verifications={"per_ip": []})
    numbers = iter(range(1000))

    def with_a_zero():
        for to in map(phone, numbers):
            if (code := new_code(bida, peer, to=to, ip=None)).startswith("0"):
                return code, to

    def in_full_width(code):
        return "".join(chr(ord(digit) + 0xFEE0) for digit in code)

    for spell in (int, lambda code: f" {code[:3]} {code[3:]}", in_full_width):
        code, to = with_a_zero()
        check(bida, spell(code), to).expect(200)


def test_a_start_and_a_check_can_be_repeated_with_their_keys(start_sms, peer):
    bida = start_sms()
    started = ask(bida, key="s").expect(201)
    code = code_of(peer, started)

    assert ask(bida, key="s").expect(200) == started
    assert [check(bida, "x", key="w").expect(422)["tries_left"] for _ in range(2)] == [4, 4]
    assert check(bida, code, key="c").expect(200) == check(bida, code, key="c").expect(200)
    check(bida, "x", key="c").refused(410, "expired")
    check(bida, code, key="d").refused(410, "expired")
    assert await_ends(bida) == {"sent": 1}


def test_nothing_shows_the_code(start_sms, peer):
    events = [{"queue": "events", "types": ["message.sent", "message.undelivered"]}]
    bida = start_sms(
        {"hook_secret": HOOK_SECRET}, events=events, verifications={"length": 10}, log="debug"
    )
    bida.template("t", text="{{shop}}: {{code}}, {{minutes}} min")
    bida.post("/v1/providers/main/pause").expect(200)
    started = ask(bida, template="t", params={"shop": "必达"}).expect(201)
    paths = [f"/v1/messages/{started['message']}", f"/v1/jobs/{started['message']}"]
    paths += ["/v1/messages", "/v1/jobs", "/v1/actions", "/v1/alerts", "/v1/replies", "/metrics"]
    seen = [bida.get(path).raw for path in paths]

    def quote(call):
        return Answer(
            200, {"success": False, "error_class": "transient", "msg": call.body.decode()}
        )

    peer.answers(quote, Answer())
    bida.post("/v1/providers/main/resume").expect(200)
    code = code_of(peer, started)
    bida.await_state({"id": started["message"]}, "sent")
    receipt = {"id": started["message"], "status": "failed", "error": f"barred: {code}"}
    sent_back = {"from": PHONE, "text": code}
    bida.post(f"/v1/hooks/main/{HOOK_SECRET}", [receipt, sent_back]).expect(200)
    seen += [bida.get(path).raw for path in paths] + [json.dumps(bida.lease("events", max=9))]

    assert peer.calls[0].json["content"] == f"必达: {code}, 5 min"
    assert "barred" in seen[-1] and code[:5] not in f"{seen}{bida.log}"


def test_a_script_gets_twenty_codes_from_one_address_and_none_abroad(start_sms):
    bida = start_sms()
    one_network = [ask(bida, phone(n), f"2001:db8::{n:x}").status for n in range(100)]
    abroad = bida.post("/v1/verifications", {"to": "+88213000000", "ip": IP}, **CHINESE)

    assert Counter(one_network) == {201: 20, 429: 80}
    assert abroad.refused(403, "country_not_allowed")["message"] == "暂不支持该地区的手机号"
    assert await_ends(bida) == {"sent": 20}


def test_a_blocked_address_or_phone_and_a_banned_one_get_no_code(start_sms):
    bida = start_sms(verifications={"countries": [86, "+44"]})
    for path in (f"blocks/ip/{IP}", f"blocks/user/{PHONE}", f"suppressions/{phone(2)}"):
        bida.call("PUT", f"/v1/{path}", {}).expect(200, 201)

    ask(bida, phone(1)).refused(403, "blocked")
    ask(bida, ip="::1").refused(403, "blocked")
    ask(bida, phone(2), "::1").refused(409, "suppressed")
    check(bida, "x", phone(2)).refused(410, "expired")
    ask(bida, "+447700900456", "::1").expect(201)


@pytest.mark.one_store
def test_bad_input_names_its_field(start_sms):
    bida = start_sms()
    bida.template("codeless", text="Hello")
    faults = {
        "/ip": [{"ip": None}, {"ip": "1.2.3.4:80"}],
        "/to": [{"to": None}, {"to": "123"}],
        "/purpose": [{"purpose": "log in"}],
        "/channel": [{"channel": "inbox"}],
        "/template": [{"template": "codeless"}, {"template": "none"}],
        "/params": [{"params": {"a": 1}}, {"template": "codeless", "params": {"code": 1}}],
    }

    for field, bodies in faults.items():
        assert [ask(bida, **body).expect(400)["field"] for body in bodies] == [field] * len(bodies)
    assert check(bida, " ").expect(400)["field"] == "/code"
    ask(bida).expect(201)


def test_a_code_fails_over_and_its_figures_name_the_provider_that_sent_it(start, peer, spare):
    peer.answers(refusal("balance"))
    bida = start(
        providers=[gateway("main", peer), gateway("spare", spare, hook_secret=HOOK_SECRET)]
    )
    started = [ask(bida, phone(number)).expect(201) for number in range(2)]
    await_ends(bida)
    receipt = {"id": started[0]["message"], "status": "delivered"}
    for _ in range(2):
        bida.post(f"/v1/hooks/spare/{HOOK_SECRET}", receipt).expect(200)
    check(bida, code_of(spare, started[0]), phone(0)).expect(200)

    for by, value in [("provider", "spare"), ("country", "+86")]:
        [item] = bida.items_of(f"/v1/verifications/stats?by={by}")
        assert 0 <= item.pop("mean_delivery_ms") < 60_000
        assert item == {by: value, "sent": 2, "approved": 1, "delivered": 1}


@pytest.mark.slow
def test_many_codes_that_nobody_enters_raise_one_alert(start_sms):
    bida = start_sms(verifications={"ttl": 1, "per_ip": [], **AT_ONCE})
    for number in range(60):
        ask(bida, phone(number)).expect(201)

    until(lambda: alert_types(bida))
    assert bida.lease(wait=2.5) == []
    assert alert_types(bida) == ["codes_unused"]


def test_an_erasure_takes_the_code(start_sms, peer):
    bida = start_sms()
    code, other = new_code(bida, peer), new_code(bida, peer, to=phone(1))
    erased = bida.call("DELETE", f"/v1/recipients/{PHONE}").expect(200)

    assert (erased["verifications"], erased["messages"]) == (1, 1)
    check(bida, code).refused(410, "expired")
    check(bida, other, phone(1)).expect(200)
