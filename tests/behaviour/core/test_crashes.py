import random
import time

from support.ledger import Ledger
from support.waiting import until


def test_nothing_acknowledged_is_lost_or_undone_by_kill_9(start_sms, peer):
    """The quick one. test_torture.py has many more kills, and every feature."""
    kills = 4
    bida = start_sms({"timeout": 2})
    rng = random.Random(kills)

    with Ledger([bida], seed=kills) as ledger:
        for _ in range(kills):
            confirmed = len(ledger.jobs)
            until(lambda: len(ledger.jobs) > confirmed)
            time.sleep(rng.uniform(0, 0.3))
            bida.kill()

            if rng.random() < 0.2:  # and again, while it recovers
                bida.launch()
                time.sleep(rng.uniform(0, 0.05))
                bida.kill()
            bida.start()

    assert min(len(ledger.jobs), len(ledger.texts), len(ledger.acked)) > kills
    ledger.check_jobs(bida)

    until(
        lambda: bida.ack_all(bida.lease(max=1000)) == [] and set(bida.counts()) == {"succeeded"}, 90
    )
    until(lambda: bida.get("/v1/messages/counts").json["counts"]["queued"] == 0, 90)
    ledger.check_jobs(bida)
    ledger.check_texts(bida, peer)
