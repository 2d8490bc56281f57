"""Backups, a paused start, reloading, and what Prometheus gets."""
import json
import re
import signal
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from support.campaigns import Campaign
from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalk_port
from support.packets import Packet, audit
from support.peer import Answer
from support.programs import ROOT, run
from support.server import PHONE, PRINTING
from support.tracking import Parcel
from support.waiting import until

RULES = ROOT / "packaging/prometheus-rules.yaml"
DASHBOARD = ROOT / "packaging/grafana-dashboard.json"


def token(name, **fields):
    return {"name": name, "token": name, "role": "operator", **fields}


def gateway(peer, **fields):
    return {"name": "main", "type": "http", "url": peer.url, **fields}


@pytest.mark.across_features
def test_a_backup_under_load_restores_whole_with_a_clean_audit(start_on, new_store):
    bida, restored = start_on(new_store("sqlite")), new_store("sqlite")
    packet = Packet(bida, 10**7, 10**5, payout_queue="pay")
    bida.put_many(10000, "old")
    winners, is_done = [], threading.Event()

    def claim(prefix):
        while not is_done.is_set():
            winners.append(packet.win(f"{prefix}{len(winners)}")[0]["user"])

    with ThreadPoolExecutor() as pool:
        claimants = [pool.submit(claim, prefix) for prefix in "abcd"]
        until(lambda: len(winners) > 50)
        before = set(winners)
        done = bida.cli("backup", restored.path)
        is_done.set()
    assert [task.result() for task in claimants] == [None] * 4
    assert done.returncode == 0 and stat.S_IMODE(restored.path.stat().st_mode) == 0o600
    assert restored.sql("PRAGMA integrity_check") == [("ok",)]
    assert bida.metric("bida_backup_time_seconds") > 0

    second = start_on(restored, options=["--paused"])
    assert audit(second)["ok"]
    assert before <= {claim["user"] for claim in second.items(f"{packet.path}/claims")}


def test_a_backup_replaces_nothing_and_leaves_nothing_when_it_fails(start, tmp_path, store_kind):
    bida = start(tokens=[token("op"), token("admin", role="admin")])
    path = tmp_path / "backups/a.db"
    assert "role operator" in bida.cli("backup", path, BIDA_TOKEN="admin").stderr
    assert list(path.parent.iterdir()) == []

    done = bida.cli("backup", path, BIDA_TOKEN="op")
    if store_kind == "sqlite":
        assert "exists" in bida.cli("backup", path, BIDA_TOKEN="op").stderr
        assert list(path.parent.iterdir()) == [path] and not list(tmp_path.glob("*/*-snapshot"))
    else:
        assert done.returncode == 1 and "pg_dump" in done.stderr


def test_a_paused_server_sends_nothing_until_the_next_start(start, peer, tmp_path):
    bida = start(
        options=["--paused"],
        providers=[gateway(peer)],
        queues=[{"name": "pushed", "url": peer.url}],
        collectors=[{"name": "c", "flush": {"rows": 1}, "sink": {"queue": "groups"}}],
        beanstalk=ON_LOOPBACK,
    )
    message, unwanted, pulled = bida.send(), bida.send(), bida.put(queue="default")
    bida.put(queue="pushed")
    bida.post("/v1/collectors/c/records", {"data": {}}).expect(201)
    bida.post(f"/v1/messages/{unwanted['id']}/cancel").expect(200)
    batch = bida.batch([1, 2])
    bida.post(f"/v1/batches/{batch['id']}/cancel").expect(200)

    assert bida.ended_batch(batch)["counts"]["skipped"] == 2
    assert bida.lease("default", wait=0.5) == [] and peer.calls == []
    assert BeanstalkClient(beanstalk_port(bida)).say(f"reserve-job {pulled['id']}") == "NOT_FOUND"
    assert bida.get("/v1/collectors/c").json["counts"]["buffered"] == 1
    assert "PAUSED" in bida.cli("status").stdout and bida.metric("bida_paused") == 1

    bida.options = []
    bida.restart()
    bida.await_state(message, "sent")
    assert len(peer.await_calls(2)) == 2 and bida.lease_one("groups")


def reload(bida, text=None, **changes):
    """Returns what the log says of it."""
    size = len(bida.log)
    bida.settings.update(changes)
    (bida.folder / "bida.yaml").write_text(yaml.safe_dump(bida.settings) if text is None else text)
    bida.process.send_signal(signal.SIGHUP)
    return until(lambda: "reloaded" in (news := bida.log[size:]) and news)


def test_a_reload_changes_tokens_and_serves_a_new_tenant(start):
    bida = start(providers=PRINTING, tokens=[token("old")])
    news = reload(bida, tokens=[token("new", tenant="second")], retention="1d")
    assert 'the change to "retention" takes effect at the next start' in news

    bida.client("old").get("/v1/status").refused(401, "unauthorized")
    assert bida.client("new").send(wait=20)["state"] == "sent"


@pytest.mark.one_store
def test_the_reload_command_brings_its_environment_and_reports_a_refusal(start, tmp_path):
    def reload_with(value):
        return bida.cli("reload", "--control", control, SHOP_TOKEN=value)

    def accepted():
        return [name for name in ["old", "new"] if bida.client(name).get("/v1/jobs").status == 200]

    control = tmp_path / "control"
    tokens = [{"name": "shop", "token": "${SHOP_TOKEN}"}]
    bida = start(options=["--control", control], env={"SHOP_TOKEN": "old"}, tokens=tokens)
    bida.kill()
    assert "no server answers" in reload_with("new").stderr
    bida.start()
    assert (stat.S_IMODE(control.stat().st_mode), accepted()) == (0o600, ["old"])

    assert (reload_with("new").returncode, accepted()) == (0, ["new"])
    reload(bida)
    assert accepted() == ["new"]

    (bida.folder / "bida.yaml").write_text("{tokens: [{name: a, token: new}], retention: 1d}")
    assert '"retention" takes effect at the next start' in reload_with("new").stdout

    (bida.folder / "bida.yaml").write_text("tokens: []")
    refused = reload_with("old")
    assert (refused.returncode, "no tokens" in refused.stderr, accepted()) == (1, True, ["new"])


def test_a_reload_changes_providers_under_a_send_in_flight(start, peer, spare):
    bida = start(providers=[gateway(peer, hook_secret="before")])
    peer.answers(Answer(401, delay=1))
    in_flight = bida.send()
    peer.await_calls(1)

    reload(bida, providers=[gateway(spare, hook_secret="after")])
    assert bida.send(wait=20)["state"] == "sent"
    bida.await_state(in_flight, "sent")
    assert len(spare.calls) == 2 and bida.provider("main")["state"] == "up"
    bida.post("/v1/hooks/main/before", []).refused(404, "not_found")
    assert bida.post("/v1/hooks/main/after", []).status != 404


def test_a_reload_changes_where_alerts_go_and_when(start, peer, spare):
    often = {"check_every": 0.1}
    bida = start(alerts=[{"type": "slack", "url": peer.url}], alert_thresholds=often)
    destinations = [{"type": kind, "url": spare.url} for kind in ("slack", "webhook")]
    reload(bida, alerts=destinations, alert_thresholds={**often, "dead_letters": 0})

    bida.dead_letter()
    assert len(spare.await_calls(2)) == 2 and peer.calls == []


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("tokens: [", "bida.yaml:"),
        ("providers: [{type: nope}]", "type"),
        ("providers: [{type: print}]", "no tokens"),
        ("tokens: [{name: op, token: op}]", "no provider"),
    ],
)
def test_bad_settings_leave_the_old_ones_in_force(start_on, new_store, peer, text, complaint):
    bida = start_on(new_store("sqlite"), tokens=[token("op")], providers=[gateway(peer)])
    client = bida.client("op")
    assert re.search(f"error .*the old ones are still in use: .*{complaint}", reload(bida, text))
    assert client.send(wait=20)["provider"] == "main" and client.metric("bida_reload_failed") == 1
    bida.get("/v1/status").refused(401, "unauthorized")

    reload(bida)
    assert client.metric("bida_reload_failed") == 0


@pytest.mark.across_features
def test_promtool_passes_the_metrics_and_each_is_documented(start, peer, tmp_path):
    bida = start(
        options=["--daily-backup", tmp_path / "backups"],
        providers=[{"type": "http", "url": peer.url, "hook_secret": "s"}],
        messages={"budgets": [{"max": 1, "per": "day"}]},
        queues=[{"name": "pushed", "url": peer.url}],
        collectors=[{"name": "c", "sink": {"queue": "groups"}}],
        sources=[{"type": "outbox", "url": f"sqlite:{tmp_path}/missing.db"}],
    )
    bida.send(to=PHONE, wait=20)
    bida.send(channel="webhook", to="http://127.0.0.1/", fallback=[{"to": PHONE}], wait=20)
    bida.template("sale", text="Sale")
    Campaign(bida)
    bida.post("/v1/verifications", {"to": PHONE, "ip": "::1"}).expect(201)
    bida.post("/v1/hooks/http/s", [{"from": PHONE, "text": "hi"}, {}]).expect(200)
    bida.batch([1], "b")
    bida.call("PUT", "/v1/schedules/s", {"every": "1h", "queue": "q"}).expect(201)
    bida.dead_letter()
    bida.post("/v1/queues/q/pause").expect(200)
    Parcel(bida, carrier="sf").register().scan(999)
    Packet(bida).win("a")
    audit(bida)

    text = bida.get("/metrics").raw.decode()
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)
    families = set(re.findall(r"^# TYPE (\w+)", text, re.M))
    assert families == set(re.findall(r"^(bida_\w+)", text, re.M))
    if bida.settings["store"].startswith("sqlite"):
        documented = re.findall(r"`(bida_\w+)`", (ROOT / "docs/monitoring.md").read_text())
        assert families == set(documented)
        assert set(re.findall(r"\bbida_\w+", RULES.read_text() + DASHBOARD.read_text())) <= families
    assert bida.metric('bida_batches{tenant="default",state="running"}') == 1


def test_promtool_passes_the_rules():
    assert "SUCCESS" in run(["promtool", "check", "rules", RULES]).stdout


def test_promtool_passes_the_queries_of_the_dashboard(tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [
        {"record": f"query{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(queries)
    ]
    (tmp_path / "rules.yaml").write_text(
        yaml.safe_dump({"groups": [{"name": "x", "rules": rules}]})
    )

    checked = run(["promtool", "check", "rules", tmp_path / "rules.yaml"])
    assert len(queries) > 12 and f"SUCCESS: {len(queries)} rules" in checked.stdout


def test_queues_past_the_limit_share_one_series(bida):
    for number in range(203):
        bida.put(queue=f"q{number:03}")
    bida.send(delay=100)

    lines = bida.get("/metrics").raw.decode()
    waiting = dict(re.findall(r'^bida_jobs{.*queue="(.*)",state="waiting"} (\d+)', lines, re.M))
    assert (len(waiting), waiting["@other"], waiting["@sms"]) == (202, "3", "1")
    assert "q200" not in lines
