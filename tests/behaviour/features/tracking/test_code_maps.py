"""Carriers' code maps, and the codes that they lack."""
import re

import pytest

from support.campaigns import rows_of_csv, workbook
from support.tracking import CHANGES, Parcel, add_carrier, await_review, changes, map_code
from support.waiting import until

CSV = "/v1/carriers/own/codes.csv"
CLEAN = "code,status,name,visible,rank\n101,picked_up,已揽收,true,10\n103,in_transit,到达中转枢纽,false,30\n"

SAVED = [
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace(",", ";").replace("true", "TRUE").replace(";30", ";30,00"),
    "Our codes, March\n\n" + CLEAN.replace(",", "\t") + "\t\t\n",
    "排序,是否可见,状态码,标准状态,名称,备注\n,是,101,已揽收,已揽收,x\n30,否,103,In Transit,到达中转枢纽,\n",
    CLEAN + CLEAN,
]


@pytest.fixture
def shop(start):
    bida = start(events=CHANGES)
    add_carrier(bida)
    return bida


def meanings(bida, carrier="own"):
    return {
        code["code"]: (code["status"], code["name"], code["visible"], code["rank"])
        for code in bida.items(f"/v1/carriers/{carrier}/codes")
    }


def test_an_unmapped_code_is_kept_counted_and_takes_effect_once_mapped(shop):
    first, second = Parcel(shop).register(), Parcel(shop, "N2").register()
    first.scan(102, 1)
    reply = first.scan(999, 2, description="放入门卫室")
    assert (reply["status"], reply["changed"], first.codes()) == (
        "in_transit",
        False,
        ["102", "999"],
    )
    assert shop.get("/v1/carriers/own").json["unmapped_share"] == 0.5
    assert shop.metric('bida_unmapped_events_ratio{tenant="default",carrier="own"}') == 0.5

    first.scan(999, 2, description="放入门卫室")
    second.scan(999, description="放入门卫室")
    Parcel(shop, carrier="sf").scan(999)
    listed = shop.items("/v1/unmapped-codes")
    assert [(code["carrier"], code["code"], code["count"]) for code in listed] == [
        ("own", "999", 2),
        ("sf", "999", 1),
    ]
    assert shop.get("/v1/unmapped-codes?limit=1&cursor=own+999").json["items"] == listed[1:]
    assert re.search(r"own +999 +2 .* N2 +放入门卫室", shop.cli("parcel", "codes").stdout)
    assert [alert["subject"] for alert in shop.items("/v1/alerts")] == ["sf/999", "own/999"]

    changes(shop)
    assert shop.cli("parcel", "codes", "own", "999", "delivered", "--name", "门卫代收").returncode == 0
    await_review(shop)
    assert [(change["number"], change["name"]) for change in changes(shop)] == [
        ("N1", "门卫代收"),
        ("N2", "门卫代收"),
    ]
    assert (first.seen()["status"], len(first.notices()), len(second.notices())) == (
        "delivered",
        2,
        1,
    )
    assert [alert["subject"] for alert in shop.items("/v1/alerts?state=open")] == ["sf/999"]
    assert shop.get("/v1/carriers/own").json["unmapped_share"] == 0


@pytest.mark.slow
def test_a_corrected_map_corrects_every_parcel_and_tells_only_those_still_waiting(shop):
    parcels = [Parcel(shop, f"N{number}") for number in range(450)]
    for parcel in parcels:
        parcel.scan(103, -48 if parcel.number == "N0" else None)
    recent, stale = parcels[-1].register(), parcels[0].register()

    map_code(shop, 103, "in_transit", rank=30)
    await_review(shop)
    map_code(shop, 103, "delivered")
    shop.kill()
    shop.start()
    await_review(shop)
    assert len(shop.items("/v1/parcels?status=delivered")) == 450
    assert (len(recent.notices()), len(stale.notices())) == (1, 0)


def test_a_slip_in_a_map_and_its_undoing_tell_nobody(shop):
    parcel = Parcel(shop).register()
    parcel.scan(102)
    parcel.scan(200)
    for status, expected in [("pending", "in_transit"), ("delivered", "delivered")]:
        map_code(shop, 200, status)
        await_review(shop)
        assert (parcel.seen()["status"], len(parcel.notices())) == (expected, 2)


def test_a_tenants_entry_overrides_a_shipped_one_until_it_is_deleted(shop):
    parcel = Parcel(shop, carrier="dhl")
    assert [parcel.scan(code)["status"] for code in ["IT", "dl"]] == ["in_transit", "delivered"]
    shop.call("DELETE", "/v1/carriers/dhl/codes/DL").refused(404, "not_found")

    assert map_code(shop, "DL", "exception", "dhl")["built_in"] is False
    until(lambda: parcel.seen()["status"] == "exception")
    shop.call("DELETE", "/v1/carriers/dhl/codes/dl").expect(200)
    until(lambda: parcel.seen()["status"] == "delivered")

    edited = shop.call("PUT", "/v1/carriers/dhl", {"name": "敦豪"}).expect(200)
    assert (edited["name"], "dhl.com" in parcel.seen()["tracking_url"]) == ("敦豪", True)
    carriers = " ".join(carrier["carrier"] for carrier in shop.items("/v1/carriers"))
    assert carriers == "17track dhl jd jt kuaidi100 own sf sto yto yunda zto"
    assert shop.get("/v1/carriers?limit=2&cursor=17track").json["next"] == "jd"
    shop.call("PUT", "/v1/carriers/x", {"tracking_url": "javascript:{number}"}).refused(
        400, "invalid"
    )


@pytest.mark.one_store
def test_a_map_gives_the_same_codes_however_it_was_saved(shop, tmp_path):
    assert shop.post(CSV, CLEAN.encode()).expect(200) == {
        "added": 0,
        "changed": 2,
        "unchanged": 0,
        "hidden": 0,
        "ignored_columns": [],
    }
    assert shop.post(CSV, workbook(rows_of_csv(CLEAN.encode()))).expect(200)["unchanged"] == 2
    assert shop.post(CSV, b"code,status,visable\n103,in_transit,true").json["ignored_columns"] == [
        "visable"
    ]
    assert meanings(shop)["103"] == ("in_transit", "到达中转枢纽", False, 30)
    for contents in SAVED:
        assert shop.post(CSV, contents.encode()).expect(200)["unchanged"] == 2

    path = tmp_path / "codes.csv"
    path.write_bytes(CLEAN.encode("gbk"))
    assert "--encoding gbk" in shop.cli("parcel", "codes", "own", "--import", path).stderr
    assert (
        "2 unchanged"
        in shop.cli("parcel", "codes", "own", "--import", path, "--encoding", "gbk").stdout
    )


@pytest.mark.one_store
def test_a_faulty_file_names_its_line_and_changes_nothing(shop):
    before = meanings(shop)
    cases = {
        "7,lost": 'line 4: the status "lost"',
        "7,delivered,,maybe": "true or false",
        "7,delivered,,,1.5": "whole number",
        ",delivered": "the code",
        "101,delivered": "mapped differently on line 2",
        "7,delivered,a,true,1,extra": "has no header",
    }
    for row, words in cases.items():
        assert words in shop.post(CSV, (CLEAN + row).encode()).refused(400, "invalid")["detail"]
    assert "header" in shop.post(CSV, b"101,delivered").refused(400, "invalid")["detail"]
    assert meanings(shop) == before


def test_an_export_is_safe_in_a_spreadsheet_and_imports_as_it_was(shop):
    map_code(shop, "007", "customs", name='=HYPERLINK("x"), 清关', rank=35)
    map_code(shop, "-1", "pending", name="'quoted")
    exported = shop.cli("parcel", "codes", "own", "--export").stdout
    assert '"\'007",customs,"\'=HYPERLINK' in exported

    shop.call("PUT", "/v1/carriers/copy").expect(201)
    shop.post("/v1/carriers/copy/codes.csv", exported.encode()).expect(200)
    assert meanings(shop, "copy") == meanings(shop)

    shipped = shop.get("/v1/carriers/17track/codes.csv")
    assert shipped.headers["Content-Type"].startswith("text/csv")
    reply = shop.post("/v1/carriers/17track/codes.csv", shipped.raw).expect(200)
    assert (
        reply["unchanged"]
        == len(shop.cli("parcel", "codes", "17track").stdout.splitlines()) - 1
        > 40
    )


@pytest.mark.shared
def test_an_edit_is_in_effect_on_every_node_at_once(start_nodes):
    one, other = start_nodes(2)
    add_carrier(one)
    for number, status in enumerate(["customs", "delivered", "exception"]):
        map_code(one, 101, status)
        assert Parcel(other, f"N{number}").scan(101)["status"] == status


def test_an_ending_with_a_bare_date_ends_that_day_though_it_is_mapped_later(bida):
    add_carrier(bida)
    parcel = Parcel(bida)
    parcel.scan(101, "2026-03-01 09:00:00")
    parcel.scan(777, "2026-03-01")
    map_code(bida, 777, "delivered")
    await_review(bida)
    parcel.scan(777, "2026-03-01")

    assert (parcel.seen()["status"], parcel.seen()["leg"]) == ("delivered", 1)
    assert parcel.codes() == ["101", "777"]
