import pytest

from support.campaigns import rows_of_csv, rows_of_workbook, workbook
from support.server import PHONE


def listed(client):
    return {
        (entry["to"], cause["cause"], cause["reason"])
        for entry in client.items("/v1/suppressions")
        for cause in entry["causes"]
    }


def test_an_import_adds_each_recipient_once_and_names_bad_rows(bida):
    rows = [["退订名单"], ["手机号", "范围", "原因"], [int(PHONE)], ["Li@Example.com", "全部", "投诉"]]
    rows += [["1380013"], [13900139000, "sometimes"], [PHONE], [13700137000]]
    saved = workbook(rows, lambda sheet: setattr(sheet.row_dimensions[8], "hidden", True))

    done = bida.post("/v1/suppressions.csv?reason=old+list", saved).expect(200)
    assert [done[name] for name in ("added", "unchanged", "refused", "hidden")] == [2, 1, 2, 1]
    assert [fault["line"] for fault in done["faults"]] == [5, 6]
    assert listed(bida) == {(f"+86{PHONE}", "opt_out", "old list"), ("li@example.com", "ban", "投诉")}
    assert bida.post("/v1/suppressions.csv", saved).expect(200)["added"] == 0
    assert bida.send(wait=20)["state"] == "sent"
    bida.post("/v1/messages", {"to": PHONE, "text": "Sale", "kind": "promotion"}).expect(409)


@pytest.mark.one_store
def test_an_export_can_be_imported_elsewhere(start):
    tokens = [{"name": t, "token": t, "tenant": t, "role": "admin"} for t in ("a", "csv", "xlsx")]
    bida = start(tokens=tokens)
    first = bida.client("a")
    phones = "\n".join(str(13800000000 + number) for number in range(600))
    first.post("/v1/suppressions.csv", phones.encode()).expect(200)
    for to in "13800000001", "li@example.com", "inbox:7", "wechat:oAbC":
        first.call("PUT", f"/v1/suppressions/{to}", {"reason": "=1+1"}).expect(200, 201)

    for kind, read in ("csv", rows_of_csv), ("xlsx", rows_of_workbook):
        saved = first.get(f"/v1/suppressions.{kind}").raw
        assert len(read(saved)) == 605
        assert bida.client(kind).post("/v1/suppressions.csv", saved).expect(200)["faults"] == []
        assert listed(bida.client(kind)) == listed(first)


@pytest.mark.one_store
def test_the_commands_import_and_export_and_a_bad_file_stores_nothing(bida, tmp_path):
    path = tmp_path / "list.csv"
    path.write_bytes(f"phone;reason\n13900139000;\n{PHONE};投诉\n".encode("gbk"))
    assert "--encoding" in bida.cli("suppressions", "import", path).stderr
    assert listed(bida) == set()

    assert "2 added" in bida.cli("suppressions", "import", path, "--encoding", "gbk").stdout
    assert "投诉" in bida.cli("suppressions", "export").stdout


@pytest.mark.one_store
def test_rows_that_stray_quotes_have_joined_are_reported(bida):
    rows = f'phone,reason\n{PHONE},"said no\n13720000017,x\n13720000018,stop"\n13720000019,y'
    done = bida.post("/v1/suppressions.csv", rows.encode()).expect(200)

    assert (done["added"], done["refused"]) == (2, 1) and "quote" in done["faults"][0]["reason"]
