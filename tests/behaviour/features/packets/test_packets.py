import json
import random
import subprocess
import time

import pytest

from support.packets import CHINESE, Claimants, Packet, audit, payouts
from support.server import PHONE, run_program
from support.waiting import seconds, until

SPLITS = ["double_average", "line_segment", "random", "equal"]
TOKENS = [
    {"name": name, "token": name, "role": role, "tenant": tenant}
    for name, role, tenant in [
        ("admin", "admin", "default"),
        ("app", "app", "default"),
        ("viewer", "viewer", "default"),
        ("other", "admin", "other"),
    ]
]


def drained(bida, amount, count, **terms):
    packet = Packet(bida, amount, count, **terms)
    Claimants([bida], packet, map(str, range(count)), min(count, 50)).run()
    return [claim["amount"] for claim in packet.claims]


def test_any_split_of_any_amount_pays_exactly_that(bida):
    rng = random.Random(8)
    for number in range(24):
        count = rng.choice([1, 2, rng.randint(3, 60)])
        amount = count + rng.randrange(10 ** rng.randint(0, 14))
        shares = drained(bida, amount, count, name=number, split=SPLITS[number % 4])

        assert (len(shares), sum(shares)) == (count, amount) and min(shares) >= 1
        assert SPLITS[number % 4] != "equal" or max(shares) - min(shares) <= 1
    assert audit(bida)["findings"] == []


def test_the_tightest_and_the_largest_packets(bida):
    for split in SPLITS:
        assert drained(bida, 10, 10, name=f"a{split}", split=split) == [1] * 10
        assert sorted(drained(bida, 11, 10, name=f"b{split}", split=split)) == [1] * 9 + [2]
        assert drained(bida, 29, 1, name=f"c{split}", split=split) == [29]
        assert sum(drained(bida, 9999999999, 3, name=f"d{split}", split=split)) == 9999999999
    assert drained(bida, 10**15, 1) == [10**15]


@pytest.mark.slow
@pytest.mark.one_store
def test_neither_the_first_nor_the_last_is_favoured(bida):
    """Unshuffled, `random` would pay the first of three about 50 and the last about 187."""
    totals = [0, 0, 0]
    for number in range(300):
        packet = Packet(bida, 300, 3, name=number, split="random")
        totals = [total + won["amount"] for total, won in zip(totals, packet.win("a", "b", "c"))]

    assert [total / 300 for total in totals] == pytest.approx([100] * 3, abs=25)


@pytest.mark.slow
def test_a_packet_can_have_a_million_shares(bida):
    packet = Packet(bida, 10**8, 10**6, split="line_segment")

    assert packet.win("a")[0]["seq"] == 1
    assert packet.put().expect(200)["remaining_count"] == 999999
    packet.put(count=999999).refused(409, "conflict")
    assert audit(bida)["ok"]


@pytest.mark.one_store
def test_bad_terms_are_refused_by_name(bida):
    good = {"sender": "shop", "amount": 100, "count": 10}
    for field, value in [
        ("amount", 5),
        ("amount", 1.5),
        ("amount", "100.50"),
        ("amount", -100),
        ("amount", 10**15 + 1),
        ("amount", None),
        ("count", 0),
        ("count", 1000001),
        ("sender", ""),
        ("split", "fair"),
        ("expires_in", 0),
        ("opens_at", "2999-01-01T00:00:00Z"),
        ("payout_queue", "@prune"),
    ]:
        reply = bida.call("PUT", "/v1/packets/p1", {**good, field: value})
        assert reply.refused(400, "invalid")["field"] == f"/{field}"

    bida.call("PUT", "/v1/packets/it's", good).refused(400, "invalid")
    bida.get("/v1/packets/p1").refused(404, "not_found")
    bida.post("/v1/packets/p1/claims", {"user": 1}).refused(404, "not_found")


def test_an_id_takes_the_same_terms_again_and_never_others(bida):
    packet = Packet(bida)
    assert packet.put(amount="1000", expires_in="24h").expect(200) == packet.created
    assert seconds(packet.created["expires_at"]) - time.time() == pytest.approx(86400, abs=60)

    packet.close()
    for change in [
        {"amount": 1001},
        {"count": 9},
        {"sender": "x"},
        {"split": "equal"},
        {"expires_in": 5},
        {"opens_at": 1700000000},
        {"payout_queue": "pay"},
    ]:
        packet.put(**change).refused(409, "conflict")
    assert packet.put().expect(200)["state"] == "expired"


def test_two_hundred_race_for_ten_and_a_repeat_gets_its_first_answer(bida):
    packet = Packet(bida, payout_queue="pay")
    users = [f"u{number}" for number in range(200) for _ in "12"]

    claimants = Claimants([bida], packet, users, 200).run()

    wins = claimants.wins
    assert sorted(won["seq"] for won in wins.values()) == list(range(1, 11))
    assert (
        sorted(status for _, status, _ in claimants.answers)
        == [200] * 10 + [201] * 10 + [409] * 380
    )
    assert payouts(bida) == {
        claim["payout_job"]: {
            "type": "claim",
            "packet": "p1",
            "user": claim["user"],
            "amount": wins[claim["user"]]["amount"],
        }
        for claim in packet.claims
    }

    bida.restart()
    assert {user: packet.claim(user).expect(200) for user in wins} == wins
    seen = packet.close()
    assert (seen["state"], seen["claimed_amount"], seen["refunded_amount"]) == ("empty", 1000, 0)
    assert seen["luckiest"] == max(seen["claims"], key=lambda claim: claim["amount"])


def test_users_are_told_apart_byte_for_byte(bida):
    packet = Packet(bida)
    users = ["ab", "AB", "ab ", "张三", "🧧", "'); --", "7"]

    packet.win(*users)

    assert [claim["user"] for claim in packet.claims] == users
    assert packet.claim(7).expect(200)["seq"] == 7
    assert [c["seq"] for c in bida.items(f"{packet.path}/claims?user=AB")] == [2]
    assert bida.items(f"{packet.path}/claims?user=aB") == []
    bida.get(f"{packet.path}/claims?user=").refused(400, "invalid")
    packet.claim("").refused(400, "invalid")


def test_a_restarted_node_knows_everyone_who_has_claimed(bida):
    packet = Packet(bida, 10**6, 3000)
    users = [f"u{number}" for number in range(2100)]
    first = Claimants([bida], packet, users, 100).run().wins

    bida.restart()

    assert Claimants([bida], packet, users, 100).run().wins == first
    assert [claim["seq"] for claim in packet.claims] == list(range(1, 2101))
    assert len(packet.seen["claims"]) == 100


def test_a_crowd_that_can_win_nothing_causes_no_write(bida, store, store_kind):
    empty, early = Packet(bida, 1, 1), Packet(bida, name="p2", opens_at=int(time.time()) + 3600)
    empty.win("first")
    Claimants([bida], empty, ["late"], 1).run()

    def send_crowd(name):
        users = ["first", *(f"{name}-{number}" for number in range(500))]
        assert len(Claimants([bida], empty, users, 20).run().wins) == 1
        early.claim(f"{name}-early").refused(409, "not_open")

    def grows_the_log(crowd):
        before = store.bytes_on_disk()
        send_crowd(crowd)
        return store.bytes_on_disk() != before

    with store.connect() as other:
        other.cursor().execute("BEGIN")
        if store_kind == "sqlite":
            # A periodic job may commit beside one crowd, but not beside each of five.
            assert not all(grows_the_log(crowd) for crowd in "abcde")
        else:
            other.cursor().execute("SELECT * FROM bida_packets FOR UPDATE")
            send_crowd("a")
        other.cursor().execute("ROLLBACK")


def test_a_packet_is_shut_until_it_opens_and_its_life_starts_then(bida):
    opens_at = int(time.time()) + 600
    packet = Packet(bida, opens_at=opens_at, expires_in="1h")

    assert packet.claim("a", CHINESE).refused(409, "not_open")["message"] == "红包还未开抢"
    assert seconds(packet.created["expires_at"]) == opens_at + 3600


@pytest.mark.parametrize("how", ["on time", "closed"])
def test_the_rest_is_refunded_once(bida, how):
    lifetime = "1h" if how == "closed" else 2
    packet = Packet(bida, split="equal", expires_in=lifetime, payout_queue="pay")
    won = packet.win("a", "b", "c")
    if how == "closed":
        packet.close()

    until(lambda: packet.seen["state"] == "expired")
    packet.claim("d").refused(410, "expired")
    seen = packet.close()

    assert packet.claim("b").expect(200) == won[1]
    assert [seen[f"{name}_amount"] for name in ("claimed", "remaining", "refunded")] == [
        300,
        0,
        700,
    ]
    paid = payouts(bida)
    refund = paid.pop(seen["refund_job"])
    assert refund == {"type": "refund", "packet": "p1", "user": "shop", "amount": 700}
    assert [payload["amount"] for payload in paid.values()] == [100] * 3
    assert audit(bida)["ok"]


def test_no_reply_shows_an_unclaimed_share(bida):
    packet = Packet(bida, 10**12, 3, split="line_segment", payout_queue="pay")
    shown = [packet.created, packet.win("a"), packet.seen, packet.claims, packet.put().json]
    shown += [bida.items("/v1/packets"), audit(bida), bida.items("/v1/jobs"), bida.log]
    shown += [bida.get("/metrics").raw, bida.cli("packet", "show", "p1").stdout]

    for later in packet.win("b", "c"):
        assert str(later["amount"]) not in repr(shown)


@pytest.mark.one_store
def test_the_fourth_request_of_an_address_is_refused_and_takes_no_share(bida):
    packet, other = Packet(bida), Packet(bida, name="p2")
    packet.claim("x", ip="192.0.2.1", no_such_field=1).refused(400, "invalid")
    for user, ip in zip("abc", ["192.0.2.1", "::ffff:192.0.2.1", "192.0.2.1"]):
        packet.claim(user, ip=ip).expect(201)

    reply = packet.claim("d", CHINESE, ip="192.0.2.1")

    assert reply.refused(429, "rate_limited")["message"] == "操作过于频繁"
    assert 1 <= int(reply.headers["Retry-After"]) <= 6
    assert packet.seen["claimed_count"] == 3
    other.claim("d", ip="192.0.2.1").expect(201)
    packet.claim("d", ip="192.0.2.2").expect(201)
    packet.win("e", "f", "g", "h")
    assert packet.claim("i", ip="192.0.2.3, 10.0.0.1").refused(400, "invalid")["field"] == "/ip"


@pytest.mark.parametrize("most, statuses", [(1, [201, 429, 429, 429]), (0, [201] * 4)])
@pytest.mark.one_store
def test_the_limit_of_an_address_can_be_set(start, most, statuses):
    packet = Packet(start(packets={"ip_limit": {"max": most, "per": "1h"}}))

    assert [packet.claim(n, ip=f"2001:db8::{n}").status for n in range(1, 5)] == statuses


def test_a_block_that_is_put_again_without_a_reason_loses_the_old_one(bida):
    bida.call("PUT", "/v1/blocks/user/a", {"reason": "a script"}).expect(201)
    bida.call("PUT", "/v1/blocks/user/a").expect(200)

    assert bida.get("/v1/blocks/user/a").expect(200)["reason"] is None


def test_blocked_users_addresses_and_devices_get_nothing(bida):
    packet = Packet(bida)
    [won] = packet.win("early")
    for path in ["user/%E5%BC%A0", "user/early", "ip/2001:DB8:0::1", "device/d%2F1"]:
        bida.call("PUT", f"/v1/blocks/{path}", {"reason": "a script"}).expect(201)
    bida.call("PUT", "/v1/blocks/user/early").expect(200)

    assert packet.claim("张", CHINESE).refused(403, "blocked")["message"] == "非法请求"
    assert "message" not in packet.claim("a", ip="2001:db8::1").refused(403, "blocked")
    packet.claim("a", device="d/1").refused(403, "blocked")
    assert packet.claim("early", CHINESE).expect(200) == {**won, "message": "请勿重复抢红包"}
    assert "message" not in packet.claim("d/1", CHINESE).expect(201)

    listed = [block["value"] for block in bida.items("/v1/blocks")]
    assert listed == ["early", "d/1", "2001:db8::1", "张"]
    logged = {action["subject"] for action in bida.items("/v1/actions")}
    assert {"blocks/ip/***", "blocks/device/***", "blocks/user/early"} < logged
    assert bida.get("/v1/blocks?limit=3").json["next"] is not None
    assert bida.call("DELETE", "/v1/blocks/user/%E5%BC%A0").expect(200)["reason"] == "a script"
    bida.get("/v1/blocks/user/%E5%BC%A0").refused(404, "not_found")
    packet.win("张")
    for path in ["phone/1", "ip/192.0.2.0%2F24", "user/%FF", f"user/{'x' * 201}"]:
        bida.call("PUT", f"/v1/blocks/{path}").refused(400, "invalid")


def make_key(folder, bits=2048):
    private, public = folder / "private.pem", folder / "public.pem"
    subprocess.run(["openssl", "genrsa", "-out", private, str(bits)], check=True)
    subprocess.run(["openssl", "pkey", "-in", private, "-pubout", "-out", public], check=True)
    return private, public


@pytest.mark.one_store
def test_php_reads_an_encrypted_amount(start, tmp_path):
    private, public = make_key(tmp_path)
    packet = Packet(start(packets={"public_key": str(public)}))
    decrypt = """openssl_private_decrypt(
        base64_decode($argv[1]), $amount, file_get_contents($argv[2]), OPENSSL_PKCS1_OAEP_PADDING);
        echo $amount;"""

    for reply in [packet.claim("a").expect(201), packet.claim("a").expect(200)]:
        assert "amount" not in reply
        read = run_program("php", "-r", decrypt, "--", reply["amount_encrypted"], private)
        assert int(read.stdout) == packet.claims[0]["amount"]


def test_a_key_that_cannot_be_used_is_refused_at_the_start(program, tmp_path):
    def check(key):
        (tmp_path / "bida.yaml").write_text(json.dumps({"packets": {"public_key": key}}))
        return run_program(program, "check", "--config", tmp_path / "bida.yaml")

    private, public = make_key(tmp_path)
    assert check(public.read_text()).returncode == 0
    assert "must be an RSA public key" in check(str(private)).stderr
    assert "neither PEM nor a file" in check("missing.pem").stderr
    assert "at least 1024 bits" in check(str(make_key(tmp_path, 512)[1])).stderr


def test_a_payout_is_retried_without_limit_and_raises_an_alert_while_overdue(start):
    bida = start(
        queues=[{"name": "pay", "retry": {"max_attempts": 1, "within": 0.01, "backoff": [0.01]}}],
        packets={"payout_overdue": 0.3},
        alert_thresholds={"check_every": 0.1},
    )
    bida.put(queue="pay", delay="1h")
    Packet(bida, payout_queue="pay").win("a")
    for _ in range(4):
        assert bida.report("fail", bida.lease_one("pay")).expect(200)["state"] == "waiting"

    [alert] = until(lambda: bida.items("/v1/alerts?state=open"))
    assert (alert["type"], alert["subject"]) == ("payouts_overdue", "pay")
    bida.report("ack", bida.lease_one("pay")).expect(200)
    until(lambda: not bida.items("/v1/alerts?state=open"))


def test_an_overdue_payout_is_seen_behind_a_thousand_other_jobs(start):
    bida = start(packets={"payout_overdue": 0.1}, alert_thresholds={"check_every": 0.1})
    bida.put_many(1000, "pay")
    Packet(bida, payout_queue="pay").win("a")
    until(lambda: "payouts_overdue" in [alert["type"] for alert in bida.items("/v1/alerts")])


def test_who_made_a_packet_is_on_record_and_so_is_what_an_admin_claims(start):
    bida = start(tokens=TOKENS)
    admin, app, _, _ = (bida.client(token["token"]) for token in TOKENS)
    by_app, by_admin = Packet(app, name="p1"), Packet(admin, 5_000_000, name="p2")
    assert [by_admin.seen["created_by"], by_app.seen["created_by"]] == [
        token["name"] for token in TOKENS[:2]
    ]
    by_app.win("a")
    [share] = by_admin.win("b")
    by_admin.claim("b").expect(200)
    assert by_admin.put().expect(200)["created_by"] == TOKENS[0]["name"]

    actions = admin.items("/v1/actions")
    assert {(action["by"], action["subject"]) for action in actions} == {
        (TOKENS[0]["name"], "packets/p2")
    }
    assert [(action["action"], action["reason"]) for action in actions] == [
        ("claim", f"claim 1, of {share['amount']}"),
        ("create", "5000000 in 10 shares"),
    ]


def test_what_an_operator_makes_and_claims_is_on_record_too(start):
    operator = start(tokens=[{"name": "o", "token": "o", "role": "operator"}]).client("o")
    Packet(operator).win("a")

    assert [action["action"] for action in operator.items("/v1/actions")] == ["claim", "create"]


def test_roles_and_tenants_keep_to_their_own(start):
    bida = start(tokens=TOKENS)
    admin, app, viewer, other = (bida.client(token["token"]) for token in TOKENS)
    packet = Packet(app, payout_queue="pay")
    packet.claim(PHONE, ip="192.0.2.1", device="d").expect(201)
    job = f"/v1/jobs/{packet.claims[0]['payout_job']}"

    [masked] = viewer.get(packet.path).expect(200)["claims"]
    assert (masked["user"], masked["ip"], masked["device"]) == ("138****8000", None, None)
    app.call("PUT", "/v1/blocks/ip/192.0.2.9").expect(201)
    assert viewer.items("/v1/blocks")[0]["value"] is None
    packet.claim("b", via=viewer).refused(403, "forbidden")
    app.post(f"{job}/cancel").refused(403, "forbidden")
    admin.post(f"{job}/cancel").expect(200)
    admin.post(f"{job}/retry", {"payload": {"amount": 10**6}}).refused(409, "conflict")
    admin.post(f"{job}/retry").expect(200)

    other.get(packet.path).refused(404, "not_found")
    other.call("PUT", "/v1/blocks/user/b").expect(201)
    Packet(other, 5, 5).win(PHONE)
    packet.win("b")
    other.get(f"/v1/audits/{audit(admin)['id']}").refused(404, "not_found")
    assert audit(other)["checked"]["claims"] == 1


def test_claims_are_pruned_after_the_retention_but_the_id_stays_taken(start, store):
    bida = start(packets={"retention": 0.2})
    packet, still_open = Packet(bida, 2500, 2500), Packet(bida, name="p2")
    still_open.win("a")
    Claimants([bida], packet, map(str, range(2500)), 100).run()

    until(lambda: store.sql("SELECT COUNT(*) FROM bida_shares") == [(1,)])

    assert store.sql("SELECT user_id FROM bida_claims") == [("a",)]
    seen = packet.seen
    assert (seen["pruned"], seen["claimed_amount"], seen["claims"]) == (True, 2500, [])
    packet.claim("1").refused(409, "sold_out")
    assert '"amount"' in packet.put(amount=9999).refused(409, "conflict")["detail"]
    assert audit(bida)["ok"]


def test_the_commands(bida):
    terms = ["--sender", "shop", "--amount", 300, "--count", 3, "--split", "equal"]
    assert "open" in bida.cli("packet", "create", "p1", *terms, "--expires-in", "1h").stdout
    claim = bida.cli("packet", "claim", "p1", "--user", "张三", "--json")
    assert json.loads(claim.stdout)["amount"] == 100

    assert "张三" in bida.cli("packet", "show", "p1").stdout
    assert "张三" in bida.cli("packet", "claims", "p1", "--user", "张三").stdout
    assert "expired" in bida.cli("packet", "close", "p1").stdout
    assert "p1" in bida.cli("packet", "list").stdout
    late = bida.cli("packet", "claim", "p1", "--user", "b")
    assert late.returncode == 1 and "expired" in late.stderr
    assert bida.cli("packet", "show", "p1", "--user", "b").returncode == 2
    assert "needs --sender" in bida.cli("packet", "create", "p2").stderr
    assert bida.metric('bida_claims_total{tenant="default",queue=""}') == 1
