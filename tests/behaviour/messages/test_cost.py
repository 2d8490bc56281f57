"""Segments, usage and budgets."""
import time
from datetime import datetime, timedelta, timezone

import pytest

from support.messages import QUICK, alert_types, await_ends, gateway, message_counts, phone
from support.messages import post_many, refusal
from support.peer import DROP, Answer
from support.server import PHONE, run_program
from support.shims import preloading
from support.vendors import Aliyun, Tencent, Twilio
from support.waiting import until

ONE_FEN = {"price_per_1000": 1000}
BRITISH = "+447700900456"


def usage(bida, by):
    items = bida.items_of(f"/v1/usage?by={by}&from=2020-01-01")
    return {item[by]: (item["count"], item["segments"], item["cost"]) for item in items}


def budget(fen, **fields):
    return {"budgets": [{"max": fen, "per": "month", **fields}]}


def zone_where_it_is_noon():
    return f"{12 - datetime.now(timezone.utc).hour:+03}:00"


def test_usage_adds_up_by_each_grouping_and_outlasts_its_messages(start_sms):
    prices = {"+86": 4500, "+4477": 30000, 44: 1, "default": 40000}
    zone = zone_where_it_is_noon()
    bida = start_sms(
        {"price_per_1000": prices, "signature": "必达"}, retention=1, messages={"timezone": zone}
    )
    bida.template("sale", text="字" * 67)
    posted = [bida.send("字" * 66), bida.send("a" * 160, BRITISH), bida.send("hi", "+14155550100")]
    promotion = {"to": phone(1), "template": "sale", "kind": "promotion"}
    batch = bida.post("/v1/batches", {"messages": [promotion]}).expect(201)
    assert bida.send(channel="inbox", to="7")["segments"] is None
    await_ends(bida)
    bida.call("DELETE", f"/v1/recipients/{PHONE}").expect(200)
    until(lambda: bida.get(f"/v1/messages/{posted[1]['id']}").status == 404)

    today = f"{datetime.now(timezone(timedelta(hours=int(zone[:3])))):%Y-%m-%d}"
    assert [message["segments"] for message in posted] == [1, 1, 1]
    assert (usage(bida, "day"), usage(bida, "provider")) == (
        {today: (4, 5, 83.5)},
        {"main": (4, 5, 83.5)},
    )
    for by, rest, own in [
        ("kind", "notice", "promotion"),
        ("template", None, "sale"),
        ("batch", None, batch["id"]),
    ]:
        assert usage(bida, by) == {rest: (3, 3, 74.5), own: (1, 2, 9)}
    assert bida.get("/v1/usage?to=2020/1/31").expect(200)["total"]["count"] == 0
    assert bida.get(f"/v1/usage.csv?by=template&from={today}&to={today}").raw.decode() == (
        "\ufefftemplate,count,segments,cost\r\n,3,3,74.5\r\nsale,1,2,9\r\n"
    )
    assert bida.metric('bida_month_cost_fen{tenant="default",kind="promotion"}') == 9
    assert bida.post("/v1/audits", {"wait": 20}).expect(200, 201)["ok"]


def test_an_unknown_attempt_and_its_resend_both_count_but_a_refused_one_does_not(start_sms, peer):
    peer.answers(Answer(503), DROP, refusal("transient"), Answer(), refusal("permanent"))
    bida = start_sms(ONE_FEN, retry=QUICK)
    bida.await_state(bida.send(), "sent")
    bida.await_state(bida.send(kind="promotion"), "failed")

    assert usage(bida, "kind") == {"notice": (2, 2, 2)}


def test_a_text_that_seemed_to_fail_is_charged_once_its_receipt_comes(start_sms, peer):
    peer.answers(Answer(500))
    bida = start_sms({**ONE_FEN, "hook_secret": "s"}, retry={"backoff": [60]})
    message = bida.send()
    until(lambda: bida.message(message)["attempts"])
    for _ in range(2):
        bida.post("/v1/hooks/main/s", {"id": message["id"], "status": "delivered", "segments": 3})

    assert usage(bida, "kind") == {"notice": (1, 3, 3)}


@pytest.mark.parametrize("kind", [Aliyun, Tencent, Twilio])
def test_the_vendors_count_replaces_bidas(start, kind):
    with kind() as vendor:
        vendor.segments = 3
        bida = start(providers=[{**vendor.settings, **ONE_FEN}])
        bida.template("t", text="hi", providers={kind.name: {"id": "T1"}})
        message = bida.send(None, template="t")
        bida.await_state(message, "sent")
        for _ in range(2):
            vendor.push(bida, vendor.texts[0], True)

    assert (message["segments"], bida.message(message)["segments"]) == (1, 3)
    assert usage(bida, "template") == {"t": (1, 3, 3)}


def test_nodes_together_stop_at_the_budget_and_go_on_once_it_is_raised(start_nodes, store, peer):
    settings = {"providers": [gateway("main", peer, **ONE_FEN)], "messages": budget(50)}
    nodes = start_nodes(1 if "sqlite" in store.url else 2, **settings)
    for number in range(8):
        post_many(nodes[number % len(nodes)], 10, kind=["notice", "promotion"][number // 2 % 2])
    bida = nodes[0]
    until(lambda: message_counts(bida).get("sent") == 50)

    assert bida.send(kind="code", wait=20)["state"] == "sent"
    assert (message_counts(bida), len(peer.calls)) == ({"sent": 51, "queued": 30}, 51)
    assert alert_types(bida) == ["budget_low", "budget_spent"]
    [seen] = bida.get("/v1/usage").expect(200)["budgets"]
    assert (seen["kind"], seen["max"], seen["spent"]) == (None, 50, 50)

    bida.restart(messages=budget(1000))
    assert await_ends(bida) == {"sent": 81}


def test_a_text_without_money_ends_at_its_ttl_or_within_and_holds_up_no_other_kind(start_sms):
    tokens = [{"name": name, "token": name, "role": "admin", "tenant": name} for name in "ab"]
    server = start_sms(ONE_FEN, messages=budget(1, kind="promotion"), tokens=tokens)
    bida = server.client("a")
    bida.send(kind="promotion", wait=20)
    limits = [{"retry": {"within": 1}}, {"ttl": 1}]
    ends = [bida.settled_message(bida.send(kind="promotion", **limit)) for limit in limits]
    bida.send(kind="promotion")

    assert [(end["state"], end["attempts"]) for end in ends] == [("failed", []), ("expired", [])]
    assert ends[0]["class"] == "balance"
    assert bida.send(wait=20)["state"] == "sent"
    assert server.client("b").send(kind="promotion", wait=20)["state"] == "sent"


@pytest.mark.slow
def test_a_daily_budget_is_renewed_at_midnight(start_on, new_store, peer, tmp_path):
    until_midnight = 86400 - int(time.time() + 8 * 3600) % 86400
    env = preloading(tmp_path, "skew", f"-DSKEW_SECONDS={until_midnight - 6}")
    providers = [gateway("main", peer, **ONE_FEN)]
    bida = start_on(new_store("sqlite"), env, providers=providers, messages=budget(1, per="day"))
    post_many(bida, 2)

    assert await_ends(bida) == {"sent": 2}
    assert list(usage(bida, "day").values()) == [(1, 1, 1), (1, 1, 1)]


@pytest.mark.one_store
def test_segments_are_counted_for_a_text_that_is_being_typed(start_sms):
    bida = start_sms({"signature": "必达"})

    assert bida.post("/v1/messages/segments", {"text": "€" * 67}).expect(200) == {
        "signature": "必达",
        "mainland": {"segments": 2, "length": 71, "encoding": "ucs2"},
        "abroad": {"segments": 1, "length": 134, "encoding": "gsm7"},
    }
    for query in ("from=2026-02-30", "from=31.01.2026", "from=2026-02-02&to=2026-02-01"):
        assert bida.get(f"/v1/usage?{query}").refused(400, "invalid")["field"] == "/from"


@pytest.mark.parametrize(
    "price, cause",
    [("{'+86': 45}", "default"), ("{cn: 1, default: 1}", "prefixes"), ("4.5", "price_per_1000")],
)
def test_a_price_that_could_be_misread_is_refused(program, tmp_path, price, cause):
    config = tmp_path / "bida.yaml"
    config.write_text(f"providers: [{{type: print, price_per_1000: {price}}}]")
    done = run_program(program, "check", "--config", config)

    assert done.returncode != 0 and cause in done.stderr
