"""E-mail, against a real SMTP server."""
import time

import pytest

from support.mail import LOGIN, TO, send
from support.messages import ONCE, QUICK, alert_types, await_ends, classes, gateway, providers
from support.waiting import until

pytestmark = pytest.mark.one_store


@pytest.mark.each_store
@pytest.mark.parametrize("tls", [None, "starttls", "smtps"])
def test_an_email_arrives_intact(start_mail, mailbox, tls):
    subject = "您的订单已发货 😀 =?x?= " * 8 + "end"
    text = "第一行\n.\n.dot\r\nFrom me  \n" + "长" * 5000
    html = "<p>" + "é" * 100_000 + "</p>"
    bida = start_mail(tls, {"reply_to": "help@shop.example"})
    message = send(bida, text, to=" Li@Example.COM", subject=subject, html=html)

    assert (message["state"], message["to"]) == ("sent", TO), message["error"]
    [mail] = mailbox.mails
    assert (mail.envelope.mail_from, mail.envelope.rcpt_tos) == ("a@shop.example", [TO])
    assert (mail["From"], mail["To"], mail["Subject"]) == ("必达 <a@shop.example>", TO, subject)
    assert (mail["Reply-To"], mail.get_content_type()) == (
        "help@shop.example",
        "multipart/alternative",
    )
    assert [part.get_content() for part in mail.iter_parts()] == [text, html]
    assert mail["Date"].datetime and message["id"] in mail["Message-ID"]
    assert max(map(len, mail.envelope.content.splitlines())) < 100  # SMTP's limit is 998
    assert (mail.is_encrypted, bool(mail.is_authenticated)) == (tls is not None,) * 2


def test_a_line_break_in_a_subject_and_markup_in_a_parameter_stay_text(start_mail, mailbox):
    bida = start_mail()
    bida.template("t", subject="For {{name}}", text="{{name}} {{x}}", html="<i>{{name}}</i>")
    name = '<b>{{x}}"\r\nBcc: other@example.com'
    send(bida, None, subject=None, template="t", params={"name": name, "x": 1})

    [mail] = mailbox.mails
    assert (mail["Bcc"], mail.envelope.rcpt_tos) == (None, [TO])
    assert mail["Subject"].split() == ["For", *name.split()]
    assert [part.get_content() for part in mail.iter_parts()] == [
        f"{name} 1",
        "<i>&lt;b&gt;{{x}}&quot;\r\nBcc: other@example.com</i>",
    ]


def test_an_email_may_have_only_text_or_only_html(start_mail, mailbox):
    bida = start_mail()
    send(bida, "plain")
    send(bida, None, html="<p>rich</p>")

    bodies = [mail.get_body() for mail in mailbox.mails]
    assert [(body.get_content_type(), body.get_content()) for body in bodies] == [
        ("text/plain", "plain"),
        ("text/html", "<p>rich</p>"),
    ]


@pytest.mark.parametrize("tls, provider", [(None, LOGIN), ("starttls", {"ca_file": None})])
def test_nothing_is_sent_without_the_tls_that_was_asked_for(start_mail, mailbox, tls, provider):
    bida = start_mail(tls, {"starttls": True, **provider})
    message = send(bida, wait=0)

    assert (until(lambda: bida.message(message)["class"]), mailbox.mails) == ("transient", [])


def test_a_wrong_password_pauses_the_provider(start_mail):
    bida = start_mail("starttls", {"password": "wrong-password"})
    send(bida, wait=0)

    [alert] = until(lambda: bida.items("/v1/alerts"))
    assert "535" in alert["detail"] and "wrong-password" not in bida.log


def test_refusals_are_sorted_and_only_a_bad_address_is_suppressed(start_mail, mailbox):
    bida = start_mail(retry=ONCE)
    cases = {
        "later@example.com": ("451 4.3.0 try later", "transient"),
        "nobody@example.com": ("550 5.1.1 <nobody@example.com> is unknown", "invalid_recipient"),
        "policy@example.com": ("550 5.7.1 blocked", "permanent"),
        "full@example.com": ("550 5.2.2 Mailbox full", "permanent"),
        "vague@example.com": ("550 no", "permanent"),
    }
    for to, (reply, error_class) in cases.items():
        mailbox.refusals[to] = reply
        message = send(bida, to=to, wait=0)
        assert until(lambda: bida.message(message)["class"]) == error_class

    assert [entry["to"] for entry in bida.items("/v1/suppressions")] == ["nobody@example.com"]
    assert "nobody@" not in bida.log
    mailbox.data_reply = "554 5.7.1 looks like spam"
    assert send(bida)["state"] == "held"


def test_silence_after_the_data_is_unknown_and_a_copy_has_the_same_id(start_mail, mailbox):
    mailbox.data_reply = None
    message = send(start_mail(provider={"timeout": 1}, retry={**QUICK, "max_attempts": 2}))

    assert classes(message) == ["unknown", "unknown"]
    assert len({mail["Message-ID"] for mail in mailbox.mails}) == 1


def test_a_mail_server_that_hangs_holds_up_neither_texts_nor_a_stop(start_mail, mailbox, peer):
    mailbox.data_reply = None
    bida = start_mail(provider={"timeout": "5m"}, others=[gateway("sms", peer)])
    message = send(bida, on_unknown="hold", wait=0)
    until(lambda: mailbox.mails)

    assert bida.send(wait=20)["state"] == "sent"
    bida.restart()
    assert bida.settled_message(message)["state"] == "unknown"


@pytest.mark.each_store
def test_a_codes_html_is_erased_too(start_mail, store):
    message = send(start_mail(), None, html="482913" + " " * 9000, subject="482913", kind="code")

    assert (message["state"], message["subject"], message["html_size"]) == ("sent", None, 0)
    assert store.sql("SELECT COUNT(*) FROM bida_payloads") == [(0,)]


def test_what_cannot_be_an_email_is_refused(bida):
    good = {"channel": "email", "to": TO, "subject": "Hi", "text": "a"}
    for change, field in [
        ({"to": "a@example.com, b@example.com"}, "/to"),
        ({"to": "a@example.com>\r\nRCPT TO:<b@example.com"}, "/to"),
        ({"subject": None}, "/subject"),
        ({"text": None}, "/text"),
        ({"channel": "sms"}, "/to"),
    ]:
        assert (
            bida.post("/v1/messages", {**good, **change}).refused(400, "invalid")["field"] == field
        )


@pytest.mark.parametrize(
    "reply",
    [
        "504 5.5.2 <vm>: Helo command rejected: need fully-qualified hostname",
        "550 5.1.0 <a@shop.example>: Sender address rejected: User unknown",
        "550 SMTP AUTH is required",
        "550 5.4.5 Daily sending quota exceeded",
    ],
)
def test_the_senders_fault_at_the_recipient_pauses_the_provider(start_mail, mailbox, reply):
    bida = start_mail()
    mailbox.refusals[TO] = reply
    message = send(bida, wait=0)

    until(lambda: bida.provider("smtp")["state"] == "paused")
    assert (bida.message(message)["state"], bida.items("/v1/suppressions")) == ("queued", [])


@pytest.mark.parametrize(
    "reply", ["550 5.4.5 Daily sending quota exceeded", "554 5.2.252 SendAsDenied; not allowed"]
)
def test_the_senders_fault_after_the_mail_pauses_the_provider(start_mail, mailbox, reply):
    bida = start_mail()
    mailbox.data_reply = reply
    message = send(bida, wait=0)

    until(lambda: bida.provider("smtp")["state"] == "paused")
    assert bida.message(message)["state"] == "queued"


def post_mails(bida, total):
    mails = [
        {"channel": "email", "to": f"u{n}@example.com", "subject": "Hi", "text": "x" * (n + 1)}
        for n in range(total)
    ]
    return bida.post("/v1/messages", mails).expect(201)["items"]


def test_greylisting_spends_no_attempt(start_mail, mailbox):
    bida = start_mail(provider={"breaker": {"rest": 0.1}}, retry=QUICK)
    mailbox.refusals[TO] = "450 4.2.0 greylisted"
    message = send(bida, wait=0)
    until(lambda: len(bida.message(message)["attempts"]) > 4)

    assert send(bida, to="other@example.com")["state"] == "sent"
    mailbox.refusals.clear()
    assert bida.settled_message(message)["state"] == "sent"


def test_a_relay_that_takes_a_few_mails_a_second_gets_them_all(start_mail, mailbox):
    taken_at = [0]

    def take_one_in_50_ms():
        if time.monotonic() - taken_at[-1] < 0.05:
            return "450 4.7.1 slow down"
        taken_at.append(time.monotonic())
        return "250 OK"

    mailbox.recipient_reply = take_one_in_50_ms
    bida = start_mail(provider={"breaker": {"rest": 0.1}}, retry=QUICK)
    post_mails(bida, 30)

    assert (await_ends(bida, 60), len(mailbox.mails)) == ({"sent": 30}, 30)


@pytest.mark.parametrize("reply", ["554 sender is not verified", "554 5.0.0 rule 4711"])
def test_a_relay_that_refuses_every_mail_is_paused_and_a_spare_takes_over(
    start_mail, mailbox, reply
):
    bida = start_mail(others=[{"type": "print", "channel": "email"}])
    mailbox.data_reply = reply
    mails = post_mails(bida, 30)

    assert (await_ends(bida), alert_types(bida)) == ({"sent": 30}, ["provider_paused"])
    assert providers(bida.message(mails[0])) == ["smtp", "print"]


@pytest.mark.parametrize("reply", ["550 Ip frequency limited", "550 Too many attempts"])
def test_qq_mails_throttle_is_waited_out(start_mail, mailbox, reply):
    bida = start_mail()
    mailbox.data_reply = reply
    message = send(bida, wait=0)
    until(lambda: bida.provider("smtp")["state"] == "throttled")

    mailbox.data_reply = "250 OK"
    assert bida.settled_message(message)["state"] == "sent"


def test_qq_mails_unknown_mailbox_after_the_data_is_an_invalid_recipient(start_mail, mailbox):
    mailbox.data_reply = "550 The recipient may contain a non-existent account"

    assert send(start_mail())["class"] == "invalid_recipient"


@pytest.mark.parametrize("reply", ["554 5.7.1 Relay access denied", "554 5.7.1 listed at an RBL"])
def test_a_relay_that_refuses_every_recipient_is_paused(start_mail, mailbox, reply):
    bida = start_mail(others=[{"type": "print", "channel": "email"}])
    mailbox.recipient_reply = lambda: reply
    post_mails(bida, 30)

    assert (await_ends(bida), alert_types(bida)) == ({"sent": 30}, ["provider_paused"])


def test_one_address_that_wants_a_login_does_not_pause_the_provider(start_mail, mailbox):
    mailbox.refusals[
        TO
    ] = f"550 5.7.133 <{TO}>: Recipient address rejected: authentication required"
    bida = start_mail()

    assert (send(bida)["class"], bida.provider("smtp")["state"]) == ("permanent", "up")


def test_a_login_code_goes_by_mail(start_mail, mailbox):
    bida = start_mail(messages={"default_country": "+44"})
    bida.post("/v1/verifications", {"channel": "email", "to": TO, "ip": "::1"}).expect(201)
    [mail] = until(lambda: mailbox.mails)
    code = mail.get_body().get_content().removeprefix("Your code is ")[:6]

    assert mail["Subject"] == "Your code"
    bida.post("/v1/verifications/check", {"to": TO.upper(), "code": code}).expect(200)
