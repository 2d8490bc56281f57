"""Redis and the outbox, as places that work comes from."""
import json
import random
import time
from contextlib import closing

import pytest

from support.brokers import Redis
from support.collectors import RECORDS, await_counts, await_source, numbered, post
from support.messages import phone
from support.proxy import Proxy
from support.server import PHONE
from support.waiting import until


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path).start()
    yield server
    server.stop()


def payloads(bida, queue="q"):
    return [job["payload"] for job in bida.items(f"/v1/jobs?queue={queue}")[::-1]]


def row(path, body, method="POST", number=None):
    values = {"id": number, "method": method, "path": path, "body": json.dumps(body)}
    given = {column: f"'{value}'" for column, value in values.items() if value is not None}
    return f"INSERT INTO bida_outbox ({', '.join(given)}) VALUES ({', '.join(given.values())})"


def text_row(to, **options):
    return row("/v1/messages", {"to": to, "text": "Thank you"}, **options)


def kill_now_and_then(bida, is_done, seed):
    rng = random.Random(seed)
    kills = 0
    while kills < 5 or not is_done():
        time.sleep(rng.uniform(0.02, 0.15) * (1 + kills / 5))
        bida.kill()
        bida.start()
        kills += 1
        assert kills < 100


def test_a_list_is_drained_in_order_and_waits_while_the_queue_is_full(start, redis):
    redis.client.lpush("notices", '{"order": 19.990}', "A-17", b"\xff", 's:3:"\0*\0";')
    redis.client.config_set("maxmemory", 1)
    source = {
        "type": "redis",
        "url": redis.url,
        "list": "notices",
        "from": "right",
        "into": "queues/q",
        "backlog": 3,
    }
    bida = start(sources=[source])

    until(lambda: not redis.client.keys())
    assert payloads(bida) == [{"order": 19.99}, "A-17", 's:3:"\0*\0";']
    redis.client.config_set("maxmemory", 0)
    [reject] = bida.items("/v1/sources/notices/rejects")
    assert reject["data_base64"] == "/w=="

    redis.client.lpush("notices", "5")
    assert "backlog" in await_source(bida, "paused")["error"] and len(payloads(bida)) == 3
    bida.ack_all(bida.lease(max=3))
    assert bida.lease_one()["payload"] == 5
    assert "running" in until(lambda: "running" in (out := bida.cli("status").stdout) and out)


def test_a_sorted_set_gives_its_items_when_they_are_due(start_sms, redis, peer):
    source = {
        "type": "redis",
        "url": redis.url,
        "zset": "sms_queue",
        "into": "messages",
        "fields": {"to": "/phone", "text": "/content", "kind": "promotion"},
    }
    bida = start_sms(sources=[source])

    redis.client.zadd("sms_queue", {json.dumps({"mobile": PHONE, "content": "late"}): 0})
    now = time.time()
    scores = {0: now - 60, 1: now * 1000, 2: now + 2, 3: now + 3600, 4: (now + 3600) * 1000}
    redis.client.zadd(
        "sms_queue", {json.dumps({"phone": phone(n), "content": n}): at for n, at in scores.items()}
    )

    sent_at = {call.json["content"]: call.at for call in peer.await_calls(3)}
    assert sorted(sent_at) == ["0", "1", "2"] and sent_at["2"] >= now + 2
    assert redis.client.zcard("sms_queue") == 2
    assert '"to" is required' in bida.items("/v1/sources/sms_queue/rejects")[0]["error"]

    source["fields"]["to"] = "/mobile"
    bida.restart()
    assert bida.post("/v1/sources/sms_queue/rejects/retry").json == {
        "count": 1,
        "refused": 0,
        "left": 0,
    }
    assert peer.await_calls(4)[3].json["content"] == "late"


@pytest.mark.slow
def test_kills_and_a_restart_of_redis_neither_lose_nor_double_an_item(start, redis):
    items = [json.dumps({"n": n % 10_000}) for n in range(20_000)]  # equal ones are still two
    redis.client.rpush("calls", *items)
    collector = {"name": "calls", "flush": {"rows": 1000}, "sink": {"queue": "q"}}
    bida = start(
        collectors=[collector],
        sources=[{"type": "redis", "url": redis.url, "list": "calls", "into": "collectors/calls"}],
    )
    redis.stop()
    assert await_source(bida, "failing")["error"]
    redis.start()
    kill_now_and_then(bida, lambda: not redis.client.keys(), seed=1)

    await_counts(bida, written=20_000)
    assert sorted(data["n"] for group in payloads(bida) for data in group) == sorted(
        [*range(10_000)] * 2
    )


def test_two_sources_of_one_list_share_its_items(start, redis):
    redis.client.rpush("l", *range(5000))
    source = {"type": "redis", "url": redis.url, "list": "l", "into": "queues/q"}
    bida = start(sources=[{**source, "name": name} for name in "ab"])

    until(lambda: not redis.client.keys())
    assert bida.counts() == {"waiting": 5000}


@pytest.mark.shared
def test_two_nodes_share_a_list_and_an_outbox(start_nodes, redis, new_store, store_kind):
    shop = new_store(store_kind)
    sources = [
        {"type": "outbox", "url": shop.url, "poll": 0.001},
        {"type": "redis", "url": redis.url, "list": "l", "into": "queues/q", "poll": 0.001},
    ]
    nodes = start_nodes(2, sources=sources)
    await_source(nodes[0], "running")
    with closing(shop.connect()) as connection:
        for n in range(0, 400, 2):
            redis.client.rpush("l", n)
            connection.cursor().execute(row("/v1/queues/q/jobs", {"payload": n + 1}))

    until(lambda: not redis.client.keys() and not shop.sql("SELECT id FROM bida_outbox"))
    assert sorted(payloads(nodes[1])) == list(range(400))


@pytest.mark.shared
def test_an_order_sends_one_text_if_it_commits_and_none_if_it_does_not(
    start_on, new_store, store, peer
):
    settings = {
        "sources": [{"type": "outbox", "url": store.url, "poll": 0.02}],
        "providers": [{"type": "http", "url": peer.url}],
    }
    bida = start_on(new_store("sqlite"), **settings)
    await_source(bida, "running")

    with closing(store.connect()) as slow, closing(store.connect()) as undone:
        for n, connection in enumerate([slow, undone]):
            connection.cursor().execute("BEGIN")
            connection.cursor().execute(text_row(phone(n)))
        store.sql(text_row(phone(2)))  # its id is the highest, and it commits first
        peer.await_calls(1)
        until(lambda: not store.sql("SELECT id FROM bida_outbox"))
        bida.settled_message(bida.items("/v1/messages")[0])
        bida.kill()
        undone.cursor().execute("ROLLBACK")
        slow.cursor().execute("COMMIT")
    bida.start()

    until(lambda: not store.sql("SELECT id FROM bida_outbox"))
    assert [message["to"] for message in bida.items("/v1/messages")] == [phone(0), phone(2)]
    assert [call.json["phone"] for call in peer.await_calls(2)] == [phone(2), phone(0)]


@pytest.mark.shared
def test_a_kill_before_the_row_is_deleted_does_not_apply_it_again(start_on, new_store, store):
    with closing(Proxy(store.server.port)) as proxy:
        source = {
            "type": "outbox",
            "url": store.url_at(proxy.place) + "?sslmode=disable",
            "poll": 0.02,
        }
        bida = start_on(new_store("sqlite"), sources=[source])
        await_source(bida, "running")

        with closing(store.connect()) as holder:
            proxy.flowing.clear()
            store.sql(text_row(PHONE, number=5))
            holder.cursor().execute("BEGIN")
            holder.cursor().execute("SELECT id FROM bida_outbox FOR UPDATE")
            proxy.flowing.set()
            until(lambda: bida.items("/v1/messages"))
            bida.kill()
            holder.cursor().execute("ROLLBACK")

        assert store.sql("SELECT id FROM bida_outbox") == [(5,)]
        bida.start()
        until(lambda: not store.sql("SELECT id FROM bida_outbox"))
        assert len(bida.items("/v1/messages")) == 1

        store.sql(text_row(phone(1), number=5))  # as after a TRUNCATE
        until(lambda: len(bida.items("/v1/messages")) == 2)


@pytest.mark.across_features
def test_a_refused_row_is_kept_with_its_error_and_blocks_nothing(start_on, new_store, shop_db):
    bida = start_on(new_store("sqlite"), sources=[{"type": "outbox", "url": shop_db.url}])
    await_source(bida, "running")
    refused = {
        "11 digits": text_row("1380013800"),
        "no template": row("/v1/messages", {"to": PHONE, "template": "t"}),
        "no route": row("/v1/nothing", {}),
        "role app": row("/v1/templates/t", {"text": "x"}, "PUT"),
        "post only": row("/v1/queues/q/leases", {}),
    }
    for statement in refused.values():
        shop_db.sql(statement)
    shop_db.sql(row("/v1/parcels/sf/SF1", {"notify": [{"to": PHONE}]}, "put"))
    shop_db.sql(row("/v1/parcels/sf/SF1/events", {"code": 80}))
    shop_db.sql(row("/v1/messages", {"to": PHONE, "text": "hi", "wait": 30, "delay": 600}))

    until(lambda: not shop_db.sql("SELECT id FROM bida_outbox"))
    rejects = bida.items("/v1/sources/outbox/rejects")[::-1]
    assert [words in reject["error"] for words, reject in zip(refused, rejects, strict=True)] == [
        True
    ] * 5
    assert (
        rejects[1]["path"],
        rejects[1]["data"]["template"],
        len(bida.items("/v1/messages")),
    ) == ("/v1/messages", "t", 2)

    bida.template("t", text="now it exists")
    assert bida.post("/v1/sources/outbox/rejects/retry").json == {
        "count": 5,
        "refused": 4,
        "left": 4,
    }
    assert bida.items("/v1/messages")[0]["text"] == "now it exists"


@pytest.mark.across_features
def test_a_large_packet_from_the_outbox_has_all_its_shares(start_on, new_store, shop_db):
    bida = start_on(new_store("sqlite"), sources=[{"type": "outbox", "url": shop_db.url}])
    await_source(bida, "running")

    shop_db.sql(row("/v1/packets/p", {"sender": "shop", "amount": 50000, "count": 20000}, "PUT"))

    until(lambda: bida.get("/v1/packets/p").status == 200)
    assert bida.post("/v1/packets/p/claims", {"user": "u"}).expect(201)["amount"] > 0
    assert bida.post("/v1/audits").expect(200)["findings"] == []


def test_a_full_collector_holds_up_nothing_else_in_the_outbox(start_on, new_store, shop_db):
    collector = {"name": "calls", "flush": {"rows": 5}, "backlog": 5, "sink": {"queue": "groups"}}
    stuck = {"url": "sqlite:/nowhere", "table": "t", "columns": {"n": "n"}}
    bida = start_on(
        new_store("sqlite"),
        sources=[{"type": "outbox", "url": shop_db.url}],
        collectors=[{**collector, "sink": stuck}],
    )
    await_source(bida, "running")
    post(bida, numbered(5))
    for number in range(5, 10):
        shop_db.sql(row(RECORDS, {"data": {"n": number}}))
    shop_db.sql(text_row(PHONE))

    until(lambda: bida.items("/v1/messages"))
    assert "calls" in await_source(bida, "paused")["error"]
    until(lambda: shop_db.sql("SELECT COUNT(*) FROM bida_outbox") == [(5,)])

    bida.restart(collectors=[collector])
    await_counts(bida, written=10)


def test_a_second_source_on_one_outbox_is_refused(start_on, new_store, shop_db):
    respelt = shop_db.url.replace("127.0.0.1", "localhost").replace("/store/", "/store/./")
    urls = {"first": shop_db.url, "second": respelt}
    sources = [{"type": "outbox", "name": name, "url": url} for name, url in urls.items()]
    bida = start_on(new_store("sqlite"), sources=sources)

    def second_error():
        return bida.items("/v1/sources")[1]["error"] or ""

    until(lambda: "first reads the same table" in second_error())
    await_source(bida, "running")
