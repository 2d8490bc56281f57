"""The console in a real browser (tests/console/), the routes that it alone uses, and the demo."""
import re
import subprocess
import sys
from urllib.parse import quote

import pytest
import yaml

from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalk_port
from support.campaigns import Campaign, rows_of_workbook, workbook
from support.packets import Packet, audit
from support.peer import Answer
from support.programs import ROOT, run, url_of
from support.server import PHONE, PRINTING, free_port
from support.staff import PASSWORD, put_account
from support.tracking import Parcel, add_carrier, map_code
from support.waiting import until

MARKUP = "<script>alert(1)</script><img src=x>"
TOKENS = [{"name": role, "token": role, "role": role} for role in ("viewer", "admin", "operator")]


@pytest.fixture
def toured(start_on, new_store, tmp_path, monkeypatch):
    """A server after the demo's tour."""
    monkeypatch.syspath_prepend(ROOT / "demo")
    from shop import Shop
    from tour import steps_of, write_settings

    settings = yaml.safe_load(write_settings(tmp_path, "127.0.0.1:0").read_text())
    del settings["store"]
    bida = start_on(new_store("sqlite"), **settings)
    for step in steps_of(Shop(url_of(bida))).values():
        step()
    return bida


def put_markup_everywhere(bida):
    in_path = quote(MARKUP, safe="")
    bida.batch([MARKUP], "marked", name=MARKUP)
    bida.report("fail", bida.lease_one("marked"), error=MARKUP, **{"class": "auth"}).expect(200)
    bida.dead_letter("invoices", payload=MARKUP, reference=MARKUP, key=MARKUP, name=MARKUP)
    bida.send(f"{MARKUP} lottery", reference=MARKUP, wait=20)
    bida.template("marked", text=MARKUP)
    Campaign(bida, f"phone,{MARKUP}\n{PHONE},1\n{MARKUP},2\n", "marked", name=MARKUP)
    event = {"code": MARKUP, "location": MARKUP, "description": MARKUP}
    bida.post("/v1/parcels/sf/SF1234567890/events", event).expect(201)
    bida.post("/v1/collectors/calls/records", {"data": {"note": MARKUP}}).expect(201)
    bida.post("/v1/collectors/calls/flush").expect(200)
    for path, body in {
        "parcels/sf/SF2": {"reference": MARKUP},
        "suppressions/13700137001": {"reason": MARKUP},
        "packets/marked": {"sender": MARKUP, "amount": 1, "count": 1},
        f"blocks/user/{in_path}": {"reason": MARKUP},
    }.items():
        bida.call("PUT", f"/v1/{path}", body).expect(201)


@pytest.mark.slow
@pytest.mark.across_features
def test_people_can_do_their_tasks(toured):
    toured.template("address", text="{{where}}")
    wording = {"template": "address", "params": {"where": "Room 1\n2 Main St"}}
    late = toured.send(None, "13900139999", **wording, delay="1h", reference="two-lines")
    toured.post(f"/v1/messages/{late['id']}/cancel").expect(200)
    toured.template("address", text="{{who}}: {{where}}")
    toured.dead_letter("exact", payload={"old": 12345678901234567891})
    toured.restart(providers=PRINTING, tokens=TOKENS)
    run(["node", "tests/console/tasks.test.js"], ROOT, BIDA_URL=url_of(toured))


@pytest.mark.slow
@pytest.mark.across_features
def test_what_the_console_says_is_what_happened(start_on, new_store, tmp_path):
    sink = {"url": f"sqlite:{tmp_path}/absent.db", "table": "calls", "columns": {"n": "n"}}
    collectors = [{"name": "c", "flush": {"rows": 1}, "sink": sink}]
    bida = start_on(new_store("sqlite"), providers=PRINTING, collectors=collectors)
    payload = b'{"30":19.90,\r\n "10": 100.00, "data": "\\u00e9 \\"}", "to": "Old St"}'
    bida.post("/v1/queues/exact/jobs", b'{"payload": ' + payload + b"}").expect(201)
    bida.batch([1], "batched")
    for queue in ["exact", "batched"]:
        bida.report("fail", bida.lease_one(queue), **{"class": "permanent"}).expect(200)
    for queue in ["twice", "unworked"]:
        bida.put(queue=queue)
    bida.template("sale", text="Mine")
    bida.send(wait=20)
    add_carrier(bida)
    Parcel(bida).register().scan(777, 0)
    Packet(bida).close()
    bida.post("/v1/collectors/c/records", {"data": {"n": 1}}).expect(201)
    until(lambda: bida.get("/v1/collectors/c").json["error"])

    bida.restart(tokens=TOKENS)
    run(["node", "tests/console/truth.test.js"], ROOT, BIDA_URL=url_of(bida))


@pytest.mark.slow
@pytest.mark.across_features
def test_the_console_reports_outcomes_and_shows_whole_records(start_on, new_store, peer):
    store, shop = new_store("sqlite"), new_store("sqlite")
    shop.path.parent.mkdir(parents=True)
    shop.sql("CREATE TABLE calls (n INTEGER NOT NULL)")
    sink = {"url": shop.url, "table": "calls", "columns": {"n": "n"}}
    bida = start_on(
        store,
        providers=[{"name": "main", "type": "http", "url": peer.url}],
        collectors=[{"name": "c", "flush": {"rows": 1}, "sink": sink}],
        sources=[{"type": "outbox", "url": shop.url}],
    )
    until(lambda: bida.items("/v1/sources")[0]["state"] == "running")
    shop.sql("INSERT INTO bida_outbox (path) VALUES ('/nowhere')")
    bida.post("/v1/collectors/c/records", {"data": {"note": "x" * 400 + " THE END"}}).expect(201)
    until(lambda: bida.items("/v1/sources/outbox/rejects"))
    until(lambda: bida.items("/v1/collectors/c/rejects"))

    bida.send("Original", "7", channel="inbox", reference="copied", wait=20)
    bida.batch(range(3), "causes", allow_failures=True)
    for item, error in zip(bida.lease("causes", max=3), ["no stock", "no stock", "no address"]):
        bida.report("fail", item, error=error, **{"class": "permanent"}).expect(200)
    bida.put(queue="live")
    add_carrier(bida)
    map_code(bida, 555, "customs", visible=False)
    for number, code in [("N1", 101), ("N2", 101), ("N3", 555), ("N4", 777)]:
        Parcel(bida, number).register({"channel": "inbox", "to": "8"}, reference="o1").scan(code, 0)
    peer.answers(Answer(402))
    bida.send()
    until(lambda: bida.provider("main")["state"] == "paused")
    Packet(bida).win("a")
    bida.stop()
    store.sql("UPDATE bida_packets SET claimed_amount = 12345")
    audit(bida.start())

    bida.restart(tokens=TOKENS)
    run(["node", "tests/console/outcomes.test.js"], ROOT, BIDA_URL=url_of(bida))


@pytest.mark.slow
@pytest.mark.one_store
def test_jobs_are_shown_and_retried_by_their_names(bida):
    trace = "/shop/app/Jobs/Ship.php(9)\n" + "/shop/vendor/Worker.php(1): run\n" * 2
    for name in "Mail", "Ship":
        for number in range(3):
            labels = {"key": f"uuid-{name}-{number}", "tags": [f"App\\Models\\Order:{number}"]}
            bida.put(queue="default", name=f"App\\Jobs\\{name}", **labels)
    items = bida.lease("default", max=6)
    bida.ack_all(items[:3])
    for item, error in zip(items[3:], ["no stock for 1", "no stock for 2", "no address"]):
        bida.report("fail", item, error=error, trace=trace.strip(), **{"class": "permanent"})
    run(["node", "tests/console/job-names.test.js"], ROOT, BIDA_URL=url_of(bida))


@pytest.mark.slow
@pytest.mark.one_store
@pytest.mark.across_features
def test_the_staff_do_their_work_in_chinese_with_no_terminal(start_sms, peer, tmp_path):
    bida = start_sms({"price_per_1000": 4500})
    rows = [["会员名单"], ["手机号", "姓名"], [13800138000, "张三"], [13900139000, "李四"], [1380013, "王五"]]
    (tmp_path / "会员.xlsx").write_bytes(workbook(rows))
    (tmp_path / "退订.csv").write_bytes("手机号,原因\n13700137000,来电投诉\n".encode("gbk"))

    run(["node", "tests/console/staff.test.js"], ROOT, BIDA_URL=url_of(bida), FOLDER=str(tmp_path))
    texts = sorted((call.json["phone"][-11:], call.json["content"]) for call in peer.calls)
    assert texts == [("13300133000", "张三，九折"), (PHONE, "张三，九折"), ("13900139000", "李四，九折")]
    report = rows_of_workbook((tmp_path / "report.xlsx").read_bytes())
    assert [row[2] for row in report] == ["结果", "已发送", "已发送", "有问题"]


@pytest.mark.slow
@pytest.mark.across_features
def test_every_page_is_sound(toured):
    put_markup_everywhere(toured)
    toured.restart(providers=PRINTING, tokens=TOKENS)
    put_account(toured.client("admin"), "li", role="support", password=PASSWORD).expect(201)
    run(["node", "tests/console/pages.test.js"], ROOT, BIDA_URL=url_of(toured))


@pytest.mark.one_store
def test_the_files_need_no_token_and_come_with_a_strict_policy(start):
    bida = start(tokens=TOKENS)
    page = bida.get("/?from=wechat")
    policy = page.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    assert page.raw == (ROOT / "console/index.html").read_bytes()
    assert bida.get("/console/pages/jobs.js").headers["Content-Type"].startswith("text/javascript")

    for path in "/console/tsconfig.json", "/console/..%2FMakefile", "/console/pages/main.js":
        bida.get(path).refused(404, "not_found")
    assert bida.client("admin").get("/v1/messages").headers["Cache-Control"] == "no-store"


def test_every_name_of_the_api_has_its_chinese():
    schemas = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())["components"]["schemas"]
    enums = ["JobState", "MessageState", "BatchState", "ErrorClass", "ParcelStatus", "Split"]
    enums += ["CampaignState", "Role"]
    names = {name for enum in enums for name in schemas[enum]["enum"] if name}
    names |= set(schemas["Action"]["properties"]["action"]["enum"])
    alerts = (ROOT / "docs/monitoring.md").read_text().split("## Alerts")[1].split("\n## ")[0]
    names |= set(re.findall(r"`(\w+)`(?=, `| \|)", alerts))
    assert {"receiver_down", "test"} < names
    known = set(re.findall(r"^  (\w+):", (ROOT / "console/chinese-words.js").read_text(), re.M))
    assert names - known <= {"webhook"}


@pytest.mark.slow
def test_activity_adds_up_what_was_done_and_survives_a_restart(start):
    bida = start(alert_thresholds={"check_every": 1}, beanstalk=ON_LOOPBACK)
    stalk = BeanstalkClient(beanstalk_port(bida))
    stalk.put()
    stalk.say(f"delete {stalk.reserve()[0]}")
    bida.send(wait=20)
    bida.dead_letter()
    bida.put(queue="late")

    def totals():
        items = bida.get("/v1/activity?period=5m").expect(200)["items"]
        sums = [sum(item[name] for item in items) for name in ("finished", "failed")]
        return [*sums, items[-1]["oldest_due_age"] > 1]

    until(lambda: totals() == [2, 1, True])
    bida.restart()
    bida.dead_letter()
    until(lambda: totals() == [2, 2, True])
    day = bida.get("/v1/activity?period=24h").json
    assert (len(day["items"]), day["step"], day["jobs"]["failed"]) == (60, 1440, 2)
    bida.get("/v1/activity?period=25h").refused(400, "invalid")


@pytest.mark.across_features
def test_parcels_are_found_by_number_and_by_whom_they_notify(bida):
    for carrier, number, notify in [
        ("sf", "N1", []),
        ("dhl", "N1", [PHONE]),
        ("sf", "N2", [PHONE]),
    ]:
        terms = {"notify": [{"to": to} for to in notify]}
        bida.call("PUT", f"/v1/parcels/{carrier}/{number}", terms).expect(201)

    def found(query):
        first = bida.get(f"/v1/parcels?{query}&limit=1").expect(200)
        rest = bida.get(f"/v1/parcels?{query}&cursor={first['next']}").json
        return [f"{row['carrier']}/{row['number']}" for row in first["items"] + rest["items"]]

    assert found("number=n1") == ["dhl/N1", "sf/N1"]
    assert found(f"to=+86{PHONE}") == ["sf/N2", "dhl/N1"]
    for query in "number=", "to=", "number=N1&status=pending", f"to={PHONE}&carrier=sf":
        bida.get(f"/v1/parcels?{query}").refused(400, "invalid")


@pytest.mark.slow
@pytest.mark.across_features
def test_the_demo_runs_each_step_and_stops_cleanly(program):
    command = [sys.executable, ROOT / "demo/tour.py", "--bida", program, "--listen", "127.0.0.1:0"]
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as demo:
        said = "".join(demo.stdout.readline() for _ in range(18))
        demo.terminate()
    assert demo.returncode == 0
    for result in (
        "41 are sent",
        "in_transit",
        "55 have",
        "119 rows",
        "888.00",
        "finds 0",
        "is approved",
        "2 of 4 rows",
        "http://",
    ):
        assert result in said

    # The gateway is busy at random, so either of the parcel's two notices may not have gone out.
    usage = re.search(r"(\d+) segments have cost (\S+) yuan", said).groups()
    assert usage in {("42", "1.89"), ("44", "1.98"), ("46", "2.07")}


@pytest.mark.slow
@pytest.mark.one_store
@pytest.mark.across_features
def test_customers_pages_work_on_a_phone(start):
    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}"
    shop = {"name": "山间茶舍 Hillside Tea", "logo": f"{url}/console/icon.svg", "url": url}
    bida = start(listen=address, public_url=url, shops=[shop])
    parcel = Parcel(bida, "73100196611386", "zto").register()
    parcel.scan("GOT", 0, location="武夷山", description="【南平市】快件已由业务员（15712345741）揽收")
    parcel.scan("ARRIVAL", 20, location="杭州转运中心", description="快件已到达 " + "W" * 80)
    parcel.scan("DISPATCH", 30, location="杭州西湖", description="业务员（18212345741）正在为您派件")
    bida.template("sale", text="{{unsubscribe_url}}")
    promotion = bida.send(None, template="sale", kind="promotion")

    paths = {"TRACKING_PATH": parcel.seen()["page_url"], "UNSUBSCRIBE_PATH": promotion["text"]}
    paths = {name: link.removeprefix(url) for name, link in paths.items()}
    run(["node", "tests/console/customer-pages.test.js"], ROOT, BIDA_URL=url, **paths)
    assert [entry["scope"] for entry in bida.items("/v1/suppressions")] == ["promotion"]
