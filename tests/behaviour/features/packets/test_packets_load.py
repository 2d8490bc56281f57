"""Many claims at once, through crashes and on several nodes."""
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.packets import Claimants, Packet, audit, payouts
from support.waiting import until


def race_through_kills(nodes, packet, users, kills, last_kill_at):
    claimants = Claimants(nodes, packet, users, 300)
    with ThreadPoolExecutor() as pool:
        racing = pool.submit(claimants.run)
        for kill in range(1, kills + 1):
            until(
                lambda: len(claimants.answers) >= last_kill_at * kill / kills or racing.done(), 120
            )
            nodes[kill % len(nodes)].kill()
            nodes[kill % len(nodes)].start()
        racing.result()
    assert claimants.broken > 0
    return claimants


def assert_paid_exactly(bida, packet, wins):
    claims = packet.claims
    stored = {claim["user"]: (claim["seq"], claim["amount"]) for claim in claims}

    assert len(wins) == len(claims) == packet.terms["count"]
    assert stored == {user: (won["seq"], won["amount"]) for user, won in wins.items()}
    assert sum(won["amount"] for won in wins.values()) == packet.terms["amount"]
    assert {job: (paid["user"], paid["amount"]) for job, paid in payouts(bida).items()} == {
        claim["payout_job"]: (claim["user"], claim["amount"]) for claim in claims
    }


@pytest.mark.slow
def test_every_confirmed_claim_survives_kill_9(bida):
    packet = Packet(bida, 777777, 8000, payout_queue="pay")

    claimants = race_through_kills([bida], packet, map(str, range(10000)), 5, 7000)

    assert_paid_exactly(bida, packet, claimants.wins)
    assert audit(bida)["ok"]


@pytest.mark.slow
@pytest.mark.shared
def test_many_race_on_three_nodes_that_are_killed(start_nodes, store, scale):
    shares = 5000 * scale
    nodes = start_nodes(3)
    packet = Packet(nodes[0], 88888888, shares, payout_queue="pay")
    rng = random.Random(3)
    users = [f"{rng.getrandbits(64):x}" for _ in range(2 * shares)]

    claimants = race_through_kills(nodes, packet, users, 9, shares * 1.08)

    assert len(claimants.answers) == 2 * shares
    assert_paid_exactly(nodes[1], packet, claimants.wins)
    clean = audit(nodes[2])
    assert (clean["findings"], clean["checked"]["claims"]) == ([], shares)

    store.sql("UPDATE bida_claims SET amount = amount + 1 WHERE seq = 3133")
    assert any("claim 3133 " in finding["detail"] for finding in audit(nodes[0])["findings"])


@pytest.mark.shared
def test_a_user_who_asks_every_node_at_once_gets_one_share(start_nodes):
    nodes = start_nodes(3)
    packet = Packet(nodes[0], 50000, 1500, payout_queue="pay")
    users = [str(number) for number in range(1500) for _ in nodes]

    claimants = Claimants(nodes, packet, users, 60).run()

    assert sum(status == 201 for _, status, _ in claimants.answers) == 1500
    assert_paid_exactly(nodes[1], packet, claimants.wins)


@pytest.mark.shared
def test_nodes_that_create_or_close_a_packet_at_once_do_it_once(start_nodes):
    nodes = start_nodes(3)
    terms = {"sender": "shop", "amount": 100, "count": 5, "payout_queue": "pay"}

    with ThreadPoolExecutor(6) as pool:
        for path in (f"/v1/packets/{number}" for number in range(10)):
            puts = pool.map(lambda node: node.call("PUT", path, terms).status, nodes * 2)
            assert sorted(puts) == [200] * 5 + [201]
            list(pool.map(lambda node: node.post(f"{path}/close").expect(200), nodes * 2))

    assert [paid["amount"] for paid in payouts(nodes[0]).values()] == [100] * 10
    assert audit(nodes[1])["ok"]


@pytest.mark.shared
def test_a_node_forgets_claims_that_the_store_has_lost(start_nodes, store):
    """As when a replica that lagged takes over, or a commit fails late."""
    stale, fresh = start_nodes(2)
    packet = Packet(stale, split="equal")
    packet.win("lost")
    store.sql("DELETE FROM bida_claims")
    store.sql("UPDATE bida_packets SET claimed_count = 0, claimed_amount = 0, roll_sum = 0")

    won = packet.claim("new", via=fresh).expect(201)

    assert packet.claim("new", via=stale).expect(200) == won
    assert packet.claim("lost", via=stale).expect(201)["seq"] == 2
