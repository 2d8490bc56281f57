"""Files, and what an e-mail has besides its text: attachments, copies and headers."""
import base64
import hashlib
import random
from urllib.parse import quote

import pytest

from support.mail import TO, send
from support.messages import ONCE, QUICK, await_ends
from support.packets import audit
from support.waiting import until

MB = 1024 * 1024
INVOICE = '发票 2026年"第1042号" ' + "很长" * 30 + ".pdf"


def noise(size):
    return random.Random(size).randbytes(size)


def upload(bida, content, name=INVOICE):
    return bida.post(f"/v1/files?name={quote(name)}", content)


def inline(name, content, **fields):
    return {"filename": name, "content_base64": base64.b64encode(content).decode(), **fields}


def attachments_of(mail):
    return [
        (part.get_filename(), part.get_content_type(), part.get_payload(decode=True))
        for part in mail.iter_attachments()
    ]


def stored_bytes(store):
    [(size,)] = store.sql("SELECT COALESCE(SUM(LENGTH(content)), 0) FROM bida_file_chunks")
    return size


def test_attachments_and_their_names_are_read_back(start_mail, mailbox):
    bida = start_mail()
    content = noise(MB + 300_001)
    file = upload(bida, content).expect(201)
    assert (file["size"], file["name"]) == (len(content), INVOICE)
    assert upload(bida, content).expect(200)["id"] == file["id"]

    attachments = [
        {"file": file["id"]},
        inline("C:\\exports\\orders.CSV", b"a,b\r\n.\r\n"),
        inline("empty", b""),
        inline("logo.png", b"\x89PNG", content_id="logo@shop"),
    ]
    message = send(bida, html='<img src="cid:logo@shop">', attachments=attachments)
    assert message["state"] == "sent", message["error"]
    assert [entry["size"] for entry in message["attachments"]] == [len(content), 8, 0, 4]

    [mail] = mailbox.mails
    assert attachments_of(mail) == [
        (INVOICE, "application/pdf", content),
        ("orders.CSV", "text/csv", b"a,b\r\n.\r\n"),
        ("empty", "application/octet-stream", b""),
    ]
    types = [part.get_content_type().split("/")[1] for part in mail.walk()]
    assert types[:6] == ["mixed", "related", "alternative", "plain", "html", "png"]
    assert list(mail.walk())[5]["Content-ID"] == "<logo@shop>"
    assert not any(part.defects for part in mail.walk())
    assert mail.envelope.content.isascii() and max(map(len, mail.envelope.content.split())) < 998


@pytest.mark.slow
@pytest.mark.one_store
def test_an_invoice_for_many_people_is_stored_once_and_memory_stays_flat(
    start_mail, mailbox, store, scale
):
    """`make torture` sends it to a thousand."""
    digests = []

    async def keep_digest(server, session, envelope):
        digests.append(hashlib.sha256(envelope.content[-MB:].split(b"\r\n--")[0]).digest())
        return "250 OK"

    mailbox.handle_DATA = keep_digest
    bida = start_mail(provider={"timeout": 120})
    file = upload(bida, noise(5 * MB)).expect(201)
    fields = {
        "channel": "email",
        "subject": "s",
        "text": "t",
        "attachments": [{"file": file["id"]}],
    }

    def send_to(count):
        many = [{"to": f"{number}@example.com", **fields} for number in range(count)]
        bida.post("/v1/messages", many).expect(201)
        return await_ends(bida, 1500)

    send_to(8)
    peak_mb = bida.peak_memory_mb()
    count = 10 * scale**2
    assert send_to(count) == {"sent": count + 8}
    assert bida.peak_memory_mb() < peak_mb + 25
    assert (len(set(digests)), stored_bytes(store)) == (1, 5 * MB)


def test_a_file_lasts_as_long_as_its_messages(start_mail, store):
    bida = start_mail(retention=0.4)
    attached = [inline("a.pdf", noise(300_000))]
    waiting = send(bida, attachments=attached, delay="1h", wait=0)
    sent = send(bida, attachments=attached)
    path = f"/v1/files/{sent['attachments'][0]['file']}"
    until(lambda: bida.get(f"/v1/messages/{sent['id']}").status == 404)

    assert (bida.get(path).json["uses"], stored_bytes(store)) == (1, 300_000)
    bida.call("DELETE", path).refused(409, "in_use")
    assert bida.metric('bida_file_bytes{tenant="default"}') == 300_000

    unused = upload(bida, b"kept for a day").expect(201)
    bida.post(f"/v1/messages/{waiting['id']}/cancel").expect(200)
    until(lambda: bida.get(path).status == 404)
    assert bida.call("DELETE", f"/v1/files/{unused['id']}").expect(200)["expires_at"]
    assert (stored_bytes(store), bida.metric('bida_file_bytes{tenant="default"}')) == (0, 0)


def test_an_erasure_takes_the_files_that_only_that_person_has(start_mail, store):
    bida = start_mail()
    own = upload(bida, b"his invoice").expect(201)
    terms = inline("terms.txt", b"terms")
    send(bida, attachments=[{"file": own["id"]}, terms])
    other = send(bida, to="wang@example.com", cc=[TO, "a@example.com"], attachments=[terms])
    bida.call("DELETE", f"/v1/recipients/{TO}", {}).expect(200)

    assert stored_bytes(store) == len(b"terms")
    assert bida.message(other)["cc"] == [{"address": "a@example.com", "name": None}]


@pytest.mark.one_store
def test_a_damaged_file_is_found_and_never_sent_in_part(start_mail, mailbox, store):
    bida = start_mail()
    file = upload(bida, noise(600_000)).expect(201)
    store.sql("DELETE FROM bida_file_chunks WHERE part = 1")
    message = send(bida, attachments=[{"file": file["id"]}], retry=ONCE)

    assert (message["state"], message["class"], mailbox.mails) == ("failed", "transient", [])
    assert [finding["type"] for finding in audit(bida)["findings"]] == ["file_damaged"]


@pytest.mark.one_store
def test_bad_files_and_attachments_are_refused_with_their_cause(start_mail, store):
    bida = start_mail(limits={"body": "64KB", "file": "17MB"})
    large = {"file": upload(bida, bytes(17 * MB)).expect(201)["id"]}
    nameless = {"file": bida.post("/v1/files", b"x").expect(201)["id"]}
    assert "file is larger" in upload(bida, bytes(17 * MB + 1)).refused(413, "too_large")["detail"]
    upload(bida, b"").refused(400, "invalid")
    upload(bida, b"x", "a\nb").refused(400, "invalid")

    fields = {"channel": "email", "to": TO, "subject": "s", "text": "t"}
    for bad, status, field in [
        ({"attachments": [inline("a", b"x"), {"file": "0" * 32}]}, 400, "/attachments/1/file"),
        ({"attachments": [nameless]}, 400, "/attachments/0/file"),
        ({"attachments": [{"filename": "a"}]}, 400, "/attachments/0/content_base64"),
        ({"attachments": [{"filename": "a", "content_base64": "#"}]}, 400, "/content_base64"),
        ({"attachments": [inline("a", b"x", content_type="a\r\nb")]}, 400, "/content_type"),
        ({"attachments": [large, large]}, 413, "/attachments"),
        ({"attachments": [large], "channel": "inbox", "to": "7"}, 400, "/attachments"),
        ({"cc": "a@example.com, b@example.com"}, 400, "/cc"),
        ({"cc": "A <a@example.com>, B <b@example.com>"}, 400, "/cc"),
        ({"bcc": [f"{number}@example.com" for number in range(101)]}, 400, "/bcc"),
        ({"bcc": "a@example.com", "kind": "promotion"}, 400, "/bcc"),
        ({"headers": {"BCC": "a@example.com"}}, 400, "/headers"),
        ({"headers": {"X-A: 1\r\nB": "2"}}, 400, "/headers"),
    ]:
        assert bida.post("/v1/messages", {**fields, **bad}).expect(status)["field"].endswith(field)

    problem = bida.post("/v1/messages", {**fields, "from": "ceo@bank.example"}).expect(409)
    assert "@shop.example" in problem["detail"]
    assert (bida.items("/v1/messages"), stored_bytes(store)) == ([], 17 * MB + 1)


@pytest.mark.one_store
def test_copies_names_and_headers_arrive(start_mail, mailbox):
    bida = start_mail(provider={"reply_to": "help@shop.example"})
    send(
        bida,
        to_name="李, 先生",
        other_to=["b@example.com"],
        cc=['"Wang, W." <Wang@Example.com>', TO],
        bcc={"address": "secret@example.com", "name": "S"},
        reply_to="客服 <kf@shop.example>",
        headers={
            "X-Order": "1042\r\nBcc: x@example.com",
            "X-Note": "加急",
            "X-Ask": "张 <z@x.example>",
        },
        **{"from": "Bills <bills@shop.example>"},
    )

    [mail] = mailbox.mails
    assert mail.envelope.mail_from == "a@shop.example"
    assert mail.envelope.rcpt_tos == [TO, "b@example.com", "wang@example.com", "secret@example.com"]
    assert (mail["From"], mail["Reply-To"]) == (
        "Bills <bills@shop.example>",
        "客服 <kf@shop.example>",
    )
    assert mail["To"] == f'"李, 先生" <{TO}>, b@example.com'
    assert mail["Cc"] == f'"Wang, W." <wang@example.com>, {TO}'
    assert (mail["X-Order"], mail["X-Note"]) == ("1042  Bcc: x@example.com", "加急")
    assert b"<z@x.example>" in mail.envelope.content
    assert b"secret@" not in mail.envelope.content and "Bcc" not in mail


@pytest.mark.one_store
def test_a_copy_that_cannot_go_stops_nobody_else_and_is_noted(start_mail, mailbox):
    bida = start_mail()
    bida.call("PUT", "/v1/suppressions/banned@example.com", {}).expect(201)
    mailbox.refusals["gone@example.com"] = "550 5.1.1 user unknown"
    copies = ["banned@example.com", "gone@example.com", "wang@example.com"]
    message = send(bida, cc=copies)

    assert (message["state"], mailbox.mails[0].envelope.rcpt_tos) == ("sent", [TO, copies[2]])
    assert [
        (action["action"], action["reason"]) for action in bida.message(message)["actions"]
    ] == [
        ("skip_copy", "b*****@example.com is suppressed"),
        ("skip_copy", "g***@example.com: 550 5.1.1 user unknown"),
    ]

    assert send(bida, to=copies[1], cc=TO)["class"] == "invalid_recipient"
    mailbox.refusals["wang@example.com"] = "451 greylisted"
    late = send(bida, cc=["gone2@example.com", copies[2]], retry=QUICK, wait=0)
    until(lambda: bida.message(late)["error"])
    assert len(mailbox.mails) == 1

    del mailbox.refusals["wang@example.com"]
    assert (bida.settled_message(late)["state"], len(mailbox.mails)) == ("sent", 2)
