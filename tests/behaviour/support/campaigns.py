"""What the tests of campaigns and of workbooks share."""
import csv
import io

import openpyxl

from .waiting import until

CLEAN = 'phone,name\n13800138000,张三\n13900139000,"Li, Si"\n'
EXPECTED = [("+8613800138000", "Hi 张三"), ("+8613900139000", "Hi Li, Si")]


def long_list(count):
    return "phone,name\n" + "".join(f"{13800000000 + row},n{row}\n" for row in range(count))


def workbook(rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def rows_of_csv(raw):
    return list(csv.reader(io.StringIO(raw.decode("utf-8-sig"))))


def rows_of_workbook(raw):
    cells = list(openpyxl.load_workbook(io.BytesIO(raw)).active.iter_rows())
    assert not any(cell.data_type == "f" for row in cells for cell in row)
    return [[cell.value or "" for cell in row] for row in cells]


class Campaign:
    def __init__(self, client, contents=CLEAN, template="sale", **fields):
        raw = contents.encode() if isinstance(contents, str) else contents
        file = client.post("/v1/files?name=list", raw).expect(200, 201)
        body = {"file": file["id"], "template": template, "wait": 60, **fields}
        self.client = client
        self.made = client.post("/v1/campaigns", body).expect(201)
        self.path = f"/v1/campaigns/{self.made['id']}"

    def seen(self):
        return self.client.get(self.path).expect(200)

    def do(self, verb, **fields):
        return self.client.post(f"{self.path}/{verb}", fields)

    def await_state(self, state, timeout=20):
        return until(lambda: (seen := self.seen())["state"] == state and seen, timeout)

    def run(self):
        self.do("start").expect(200)
        return self.await_state("finished")

    def counts(self):
        """Without those that are 0."""
        return {name: count for name, count in self.seen()["counts"].items() if count}

    def preview(self):
        assert self.made["state"] == "ready", self.made["error"]
        return [(row["to"], row["text"]) for row in self.made["preview"]]

    def report(self):
        return rows_of_csv(self.client.get(f"{self.path}/report.csv").raw)
