"""Each example in the manual runs as it is written, but for its addresses."""
import re
import subprocess
from contextlib import contextmanager

import pytest
import yaml

from support.brokers import Redis, is_listening
from support.carriers import KEY, SALT, Kuaidi100
from support.laravel import Laravel
from support.mail import LOGIN, mail_server
from support.manual import PAGES, Reader, examples_of
from support.packets import audit
from support.peer import Answer
from support.programs import PHP, ROOT, git_url_of_a_copy, run
from support.server import free_port, run_program
from support.staff import Browser
from support.stores import PASSWORD
from support.vendors import HOOK_SECRET, KEY_ID, SECRET, Aliyun
from support.waiting import until
from support.webhooks import SECRET as WEBHOOK_SECRET
from support.wechat import APP_SECRET, OPENID, add_template, error

pytestmark = [pytest.mark.slow, pytest.mark.across_features]

SECRETS = {
    "BIDA_TOKEN": "",
    "ALIYUN_KEY_ID": KEY_ID,
    "ALIYUN_KEY_SECRET": SECRET,
    "ALIYUN_HOOK_SECRET": HOOK_SECRET,
    "INVOICES_SECRET": WEBHOOK_SECRET,
    "GATEWAY_HOOK_SECRET": HOOK_SECRET,
    "SF_PUSH_SECRET": HOOK_SECRET,
    "KD_PUSH_SECRET": HOOK_SECRET,
    "KD_KEY": KEY,
    "KD_SALT": SALT,
    "DB_PASSWORD": PASSWORD,
    "WECHAT_SECRET": APP_SECRET,
    "SMTP_PASSWORD": LOGIN["password"],
    **dict.fromkeys(["GATEWAY_KEY", "DING_TOKEN"], "a-secret"),
}


@pytest.fixture
def reader(request, program, start_on, new_store, tmp_path):
    """Has the page open that the test is named for, in a PHP project, beside a server."""
    made, port = Reader(tmp_path / "home"), free_port()
    made.open(f"docs/{request.function.__name__.split('_')[-1]}.md")
    made.use_port(port)
    made.env |= SECRETS
    made.server = start_on(new_store("sqlite"), SECRETS, listen=f"127.0.0.1:{port}")
    (made.home / "bin/bida").symlink_to(program)
    (made.home / "vendor").mkdir()
    (made.home / "vendor/autoload.php").write_text(
        f"<?php require_once '{ROOT}/clients/php/autoload.php';"
    )
    yield made
    made.close()
    assert made.examples == []


@pytest.fixture
def bida(reader):
    return reader.server


@pytest.fixture
def shop(new_store, reader):
    """The shop's MariaDB."""
    made = new_store("mariadb")
    dsn = f"host=127.0.0.1;port={made.server.port};dbname={made.name}"
    reader.replacements["mysql://bida:${DB_PASSWORD}@127.0.0.1/shop"] = made.url
    reader.replacements["mysql://reader:${DB_PASSWORD}@127.0.0.1/shop"] = made.url
    reader.replacements["host=127.0.0.1;dbname=shop"] = dsn
    reader.replacements["'website'"] = "'shop'"
    return made


def run_sql(example, database, name):
    for statement in example.statements_for(name):
        database.sql(statement)


@contextmanager
def website(reader, port):
    command = [*PHP, "-q", "-S", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, cwd=reader.home, env=reader.env) as site:
        try:
            until(lambda: is_listening(port))
            yield
        finally:
            site.kill()


def test_the_examples_of_php(reader):
    git_url_of_a_copy(reader.home / "bida")
    reader.run_shell("mkdir shop; cd shop; composer init -n --name my/shop")
    reader.follow()
    installed = {path.name for path in (reader.folder / "vendor/bida/client").iterdir()}
    assert installed == {".git", *(path.name for path in (ROOT / "clients/php").iterdir())}


def test_the_examples_of_jobs(reader, bida):
    port = free_port()
    reader.replacements["127.0.0.1:8080"] = f"127.0.0.1:{port}"
    reader.follow()

    with website(reader, port):
        pushed = bida.settled_job(bida.put([7], "invoices"))
    assert (reader.home / f"invoice-{pushed['id']}.json").read_text() == "[7]"
    assert bida.counts("orders") == {"succeeded": 1, "cancelled": 1}
    assert bida.counts("erp") == {"waiting": 1}
    bida.dead_letter()
    assert bida.lease_one("outcomes")["payload"]["type"] == "job.failed"


def test_the_examples_of_beanstalk(reader, bida):
    port = free_port()
    reader.replacements["11300"] = port
    laravel = Laravel(reader.home, {"driver": "beanstalkd"})
    reader.follow(1)
    config = reader.home / "config/queue.php"
    others = config.read_text().removeprefix("<?php return")
    config.write_text(f"<?php return ['connections' => [{reader.take().code}]] + {others}")

    laravel.do("dispatch(new Job('one'));")
    assert bida.counts("main") == {"waiting": 1}
    laravel.artisan("queue:work", "--once")
    assert laravel.notes() == ["one 1"]


def test_the_examples_of_messages(reader, bida):
    reader.follow(3)
    until(lambda: "Order 1042 has shipped with SF" in bida.output)
    until(lambda: "li@example.com" in bida.output)
    reader.follow()

    assert bida.items("/v1/messages?to=13800138000") == bida.items("/v1/suppressions") == []


def test_the_examples_of_providers(reader, bida, peer, spare):
    with Aliyun() as aliyun:
        reader.replacements |= {
            "type: aliyun": f"type: aliyun\n    url: {aliyun.settings['url']}",
            "https://gateway.example/send": spare.url,
            "10.1.0.0/16": "127.0.0.1",
            "https://partner.example/hook": peer.url,
        }
        reader.follow(5)
        assert aliyun.texts[0].params == {"code": "482913"}
    assert peer.await_calls(1)[0].json["data"]["payload"] == {"count": 3}

    spare.answers(Answer(200, {"code": 0}))
    reader.follow()
    assert bida.send(wait=20)["state"] == "sent"
    assert b"mobile=13800138000" in spare.calls[0].body


def test_the_examples_of_email(reader, mailbox, tmp_path):
    (reader.home / "invoice.pdf").write_bytes(b"%PDF")
    with mail_server(mailbox, tmp_path, "smtps") as entry:
        own = f'"{entry["url"]}", ca_file: {entry["ca_file"]}'
        reader.replacements['"smtps://smtp.example.com"'] = own
        reader.follow()
        until(lambda: len(mailbox.mails) == 3)

    names = [next(mail.iter_attachments()).get_filename() for mail in mailbox.mails]
    assert names == ["发票.pdf", "terms.pdf", "terms.pdf"]


def test_the_examples_of_wechat(reader, wechat):
    reader.replacements["type: wechat"] = f'type: wechat, url: "{wechat.base}"'
    reader.follow()

    assert wechat.taken[0]["data"]["thing1"] == {"value": "茶具"}


def test_the_examples_of_fallback(reader, bida, wechat):
    wechat.refuse = lambda message: error(43004)
    bida.restart(providers=[wechat.provider(), {"type": "print"}])
    add_template(bida)
    reader.replacements["your-customers-openid"] = OPENID
    reader.follow()

    until(lambda: "茶具 has shipped" in bida.output)


def test_the_examples_of_pages(reader, bida):
    reader.replacements["8741"] = free_port()
    reader.follow()

    until(lambda: "To stop these: https://t.shop.example/u/" in bida.output)


def test_the_examples_of_verifications(reader, bida):
    reader.follow(1)
    code = until(lambda: re.search(r"验证码是(\d+)", bida.output))[1]
    reader.replacements["'482913'"] = f"'{code}'"
    reader.follow()

    until(lambda: "to reset your password" in bida.output)


def test_the_examples_of_cost(reader, bida, peer):
    reader.replacements["https://gateway.example/send"] = peer.url
    reader.follow()

    assert len(bida.get("/v1/usage").json["budgets"]) == 2


def test_the_examples_of_replies(reader, bida, peer):
    reader.replacements["https://gateway.example/send"] = peer.url
    reader.replacements["HOOK_SECRET -d"] = f"{HOOK_SECRET} -d"
    reader.follow()

    assert bida.lease_one("outcomes")["payload"]["data"]["opt_out"]


def test_the_examples_of_ordering(reader, bida):
    reader.follow()

    assert (bida.counts("erp"), bida.counts("search")) == ({"succeeded": 2}, {"waiting": 2})


def test_the_examples_of_steps(reader, bida):
    reader.follow()

    [batch] = bida.items("/v1/batches")
    assert bida.ended_batch(batch)["counts"]["succeeded"] == 4


@pytest.mark.across_features
def test_the_examples_of_schedules(reader, bida):
    reader.follow()

    states = {schedule["name"]: schedule["state"] for schedule in bida.items("/v1/schedules")}
    assert states == {"clean-up": "paused", "daily-report": "active", "sync-stock": "active"}


def test_the_examples_of_batches(reader, bida):
    reader.follow()

    assert [batch["state"] for batch in bida.items("/v1/batches")] == ["running", "succeeded"]
    assert bida.counts("reports") == {"waiting": 2}


def test_the_examples_of_campaigns(reader, bida):
    reader.follow()

    until(lambda: bida.output.count("SPRING takes 10% off") == 2)
    assert "+8613700137000" in (reader.home / "report.csv").read_text()


def test_the_examples_of_accounts(reader, bida):
    reader.follow()

    assert Browser(bida).sign_in("li", "a long password").expect(200)["role"] == "admin"


def test_the_examples_of_tracking(reader, bida):
    with Kuaidi100() as aggregator:
        reader.replacements["format: kuaidi100"] = f'format: kuaidi100, url: "{aggregator.url}"'
        reader.follow()

        until(lambda: "SF1234567891" in aggregator.subscribed)
    until(lambda: "SF1234567890" in bida.output)


def collect(bida, data):
    bida.post("/v1/collectors/calls/records", {"data": data}).expect(201)
    bida.post("/v1/collectors/calls/flush").expect(200)


def test_the_examples_of_collectors(reader, bida, shop, new_store):
    tables = reader.examples.pop()
    run_sql(tables, shop, "MariaDB")
    run_sql(tables, new_store("postgres"), "PostgreSQL")
    shop.sql("CREATE TABLE call_log (mailno TEXT, ring_time INT)")
    shop.sql("CREATE TABLE parcels AS SELECT 'SF1' AS mailno, 0 AS calls")

    reader.follow(2)
    until(lambda: list(shop.sql("SELECT * FROM call_log")) == [("SF1234567890", 12)])

    collect(bida, {"ringTime": "long"})
    until(lambda: bida.items("/v1/collectors/calls/rejects"))
    assert "ring_time" in reader.run_php(reader.take().code)

    reader.follow()
    collect(bida, {"mailno": "SF1"})
    until(lambda: list(shop.sql("SELECT calls FROM parcels")) == [(1,)])
    assert len(shop.sql("SELECT * FROM call_log")) == 2


def test_the_examples_of_sources(reader, bida, shop, new_store, tmp_path, request):
    tables = reader.examples.pop(2)
    run_sql(tables, shop, "MariaDB")
    run_sql(tables, new_store("postgres"), "PostgreSQL")
    shop.sql("CREATE TABLE orders (id INT)")
    shop.sql("CREATE TABLE sms_queue (id INT, phone TEXT, content TEXT, status TEXT)")
    shop.sql("INSERT INTO sms_queue VALUES (1, '13800138000', 'Left over', 'pending')")
    reader.follow(2)
    run_sql(reader.take(), shop, "MariaDB")
    until(lambda: "We have your order 1043" in bida.output and "Left over" in bida.output)

    redis = Redis(tmp_path).start()
    request.addfinalizer(redis.stop)
    reader.replacements["redis://127.0.0.1"] = redis.url
    reader.follow(1)
    redis.client.zadd("sms_queue", {'{"phone": "13800138000", "content": "From Redis"}': 1})
    until(lambda: "From Redis" in bida.output)

    reader.replacements[
        "amqp://bida:${MQ_PASSWORD}@127.0.0.1/%2F"
    ] = f"amqp://127.0.0.1:{free_port()}"
    reader.follow()
    assert [source["type"] for source in bida.items_of("/v1/sources")] == ["amqp"]


def test_the_examples_of_packets(reader, bida, shop):
    reader.replacements["public_key: "] = f"public_key: {reader.home}/"
    reader.replacements["      query:"] = "      grace: 0\n      query:"
    shop.sql(
        "CREATE TABLE wallet_entries"
        " (job_id BIGINT UNIQUE, type TEXT, packet_id TEXT, user_id TEXT, amount INT)"
    )
    reader.follow()

    assert list(shop.sql("SELECT user_id, amount FROM wallet_entries")) == [("42", 888)]
    assert audit(bida)["ok"]
    assert len(bida.items("/v1/blocks")) == 1


def test_the_examples_of_monitoring(reader, peer):
    peer.answers(Answer(200, {"errcode": 0}))
    reader.replacements |= {
        "https://oapi.dingtalk.com": peer.url,
        "/etc/prometheus/bida-token": "/dev/null",
        "/usr/share/bida": ROOT / "packaging",
    }
    reader.follow()

    assert "测试告警" in peer.await_calls(1)[0].json["text"]["content"]
    run(["promtool", "check", "config", reader.home / "prometheus.yml"])


@pytest.mark.parametrize("kind, name", [("mariadb", "MariaDB"), ("postgres", "PostgreSQL")])
def test_the_examples_of_scaling(reader, bida, new_store, kind, name):
    shop = new_store(kind)
    url = f"{shop.server.scheme}://bida:secret@127.0.0.1:{shop.server.port}/{shop.name}"
    reader.replacements |= {
        "sudo -u bida ": "",
        "sqlite:/var/lib/bida/bida.db": bida.settings["store"],
        "shop.*": f"{shop.name}.*",
        "mysql://bida:secret@db.internal/shop": url,
        "mysql://bida:${DB_PASSWORD}@db.internal/shop": url,
    }
    user = reader.take()
    run_sql(user, shop, name)
    if kind == "mariadb":
        user.code = re.sub(r"\bbida\b", "bida@localhost", user.code)
        run_sql(user, shop, name)
    job = bida.put()

    bida.stop()
    reader.follow(1)
    bida.settings |= yaml.safe_load(reader.take().code)
    assert bida.start().job(job)["state"] == "waiting"


def test_the_examples_of_containers(reader, program):
    """tests/platforms/image runs the image itself."""
    ours = yaml.safe_load(reader.take().code)
    shipped = yaml.safe_load((ROOT / "examples/compose/compose.yaml").read_text())

    for services in ours["services"], shipped["services"]:
        variables = services["bida"]["environment"].items()
        env = {name: re.sub(r"\$\{(\w+).*?\}", r"\1-is-long", value) for name, value in variables}
        assert "valid" in run_program(program, "check", env=env).stdout


def test_the_examples_of_settings(reader):
    reader.follow()


def test_the_examples_of_commands(reader):
    reader.follow()

    assert "openapi" in yaml.safe_load((reader.home / "openapi.yaml").read_text())


def test_each_page_with_examples_has_its_test():
    elsewhere = {"README", "README.zh-CN", "guide", "guide.zh-CN", "operating"}  # test_guides.py
    elsewhere.add("backups")  # the same
    elsewhere.add("laravel")  # laravel/test_example.py
    here = {name.split("_")[-1] for name in globals() if name.startswith("test_the_examples_of")}

    assert {page.stem for page in PAGES if examples_of(page)} == here | elsewhere


def test_the_reference_has_each_command(program):
    commands = re.findall(r"^  (\w+)  ", run_program(program, "--help").stdout, re.M)
    listed = re.findall(r"^\| `bida (\w+)`", (ROOT / "docs/commands.md").read_text(), re.M)

    assert sorted(listed) == sorted(commands)


def test_the_reference_has_each_error_code():
    schemas = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())["components"]["schemas"]
    cells = re.findall(r"^\| \d+ \| (.*?) \|", (ROOT / "docs/errors.md").read_text(), re.M)
    listed = set(re.findall(r"\w+", " ".join(cells)))
    server = "".join(
        path.read_text() for path in ROOT.glob("src/**/*.c") if "cli" not in path.parts
    )
    in_use = set(re.findall(r'err_coded\([^,]+,\s+RC_\w+,\s+"(\w+)"', server))

    assert listed == set(schemas["Problem"]["properties"]["code"]["enum"])
    assert len(in_use) > 20 and in_use <= listed
