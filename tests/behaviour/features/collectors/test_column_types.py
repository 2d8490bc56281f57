"""Each kind of JSON value goes into each common type of column as itself, or is rejected."""
import json
from decimal import Decimal

import pytest

from support.collectors import await_counts, calls_collector, counts, create_calls, post
from support.waiting import until

NUMBERS = ["5", "3.0", "-1.5", "1e3", "19.999", "0.30000000000000004", '"7"']
NUMBERS += ["9007199254740993", "12345678901234567890123"]
TOO_LONG = [NUMBERS[-1], f'{{"a": [{NUMBERS[-1]}]}}']
TIMES = ['"2026-03-01"', '"2026-03-01 10:00:00"', '"2026-03-01T10:00:00Z"', '"10:00:00"']
TIMES += ['"2026-03-01T18:00:00+08:00"', '"2040-03-01T18:00:00+08:00"', '"01/02/03"', "1772359200"]
OTHERS = ["true", "false", '"text"', '""', '{"a": 1}', "[1]", '"{\\"a\\": 1}"']
OTHERS += [TOO_LONG[1], "[18446744073709551615]"]
VALUES = NUMBERS + TIMES + OTHERS

WHOLE = {"5": 5, "3.0": 3, "1e3": 1000, '"7"': 7, "true": 1, "false": 0}
SMALL = {**WHOLE, "1772359200": 1772359200}
LARGE = {**SMALL, "9007199254740993": 9007199254740993}
FRACTIONS = {"-1.5": -1.5, "19.999": 19.999, "0.30000000000000004": 0.30000000000000004}
CENTS = {"-1.5": Decimal("-1.5"), "0.30000000000000004": Decimal("0.3")}
AS_TEXT = {value: json.loads(value) if value[0] == '"' else value for value in VALUES}
AS_JSON = {value: json.loads(value, parse_float=Decimal) for value in VALUES}
AS_JSON['"{\\"a\\": 1}"'] = {"a": 1}
NO_NUMBERS = {value: AS_TEXT[value] for value in TIMES[:-1] + OTHERS[2:]}
BITS = {value: number for value, number in WHOLE.items() if number < 256}


def moments(server_offset):
    """A time with a zone is stored as the server's clock showed it, and any other as it is."""
    hour = 10 + server_offset
    return {
        TIMES[0]: "2026-03-01 00:00:00",
        TIMES[1]: "2026-03-01 10:00:00",
        **dict.fromkeys([TIMES[2], TIMES[4]], f"2026-03-01 {hour}:00:00"),
        TIMES[5]: f"2040-03-01 {hour}:00:00",
    }


# What each type then holds, by the value that was sent. Every other value must be rejected.
ON_A_SERVER = {
    "INT": SMALL,
    "BIGINT": LARGE,
    "DECIMAL(20,2)": {**LARGE, **CENTS},
    "DOUBLE PRECISION": {**SMALL, **FRACTIONS},
    "VARCHAR(100)": AS_TEXT,
    "JSON": AS_JSON,
    "DATE": {'"2026-03-01"': "2026-03-01"},
    "TIME": {'"10:00:00"': "10:00:00"},
}
ON_MYSQL = {
    **ON_A_SERVER,
    "DATETIME": moments(8),
    "BIT(8)": BITS,
    "ENUM('text', '5', 'x', 'y', 'z', 'u', 'v')": {'"text"': "text", "5": "5"},
}
STORED = {
    "mariadb": ON_MYSQL,
    "mysql": {**ON_MYSQL, "JSON": {key: AS_JSON[key] for key in VALUES if key not in TOO_LONG}},
    "postgres": {
        **ON_A_SERVER,
        "TIMESTAMP": moments(0),
        "BIT(8)": {value: number for value, number in BITS.items() if value != '"7"'},
        "BOOLEAN": {"true": True, "false": False},
    },
    "sqlite": {
        "INTEGER": {**LARGE, **NO_NUMBERS},
        "REAL": {**SMALL, **FRACTIONS, **NO_NUMBERS},
        "TEXT": AS_TEXT,
        "DECIMAL(20,2)": {**LARGE, "-1.5": -1.5, "0.30000000000000004": 0.3, **NO_NUMBERS},
        "NUMERIC": {**LARGE, **FRACTIONS, **NO_NUMBERS},
    },
}


def read_back(column_type, value):
    if column_type == "JSON":
        return json.loads(value, parse_float=Decimal)
    if column_type == "BIT(8)":
        return int(value, 2) if isinstance(value, str) else value[0]
    return str(value) if column_type.startswith(("DATE", "TIME")) else value


def stored_in(db, table, column_type):
    column = "CONCAT(v)" if column_type == "JSON" else "v"
    rows = db.sql(f"SELECT n, {column} FROM {table}")
    return {VALUES[place]: read_back(column_type, value) for place, value in rows}


def test_each_value_is_stored_as_itself_or_rejected(start_on, new_store, shop_db, shop_kind):
    tables = {f"t{place}": column_type for place, column_type in enumerate(STORED[shop_kind])}
    collectors = []
    for table, column_type in tables.items():
        shop_db.sql(f"CREATE TABLE {table} (n INT, v {column_type})")
        sink = {"url": shop_db.url, "table": table, "columns": {"n": "n", "v": "v"}}
        collectors.append({"name": table, "flush": {"rows": len(VALUES)}, "sink": sink})
    bida = start_on(new_store("sqlite"), collectors=collectors)
    records = [f'{{"data": {{"n": {place}, "v": {value}}}}}' for place, value in enumerate(VALUES)]

    for table, column_type in tables.items():
        bida.post(f"/v1/collectors/{table}/records", f"[{','.join(records)}]".encode()).expect(201)
        until(lambda: "buffered" not in counts(bida, table))
        rejects = bida.items(f"/v1/collectors/{table}/rejects")
        wanted = STORED[shop_kind][column_type]

        assert stored_in(shop_db, table, column_type) == wanted, column_type
        assert len([reject for reject in rejects if reject["error"]]) == len(VALUES) - len(wanted)


@pytest.mark.parametrize(
    "column_type, value",
    [
        ("DECIMAL(10,2)", "900719925474099.93"),
        ("REAL", "1e400"),
        ("REAL", "1e-400"),
        ("JSON", "12345678901234567890123"),
        ("INTEGER", '"3.5\\n"'),
    ],
)
def test_what_sqlite_would_turn_into_another_double_is_rejected(
    start_on, new_store, column_type, value
):
    db = new_store("sqlite")
    db.path.parent.mkdir(parents=True)
    db.sql(f"CREATE TABLE calls (n {column_type}, seconds INT, note TEXT)")
    bida = start_on(new_store("sqlite"), collectors=[calls_collector(db.url, flush={"rows": 1})])
    bida.post("/v1/collectors/calls/records", f'{{"data": {{"n": {value}}}}}'.encode()).expect(201)
    await_counts(bida, rejected=1)


def test_a_record_with_none_of_the_fields_is_rejected_with_their_names(
    start_on, new_store, shop_db
):
    shop_db.sql("CREATE TABLE calls (n INT, seconds INT, note TEXT)")
    collector = calls_collector(shop_db.url, flush={"rows": 2})
    bida = start_on(new_store("sqlite"), collectors=[collector])
    post(bida, [{"N": 1, "remark": "a"}, {"n": 2}])

    await_counts(bida, written=1, rejected=1)
    assert bida.items("/v1/collectors/calls/rejects")[0]["error"].endswith("it has: N, remark")


@pytest.mark.parametrize("way, written", [("statement", 0), ("procedure", 0), ("trigger", 1)])
def test_a_sink_that_writes_to_myisam_is_refused(start_on, new_store, way, written):
    """bida's user may not read the trigger, so that shows only in the first flush."""
    db = new_store("mariadb")
    insert = "INSERT IGNORE INTO `totals` VALUES (1)"
    create_calls(db)
    db.sql("CREATE TABLE totals (n INT) ENGINE = MyISAM")
    db.sql(f"CREATE DEFINER = shop@localhost PROCEDURE add_one() {insert}")
    db.sql("GRANT EXECUTE ON PROCEDURE add_one TO shop@localhost")
    sink = {"statement": {"sql": insert if way == "statement" else "CALL add_one()"}}
    if way == "trigger":
        db.sql(f"CREATE TRIGGER counting AFTER INSERT ON calls FOR EACH ROW {insert}")
        sink = {}
    collector = calls_collector(db.url, sink, flush={"rows": 1})
    bida = start_on(new_store("sqlite"), collectors=[collector])
    post(bida, [{"n": 1}])
    until(lambda: counts(bida).get("written", 0) == written)
    post(bida, [{"n": 2}])

    assert "MyISAM" in until(lambda: bida.get("/v1/collectors/calls").json["error"])
    assert len(db.sql("SELECT n FROM totals")) == written
