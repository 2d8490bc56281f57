import json
import re
import time

import pytest

from support.campaigns import CLEAN, EXPECTED, Campaign, long_list
from support.waiting import seconds, until

SAVED = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": "phone;name\n13800138000;张三\n13900139000;Li, Si",
    "tabs": "name\tphone\n张三\t13800138000\nLi, Si\t13900139000\n",
    "title": "Spring sale, 2026-03-01\n,\nName\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "empty rows": "\n,,\n" + CLEAN.replace("\n", ",,\n,,\n\n"),
    "empty column": "," + CLEAN.replace("\n1", "\n,1"),
    "capitals": CLEAN.replace("phone,name", " Phone , NAME"),
    "Chinese header": CLEAN.replace("phone", "手机号"),
    "unknown header": CLEAN.replace("phone", "contact"),
    "pasted together": CLEAN + "\ufeff" + CLEAN,
    "separator after each row": "phone,name\n" + CLEAN.partition("\n")[2].replace("\n", ",\n"),
    "a name called recipient": "phone,name,Recipient\n" + CLEAN.partition("\n")[2],
    "typed numbers": CLEAN.replace("13800138000", '="138 0013 8000"').replace("139", "+86139", 1),
}

BARE = {
    "bare": "13800138000\n13900139000",
    "bare with mark": "\ufeff13800138000\r\n\r\n13900139000\r\n",
    "bare with title": "2026 客户名单\n13800138000\n13900139000\n",
    "no header": "1,13800138000,mobile\n2,13900139000,李四\n",
}


@pytest.fixture
def send(tmp_path):
    def send_list(bida, contents, *options, template="sale"):
        path = tmp_path / "list.csv"
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return bida.cli("send", "--csv", path, "--template", template, *options)

    return send_list


@pytest.fixture
def shop(start_sms):
    bida = start_sms()
    bida.template("sale", text="Hi {{name}}")
    bida.template("plain", text="Sale")
    return bida


def stored(bida, done):
    assert done.returncode == 0, done.stderr
    batch = json.loads(done.stdout)["batch"]
    return sorted(
        (item["to"], item["text"]) for item in bida.items(f"/v1/batches/{batch['id']}/items")
    )


@pytest.mark.one_store
def test_a_list_gives_the_same_recipients_however_it_was_saved(shop, send):
    for way, contents in SAVED.items():
        assert stored(shop, send(shop, contents, "--json", "--key", way)) == EXPECTED, way
    for encoding in ["gbk", "utf-16"]:
        contents = SAVED["Chinese header"].encode(encoding)
        done = send(shop, contents, "--json", "--key", encoding, "--encoding", encoding)
        assert stored(shop, done) == EXPECTED
    for way, contents in BARE.items():
        done = send(shop, contents, "--json", "--key", way, template="plain")
        assert stored(shop, done) == [(to, "Sale") for to, _ in EXPECTED], way


def test_running_it_again_sends_only_what_is_new(shop, send, peer):
    assert "2 succeeded" in send(shop, CLEAN, "--wait", "20").stdout
    shop.template("sale", text="Hi {{ name }}")
    resorted = "name\tphone\nLi, Si\t13900139000\n张三\t13800138000\n"
    assert "0 new, 2 already in" in send(shop, resorted, "--wait", "20").stdout
    assert len(shop.items("/v1/batches")) == 1

    grown = CLEAN.replace("\n", "\n13700137000,Wang\n", 1)
    assert "1 new, 2 already in" in send(shop, grown, "--wait", "20").stdout
    assert "0 new, 3 already in" in send(shop, grown, "--ttl", "1h").stdout
    assert sorted(call.json["content"] for call in peer.calls) == ["Hi Li, Si", "Hi Wang", "Hi 张三"]
    assert {message["kind"] for message in shop.items("/v1/messages")} == {"promotion"}

    assert "2 new" in send(shop, CLEAN, "--key", "june").stdout


@pytest.mark.one_store
def test_bad_rows_are_reported_by_line_and_the_rest_go(shop, send):
    rows = [
        "136001312000",
        "phone,name",
        '13800138000,"two\nlines"',
        "",
        "1380013800,short",
        "1.39E+10,rounded",
        "13700137000,",
        ",nobody",
        "13500135000,Li, Si",
        "138-0013-8000,another",
        "13400134000," + "x" * 20000,
        "13300133000,\x1b[2Jlast",
    ]
    tried = send(shop, "\n".join(rows), "--dry-run")
    assert (tried.returncode, shop.items("/v1/batches")) == (1, [])
    assert (
        re.search(r"3 +\+8613800138000 +Hi two lines", tried.stdout) and "\x1b" not in tried.stdout
    )

    done = send(shop, "\n".join(rows))
    assert (done.returncode, done.stderr) == (1, tried.stderr)
    assert "2 accepted, 0 listed twice, 8 refused" in done.stdout
    expected = {
        1: "above the header",
        6: "11 digits",
        7: "scientific",
        8: '"name" is empty',
        9: "recipient is empty",
        10: "3 cells",
        11: "line 3",
        12: "limit",
    }
    for report, (line, words) in zip(done.stderr.splitlines(), expected.items(), strict=True):
        assert report.startswith(f"line {line}: ") and words in report
    assert len(shop.items("/v1/messages")) == 2


@pytest.mark.one_store
def test_a_list_that_cannot_be_read_with_certainty_sends_nothing(shop, send):
    cases = [
        (
            (long_list(5000) + "13900139000,张三\n").encode("gbk"),
            [],
            "line 5002 is not UTF-8.*--encoding gbk",
        ),
        (CLEAN.encode("utf-16"), [], "--encoding utf-16"),
        (b"phone,name\n13800138000,\xff\xff\n", ["--encoding", "gbk"], "line 2 is not gbk"),
        (CLEAN, ["--encoding", "klingon"], "klingon is not known"),
        ("\n\n", [], "empty"),
        ("phone,name\n", [], "no row"),
        ("电话,手机,name\n1,2,3\n", [], "columns 1 and 2.*--column"),
        (CLEAN, ["--column", "mobile"], 'no column has the header "mobile"'),
        ("phone,姓名\n13800138000,a\n", [], 'needs "name".*phone, 姓名'),
        ("phone,name,Name\n13800138000,a,b\n", [], "both called"),
        ("email,name\nli@example.com,a\n", [], "--channel"),
        ('phone,name\n13800138000,"a\n13900139000,b\n', [], "line 2 has a quote"),
        (CLEAN + "name,phone\na,13700137000", [], "line 4 is a second header"),
        (CLEAN, ["Name=Li"], 'no field "Name"'),
    ]
    for contents, options, words in cases:
        done = send(shop, contents, *options)
        assert (done.returncode, bool(re.search(words, done.stderr))) == (1, True), done.stderr

    assert send(shop, CLEAN, "--dry-run", "--ttl", "banana").returncode == 2
    assert "no template" in send(shop, CLEAN, template="other").stderr
    assert "No such file" in shop.cli("send", "--csv", "/no/list.csv", "--template", "sale").stderr
    assert shop.items("/v1/batches") == []


@pytest.mark.one_store
def test_options_choose_the_column_the_channel_and_values_for_all(shop, send):
    shop.template("gift", text="{{name}}: {{coupon}}", subject="For {{name}}")
    contents = "电话,手机,User ID,name\n02088886666,13800138000,u7,Li\n"

    texts = send(shop, contents, "coupon=C1", "--column", "手机", "--json", template="gift")
    assert stored(shop, texts) == [("+8613800138000", "Li: C1")]
    notes = send(shop, contents, "coupon=C2", "--channel", "inbox", "--json", template="gift")
    assert stored(shop, notes) == [("u7", "Li: C2")]


def test_a_run_that_was_cancelled_halfway_is_completed_by_the_next(shop, send):
    contents = long_list(30)
    assert send(shop, CLEAN, "--dry-run").returncode == 0 and shop.items("/v1/campaigns") == []
    campaign = Campaign(shop, contents, delay="1h", rerun=True)
    campaign.do("start", rate=1).expect(200)
    batch = {"id": until(lambda: campaign.seen()["batch"])}

    shop.cli("batch", "cancel", batch["id"])
    campaign.await_state("cancelled")
    shop.ended_batch(batch)
    shop.retry_batch(batch).expect(200)
    assert send(shop, contents, "--delay", "1h").returncode == 0
    queued = shop.items("/v1/messages?state=queued")
    assert len(queued) == len({message["to"] for message in queued}) == 30


def test_the_order_of_the_fields_does_not_make_a_new_message(shop, send):
    shop.template("two", text="{{name}} {{a}} {{b}}")
    assert "2 new" in send(shop, CLEAN, "a=1", "b=2", template="two").stdout
    shop.template("two", text="{{b}} {{a}} {{name}}")
    assert "0 new" in send(shop, CLEAN, "b=2", "a=1", template="two").stdout


@pytest.mark.one_store
def test_no_row_is_lost_or_garbled_in_silence(shop, send):
    good = "13600136000,a,\n"
    cases = [
        (
            'phone,name,note\n13800138000,a,"vip\n13900139000,b,\n13700137000,c,27"\n',
            "sale",
            "line 2: .*quote",
        ),
        ("phone,name,note\n13800138000,Li, Ming,\n", "sale", "line 2: it has 4 cells"),
        ("phone,name,note\n13800138000,#N/A,\n", "sale", "line 2: .*formula"),
        ("phone,name,note\n13800138000,1.23457E+11,\n", "sale", "line 2: .*scientific"),
        ("phone,name\n13800138000,a,13900139000\n", "plain", "line 2: it has 3 cells"),
        ("1380013800O,a,\n", "plain", "line 1: "),
    ]
    for rows, template, words in cases:
        done = send(shop, rows + good, "--dry-run", template=template)
        assert re.match(words, done.stderr) and "1 accepted" in done.stdout, rows
    assert "line 1 is skipped as a title: Spring" in send(shop, SAVED["title"], "--dry-run").stdout


def test_a_rerun_tells_of_the_batches_that_hold_its_rows(shop, send):
    batch = json.loads(send(shop, CLEAN, "--delay", "1h", "--json").stdout)["batch"]
    shop.cli("batch", "cancel", batch["id"])

    again = send(shop, CLEAN, "--delay", "1h")
    assert (again.returncode, f"bida batch retry {batch['id']}" in again.stdout) == (1, True)
    assert (
        f"earlier batch {batch['id']} cancelled"
        in send(shop, CLEAN + "13700137000,W", "--delay", "1h").stdout
    )


def batch_of(done):
    return json.loads(done.stdout)["batch"]


def test_a_message_that_waits_goes_out_as_its_template_now_reads(shop, peer):
    shop.post("/v1/providers/main/pause").expect(200)
    for name in ["sale", "grown", "gone"]:
        shop.template(name, text="{{name}} 一折")
    wordings = [("sale", "notice"), ("sale", "code"), ("grown", "notice"), ("gone", "notice")]
    messages = [shop.send(None, template=t, kind=k, params={"name": "Li"}) for t, k in wordings]

    assert shop.template("sale", text="{{name}} 九折")["waiting"] == 1
    shop.template("grown", text="{{name}} {{coupon}}")
    shop.call("DELETE", "/v1/templates/gone").expect(200)
    shop.post("/v1/providers/main/resume").expect(200)

    reworded, _, held, _ = map(shop.settled_message, messages)
    sent = {call.json["id"]: call.json["content"] for call in peer.calls}
    assert [sent.get(message["id"]) for message in messages] == ["Li 九折", "Li 一折", None, "Li 一折"]
    assert (reworded["text"], held["state"], "coupon" in held["error"]) == ("Li 九折", "held", True)


def test_an_edit_counts_though_its_clock_lags_behind_that_of_the_post(shop, peer, store):
    shop.post("/v1/providers/main/pause").expect(200)
    message = shop.send(None, template="sale", params={"name": "Li"})
    shop.template("sale", text="Bye {{name}}")
    store.sql("UPDATE bida_templates SET updated_at = updated_at - 5000")
    shop.post("/v1/providers/main/resume").expect(200)

    assert shop.settled_message(message)["text"] == peer.calls[0].json["content"] == "Bye Li"


def test_a_correction_shows_at_once_and_outlasts_its_template(shop):
    message = shop.send(None, template="sale", params={"name": "Li"}, delay="1h")
    shop.template("sale", text="{{name}} 九折")
    assert shop.message(message)["text"] == shop.items("/v1/messages")[0]["text"] == "Li 九折"

    shop.post("/v1/messages", [{"to": "13900139000", "text": "Hi", "delay": "1h"}] * 600)
    shop.call("DELETE", "/v1/templates/sale").expect(200)
    assert shop.message(message)["text"] == "Li 九折"


def test_a_weekly_run_with_a_new_text_does_not_fall_silent(shop, send):
    assert send(shop, CLEAN, "--wait", "20").returncode == 0
    shop.template("sale", text="Hi {{name}}")
    assert send(shop, CLEAN).returncode == 0

    shop.template("sale", text="New this week, {{name}}")
    for template in ["sale", "plain"]:
        done = send(shop, CLEAN, "--key", "sale", template=template)
        assert (done.returncode, "--key" in done.stderr) == (1, True)
    assert len(shop.items("/v1/messages")) == 2


def cancel_running(shop):
    for batch in shop.items("/v1/batches?state=running"):
        shop.post(f"/v1/batches/{batch['id']}/cancel").expect(200)


def retry_cancelled(shop, **fields):
    for batch in shop.items("/v1/batches?state=cancelled"):
        shop.retry_batch(batch, **fields).expect(200, 409)


def days_ahead(shop):
    queued = shop.items("/v1/messages?state=queued")
    return {m["text"]: round((seconds(m["run_at"]) - time.time()) / 86400) for m in queued}


def test_a_cancelled_campaign_takes_a_new_delay_and_no_retry_is_early(shop, send, peer):
    def run(delay):
        return send(shop, CLEAN, "--delay", delay).returncode, list(days_ahead(shop).values())

    assert run("2d") == (0, [2, 2])
    assert run("3d") == (1, [2, 2])
    for delay, expected in [("2d", (1, [])), ("3d", (0, [3, 3])), ("3d", (1, []))]:
        cancel_running(shop)
        assert run(delay) == expected
    assert run("2d") == (0, [2, 2])

    cancel_running(shop)
    retry_cancelled(shop)
    assert (len(shop.items("/v1/messages?state=queued")), peer.calls) == (2, [])
    assert list(days_ahead(shop).values()) == [2, 2]

    cancel_running(shop)
    retry_cancelled(shop, delay=0)
    until(lambda: len(shop.items("/v1/messages?state=sent")) == 2)


def test_a_campaign_is_cancelled_corrected_and_rescheduled(shop, send):
    first = "phone,name\n13800138000,Lii\n13900139000,Wang\n13600136000,Gone\n"
    send(shop, first, "--delay", "2d")
    send(shop, first + "13700137000,Added\n", "--delay", "2d")
    last = "phone,name\n13800138000,Li\n13900139000,Wang\n13700137000,Added\n"
    assert "cancel its batch first" in send(shop, last, "--delay", "2d").stderr

    cancel_running(shop)
    assert "3 would be sent" in send(shop, last, "--delay", "3d", "--dry-run").stdout
    assert send(shop, last, "--delay", "3d").returncode == 0
    wanted = {"Hi Li": 3, "Hi Wang": 3, "Hi Added": 3}
    assert days_ahead(shop) == wanted

    retry_cancelled(shop)
    assert days_ahead(shop) == {**wanted, "Hi Gone": 2}
    assert len(shop.items("/v1/messages?state=queued")) == 4


def test_a_corrected_row_sends_no_second_text(shop, send, peer):
    send(shop, CLEAN, "--wait", "20")
    corrected = CLEAN.replace("张三", "张珊") + "13700137000,Wang\n"
    done = send(shop, corrected, "--wait", "20")

    assert done.returncode == 1 and re.fullmatch(r"line 2: .* --key\n", done.stderr)
    assert [call.json["content"] for call in peer.calls[2:]] == ["Hi Wang"]


def test_an_opt_out_is_skipped_and_a_dry_run_counts_it(shop, send):
    shop.call("PUT", "/v1/suppressions/13800138000", {"scope": "promotion"}).expect(201)

    def dry_run(contents):
        counts = json.loads(send(shop, contents, "--dry-run", "--json").stdout)
        return counts["recipients"], counts["suppressed"], counts["stored"]

    assert dry_run(CLEAN) == (2, 1, 0)
    done = send(shop, CLEAN, "--json", "--wait", "20")
    batch = batch_of(done)
    assert (done.returncode, batch["state"], batch["counts"]["skipped"]) == (0, "succeeded", 1)
    assert dry_run(CLEAN + "13700137000,Wang\n") == (3, 0, 2)
