"""Unsubscribing with one click."""
import re

import pytest

from support.mail import TO, send
from support.messages import gateway
from support.server import PHONE

PUBLIC_URL = "https://t.shop.example"
ONE_CLICK = b"List-Unsubscribe=One-Click"
PROMOTION = {"channel": "email", "to": TO, "subject": "s", "text": "t", "kind": "promotion"}


def link_of(mail):
    return re.fullmatch(f"<{PUBLIC_URL}(/u/[0-9A-Za-z]+)>", mail["List-Unsubscribe"])[1]


def test_a_get_does_nothing_a_post_stops_promotions_and_a_changed_link_is_unknown(
    start_mail, mailbox
):
    events = [{"queue": "e", "types": ["recipient.unsubscribed"]}]
    bida = start_mail(public_url=PUBLIC_URL + "/", events=events, page_rate=1)
    send(bida, kind="promotion")
    send(bida)
    promotion, notice = mailbox.mails
    link = link_of(promotion)
    assert promotion["List-Unsubscribe-Post"] == ONE_CLICK.decode()
    assert "List-Unsubscribe" not in notice

    bida.restart()
    page = bida.get(link)
    assert (page.status, b"<button>" in page.raw, TO.encode() in page.raw) == (200, True, False)
    for at in range(len("/u/"), len(link)):
        changed = link[:at] + ("0" if link[at] != "0" else "1") + link[at + 1 :]
        assert bida.post(changed, ONE_CLICK).status == 404
    assert bida.get(link.replace("/u/", "/t/")).status == 404
    assert bida.items("/v1/suppressions") == []

    for body in [ONE_CLICK, b"--x\r\nContent-Disposition: form-data", b""]:
        assert bida.post(link, body).status == 200
    bida.post("/v1/messages", PROMOTION).refused(409, "suppressed")
    assert send(bida)["state"] == "sent"
    [event] = bida.lease("e", max=5)
    assert event["payload"]["data"]["to"] == TO


@pytest.mark.one_store
def test_a_link_is_for_its_own_tenant_and_outlives_its_message(start_mail, mailbox):
    tokens = [{"name": n, "token": n, "role": "admin", "tenant": n} for n in ("default", "other")]
    bida = start_mail(public_url=PUBLIC_URL, tokens=tokens)
    ours, theirs = bida.client("default"), bida.client("other")
    send(theirs, kind="promotion", headers={"List-Unsubscribe": "<mailto:a@shop.example>"})
    theirs.call("DELETE", f"/v1/recipients/{TO}", {}).expect(200)

    assert len(mailbox.mails[0].get_all("List-Unsubscribe")) == 1
    assert bida.post(link_of(mailbox.mails[0]), ONE_CLICK).status == 200
    assert [len(client.items("/v1/suppressions")) for client in (ours, theirs)] == [0, 1]


@pytest.mark.one_store
def test_a_promotions_template_has_the_link(start, peer):
    bida = start(providers=[gateway("main", peer)])
    bida.template("sale", text="Sale! Stop: {{unsubscribe_url}}")
    fields = {"to": PHONE, "template": "sale", "kind": "promotion", "wait": 20}
    assert "public_url" in bida.post("/v1/messages", fields).refused(400, "invalid")["detail"]

    bida.restart(public_url=PUBLIC_URL)
    bida.post("/v1/messages", {**fields, "kind": "notice"}).refused(400, "invalid")
    link = bida.post("/v1/messages", fields).expect(201)["text"].split(PUBLIC_URL)[1]
    assert (len(link), bida.post(link).status) == (len("/u/") + 33, 200)
    assert bida.items("/v1/suppressions")[0]["to"] == f"+86{PHONE}"
    own = bida.send("Stop: {{unsubscribe_url}}", "13900139000", kind="promotion")
    assert own["text"].startswith(f"Stop: {PUBLIC_URL}/u/")
