import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import pytest

from support.campaigns import CLEAN, EXPECTED, Campaign, long_list, rows_of_workbook
from support.messages import alert_types, gateway, refusal
from support.packets import audit
from support.peer import Answer
from support.server import PHONE
from support.waiting import until

FORMULA = '=HYPERLINK("http://example.com")'


@pytest.fixture
def shop(start_sms):
    bida = start_sms({"price_per_1000": 4500})
    bida.template("sale", text="Hi {{name}}")
    return bida


def in_hours(hours):
    return (datetime.now(timezone.utc) + timedelta(hours=hours)).isoformat()


def suppress(bida, to):
    bida.call("PUT", f"/v1/suppressions/{to}", {"scope": "promotion"}).expect(201)


def stored_recipients(store):
    return Counter(to for (to,) in store.sql("SELECT recipient FROM bida_messages"))


def test_a_list_is_checked_tested_sent_and_reported(shop, peer):
    suppress(shop, "13700137000")
    rows = "13700137000,Out\n1380013,Short\n13800138000,张三\n13600136000,Late\n13500135000,Bad\n"
    peer.answers(lambda call: refusal("permanent") if b"Bad" in call.body else Answer())
    campaign = Campaign(shop, CLEAN + rows)

    assert campaign.preview()[:2] == EXPECTED
    left_out = {"duplicates": 1, "refused": 1, "suppressed": 1}
    assert campaign.counts() == {"rows": 7, "recipients": 4, **left_out}
    assert (campaign.made["segments"], campaign.made["cost"], peer.calls) == (4, 18, [])
    assert [(row["line"], row["outcome"]) for row in shop.items(f"{campaign.path}/left-out")] == [
        (4, "suppressed"),
        (5, "refused"),
        (6, "duplicate"),
    ]

    assert shop.metric('bida_campaigns{tenant="default",state="ready"}') == 1

    test = campaign.do("test", to="13300133000").expect(201)
    assert shop.settled_message(test)["text"] == "Hi 张三"
    suppress(shop, "13600136000")
    progress = campaign.run()["progress"]
    assert [progress[name] for name in ("sent", "failed", "skipped")] == [2, 1, 2]
    assert len(peer.calls) == 4

    outcomes = ["sent", "sent", "suppressed", "refused", "duplicate", "suppressed", "failed"]
    assert [row[2] for row in campaign.report()] == ["outcome", *outcomes]
    in_chinese = rows_of_workbook(shop.get(f"{campaign.path}/report.xlsx?lang=zh").raw)
    assert in_chinese[1][1:3] == [f"+86{PHONE}", "已发送"] and in_chinese[5][3] == "与第 2 行相同"
    assert audit(shop)["ok"]


def test_the_same_name_reaches_each_person_once(shop, peer):
    first, twin = Campaign(shop), Campaign(shop)
    first.run()
    twin.run()
    assert [row[2] for row in twin.report()[1:]] == ["already_sent"] * 2

    grown = Campaign(shop, CLEAN + "13700137000,Wang\n")
    assert grown.counts() == {"rows": 3, "recipients": 1, "already_sent": 2}
    grown.run()
    Campaign(shop, name="june").run()
    assert len(peer.calls) == 5


def test_a_scheduled_campaign_waits_and_can_be_moved(shop, peer):
    campaign = Campaign(shop)
    campaign.do("start", run_at=in_hours(-8)).refused(400, "invalid")
    assert campaign.do("start", run_at=in_hours(5)).expect(200)["state"] == "scheduled"
    shop.call("DELETE", campaign.path).refused(409, "wrong_state")
    shop.restart()
    assert campaign.do("pause").expect(200)["state"] == "paused"
    assert campaign.do("resume").expect(200)["state"] == "scheduled"
    assert shop.items("/v1/messages") == []

    moved_at = time.time()
    campaign.do("start", run_at=in_hours(1 / 3600)).expect(200)
    campaign.await_state("finished")
    assert [call.at >= moved_at + 0.99 for call in peer.calls] == [True, True]
    campaign.do("start", run_at=in_hours(5)).refused(409, "wrong_state")
    shop.call("DELETE", campaign.path).expect(200)
    assert shop.items("/v1/campaigns") == []


def test_a_pause_holds_what_is_stored_and_a_cancel_ends_it(shop, peer):
    shop.post("/v1/providers/main/pause").expect(200)
    paused, cancelled = Campaign(shop), Campaign(shop, long_list(3), name="other")
    for campaign, verb in (paused, "pause"), (cancelled, "cancel"):
        campaign.do("start").expect(200)
        until(lambda: campaign.seen()["progress"]["all_stored"])
        campaign.do(verb).expect(200)

    shop.post("/v1/providers/main/resume").expect(200)
    shop.send("After them", kind="promotion", wait=20)
    assert [call.json["content"] for call in peer.calls] == ["After them"]
    assert audit(shop)["ok"]

    cancelled.do("resume").refused(409, "wrong_state")
    paused.do("resume").expect(200)
    assert paused.await_state("finished")["progress"]["sent"] == 2
    assert {row[2] for row in cancelled.report()[1:]} == {"cancelled"}


@pytest.mark.one_store
def test_a_rate_spreads_the_messages(shop, peer):
    campaign = Campaign(shop, long_list(12))
    campaign.do("start", rate=5).expect(200)
    campaign.await_state("finished")
    assert peer.calls[-1].at - peer.calls[0].at > 1.5


@pytest.mark.slow
@pytest.mark.one_store
def test_a_delay_does_not_hold_a_rate_back_and_a_rate_can_be_removed(shop):
    campaign = Campaign(shop, long_list(3), delay="1h")
    assert campaign.do("start", run_at=in_hours(1), rate=0.01).json["rate"] == 0.01
    assert campaign.do("start", run_at=in_hours(2)).json["rate"] == 0.01
    assert campaign.do("start", run_at=in_hours(2), rate=0).json["rate"] is None

    slow = Campaign(shop, long_list(13), name="slow", delay="1h")
    slow.do("start", rate=1).expect(200)
    until(lambda: slow.seen()["progress"]["all_stored"], 40)


def test_messages_that_a_typo_has_held_go_out_with_the_next_run(shop, peer):
    shop.post("/v1/providers/main/pause").expect(200)
    campaign = Campaign(shop)
    campaign.do("start").expect(200)
    until(lambda: campaign.seen()["progress"]["all_stored"])
    shop.template("sale", text="Hi {{nmae}}")
    shop.post("/v1/providers/main/resume").expect(200)
    assert campaign.await_state("finished")["progress"]["failed"] == 2

    shop.template("sale", text="Hi {{name}}")
    assert Campaign(shop).run()["progress"]["sent"] == 2
    assert shop.post("/v1/messages/retry", {"class": "content"}).json["count"] == 0
    assert len(peer.calls) == 2 and audit(shop)["ok"]


def test_a_template_that_no_longer_fits_pauses_the_campaign(shop):
    campaign = Campaign(shop)
    shop.template("sale", text="Hi {{name}}, {{coupon}}")
    assert campaign.seen()["template_changed"]
    assert "coupon" in campaign.do("start").expect(400)["detail"]

    shop.template("sale", text="Bye {{name}}")
    campaign.do("start", run_at=in_hours(1 / 3600)).expect(200)
    shop.call("DELETE", "/v1/templates/sale").expect(200)
    assert campaign.await_state("paused")["code"] == "unknown_template"
    assert alert_types(shop) == ["campaign_paused"]

    shop.template("sale", text="Back {{name}}")
    campaign.do("resume").expect(200)
    assert campaign.await_state("finished")["error"] is None


@pytest.mark.slow
def test_each_recipient_gets_one_message_through_crashes(shop, store, scale):
    count = 6000 * scale
    campaign = Campaign(shop, long_list(count), delay="1h", wait=0)
    until(lambda: campaign.seen()["counts"]["rows"] > 0)
    shop.kill()
    store.sql("UPDATE bida_campaigns SET held_until = 0")
    shop.start()
    assert campaign.await_state("ready", 60)["counts"]["recipients"] == count

    campaign.do("start").expect(200)
    until(lambda: campaign.seen()["progress"]["queued"] > 0)
    shop.kill()
    shop.start()
    campaign.do("start").expect(200)
    until(lambda: campaign.seen()["progress"]["all_stored"], 120)
    recipients = stored_recipients(store)
    assert (len(recipients), max(recipients.values())) == (count, 1)


@pytest.mark.shared
def test_twins_that_are_started_on_two_nodes_store_each_recipient_once(start_nodes, store, peer):
    nodes = start_nodes(2, providers=[gateway("main", peer)])
    nodes[0].template("sale", text="Hi {{name}}")
    twins = [Campaign(node, long_list(900), delay="1h") for node in nodes]
    with ThreadPoolExecutor(4) as pool:
        assert {reply.status for reply in pool.map(lambda c: c.do("start"), twins * 2)} == {200}

    until(lambda: all(twin.seen()["progress"]["all_stored"] for twin in twins))
    recipients = stored_recipients(store)
    assert (len(recipients), max(recipients.values())) == (900, 1)


@pytest.mark.one_store
def test_a_formula_stays_text(shop, peer):
    quoted = FORMULA.replace('"', '""')
    campaign = Campaign(shop, f'phone,name\n{PHONE},"{quoted}"\n')
    campaign.run()

    assert peer.calls[0].json["content"] == f"Hi {FORMULA}"
    assert campaign.report()[1][-1] == f"'{FORMULA}"
    assert rows_of_workbook(shop.get(f"{campaign.path}/report.xlsx").raw)[1][-1] == FORMULA


@pytest.mark.one_store
def test_a_refusal_says_what_to_choose(shop):
    contents = "手机,电话,姓名\n13800138000,13900139000,张三\n".encode("gbk")
    assert Campaign(shop, contents).made["code"] == "not_utf8"

    unclear = Campaign(shop, contents, encoding="gbk")
    assert (unclear.made["state"], unclear.made["code"]) == ("refused", "column_needed")
    assert unclear.made["layout"]["headers"] == ["手机", "电话", "姓名"]
    unclear.do("start").refused(409, "wrong_state")

    chosen = Campaign(shop, contents, encoding="gbk", column="手机", columns={"name": "姓名"})
    assert chosen.preview() == EXPECTED[:1]


def test_erasure_takes_a_person_out_of_a_list_and_its_upload(shop, peer, store):
    campaign = Campaign(shop)
    erased = shop.call("DELETE", f"/v1/recipients/{PHONE}").expect(200)

    assert erased["campaign_rows"] == 1
    shop.get(f"/v1/files/{campaign.made['options']['file']}").refused(404, "not_found")
    campaign.run()
    assert PHONE not in str(campaign.report()) and len(peer.calls) == 1
    assert audit(shop)["ok"]

    store.sql("UPDATE bida_campaign_parts SET recipients = 5")
    assert [finding["type"] for finding in audit(shop)["findings"]] == ["campaign_counts"]


def test_an_old_campaign_is_pruned_but_a_scheduled_one_is_not(shop, store):
    Campaign(shop)
    kept = Campaign(shop, name="kept")
    kept.do("start", run_at=in_hours(5)).expect(200)
    shop.stop()
    store.sql("UPDATE bida_campaigns SET ended_at = 1 WHERE ended_at > 0")
    store.sql("UPDATE bida_jobs SET run_at = 0 WHERE id = 12")
    shop.start()

    until(lambda: [seen["name"] for seen in shop.items("/v1/campaigns")] == ["kept"])
    assert list(store.sql("SELECT COUNT(*) FROM bida_campaign_parts")[0]) == [1]
