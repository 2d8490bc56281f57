"""The carriers' and aggregators' own formats."""
import json

import pytest

from support.carriers import (
    KEY,
    PLACES,
    REMARKS,
    SALT,
    SECRET,
    TIMES,
    Dhl,
    Kuaidi100,
    Sf,
    Sto,
    Track17,
    Yto,
    Zto,
    push,
)
from support.messages import QUICK
from support.peer import Answer
from support.tracking import Parcel, add_carrier, await_review, map_code
from support.waiting import until

NUMBER = "SF1234567890123"

pytestmark = pytest.mark.one_store


@pytest.fixture
def start_feed(start):
    def start_server(sender, **settings):
        if isinstance(sender, (Kuaidi100, Track17, Dhl)):
            settings = {"url": sender.url, "retry": QUICK, **settings}
        feed = {"name": "in", "secret": SECRET, **sender.settings, **settings}
        return start(tracking={"pushes": [feed], "notify_within": None})  # their dates are fixed

    return start_server


def await_subscription(parcel, state):
    return until(lambda: (seen := parcel.seen()["subscription"])["state"] == state and seen)


@pytest.mark.parametrize("sender", [Sf, Kuaidi100, Track17, Dhl])
def test_a_push_its_repeat_and_a_wrong_secret(start_feed, sender):
    bida = start_feed(sender)
    parcel = Parcel(bida, NUMBER, sender.settings["format"]).register()
    push(bida, "in", *sender.push(NUMBER, 3), secret="wrong").refused(404, "not_found")
    if sender is not Sf:
        push(bida, "in", *sender.push(NUMBER, 3, key="wrong")).refused(403, "bad_signature")
        assert "push refused" in bida.log
    assert parcel.codes() == []

    for count, status, notices in [
        (2, "in_transit", 1),
        (2, "in_transit", 1),
        (3, "delivered", 2),
        (1, "delivered", 2),
        (3, "delivered", 2),
    ]:
        assert push(bida, "in", *sender.push(NUMBER, count)).expect(200) == sender.receipt
        assert (parcel.seen()["status"], len(parcel.notices())) == (status, notices)

    events = parcel.seen()["events"]
    assert [(e["at"], e["location"], e["description"]) for e in events] == list(
        zip(TIMES, PLACES, REMARKS)
    )
    assert [event["status"] for event in events] == ["picked_up", "in_transit", "delivered"]
    assert bida.items("/v1/unmapped-codes") == []


@pytest.mark.parametrize("sender", [Zto, Yto, Sto])
def test_single_scans_come_out_of_order_and_twice(start_feed, sender):
    bida = start_feed(sender)
    parcel = Parcel(bida, NUMBER, sender.settings["format"]).register()
    push(bida, "in", *sender.push(NUMBER, 3, key="wrong")).refused(403, "bad_signature")

    for count, status in [(2, "in_transit"), (1, "in_transit"), (3, "delivered"), (2, "delivered")]:
        reply = push(bida, "in", *sender.push(NUMBER, count))
        assert (reply.status, reply.raw.strip()) == (200, sender.receipt)
        assert parcel.seen()["status"] == status

    events = [(e["at"], e["location"], e["description"]) for e in parcel.seen()["events"]]
    assert (events, len(parcel.notices())) == (list(zip(TIMES, PLACES, REMARKS)), 2)


def test_a_station_that_signs_at_zto_has_not_delivered(start_feed):
    bida = start_feed(Zto, app_secret=None)
    scan = Zto.scan("Z1", 0, "HANDOVERSCAN_SIGNED")
    push(bida, "in", {"data": scan, "msg_type": "Traces"}, {}).expect(200)

    assert Parcel(bida, "Z1", "zto").seen()["status"] == "ready_for_pickup"


def test_xml_that_defines_entities_is_refused(start_feed):
    bida = start_feed(Yto, app_secret=None)
    xml = '<!DOCTYPE a [<!ENTITY n "N1">]><UpdateInfo><mailNo>&n;</mailNo></UpdateInfo>'
    push(bida, "in", {"logistics_interface": xml}, {}).refused(400, "invalid")


@pytest.mark.parametrize(
    "carrier, codes",
    [
        ("yunda", ["GOT", "SENT", "INBOUND", "SIGNED"]),
        ("jt", ["快件揽收", "5", "代理点收入扫描", "10"]),
        ("jd", ["200001", "440", "200051", "10034"]),
    ],
)
def test_the_maps_of_carriers_that_have_no_push(bida, carrier, codes):
    statuses = [
        Parcel(bida, "N1", carrier).scan(code, at)["status"] for at, code in enumerate(codes)
    ]
    assert statuses == ["picked_up", "out_for_delivery", "ready_for_pickup", "delivered"]


@pytest.mark.parametrize("sender", [Sf, Zto, Yto, Sto, Kuaidi100, Track17, Dhl])
def test_a_push_in_another_shape_is_refused_with_its_cause(start, sender):
    bida = start(tracking={"pushes": [{"format": sender.settings["format"], "secret": SECRET}]})
    bodies = [
        b"",
        b"content=%3Cxml",
        b"[1]",
        b"{}",
        b"param=%7B%7D",
        b'{"data": 1, "shipments": [1], "Body": {"WaybillRoute": [null]}}',
        sender.push("no/number", 1)[0],
    ]
    for body in bodies:
        push(bida, sender.settings["format"], body, {}).refused(400, "invalid")
    assert bida.items("/v1/parcels") == []


@pytest.mark.each_store
def test_sf_pushes_several_parcels_and_its_closing_route_tells_nobody(start_feed):
    bida = start_feed(Sf)
    parcel = Parcel(bida, "SF1", "sf").register(via="in")
    routes = [("SF1", "80"), ("SF2", "501"), ("SF1", "8000")]
    body = [
        {"mailno": n, "opCode": c, "acceptTime": f"2026-03-01 10:00:0{i}", "remark": "长" * 900}
        for i, (n, c) in enumerate(routes)
    ]
    push(bida, "in", {"Body": {"WaybillRoute": body}}, {}).expect(200)

    assert (parcel.codes(), len(parcel.notices())) == (["80", "8000"], 1)
    assert [code["code"] for code in bida.items("/v1/unmapped-codes")] == ["501"]


def test_a_bad_route_does_not_hold_up_the_others(start_feed):
    bida = start_feed(Sf)
    routes = [
        {"mailno": "", "opCode": "50"},
        {"mailno": "SF1", "opCode": "80", "acceptTime": "2026-03-01 10:00:00"},
        {"mailno": "SF2", "opCode": "50", "acceptTime": "yesterday"},
    ]
    for _ in range(2):
        assert push(bida, "in", {"Body": {"WaybillRoute": routes}}, {}).expect(200) == Sf.receipt

    assert [Parcel(bida, number, "sf").codes() for number in ["SF1", "SF2"]] == [["80"], ["50"]]
    assert [alert["type"] for alert in bida.items("/v1/alerts")] == ["push_incomplete"]


def test_a_date_out_of_range_is_left_out_like_any_bad_time(start_feed):
    bida = start_feed(Sf)
    for number, bad_time in [("SF1", "yesterday"), ("SF2", "1999-01-01")]:
        for code, at in [("80", "2026-03-01 10:00:00"), ("50", bad_time), ("31", bad_time)]:
            route = {"mailno": number, "opCode": code, "acceptTime": at}
            push(bida, "in", {"Body": {"WaybillRoute": [route]}}, {}).expect(200)

        parcel = Parcel(bida, number, "sf")
        assert (parcel.seen()["status"], parcel.codes()) == ("delivered", ["80", "50", "31"])


def test_a_status_that_changes_without_a_new_event_is_taken(start):
    bida = start(tracking={"pushes": [{"format": "17track", "secret": SECRET}]})
    body = Track17.push(NUMBER, 2)[0]
    for pushed in [body, body.replace(b"InTransit_Other", b"Delivered_Other"), body]:
        push(bida, "17track", pushed, {}).expect(200)

    assert Parcel(bida, NUMBER, "17track").codes() == [
        "PickedUp",
        "InTransit_Other",
        "Delivered_Other",
    ]


def test_a_history_without_codes_gets_them_from_its_states(start_feed):
    bida = start_feed(Kuaidi100)
    parcel = Parcel(bida, NUMBER, "kuaidi100")
    for count in [3, 2, 3]:
        push(bida, "in", *Kuaidi100.push(NUMBER, count, is_detailed=False)).expect(200)

    assert (parcel.codes(), parcel.seen()["status"]) == ([None, "0", "3"], "delivered")
    assert bida.items("/v1/unmapped-codes") == []


@pytest.mark.each_store
def test_via_subscribes_at_kuaidi100_whose_pushes_then_reach_that_parcel(start_feed):
    with Kuaidi100() as service:
        service.answers(Answer(503), service.subscribe)
        bida = start_feed(service)
        parcel = Parcel(bida, NUMBER, "sf").register(via="in").register(via="in")
        await_subscription(parcel, "subscribed")

        options = {
            "callbackurl": f"https://shop.example/v1/hooks/in/{SECRET}",
            "salt": SALT,
            "phone": "8000",
            "resultv2": "4",
        }
        assert service.subscribed == {
            NUMBER: {"company": "shunfeng", "number": NUMBER, "key": KEY, "parameters": options}
        }
        Parcel(bida, NUMBER, "dhl").put(via="in").refused(409, "number_taken")
        assert len(service.calls) == 2

        push(bida, "in", *service.push(NUMBER, 2, status="abort")).expect(200)
        assert (parcel.seen()["status"], len(parcel.notices())) == ("in_transit", 1)
        map_code(bida, 1002, "customs", "kuaidi100")
        await_review(bida)
        assert parcel.seen()["status"] == "customs"

        await_subscription(parcel, "stopped")
        assert parcel.put(via="in").expect(200)["subscription"]["state"] == "subscribing"
        assert len(service.calls) == 2  # it must wait for half an hour

        parcel.register()
        await_subscription(Parcel(bida, NUMBER, "kuaidi100").register(via="in"), "subscribed")


@pytest.mark.each_store
def test_a_refused_subscription_is_shown_raised_and_tried_again(start_feed):
    with Kuaidi100() as service:
        bida = start_feed(service, key="WRONG-KEY")
        parcel = Parcel(bida, NUMBER, "sf").register(via="in")
        error = await_subscription(parcel, "failed")["error"]
        assert "600" in error and "WRONG-KEY" not in error + bida.log
        assert [alert["type"] for alert in bida.items("/v1/alerts")] == ["subscription_failed"]

        bida.settings["tracking"]["pushes"][0]["key"] = KEY
        bida.restart()
        await_subscription(parcel.register(via="in"), "subscribed")


def test_via_subscribes_at_17track(start_feed):
    with Track17() as service:
        bida = start_feed(service)
        add_carrier(bida, known_as={"17track": 190157})
        service.subscribed["KNOWN"] = {}
        new, known, short = (
            Parcel(bida, number).register(via="in") for number in ["YT001", "KNOWN", "X"]
        )

        await_subscription(new, "subscribed")
        await_subscription(known, "subscribed")
        assert "-18010012" in await_subscription(short, "failed")["error"]
        assert service.subscribed["YT001"] == {"number": "YT001", "carrier": 190157}
        push(bida, "in", *service.push("yt001", 3)).expect(200)
        assert (new.seen()["status"], new.seen()["events"][0]["map"]) == ("delivered", "17track")


def test_a_parcel_that_17track_will_not_take_back_stays_failed(start_feed):
    with Track17() as service:
        bida = start_feed(service, url=service.url + "/register")
        parcel = Parcel(bida, "YT001", "sf").register(via="in")
        await_subscription(parcel, "subscribed")

        for state in ["subscribed", "failed"]:
            push(bida, "in", *service.stop("YT001")).expect(200)
            await_subscription(parcel, "stopped")
            await_subscription(parcel.register(via="in"), state)
        assert "-18019905" in await_subscription(parcel.register(via="in"), "failed")["error"]


def test_via_needs_an_entry_that_can_subscribe(start):
    bida = start(tracking={"pushes": [{"format": "kuaidi100", "secret": SECRET, "key": KEY}]})

    for via, words in [("other", "tracking.pushes"), ("kuaidi100", "base_url")]:
        assert words in Parcel(bida, carrier="sf").put(via=via).refused(400, "invalid")["detail"]


def test_dhls_subscription_is_confirmed_at_the_url_from_the_settings(start_feed):
    with Dhl() as service:
        bida = start_feed(service)
        body = json.dumps(
            {"self": "https://api.example/subscription/ab-12", "scope": "subscription.validate"}
        )
        headers = {"DHL-API-Hook-Secret": Dhl.HOOK_SECRET}
        push(bida, "in", body.encode(), headers).expect(200)
        push(bida, "in", {"scope": "subscription.ready"}, headers).expect(200)

        assert until(lambda: service.active) == ["/in/ab-12"]


def start_with(start, service, **settings):
    feed = {"name": "in", "secret": SECRET, "url": service.url, "retry": QUICK, **service.settings}
    return start(tracking={"pushes": [{**feed, **settings}]})


def test_a_corrected_phone_is_subscribed_again(start):
    with Kuaidi100() as service:
        parcel = Parcel(start_with(start, service), NUMBER, "sf").register(via="in")
        await_subscription(parcel, "subscribed")
        await_subscription(parcel.register({"to": "13900139111"}, via="in"), "subscribed")

        assert (service.subscribed[NUMBER]["parameters"]["phone"], len(service.calls)) == (
            "9111",
            2,
        )


def test_kuaidi100_goes_on_after_correcting_the_carrier_and_601_is_its_balance(start):
    with Kuaidi100() as service:
        bida = start_with(start, service)
        parcel = Parcel(bida, NUMBER, "sf").register(via="in")
        await_subscription(parcel, "subscribed")
        push(bida, "in", *service.push(NUMBER, 1, status="abort", comNew="ems")).expect(200)
        assert parcel.seen()["subscription"]["state"] == "subscribed"

        service.answers(Answer(200, {"result": False, "returnCode": "601"}))
        await_subscription(Parcel(bida, "SF2", "sf").register(via="in"), "failed")
        assert "class=balance" in bida.log


def test_a_number_that_17track_has_forgotten_is_registered_anew(start):
    with Track17() as service:
        bida = start_with(start, service, url=service.url + "/register")
        parcel = Parcel(bida, "YT001", "sf").register(via="in")
        await_subscription(parcel, "subscribed")
        push(bida, "in", *service.stop("YT001")).expect(200)
        service.subscribed.clear()

        await_subscription(parcel.register(via="in"), "subscribed")
        assert "YT001" in service.subscribed
