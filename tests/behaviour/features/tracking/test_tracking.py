"""Parcels: their status, their trail and their notices."""
import re

import pytest

from support.messages import QUICK, gateway
from support.peer import Answer
from support.server import PHONE, PRINTING, free_port
from support.tracking import CHANGES, Parcel, add_carrier, changes, hour, map_code
from support.waiting import until


@pytest.fixture
def start_shop(start_sms):
    def start_server(**settings):
        bida = start_sms(events=CHANGES, **settings)
        add_carrier(bida, name="快达", tracking_url="https://t.example/?n={number}")
        return bida

    return start_server


@pytest.fixture
def shop(start_shop):
    return start_shop()


def test_each_change_is_answered_queued_and_told(shop, peer):
    map_code(shop, 200, "delivered", name="已妥投")
    parcel = Parcel(shop).register(reference="order-1")
    replies = []
    for step, code in enumerate([101, 102, 200], 1):
        replies.append(parcel.scan(code, step, location="深圳"))
        peer.await_calls(step)

    assert replies[2] == {
        "carrier": "own",
        "number": "N1",
        "reference": "order-1",
        "old_status": "in_transit",
        "old_name": "运输中",
        "status": "delivered",
        "name": "已妥投",
        "visible": True,
        "changed": True,
        "leg": 1,
        "at": hour(3),
        "location": "深圳",
    }
    assert changes(shop) == replies
    assert [call.json["content"] for call in peer.calls] == [
        f"您的包裹 N1（快达）：{name}，深圳。 https://t.example/?n=N1" for name in ["已揽收", "运输中", "已妥投"]
    ]
    assert (parcel.codes(), parcel.seen()["tracking_url"]) == (
        ["101", "102", "200"],
        "https://t.example/?n=N1",
    )


def test_the_status_rule(shop):
    map_code(shop, 104, "in_transit", rank=30)
    map_code(shop, 105, "out_for_delivery", visible=False)
    map_code(shop, 106, "out_for_delivery")
    map_code(shop, 311, "exception", visible=False)
    # Scans as code, hour and place; then the status, the leg, the trail's length and the notices.
    cases = [
        ([(200,), (101,)], "delivered", 1, 2, 1),
        ([(102,), (310,), (200,)], "delivered", 1, 3, 3),
        ([(102,), (310,), (102,)], "in_transit", 1, 3, 3),
        ([(102,), (103,)], "in_transit", 1, 2, 1),
        ([(102,), (104,)], "in_transit", 1, 2, 2),
        ([(103, 1, "A"), (103, 1, "B")], "in_transit", 1, 2, 1),
        ([(103, 1, "A"), (103, 1, "A")], "in_transit", 1, 1, 1),
        ([(103, None, "A"), (103, None, "A")], "in_transit", 1, 1, 1),
        ([(200, 1), (101, 49), (200, 60)], "delivered", 2, 3, 3),
        ([(200, 9), (310, 5), (101, 1)], "delivered", 1, 3, 1),
        ([(105,)], "out_for_delivery", 1, 1, 0),
        ([(105,), (106,)], "out_for_delivery", 1, 2, 1),
        ([(106,), (310,), (102,), (106,)], "out_for_delivery", 1, 4, 3),
        ([(102,), (311,), (102,)], "in_transit", 1, 3, 1),
    ]
    for index, (scans, *expected) in enumerate(cases):
        parcel = Parcel(shop, f"N{index}").register()
        for code, at, place in [(*scan, None, None)[:3] for scan in scans]:
            parcel.scan(code, at, location=place)
        seen = parcel.seen()
        assert [
            seen["status"],
            seen["leg"],
            len(seen["events"]),
            len(parcel.notices()),
        ] == expected, scans


def test_a_list_of_events_is_one_change_and_commits_whole(shop):
    parcel = Parcel(shop).register()
    events = [{"code": code, "at": hour(at)} for at, code in enumerate([101, 102, 103, 200])]

    assert (
        parcel.post([*events, {"code": 1, "at": "03/04/26"}]).refused(400, "invalid")["field"]
        == "/4/at"
    )
    assert [item["changed"] for item in parcel.post(events).expect(201)["items"]] == [
        True,
        True,
        False,
        True,
    ]
    assert [item["changed"] for item in parcel.post(events).expect(200)["items"]] == [False] * 4
    assert [(change["old_status"], change["status"]) for change in changes(shop)] == [
        ("pending", "delivered")
    ]

    parcel.post([{"code": 102, "at": 1_700_000_000 + n} for n in range(997)]).refused(
        413, "trail_full"
    )
    assert (len(parcel.codes()), len(parcel.notices())) == (4, 1)


def test_a_time_without_a_zone_is_the_carriers(shop):
    add_carrier(shop, "us", timezone="America/New_York")
    parcel = Parcel(shop, carrier="us")
    for spelling in [
        "2026-03-01 07:00:00",
        "2026/3/1 7:00",
        "2026-03-01T20:00:00+08:00",
        "1772366400",
    ]:
        parcel.scan(101, spelling)

    assert [event["at"] for event in parcel.seen()["events"]] == ["2026-03-01T12:00:00.000Z"]
    assert Parcel(shop).scan(101, "2026-03-01 20:00:00")["at"] == "2026-03-01T12:00:00.000Z"
    assert (
        "seconds" in parcel.post({"code": 1, "at": 1772366400000}).refused(400, "invalid")["detail"]
    )


def test_each_notice_has_its_own_attempts(start, peer):
    mail = {"type": "smtp", "url": f"smtp://127.0.0.1:{free_port()}", "from": "shop@example.com"}
    bida = start(providers=[gateway("main", peer), mail], retry=QUICK)
    add_carrier(bida)
    parcel = Parcel(bida).register(
        {"to": PHONE}, {"channel": "email", "to": "li@example.com"}, {"channel": "inbox", "to": 7}
    )
    parcel.scan(101)

    until(lambda: len(parcel.notices()[1]["attempts"]) > 1)
    text, letter, note = parcel.notices()
    assert (bida.settled_message(text)["state"], note["state"], len(peer.calls)) == (
        "sent",
        "sent",
        1,
    )
    assert letter["subject"] == bida.items("/v1/inbox/7")[0]["subject"] == "您的包裹 N1：已揽收"


@pytest.mark.parametrize("delay", [0, 0.5])
def test_an_old_notice_never_follows_a_newer_one(start_shop, peer, delay):
    peer.answers(Answer(500, delay=delay), Answer())
    shop = start_shop(retry={"backoff": [1]})
    parcel = Parcel(shop).register()
    parcel.scan(102)
    peer.await_calls(1)
    parcel.scan(200)

    older, newer = map(shop.settled_message, parcel.notices())
    assert (older["state"], newer["state"]) == ("cancelled", "sent")
    assert ["已签收" in call.json["content"] for call in peer.calls] == [False, True]


def test_an_unsent_notice_is_cancelled_once_it_is_wrong(start_shop, peer):
    peer.answers(Answer(503))
    shop = start_shop(retry={"backoff": [600]})
    parcels = [
        Parcel(shop, f"N{n}").register({"to": PHONE, "statuses": "picked_up"}) for n in range(4)
    ]
    for parcel in parcels:
        parcel.scan(101)
    peer.await_calls(4)

    parcels[0].scan(200)
    parcels[1].register({"to": "13900139000"})
    shop.call("DELETE", parcels[2].path).expect(200)
    parcels[3].scan(102)
    until(lambda: [p.notices()[0]["state"] for p in parcels] == ["cancelled"] * 3 + ["queued"])


def test_events_before_registration_are_kept_and_parcels_are_kept_apart(start):
    server = start(
        providers=PRINTING,
        tokens=[{"name": n, "token": n, "role": "admin", "tenant": n} for n in "ab"],
    )
    a, b = map(server.client, "ab")
    add_carrier(a)
    Parcel(a, "sf1", "sf").scan(50)
    Parcel(b, "SF1", "sf").scan(80)
    Parcel(a, "SF1").scan(102)

    assert Parcel(a, "SF%201", "SF").put().expect(201)["status"] == "picked_up"
    assert [parcel["status"] for parcel in a.items("/v1/parcels")] == ["in_transit", "picked_up"]
    assert [parcel["status"] for parcel in b.items("/v1/parcels")] == ["delivered"]
    for reply in [Parcel(b).put(), Parcel(b).post({"code": 1}), b.get(Parcel(b).path)]:
        assert "no carrier own" in reply.refused(404, "not_found")["detail"]


def test_templates_word_a_status_or_a_subscriber(start_shop, peer):
    shop = start_shop(tracking={"language": "en"})
    shop.template(
        "parcel.delivered",
        text="{{reference}} {{number}} {{carrier}} {{status_name}} {{location}} {{tracking_url}}",
    )
    shop.template("vip", text="{{title}}: {{status}}")
    vip = {
        "to": "13900139000",
        "template": "vip",
        "params": {"title": "Dr Li"},
        "statuses": "delivered",
    }
    parcel = Parcel(shop).register({"to": PHONE}, {"to": "+86" + PHONE}, vip, reference="N1")
    parcel.scan(101)
    parcel.scan(200, location="door")

    assert [notice["text"] for notice in parcel.notices()] == [
        "Your parcel N1 (快达): Picked up. https://t.example/?n=N1",
        "N1 N1 快达 Delivered door https://t.example/?n=N1",
        "Dr Li: delivered",
    ]


def test_a_notice_that_cannot_be_worded_is_refused_early_or_held(shop, peer):
    shop.template("t", text="{{title}}")
    parcel = Parcel(shop)
    assert (
        parcel.put({"to": PHONE, "template": "t"}).refused(400, "invalid")["field"]
        == "/notify/0/params"
    )
    parcel.put({"to": PHONE, "template": "u"}).refused(400, "unknown_template")
    parcel.put({"to": "li@example.com", "channel": "email"}).refused(409, "no_provider")
    parcel.put({"to": PHONE}, {"to": PHONE, "statuses": ["delivered"]}).refused(400, "invalid")
    shop.get(parcel.path).refused(404, "not_found")

    parcel.register()
    for status in ["in_transit", "delivered"]:
        shop.template(f"parcel.{status}", text="{{typo}}")
    assert parcel.scan(102)["changed"] and parcel.scan(200)["changed"]
    older, newer = parcel.notices()
    assert (older["state"], newer["state"], "typo" in newer["error"]) == ("cancelled", "held", True)

    shop.template("parcel.delivered", text="{{number}} is here")
    shop.post(f"/v1/messages/{newer['id']}/retry").expect(200)
    assert peer.await_calls(1)[0].json["content"] == "N1 is here"


def test_silent_parcels_are_listed_and_raise_one_alert(start_shop):
    limits = {"default": "1h", "picked_up": 0.3, "exception": None}
    shop = start_shop(tracking={"silent_after": limits}, alert_thresholds={"check_every": 0.1})
    Parcel(shop, "fresh").scan(102)
    Parcel(shop, "slow").scan(101)
    for number, code in [("old", 102), ("done", 200), ("excused", 310)]:
        Parcel(shop, number).scan(code, -1)

    def numbers(query):
        return {parcel["number"] for parcel in shop.items(f"/v1/parcels?{query}")}

    until(lambda: numbers("silent=true") == {"slow", "old"})
    assert numbers("silent_for=2d") == {"old", "excused"}
    assert numbers("silent_for=2d&status=in_transit&carrier=own") == {"old"}
    assert [alert["type"] for alert in shop.items("/v1/alerts")] == ["silent_parcels"]
    assert re.search(
        r"own +old +in_transit", shop.cli("parcel", "list", "--silent-for", "2d").stdout
    )

    Parcel(shop, "old").scan(103)
    assert numbers("silent=true") == {"slow"}
    assert shop.metric('bida_silent_parcels{tenant="default",carrier="own"}') == 1


def test_parcels_are_pruned_deleted_and_erased(start_shop, store):
    shop = start_shop(tracking={"retention": 2}, alert_thresholds={"check_every": 0.1})
    kept, deleted = (
        Parcel(shop).register({"to": PHONE}, {"to": "13900139000"}),
        Parcel(shop, "N2").register(),
    )
    shop.call("DELETE", deleted.path).expect(200)
    assert shop.call("DELETE", f"/v1/recipients/{PHONE}").expect(200)["parcels"] == 1
    assert [subscriber["to"] for subscriber in kept.seen()["notify"]] == ["+8613900139000"]

    kept.scan(102, 0)
    shop.call("DELETE", "/v1/carriers/own").refused(409, "carrier_in_use")
    until(lambda: shop.get(kept.path).status == 404)
    shop.call("DELETE", "/v1/carriers/own").expect(200)
    for table in ["parcels", "parcel_names", "subscribers", "codes", "carriers"]:
        assert store.sql(f"SELECT COUNT(*) FROM bida_{table}") == [(0,)]


def test_a_viewer_sees_no_whole_phone(start):
    server = start(
        providers=PRINTING,
        tokens=[{"name": role, "token": role, "role": role} for role in ["app", "viewer"]],
    )
    parcel = Parcel(server.client("app"), "SF1234567890", "sf").register(
        {"to": PHONE, "params": {"name": "Li"}}
    )
    parcel.scan(999, description=f"call {PHONE}")
    viewer = server.client("viewer")

    for path in [parcel.path, "/v1/unmapped-codes"]:
        shown = viewer.get(path).raw.decode()
        assert (PHONE in shown, "Li" in shown, "SF1234567890" in shown) == (False, False, True)
    shown = server.cli("parcel", "show", "sf", "SF1234567890", BIDA_TOKEN="app").stdout
    assert re.search(rf"pending.*\+86{PHONE} +sms.*999 .*call {PHONE}", shown, re.DOTALL)
