"""saved-by-libreoffice.xlsx is `formatted()` after LibreOffice Calc 7.4 has opened and saved it,
and saved-by-libreoffice.csv is Calc's export of what its cells show."""
import io
import os
import re
import resource
import struct
import zipfile
import zlib
from datetime import date, datetime
from pathlib import Path

import pytest

from support.campaigns import EXPECTED, Campaign, workbook

pytestmark = pytest.mark.one_store

HERE = Path(__file__).parent
ROWS = [["phone", "name"], [13800138000, "张三"], ["139 0013 9000", "Li, Si"]]
SHEET = "xl/worksheets/sheet1.xml"

CELLS = [
    (date(2027, 3, 1), "yyyy-mm-dd", "2027-03-01"),
    (date(2027, 3, 1), 'yyyy"年"m"月"d"日"', "2027年3月1日"),
    (datetime(2027, 3, 1, 14, 5), "d/m/yy h:mm AM/PM", "1/3/27 2:05 PM"),
    (0.125, "0.0%", "12.5%"),
    (19.9, "0.00", "19.90"),
    (1.005, "0.00", "1.01"),
    (7, "000", "007"),
    (-1234.5, '"¥"#,##0.00;("¥"#,##0.00)', "(¥1,234.50)"),
    (0.1 + 0.2, "General", "0.3"),
    (True, "General", "TRUE"),
    ("007", "@", "007"),
    ("Li & <Si>", "General", "Li & <Si>"),
]
FORMULAS = [("=B5*2", "0.0%", "25.0%"), ('="VIP "&B12', "General", "VIP 007")]


def formatted(cells=CELLS + FORMULAS):
    def set_formats(sheet):
        for line, (_, number_format, _) in enumerate(cells, 2):
            sheet.cell(line, 2).number_format = number_format

    rows = [[13800138000 + number, cell[0]] for number, cell in enumerate(cells)]
    return workbook([ROWS[0], *rows], set_formats)


def shown(cells):
    return [(f"+86{13800138000 + number}", f"Hi {cell[2]}") for number, cell in enumerate(cells)]


def repacked(raw, name, write):
    """Gives the workbook with one of its parts written anew."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(raw)) as old, zipfile.ZipFile(saved, "w", 8) as new:
        for part in old.namelist():
            with new.open(part, "w", force_zip64=True) as file:
                file.write(write(old.read(part)) if part == name else old.read(part))
    return saved.getvalue()


@pytest.fixture
def shop(bida):
    bida.template("sale", text="Hi {{name}}")
    return bida


def test_each_cell_gives_what_a_person_sees_in_it(shop):
    assert Campaign(shop, formatted(CELLS)).preview() == shown(CELLS)
    for suffix in "xlsx", "csv":
        saved = (HERE / f"saved-by-libreoffice.{suffix}").read_bytes()
        assert Campaign(shop, saved).preview() == shown(CELLS + FORMULAS), suffix


def test_a_formula_that_was_never_calculated_is_left_out(shop):
    def with_zeros(xml):
        zeroed, count = re.subn(rb"<v ?/>|<v></v>", b"<v>0</v>", xml)
        assert count == len(FORMULAS)
        return zeroed

    for saved in formatted(), repacked(formatted(), SHEET, with_zeros):
        assert Campaign(shop, saved).counts()["refused"] == len(FORMULAS)


def test_a_list_gives_the_same_recipients_wherever_it_stands(shop):
    def move(sheet):
        sheet.insert_cols(1, 2)
        sheet.insert_rows(1, 3)
        sheet.insert_rows(6)
        sheet["A1"] = "春季客户名单"
        sheet.merge_cells("A1:D1")
        sheet["C5"].number_format = "0.00E+00"
        sheet.parent.create_sheet("Notes", 0).append(["Ask Wang first"])

    def inline(_):
        """As PHP's streaming exporters write it: texts in the cells, and no positions."""
        cell = '<x:c t="inlineStr"><x:is><x:r><x:t>{}</x:t></x:r></x:is></x:c>'.format
        rows = "".join(f"<x:row>{''.join(map(cell, row))}</x:row>" for row in ROWS)
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        sheet = f'<x:worksheet xmlns:x="{space}"><x:sheetData>{rows}</x:sheetData></x:worksheet>'
        return sheet.encode()

    def scientific(xml):
        assert b">13800138000<" in xml
        return xml.replace(b">13800138000<", b">1.3800138E10<")

    plain = workbook(ROWS)
    rewritten = [repacked(plain, SHEET, write) for write in (inline, scientific)]
    for saved in plain, workbook(ROWS, move), *rewritten:
        assert Campaign(shop, saved).preview() == EXPECTED


def test_bida_asks_which_sheet_and_leaves_hidden_rows_out(shop, tmp_path):
    def change(sheet):
        sheet.parent.copy_worksheet(sheet).title = "上海"
        sheet.parent["上海"].row_dimensions[2].hidden = True

    saved = workbook(ROWS, change)
    unclear = Campaign(shop, saved).made
    assert (unclear["code"], unclear["layout"]["sheets"]) == ("sheet_needed", ["Sheet", "上海"])
    chosen = Campaign(shop, saved, sheet="上海")
    assert (chosen.preview(), chosen.counts()["hidden"]) == (EXPECTED[1:], 1)

    path = tmp_path / "list.xlsx"
    path.write_bytes(saved)
    command = ["send", "--csv", path, "--template", "sale"]
    assert "--sheet" in shop.cli(*command).stderr
    assert "left out: 1\nmessages: 1 new" in shop.cli(*command, "--sheet", "上海").stdout


def test_what_is_not_a_workbook_is_refused_with_what_to_do(shop):
    plain = workbook(ROWS)
    entities = b'<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]>'
    for saved, words in [
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "without a password"),
        (plain[:-100], "save it again"),
        (repacked(plain, SHEET, lambda xml: xml[:-40]), "save it again"),
        (repacked(plain, SHEET, lambda xml: entities + xml), "save it again"),
    ]:
        campaign = Campaign(shop, saved).made
        assert campaign["state"] == "refused" and words in campaign["error"]


def bomb(claims_to_be_small):
    """Its sheet unpacks to 10 GiB. A flushed piece of a deflate stream can be repeated."""

    def piece(data):
        packer = zlib.compressobj(9, zlib.DEFLATED, -15)
        return packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH)

    packed = piece(b"<worksheet><sheetData>") + piece(b"<row/>" * 2**20) * 1707 + b"\x03\x00"
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(ROWS))) as old, zipfile.ZipFile(saved, "w") as new:
        for part in old.namelist():
            new.writestr(part, packed if part == SHEET else old.read(part))
        entry = new.getinfo(SHEET)
        entry.compress_type = zipfile.ZIP_DEFLATED
        entry.file_size = 5000 if claims_to_be_small else 22 + 6 * 2**20 * 1707
    raw = bytearray(saved.getvalue())
    struct.pack_into("<H", raw, entry.header_offset + 8, zipfile.ZIP_DEFLATED)
    return bytes(raw)


@pytest.mark.parametrize("claims_to_be_small", [False, True])
def test_a_file_that_unpacks_to_10_gb_is_refused_at_once(shop, claims_to_be_small):
    status = Path(f"/proc/{shop.process.pid}/status").read_text()
    used_kb = int(status.split("VmData:")[1].split()[0])
    resource.prlimit(shop.process.pid, resource.RLIMIT_DATA, [(used_kb << 10) + (300 << 20)] * 2)

    def cpu_seconds():
        fields = Path(f"/proc/{shop.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    file = shop.post("/v1/files", bomb(claims_to_be_small)).expect(201)
    before = cpu_seconds()
    body = {"file": file["id"], "template": "sale", "wait": 60}
    campaign = shop.post("/v1/campaigns", body).expect(201)
    assert campaign["state"] == "refused" and cpu_seconds() - before < 1
    assert ("damaged" if claims_to_be_small else "unpacks") in campaign["error"]
