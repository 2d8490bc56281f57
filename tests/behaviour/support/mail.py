"""A real SMTP server, which parses what it gets with Python's own library."""
import asyncio
import email
import email.policy
import ssl
from contextlib import contextmanager

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from .certificate import make_certificate
from .server import free_port

TO = "li@example.com"
LOGIN = {"username": "shop", "password": "mail-password"}


class Mailbox:
    def __init__(self):
        self.mails = []
        self.refusals = {}  # by recipient
        self.recipient_reply = lambda: "250 OK"
        self.data_reply = "250 OK"  # None: it never answers

    async def handle_RCPT(self, server, session, envelope, address, options):
        reply = self.refusals.get(address) or self.recipient_reply()
        if reply.startswith("2"):
            envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        mail.envelope = envelope
        mail.is_encrypted = server.transport.get_extra_info("ssl_object") is not None
        mail.is_authenticated = session.authenticated
        self.mails.append(mail)
        return self.data_reply or await asyncio.sleep(3600)


def check_login(server, session, envelope, mechanism, login):
    given = [login.login.decode(), login.password.decode()]
    return AuthResult(success=given == list(LOGIN.values()), handled=False)


@contextmanager
def mail_server(mailbox, folder, tls=None):
    """Gives its entry of `providers`. `tls` is what it offers: None, "starttls" or "smtps"."""
    port = free_port()
    scheme = "smtps" if tls == "smtps" else "smtp"
    entry = {"type": "smtp", "url": f"{scheme}://127.0.0.1:{port}", "from": "必达 <a@shop.example>"}
    options = {"authenticator": check_login, "auth_require_tls": tls == "starttls"}
    if tls is not None:
        files = make_certificate(folder)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(files["cert"], files["key"])
        options["ssl_context" if tls == "smtps" else "tls_context"] = context
        entry.update(ca_file=files["cert"], starttls=True, **LOGIN)

    server = Controller(mailbox, "127.0.0.1", port, ready_timeout=30, **options)
    server.start()
    try:
        yield entry
    finally:
        server.stop()


def send(bida, text="Shipped", **fields):
    return bida.send(text, **{"channel": "email", "to": TO, "subject": "Hi", "wait": 20, **fields})
