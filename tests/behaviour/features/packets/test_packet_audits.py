import itertools
import json

import pytest

from support.packets import Packet, audit, payouts
from support.waiting import until

FIRST_PAYOUT = "(SELECT payout_job_id FROM bida_claims WHERE seq = 1)"

# What someone does to the store, how to undo it, and what the audit must say.
TAMPERINGS = [
    ("UPDATE bida_claims SET amount = {} WHERE seq = 2", 101, 100, "claim 2 is 101, but its share"),
    (
        "UPDATE bida_claims SET user_id = '{}' WHERE seq = 3",
        "a",
        "c",
        "1 and 3 belong to the same user",
    ),
    (
        "UPDATE bida_claims SET seq = seq + {} WHERE user_id = 'c'",
        5,
        -5,
        "claim 8 is past the last",
    ),
    ("UPDATE bida_claims SET seq = {} WHERE user_id = 'c'", 0, 3, "claim 0 is before the first"),
    ("UPDATE bida_claims SET packet_number = {}packet_number WHERE seq = 3", "-", "-", "up to 2"),
    ("UPDATE bida_packets SET amount = {}", 1001, 1000, "do not add up to 1001"),
    ("UPDATE bida_packets SET claimed_amount = {}", 200, 300, "claimed_amount is 200"),
    ("UPDATE bida_packets SET claimed_count = {}", -1, 3, "does not fit -1 claims"),
    ("UPDATE bida_packets SET refunded_amount = {}", 800, 700, "refunded_amount is 800"),
    ("UPDATE bida_packets SET tenant = '{}'", "gone", "default", "the count of packets is 1"),
    ("UPDATE bida_shares SET part = {}", 1, 0, "its share was 0"),
    (
        f"UPDATE bida_jobs SET reference = '{{}}' WHERE id = {FIRST_PAYOUT}",
        "x",
        "p1",
        "for claim 1",
    ),
    (
        "UPDATE bida_jobs SET flags = {} WHERE queue = 'q'",
        128,
        0,
        "is a payout that matches no claim",
    ),
    ("UPDATE bida_packets SET sender = '{}'", "thief", "shop", "the payout for the refund"),
    ("UPDATE bida_jobs SET state = {} WHERE queue = 'q'", 5, 1, "count of waiting jobs is 1"),
    ("UPDATE bida_jobs SET standing = {} WHERE queue = 'b'", 2, 1, "count of pending items is 2"),
]


def details(reply):
    return "\n".join(finding["detail"] for finding in reply["findings"])


def test_each_edit_of_the_store_is_found(bida, store):
    packet = Packet(bida, split="equal", payout_queue="pay")
    packet.win("a", "b", "c")
    packet.close()
    bida.put(reference="p1")
    bida.batch([1, 2], queue="b")
    assert audit(bida)["checked"] == {"packets": 1, "claims": 3, "queues": 3, "batches": 1}

    for sql, wrong, right, expected in TAMPERINGS:
        store.sql(sql.format(wrong))
        found = audit(bida)
        assert found["ok"] is False and expected in details(found), sql

        store.sql(sql.format(right))
        assert audit(bida)["findings"] == [], sql


def test_a_changed_user_and_an_added_claim_are_found_without_payouts(bida, store):
    Packet(bida).win("a", "b")
    store.sql("UPDATE bida_claims SET user_id = 'thief' WHERE seq = 2")
    assert details(audit(bida)) == "a claim's user is not the one who made the claim"
    store.sql("UPDATE bida_claims SET user_id = 'b' WHERE seq = 2")
    assert audit(bida)["findings"] == []

    store.sql(
        "INSERT INTO bida_claims (packet_number, seq, user_id, amount, claimed_at)"
        " SELECT number, 0, 'thief', 500, created_at FROM bida_packets"
    )
    assert "claim 0 is before the first" in details(audit(bida))


def test_a_finding_raises_an_alert_until_an_audit_is_clean(start, store):
    bida = start(audit={"every": 0.2})
    Packet(bida).win("a")

    store.sql("UPDATE bida_claims SET amount = amount + 1")
    [alert] = until(lambda: bida.items("/v1/alerts?state=open"))
    shown = bida.cli("audit", alert["detail"].split()[-1])
    store.sql("UPDATE bida_claims SET amount = amount - 1")

    assert alert["type"] == "audit_findings"
    assert shown.returncode == 1 and "packets/p1" in shown.stdout
    until(lambda: not bida.items("/v1/alerts?state=open"))
    assert {earlier["by"] for earlier in bida.items("/v1/audits")} == {None}
    assert json.loads(bida.cli("audit", "--json").stdout)["ok"]
    assert bida.cli("audit").returncode == 0
    assert "finished" in bida.cli("audit", "list").stdout


def test_a_damaged_packet_pays_nothing(bida, store):
    packet = Packet(bida, split="equal")
    store.sql("UPDATE bida_packets SET amount = 50")

    packet.claim("a").refused(500, "internal")

    assert packet.claims == []


def test_pruned_jobs_are_not_missed_but_a_deleted_one_is(start, store):
    bida = start(retention=0.1)
    packet = Packet(bida, payout_queue="pay")
    packet.win("a", "b")
    payouts(bida)
    bida.batch([1, 2], queue="b")
    bida.ack_all(bida.lease("b", max=1))
    packet.win("c")
    until(lambda: bida.counts("pay") == bida.counts("b") == {"waiting": 1})
    assert audit(bida)["findings"] == []

    store.sql("DELETE FROM bida_jobs WHERE queue = 'pay'")

    assert "3 payout jobs are gone, but 2 were deleted" in details(audit(bida))


def test_only_the_first_hundred_findings_are_kept(bida, store):
    Packet(bida, 1000, 120).win(*range(120))
    store.sql("UPDATE bida_claims SET amount = 0")

    found = audit(bida)

    assert (len(found["findings"]), found["finding_count"]) == (100, 122)


def test_claims_are_compared_with_the_shops_own_table(start_on, new_store, shop_db):
    shop_db.sql("CREATE TABLE wallet (packet VARCHAR(9), uid VARCHAR(9), yuan DECIMAL(9, 2))")
    query = "SELECT uid, yuan * 100 FROM wallet WHERE packet = ? AND uid <> '?'"
    ledger = {"url": shop_db.url, "query": query}
    bida = start_on(new_store("sqlite"), audit={"claims": [ledger]})
    Packet(bida, split="equal").win("a", "b", "c", "é")
    shop_db.sql("INSERT INTO wallet VALUES ('p1', 'a', 1), ('p1', 'é', 1), ('p2', 'x', 9)")
    assert audit(bida)["findings"] == []

    shop_db.sql("INSERT INTO wallet VALUES ('p1', 'a', 1), ('p1', 'b', 1.5), ('p1', 'z', 1)")
    bida.restart(audit={"claims": [{**ledger, "grace": 0}]})
    found = audit(bida)

    assert found["finding_count"] == 4
    for expected in [
        "claim 2, of the user b, is 100, but the shop has 150",
        "no row for claim 3, of the user c",
        "another row for the user a",
        "a row for the user z, who has no claim",
    ]:
        assert expected in details(found)

    for broken in ["SELECT uid FROM wallet WHERE packet = ?", "SELECT 1, ? FROM nowhere"]:
        bida.restart(audit={"claims": [{**ledger, "query": broken}]})
        assert [finding["type"] for finding in audit(bida)["findings"]] == ["not_checked"]


@pytest.mark.slow
def test_audits_under_traffic_are_clean_and_one_outlives_a_restart(start, store, scale):
    bida = start(audit={"every": 0.1})
    for number in itertools.count():
        if number >= 14 + 5 * scale and len(bida.items("/v1/audits")) > 1:
            break
        assert number < 5000, "the audits have stopped"
        bida.batch(list(range(20)))
        Packet(bida, name=number, payout_queue="q", expires_in=0.5 + number % 2).win("a", "b")
        bida.ack_all(bida.lease(max=15))

    assert not any(earlier["findings"] for earlier in bida.items("/v1/audits"))

    bida.restart(audit={"every": 0})
    asked = bida.post("/v1/audits", {"wait": 0}).expect(200)
    assert asked["ok"] is None
    bida.restart()
    assert bida.get(f"/v1/audits/{asked['id']}?wait=60").expect(200)["ok"]


def test_a_failed_payout_is_kept_and_a_posted_copy_of_it_is_found(start):
    bida = start(failed_retention=0.1)
    Packet(bida, payout_queue="pay").win("a")
    item = bida.lease_one("pay")
    bida.report("fail", item, **{"class": "permanent"}).expect(200)
    later = bida.dead_letter()
    until(lambda: bida.get(f"/v1/jobs/{later['id']}").status == 404)
    assert bida.job(item)["state"] == "failed"

    copy = bida.put(item["payload"], "pay", reference="p1")
    assert details(audit(bida)) == f"job {copy['id']} is a payout that matches no claim"
    bida.post(f"/v1/jobs/{copy['id']}/cancel").expect(200)
    assert audit(bida)["ok"]
