"""What the tests of collectors and sources share."""
from .waiting import until

RECORDS = "/v1/collectors/calls/records"


def create_calls(db, engine=""):
    charset = "CHARACTER SET utf8mb4" if db.url.startswith("mysql") else ""
    db.sql(
        f"CREATE TABLE calls (n BIGINT NOT NULL, seconds INT DEFAULT 7,"
        f" note VARCHAR(200) {charset}, CHECK (seconds >= 0)) {engine}"
    )


def calls_collector(url, sink=None, **settings):
    columns = {"n": "/n", "seconds": "/ring/seconds", "note": "note"}
    return {
        "name": "calls",
        "sink": {"url": url, "table": "calls", "columns": columns, **(sink or {})},
        **settings,
    }


def post(bida, datas):
    return bida.post(RECORDS, [{"data": data} for data in datas]).expect(201)


def numbered(count, first=0, **fields):
    return [{"n": n, **fields} for n in range(first, first + count)]


def counts(bida, name="calls"):
    """Without those that are 0."""
    found = bida.get(f"/v1/collectors/{name}").expect(200)["counts"]
    return {state: count for state, count in found.items() if count}


def await_counts(bida, name="calls", timeout=30, **expected):
    try:
        until(lambda: counts(bida, name) == expected, timeout)
    finally:
        assert counts(bida, name) == expected, bida.get(f"/v1/collectors/{name}").json


def numbers(db):
    return [n for (n,) in db.sql("SELECT n FROM calls ORDER BY n")]


def await_source(bida, state):
    return until(lambda: (seen := bida.items("/v1/sources")[0])["state"] == state and seen, 60)
