"""Records on their way into a shop's own tables."""
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support.collectors import (
    RECORDS,
    await_counts,
    calls_collector,
    counts,
    create_calls,
    numbered,
    numbers,
    post,
)
from support.proxy import Proxy
from support.server import run_program
from support.waiting import until


@pytest.fixture
def start_calls(start_on, new_store, shop_db):
    """Starts a server on SQLite, whose collector writes to the shop's database."""

    def start_server(url=None, sink=None, **settings):
        return start_on(
            new_store("sqlite"), collectors=[calls_collector(url or shop_db.url, sink, **settings)]
        )

    return start_server


@pytest.fixture
def calls(shop_db):
    create_calls(shop_db)
    return shop_db


def flush(bida):
    bida.post("/v1/collectors/calls/flush").expect(200)


def test_full_groups_go_at_once_and_the_rest_waits(start_calls, calls):
    bida = start_calls(where={"type": ["delivery", 7]}, flush={"rows": 50, "age": "1h"})
    kinds = ["delivery", "7", "pickup"]
    post(bida, [{"n": n, "type": kinds[n % 3]} for n in range(180)])

    await_counts(bida, buffered=20, written=100, filtered=60)
    assert numbers(calls) == [n for n in range(180) if n % 3 != 2][:100]


def test_records_outlive_a_kill(start_calls, calls):
    bida = start_calls()
    post(bida, numbered(49))
    bida.kill()
    bida.start()
    assert numbers(calls) == []
    post(bida, numbered(1, 49))

    await_counts(bida, written=50)
    assert (numbers(calls), calls.sql("SELECT COUNT(*) FROM bida_flushes")) == (
        list(range(50)),
        [(1,)],
    )


def test_a_kill_between_the_sinks_commit_and_bidas_own_doubles_nothing(
    start_on, store, calls, tmp_path
):
    """The store is put back as it was while the flush waited for the sink."""
    statement = {"sql": "UPDATE later SET note = 'seen' WHERE n = ?", "params": ["/n"]}
    sink = {"table": "later", "statement": statement}
    bida = start_on(store, collectors=[calls_collector(calls.url, sink)])
    post(bida, numbered(49) + [{"n": None}])
    until(lambda: bida.get("/v1/collectors/calls").json["error"])
    bida.kill()
    tables = ["bida_records", "bida_collectors", "bida_counters", "bida_rejects"]
    for table in tables:
        store.sql(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")

    calls.sql("ALTER TABLE calls RENAME TO later")
    await_counts(bida.start(), written=49, rejected=1)
    [reject] = bida.items("/v1/collectors/calls/rejects")
    bida.kill()
    for table in tables:
        store.sql(f"DELETE FROM {table}")
        store.sql(f"INSERT INTO {table} SELECT * FROM old_{table}")
    assert store.sql("SELECT COUNT(*) FROM bida_records") == [(50,)]

    await_counts(bida.start(), written=49, rejected=1)
    assert calls.sql("SELECT COUNT(*) FROM later") == [(49,)]
    assert bida.items("/v1/collectors/calls/rejects")[0]["error"] == reject["error"]


@pytest.mark.shared
def test_a_commit_whose_answer_is_lost_doubles_nothing(start_on, new_store, store):
    create_calls(store)
    with closing(Proxy(store.server.port)) as proxy:
        url = store.url_at(proxy.place) + "?sslmode=disable"
        bida = start_on(new_store("sqlite"), collectors=[calls_collector(url)])
        for step, lets_it_through in enumerate([True, False]):
            proxy.cut_at(b"COMMIT", lets_it_through)
            post(bida, numbered(50, 50 * step))
            await_counts(bida, written=50 * (step + 1))
            assert proxy.mark is None
    assert numbers(store) == list(range(100))


def test_a_bad_row_is_set_aside_with_its_error_and_can_be_retried(start_calls, shop_db):
    shop_db.sql("CREATE TABLE calls (n BIGINT PRIMARY KEY, seconds INT, note VARCHAR(200))")
    shop_db.sql("INSERT INTO calls (n) VALUES (17)")
    bida = start_calls()
    post(bida, numbered(50))

    await_counts(bida, written=49, rejected=1)
    [reject] = bida.items("/v1/collectors/calls/rejects")
    assert reject["data"] == {"n": 17} and any(
        word in reject["error"].lower() for word in ["unique", "duplicate"]
    )
    assert [alert["type"] for alert in bida.items("/v1/alerts")] == ["rejects"]

    shop_db.sql("DELETE FROM calls WHERE n = 17")
    assert bida.post("/v1/collectors/calls/rejects/retry", {"ids": ["5"]}).json == {
        "count": 0,
        "refused": 0,
        "left": 1,
    }
    assert bida.post("/v1/collectors/calls/rejects/retry").json == {
        "count": 1,
        "refused": 0,
        "left": 0,
    }
    await_counts(bida, written=50)
    assert (numbers(shop_db), bida.items("/v1/alerts?state=open")) == (list(range(50)), [])


def refuse_thirteen(db, kind, is_plain):
    """With an error that shows the row to be the cause, or with one that does not."""
    if kind == "sqlite":
        action = "RAISE(ROLLBACK, 'unlucky')" if is_plain else "json('unlucky')"
        db.sql(
            f"CREATE TRIGGER t BEFORE INSERT ON calls WHEN NEW.n = 13 BEGIN SELECT {action}; END"
        )
    elif kind == "postgres":
        body = f"IF NEW.n = 13 THEN RAISE SQLSTATE '{'U0001' if is_plain else '42501'}'; END IF"
        db.sql(
            "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$BEGIN {body}; RETURN NEW; END$$"
        )
        db.sql("CREATE TRIGGER t BEFORE INSERT ON calls FOR EACH ROW EXECUTE FUNCTION f()")
    else:
        signal = f"SIGNAL SQLSTATE '{'45000' if is_plain else '42000'}' SET MYSQL_ERRNO = 30001"
        db.sql(
            "CREATE TRIGGER t BEFORE INSERT ON calls FOR EACH ROW"
            f" IF NEW.n = 13 THEN {signal}; END IF"
        )


@pytest.mark.parametrize("is_plain", [True, False])
def test_a_row_that_a_trigger_refuses_does_not_block_the_others(
    start_calls, calls, shop_kind, is_plain
):
    refuse_thirteen(calls, shop_kind, is_plain)
    bida = start_calls()
    bida.post("/v1/collectors/calls/force").refused(409, "wrong_state")
    post(bida, numbered(50))
    if not is_plain and shop_kind != "sqlite":
        until(lambda: bida.get("/v1/collectors/calls").json["error"])
        bida.post("/v1/collectors/calls/force").expect(200)

    await_counts(bida, written=49, rejected=1)
    assert numbers(calls) == [n for n in range(50) if n != 13]


def test_many_bad_rows_are_told_from_the_good_and_can_be_dismissed(start_calls, calls):
    bida = start_calls()
    bad = [{"ring": {"seconds": -1}}, {"n": None}, {"note": "\ud800"}]
    post(bida, [{"n": n} | (bad[n % 3] if n % 5 < 2 else {}) for n in range(300)])

    await_counts(bida, written=180, rejected=120)
    assert numbers(calls) == [n for n in range(300) if n % 5 >= 2]
    ids = [reject["id"] for reject in bida.items("/v1/collectors/calls/rejects")]
    chosen = {"ids": ids[:60] + ids[:5]}
    assert bida.post("/v1/collectors/calls/rejects/dismiss", chosen).json == {
        "count": 60,
        "refused": 0,
        "left": 60,
    }
    assert bida.post("/v1/collectors/calls/rejects/dismiss").json == {
        "count": 60,
        "refused": 0,
        "left": 0,
    }


def test_values_arrive_unchanged_and_a_missing_one_takes_its_default(start_calls, calls):
    bida = start_calls()
    note = "it's \"quoted\" \\ \\' %s ? 😀 中文\n'); DROP TABLE calls; --"
    datas = [
        {"n": 9223372036854775807, "note": note, "ring": {"seconds": "10"}},
        {"n": "-2", "note": {"a": [1.10]}, "ring": {"seconds": None}},
        {"n": 3, "note": 12345678901234567890123, "ring": {"seconds": True}},
        {"n": 4},
    ]
    post(bida, datas)
    flush(bida)

    await_counts(bida, written=4)
    assert calls.sql("SELECT n, seconds, note FROM calls ORDER BY n") == [
        (-2, None, json.dumps(datas[1]["note"])),
        (3, 1, "12345678901234567890123"),
        (4, 7, None),
        (9223372036854775807, 10, note),
    ]


@pytest.mark.parametrize(
    "choice, note, seconds_kept", [("ignore", "first", 5), ("update", "last", None)]
)
def test_a_duplicate_key_is_ignored_or_updates(start_calls, shop_db, choice, note, seconds_kept):
    shop_db.sql(
        "CREATE TABLE calls (n BIGINT PRIMARY KEY, seconds INT, note VARCHAR(200) NOT NULL)"
    )
    bida = start_calls(sink={"on_duplicate": choice, "unique": "n"}, flush={"rows": 4})
    post(
        bida,
        [
            {"n": 1, "note": "first", "ring": {"seconds": 5}},
            {"n": 2, "note": None},
            {"n": 1, "note": "next"},
            {"n": 1, "note": "last"},
        ],
    )

    await_counts(bida, written=3, rejected=1)
    assert shop_db.sql("SELECT n, note, seconds FROM calls") == [(1, note, seconds_kept)]


@pytest.mark.parametrize("when", ["flush", "arrival"])
def test_a_statement_runs_once_for_each_record(start_calls, calls, when):
    calls.sql("CREATE TABLE parcels (mailno VARCHAR(20), calls INT, mark VARCHAR(5))")
    calls.sql("INSERT INTO parcels VALUES ('123', 0, NULL), ('SF2', 0, NULL)")
    statement = {
        "sql": "UPDATE parcels SET calls = calls + ?, mark = '?' WHERE mailno = ?",
        "params": ["/n", "mailno"],
        "when": when,
    }
    bida = start_calls(sink={"statement": statement})
    post(bida, numbered(3, 1, mailno=123))

    def total():
        return calls.sql("SELECT calls, mark FROM parcels WHERE mailno = '123'")

    if when == "arrival":
        await_counts(bida, "calls:statement", written=3)
    assert (total(), numbers(calls)) == ([(6, "?") if when == "arrival" else (0, None)], [])
    flush(bida)
    await_counts(bida, written=3)
    assert (total(), numbers(calls)) == ([(6, "?")], [1, 2, 3])


def test_a_statement_that_would_commit_early_or_run_in_part_writes_nothing(
    start_calls, calls, shop_kind
):
    sql = "UPDATE calls SET seconds = ?; UPDATE calls SET note = 'second'"
    if shop_kind in ["mariadb", "mysql"]:
        calls.sql("CREATE PROCEDURE p(n INT) COMMIT")
        calls.sql("GRANT EXECUTE ON PROCEDURE p TO shop, shop@localhost")
        sql = "CALL p(?)"
    bida = start_calls(sink={"statement": {"sql": sql, "params": ["/n"]}})
    post(bida, numbered(50))

    error = until(lambda: bida.get("/v1/collectors/calls").json["error"])
    assert "statement" in error and numbers(calls) == []
    assert calls.sql("SELECT id FROM bida_flushes") == []
    await_counts(bida, buffered=50)


def test_a_sink_that_lacks_its_table_rejects_nothing_and_fills_the_backlog(start_calls, shop_db):
    bida = start_calls(backlog=100)
    first = {"data": {"n": 0}, "key": "first"}
    bida.post(RECORDS, first).expect(201)
    post(bida, numbered(99, 1))

    [alert] = until(lambda: bida.items("/v1/alerts"))
    assert (alert["type"], "calls" in alert["detail"], counts(bida)) == (
        "sink_failing",
        True,
        {"buffered": 100},
    )
    full = bida.post(RECORDS, {"data": {"n": 100}})
    assert full.refused(429, "backlog_full") and full.headers["Retry-After"]
    bida.post(RECORDS, first).expect(200)
    assert "calls" in bida.cli("status").stdout

    create_calls(shop_db)
    await_counts(bida, written=100)
    assert (numbers(shop_db), bida.items("/v1/alerts?state=open")) == (list(range(100)), [])


@pytest.mark.shared
def test_a_sink_that_is_down_gets_everything_when_it_is_back(start_on, new_store, store):
    create_calls(store)
    bida = start_on(new_store("sqlite"), collectors=[calls_collector(store.url)])
    post(bida, numbered(50))
    await_counts(bida, written=50)
    store.server.stop()
    post(bida, numbered(9000, 50))
    until(lambda: bida.items("/v1/alerts"))
    assert counts(bida) == {"written": 50, "buffered": 9000} and "p@ss" not in bida.log

    store.server.start()
    await_counts(bida, written=9050)
    assert numbers(store) == list(range(9050))


@pytest.mark.shared
def test_two_nodes_write_each_record_once(start_nodes, new_store, store_kind):
    sink = new_store(store_kind)
    create_calls(sink)
    nodes = start_nodes(2, collectors=[calls_collector(sink.url, flush={"rows": 20})])

    def post_twice(step):
        items = [{"data": data, "key": data["n"]} for data in numbered(7, 7 * step)]
        return sorted(node.post(RECORDS, items).status for node in nodes)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(post_twice, range(200))) == [[200, 201]] * 200
    await_counts(nodes[1], written=1400)
    assert numbers(sink) == list(range(1400))


@pytest.mark.shared
def test_a_table_without_transactions_is_not_written_to(start_on, new_store, store, store_kind):
    is_mysql = store_kind != "postgres"
    create_calls(store, "ENGINE = MyISAM" if is_mysql else "")
    bida = start_on(
        new_store("sqlite"),
        collectors=[
            calls_collector(store.url, {"table": f"{store.name if is_mysql else 'public'}.calls"})
        ],
    )
    post(bida, numbered(50))

    seen = until(
        lambda: (c := bida.get("/v1/collectors/calls").json)
        and (c["error"] or c["counts"]["written"])
        and c
    )
    assert ("InnoDB" in (seen["error"] or ""), len(numbers(store))) == (
        (True, 0) if is_mysql else (False, 50)
    )


def test_a_queue_gets_each_group_as_one_job(start):
    bida = start(collectors=[{"name": "calls", "flush": {"rows": 3}, "sink": {"queue": "q"}}])
    post(bida, numbered(7))
    await_counts(bida, written=6, buffered=1)
    flush(bida)
    await_counts(bida, written=7)

    assert bida.get("/v1/queues/q").json["counts"]["waiting"] == 3
    assert [item["payload"] for item in bida.lease(max=9)] == [
        numbered(3),
        numbered(3, 3),
        numbered(1, 6),
    ]


def test_what_is_not_a_record_is_refused_and_keys_expire(start):
    tokens = [{"name": n, "token": n, "role": "admin", "tenant": n} for n in ["default", "b"]]
    server = start(
        collectors=[{"name": "calls", "sink": {"queue": "q"}}], tokens=tokens, key_retention=1
    )
    bida = server.client("default")

    assert (
        bida.post(RECORDS, [{"data": {}}, {"data": 5}]).refused(400, "invalid")["field"]
        == "/1/data"
    )
    bida.post(RECORDS, {"data": {"note": "x" * 300_000}}).refused(413, "too_large")
    server.client("b").post(RECORDS, {"data": {}}).refused(404, "not_found")
    assert server.client("b").items("/v1/collectors") == []

    first = bida.post(RECORDS, {"data": {"n": 1}, "key": "k"}).expect(201)
    assert bida.post(RECORDS, {"data": {"n": 1}, "key": "k"}).expect(200) == first
    bida.post(RECORDS, {"data": {"n": 2}, "key": "k"}).refused(409, "key_conflict")
    until(lambda: bida.post(RECORDS, {"data": {"n": 2}, "key": "k"}).status == 201)
    assert counts(bida) == {"buffered": 2}


@pytest.mark.parametrize(
    "settings, words",
    [
        ("collectors: [{name: c}]", "url"),
        ("collectors: [{name: c, sink: {url: 'sqlite:a', table: t}}]", "columns"),
        (
            "collectors: [{name: c, sink: {url: 'sqlite:a', table: 't`', columns: {a: a}}}]",
            "quotes",
        ),
        ("collectors: [{name: c, sink: {url: 'sqlite:a', statement: {sql: 'DO ?'}}}]", "each ?"),
        ("sources: [{type: redis, url: 'redis://h', list: l, into: collectors/c}]", "collector"),
        ("sources: [{type: redis, url: 'http://h', list: l, into: messages}]", "redis://"),
        (
            "sources: [{type: amqp, url: 'amqp://u:secret@h:x', queue: q, into: messages}]",
            "amqp://",
        ),
        ("sources: [{type: amqp, host: h, into: messages}]", "queue"),
        ("sources: [{type: outbox, url: 'sqlite:a'}, {type: outbox, url: 'sqlite:b'}]", "unique"),
        ("sources: [{type: kafka}]", "amqp"),
    ],
)
def test_faulty_settings_are_named(program, tmp_path, settings, words):
    (tmp_path / "bida.yaml").write_text(settings)
    done = run_program(program, "check", "--config", tmp_path / "bida.yaml")

    assert (done.returncode, words in done.stderr, "secret" in done.stderr) == (
        1,
        True,
        False,
    ), done.stderr
