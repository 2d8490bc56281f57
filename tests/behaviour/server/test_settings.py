import json
import os
import re

import pytest

from support.programs import ROOT
from support.server import run_program

TWILIO = "type: twilio, account_sid: AC1, auth_token: hunter2, from: Shop"
WRONG = [
    ("lisen: 127.0.0.1:1", ["bida.yaml:1", 'did you mean "listen"']),
    ("tokens: [{name: a, token:hunter2}]", ['a space must follow "token:"']),
    ("listen: 8740", ["listen", "HOST:PORT"]),
    ("store: oracle://scott:hunter2@db", ["store", "sqlite:"]),
    ("retention: 1M", ["retention", "30m"]),
    ("log: loud", ["debug, info, warn, error"]),
    ("retention: 1d\nretention: 2d", ["twice"]),
    (
        "queues:\n  - name: a\n  - name: b\n    concurency: 2",
        ["bida.yaml:4", "queues/1", "concurrency"],
    ),
    ("queues:\n  name: a", ["queues", '"- "']),
    ("queues: [{name: a}, {name: a}]", ["another queue"]),
    ("queues: [{name: a, url: 'shop/jobs.php'}]", ["url", "http://"]),
    ("queues: [{name: a, url: 'http://shop', secret: hunter2}]", ["whsec_", "openssl rand"]),
    ("providers: [{type: http, url: 'http://a', headers: {Key: }}]", ["headers", "no value"]),
    ("events: [{queue: a, types: [job.dead]}]", ["job.dead", "job.failed"]),
    ("providers: [{name: a, url: 'http://gateway'}]", ["type", "twilio, http"]),
    ("providers: [{type: aliyun, access_key_secret: hunter2}]", ["access_key_id", "required"]),
    (f"providers: [{{{TWILIO}, hook_secret: hunter2}}]", ["public_url", "required"]),
    (f"providers: [{{{TWILIO}, hook_secret: hunter2/}}]", ["hook_secret", "goes in a URL"]),
    ("providers: [{type: smtp, url: 'mail:25', from: a@b.c}]", ["smtp://host:587"]),
    ("providers: [{type: smtp, url: 'smtp://mail', from: Shop}]", ["shop@example.com"]),
    ("providers: [{type: webhook, allow: [intranet]}]", ["intranet", "10.1.0.0/16"]),
    ("messages: {quiet_hours: {from: '21:00', to: '8:00'}}", ["timezone", "required"]),
    ("messages: {quiet_hours: {from: 9pm, to: '8:00', timezone: UTC}}", ["21:00"]),
    ("messages: {quiet_hours: {from: '21:00', to: '8:00', timezone: Asia/Beijing}}", ["timezone"]),
    ("messages: {caps: [{max: 5}]}", ["per", "required"]),
    ("alerts: [{type: teams, url: 'http://a'}]", ["dingtalk, wecom, feishu, slack"]),
    ("providers: [{type: http}]", ["url", "required"]),
    ("providers: [{type: http, url: 'http://g', body: {a: '{{text}}'}}]", ["{{content}}"]),
    ("providers:\n  - type: http\n    body:\n      a: {{content}}", ["bida.yaml:4", "quotes"]),
    ("tokens: [{name: a, token: hunter2}, {name: b, token: hunter2}]", ['that of "a"']),
    ("tokens: [{name: a, token: hunter2, role: root}]", ["viewer, app, admin, operator"]),
    ("tokens:\n  - {name: a, token: '${BIDA_UNSET}'}", ["bida.yaml:2", "BIDA_UNSET is not set"]),
    ("tokens: [{name: a, token: '${BIDA_EMPTY}'}]", ["token", "required"]),
    ("listen: 0.0.0.0:8740", ["without tokens"]),
    ("tls: {cert: /no/such.pem, key: /no/such.key}", ["/no/such.pem"]),
    ("limits:\n\tbody: 1MB", ["bida.yaml:2", "not tabs"]),
    ("log: info\n---\ntokens: []", ["second document"]),
    ("a: &a [*a]", ["too deeply"]),
]


def check(program, tmp_path, contents):
    path = tmp_path / "bida.yaml"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return run_program(program, "check", "--config", path, env={**os.environ, "BIDA_EMPTY": ""})


@pytest.mark.parametrize("settings, words", WRONG, ids=range(len(WRONG)))
def test_a_wrong_setting_is_named_with_a_hint_and_no_secret(program, tmp_path, settings, words):
    done = check(program, tmp_path, settings)

    assert done.returncode == 1
    assert [word for word in words if word not in done.stderr] == [], done.stderr
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_as_editors_save_it(program, tmp_path, encoding):
    text = "---\r\n# 设置\r\n\r\nlog: WARN  \r\nretention: 30 Days\r\nqueues:\r\nevents: []\r\n"

    assert check(program, tmp_path, text.encode(encoding)).returncode == 0
    assert check(program, tmp_path, (text + "x: 1").encode(encoding)).returncode == 1


def test_an_empty_file_is_valid_and_a_missing_or_gbk_one_is_explained(program, tmp_path):
    assert check(program, tmp_path, "").returncode == 0
    assert "UTF-8" in check(program, tmp_path, "# 设置".encode("gbk")).stderr
    assert "No such file" in run_program(program, "check", "--config", tmp_path / "no").stderr


@pytest.mark.one_store
def test_values_come_from_the_environment_and_stay_text(start):
    token = "a:#{b}'\"${C}"
    bida = start(
        env={"SHOP_TOKEN": token, "RATE": "5"},
        tokens=[{"name": "$${literal}", "token": "${SHOP_TOKEN}", "role": "${ROLE:-viewer}"}],
        queues=[{"name": "q", "rate": "${RATE}"}],
    )
    client = bida.client(token)

    caller = client.get("/v1/status").expect(200)["caller"]
    assert caller == {"name": "${literal}", "tenant": "default", "role": "viewer"}
    assert client.get("/v1/queues/q").json["rate"] == 5
    assert token not in bida.log


def documented_settings():
    """A table's first heading is `Setting`, or says where its settings are."""
    found = []
    page = (ROOT / "docs/settings.md").read_text()
    for place, rows in re.findall(r"^\| (.*) \| Values .*\n.*\n((?:\|.*\n)+)", page, re.M):
        parts = re.findall(r"`(?:\w+: )?([\w.]+)`", place)
        prefix = "".join(f"({part})." if index else f"{part}." for index, part in enumerate(parts))
        for row in rows.replace("`", "").splitlines():
            name, values, default, meaning = (cell.strip() for cell in row.split("|")[1:-1])
            found.append((prefix + name, meaning, values, default))
    return found


@pytest.mark.across_features
def test_the_manual_has_each_setting_as_the_program_defines_it(program):
    listing = run_program(program, "check", "--list").stdout.replace("`", "")
    defined = re.findall(r"^(\S+)\n +(.*)\n +Values: (.*)\n(?: +Default: (.*))?", listing, re.M)

    assert len(defined) == listing.count("Values: ") > 100
    assert set(documented_settings()) == set(defined)


@pytest.mark.one_store
def test_a_json_log_has_one_object_a_line_with_its_pairs_as_members(start):
    bida = start(log_format="json")
    bida.put()
    bida.report("fail", bida.lease_one(), **{"class": "permanent"}).expect(200)
    bida.post("/v1/queues/q/pause", {"reason": 'say "a=b" 中 13800138000'}).expect(200)
    lines = [json.loads(line) for line in bida.log.splitlines()]

    assert all({"time", "level", "message"} <= line.keys() for line in lines)
    [failure] = [line for line in lines if line["level"] == "error"]
    assert (failure["message"], failure["queue"], failure["attempts"]) == ("job failed", "q", "1")
    assert 'say "a=b" 中 138****8000' in [line.get("reason") for line in lines]


@pytest.mark.one_store
def test_a_variable_replaces_a_setting_of_the_file(start, program):
    env = {
        "BIDA_SET_TOKENS": '[{name: site, token: "${SECRET}", role: app}]',
        "BIDA_SET_DEFAULT_COUNTRY": "",
        "SECRET": "from-a-variable",
    }
    bida = start(env=env, tokens=[{"name": "old", "token": "from-the-file", "role": "app"}])

    assert bida.client("from-a-variable").get("/v1/status").json["caller"]["name"] == "site"
    assert bida.client("from-the-file").get("/v1/status").status == 401
    assert bida.cli("health").stdout == "ok\n"
    for name, value, cause in [
        ("BIDA_SET_RETENTON", "1d", "retention"),
        ("BIDA_SET_LIMITS", "{body: much}", "limits/body"),
        ("BIDA_SET_TOKENS", "[{name: a", ":2:"),
        ("BIDA_SET_log", "warn", "capital letters"),
    ]:
        refusal = run_program(program, "check", env={name: value}).stderr
        assert name in refusal and cause in refusal
