"""Reaching a database server, and what happens when it fails."""
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.certificate import make_certificate
from support.peer import Answer
from support.proxy import Proxy
from support.server import run_program
from support.stores import PASSWORD
from support.waiting import until

pytestmark = pytest.mark.shared

JOBS = "/v1/queues/q/jobs"


def refusal_to_serve(program, url):
    done = run_program(program, "serve", "--listen", "127.0.0.1:0", "--store", url)
    assert done.returncode in (1, 2)
    return done.stderr


def test_a_password_works_encoded_and_is_never_shown(bida, program, store):
    shown = bida.log + bida.cli("status").stdout
    assert f"://shop@127.0.0.1:{store.server.port}/{store.name}" in shown
    assert PASSWORD not in shown and "p%40ss" not in shown

    wrong = refusal_to_serve(program, store.url_at(f"127.0.0.1:{store.server.port}", "hunter2"))
    assert "hunter2" not in wrong and ("denied" in wrong or "authentication failed" in wrong)
    assert 'did you mean "sslmode"' in refusal_to_serve(program, store.url + "?ssl-mode=require")


def test_a_mistyped_url_is_refused_without_showing_the_password(program, store):
    tails = ["&password=hunter2", ";password=hunter2", "?password:hunter2", "?sslmode="]
    for url in [store.url + tail for tail in tails] + [
        store.url.replace("shop:", "shop%3Ahunter2")
    ]:
        refusal = refusal_to_serve(program, url)
        assert "not valid" in refusal and "hunter2" not in refusal


def test_a_database_is_reached_by_its_socket(bida, store):
    job = bida.put()
    bida.restart(store=f"{store.url_at('')}?{store.server.socket_option()}")

    assert bida.job(job) == job


def test_tls_is_used_and_the_certificate_is_checked(start, program, store, tmp_path):
    verified = f"{store.url}?sslmode=verify-full&sslrootcert="
    with store.server.offering_tls() as certificate:
        bida = start()
        job = bida.put("x" * 100_000)

        for url in [f"{store.url}?sslmode=require", verified + certificate]:
            bida.restart(store=url)
            assert bida.job(job) == job
        stranger = make_certificate(tmp_path)["cert"]
        for url in [verified + stranger, f"{store.url}?sslrootcert={stranger}"]:
            assert "certificate" in refusal_to_serve(program, url).lower()
        assert bida.stop() == 0


def test_tls_is_used_by_default_if_the_server_offers_it(start_on, new_store):
    store = new_store("mariadb")
    store.server.admin.sql("CREATE OR REPLACE USER strict@localhost IDENTIFIED BY 'p' REQUIRE SSL")
    store.server.admin.sql(f"GRANT ALL ON {store.name}.* TO strict@localhost")
    store.url = f"mysql://strict:p@127.0.0.1:{store.server.port}/{store.name}"
    with store.server.offering_tls():
        bida = start_on(store)
        bida.put()
        assert bida.stop() == 0


def test_a_server_without_tls_is_used_unless_tls_is_required(start_on, new_store, program):
    store = new_store("mariadb")

    assert re.search("TLS|SSL", refusal_to_serve(program, store.url + "?sslmode=require"))
    start_on(store).put()


def test_postgres_is_logged_in_to_by_scram(start_on, new_store):
    store = new_store("postgres")
    store.sql(
        "SET password_encryption = 'scram-sha-256';"
        f"CREATE USER scram IN ROLE shop PASSWORD '{PASSWORD}'"
    )
    store.url = store.url.replace("//shop:", "//scram:")
    start_on(store).put()


def test_while_the_database_is_away_requests_are_refused_and_then_all_goes_on(bida, store):
    bida.put()
    item = bida.lease_one(lease=2)
    store.server.stop()

    health = until(lambda: (reply := bida.get("/healthz")).status != 200 and reply)
    assert "database" in health.refused(503, "unavailable")["detail"]
    for reply in [bida.post(JOBS, {"payload": 2}), bida.get("/v1/jobs"), bida.report("ack", item)]:
        reply.refused(503, "unavailable")
        assert reply.headers["Retry-After"] == "1"
    assert bida.cli("status").returncode == 1
    time.sleep(2)

    store.server.start()
    until(lambda: bida.get("/healthz").status == 200)
    bida.report("ack", item).expect(200)  # its lease waited for it
    assert bida.counts() == {"succeeded": 1}
    assert "the store failed" in bida.log and "the store works again" in bida.log


def test_a_node_stops_cleanly_while_the_database_is_away(bida, store):
    store.server.stop()
    until(lambda: bida.get("/healthz").status == 503)

    assert bida.stop() == 0


def test_a_database_that_has_become_read_only_is_named_and_still_read(bida, store):
    job = bida.put()
    try:
        for statement in store.server.read_only_sql:
            store.sql(statement)
        refused = until(lambda: (reply := bida.post(JOBS, {"payload": 1})).status != 201 and reply)
        assert "read" in refused.refused(503, "unavailable")["detail"]
        assert bida.job(job) == job
    finally:
        for statement in store.server.read_write_sql:
            store.sql(statement)
    until(lambda: bida.get("/healthz").status == 200)  # with no client's write to show it
    bida.put()


def test_a_queue_that_a_restore_took_away_works_again(bida, store):
    bida.put()
    store.sql("DELETE FROM bida_queues WHERE tenant = 'default' AND name = 'q'")

    assert bida.lease_one()["attempt"] == 1
    assert bida.counts() == {"running": 1}


@pytest.fixture
def proxy(store):
    with closing(Proxy(store.server.port)) as running:
        store.url = store.url_at(running.place) + "?sslmode=disable"
        yield running


@pytest.mark.parametrize("commits", [True, False])
def test_an_unconfirmed_commit_is_unknown_and_its_key_settles_it(proxy, bida, commits):
    # A connection that still has statements to prepare sends the job ahead of the commit. That cut
    # goes unnoticed, and so does one in a transaction that a periodic job shares.
    for tries in range(1, 20):
        job = {"payload": "goes with the commit", "key": f"k{tries}"}
        for number in range(4):
            bida.put("warm-up", key=f"{tries}.{number}")
        proxy.cut_at(b"goes with the commit", lets_it_through=commits)
        if (reply := bida.post(JOBS, job)).status != 201:
            break

    reply.refused(503, "outcome_unknown")
    bida.post(JOBS, job).expect(200 if commits else 201)
    assert bida.counts() == {"waiting": 5 * tries}


def test_a_text_whose_lease_is_in_doubt_is_sent(proxy, start_sms, peer):
    """The provider's name is in a few packets of each send, of which one commits the lease."""
    bida = start_sms({"name": "marked", "timeout": "5m"})
    for _ in range(8):
        bida.send(wait=20, delay=0.02)  # so that each connection has prepared its statements

    for passed in [0, 1, 2] * 3:
        proxy.cut_at(b"marked", lets_it_through=True, after=passed)
        assert bida.settled_message(bida.send(on_unknown="hold", delay=0.1))["state"] == "sent"
    assert len(peer.calls) == 8 + 9


def test_a_connection_that_breaks_before_the_commit_goes_unnoticed(proxy, bida):
    proxy.cut_at(b"looked up first", lets_it_through=True)

    bida.put(key="looked up first")
    assert (proxy.mark, bida.counts()) == (None, {"waiting": 1})


@pytest.mark.slow
def test_a_database_that_falls_silent_is_given_up_on(proxy, bida):
    proxy.flowing.clear()
    until(lambda: bida.get("/healthz").status == 503, 40)
    bida.post(JOBS, {"payload": 1}).refused(503, "unavailable")

    proxy.flowing.set()
    until(lambda: bida.post(JOBS, {"payload": 1, "key": "k"}).status in (200, 201), 60)


@pytest.fixture
def other_program(store):
    """Runs SQL in one open transaction."""
    with closing(store.connect()) as connection:
        cursor = connection.cursor()
        cursor.execute("BEGIN")
        yield cursor.execute


def lock(job):
    return f"SELECT id FROM bida_jobs WHERE id = {job['id']} FOR UPDATE"


def test_a_lease_passes_over_a_locked_job_and_gets_it_later(bida, other_program):
    locked, free = bida.put_many(2)
    other_program(lock(locked))

    assert [item["id"] for item in bida.lease(max=2)] == [free["id"]]
    other_program("ROLLBACK")
    assert bida.lease_one()["id"] == locked["id"]


def test_a_lock_time_out_is_retried_and_others_are_served_meanwhile(bida, other_program):
    bida.put()
    item = bida.lease_one()
    other_program(lock(item))

    with ThreadPoolExecutor(6) as pool:
        acks = [pool.submit(bida.report, "ack", item) for _ in range(6)]
        until(lambda: bida.metric("bida_rollbacks_total") >= 60)
        bida.put()
        assert not any(ack.done() for ack in acks)
        other_program("COMMIT")
        assert [ack.result().status for ack in acks] == [200] * 6


def test_a_stop_waits_to_store_that_a_text_was_sent(start_sms, peer, store, other_program):
    peer.answers(Answer(delay=0.5))
    bida = start_sms()
    message = bida.send()
    peer.await_calls(1)
    other_program(lock(message))

    with ThreadPoolExecutor() as pool:
        stopped = pool.submit(bida.stop)
        time.sleep(4)
        other_program("COMMIT")
        assert stopped.result() == 0
    assert bida.start().message(message)["state"] == "sent"


def test_a_deadlock_is_retried(bida, store, other_program):
    bida.put_many(2)
    first, second = bida.lease(max=2)

    # MySQL gives up whichever has changed less, and PostgreSQL whichever has waited longer.
    store.sql("CREATE TABLE ballast (id INT)")
    other_program("INSERT INTO ballast VALUES " + ", ".join(["(1)"] * 200))
    other_program(lock(second))
    with ThreadPoolExecutor() as pool:
        acks = pool.submit(bida.ack_all, [first, second])
        time.sleep(0.4)
        other_program(lock(first))
        other_program("COMMIT")
        assert [result["status"] for result in acks.result()] == [200, 200]
    assert bida.metric("bida_rollbacks_total") >= 1


def test_a_commit_takes_a_few_statements_however_many_operations_it_has(bida, other_program):
    def statements_a_commit(work, inputs):
        names = [f"bida_{name}_total" for name in ["statements", "commits"]]
        before = [bida.metric(name) for name in names]
        with ThreadPoolExecutor(32) as pool:
            results = list(pool.map(work, inputs))
        statements, commits = [bida.metric(name) - old for name, old in zip(names, before)]
        assert statements / commits < 20  # with room for a periodic job that comes due
        return results

    def post(turn):
        return bida.post(JOBS, [{"payload": 1, "key": f"{turn}/{n}"} for n in range(10)]).expect(
            201
        )

    def is_idle():
        commits = bida.metric("bida_commits_total")
        time.sleep(0.2)
        return bida.metric("bida_commits_total") == commits

    until(is_idle)  # the periodic jobs run at a start
    statements_a_commit(post, range(32))
    leased = statements_a_commit(lambda _: bida.lease(max=10), range(32))
    statements_a_commit(bida.ack_all, leased)


@pytest.mark.new_store
def test_a_migration_that_was_cut_off_is_finished(proxy, program, store, start):
    proxy.cut_at(b"CREATE INDEX bida_jobs_by_clock", lets_it_through=True)
    assert "cannot migrate the store" in refusal_to_serve(program, store.url)

    bida = start()
    assert bida.send(wait=20)["state"] == "sent"
