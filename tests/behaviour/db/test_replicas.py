"""The database server dies under load, and its synchronous replica takes over."""
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from support.ledger import Ledger
from support.messages import gateway
from support.packets import Claimants, Packet, audit
from support.proxy import Proxy
from support.stores import DATABASE_SERVERS
from support.waiting import until

pytestmark = [pytest.mark.shared, pytest.mark.slow, pytest.mark.across_features]


@pytest.fixture
def pair(request, store_kind):
    with ExitStack() as endings:
        primary = DATABASE_SERVERS[store_kind](request.config)
        endings.callback(primary.remove)
        replica = DATABASE_SERVERS[store_kind](request.config, primary)
        endings.callback(replica.remove)
        yield primary, replica, endings.enter_context(closing(Proxy(primary.port)))


def test_nothing_is_lost_or_doubled_when_the_replica_is_promoted(pair, start_on, peer, scale):
    primary, replica, address = pair
    store = primary.new_store()
    store.url = store.url_at(address.place)
    nodes = [start_on(store, providers=[gateway("main", peer, timeout=2)]) for _ in range(2)]
    packet = Packet(nodes[0], 10**6, 200 * scale, payout_queue="pay")
    claimants = Claimants(nodes, packet, map(str, range(300 * scale)), 4)

    with Ledger(nodes, 1, lease=5) as ledger, ThreadPoolExecutor() as pool:
        rush = pool.submit(claimants.run)
        until(lambda: len(ledger.acked) > 50 * scale and ledger.texts and claimants.answers, 60)
        primary.stop(crash=True)
        address.target_port = replica.port  # where it is read-only at first
        replica.promote()

        confirmed = len(ledger.jobs)
        until(lambda: len(ledger.jobs) > confirmed + 50 * scale, 60)
        rush.result()

    for node in nodes:
        until(lambda: node.get("/healthz").status == 200)
    until(lambda: nodes[0].get("/v1/messages/counts").json["counts"]["queued"] == 0, 60)
    ledger.check_jobs(nodes[0])
    ledger.check_texts(nodes[0], peer)
    told = {user: claim["amount"] for user, claim in claimants.wins.items()}
    assert told == {claim["user"]: claim["amount"] for claim in packet.claims}
    assert len(told) == 200 * scale and audit(nodes[1])["findings"] == []
