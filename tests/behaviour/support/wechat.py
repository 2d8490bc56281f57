"""A mock of WeChat's API, and its events. The cipher is the openssl program's."""
import base64
import hashlib
import itertools
import struct
import subprocess
from urllib.parse import parse_qs, urlencode, urlsplit

from .peer import Answer, Peer
from .vendors import HOOK_SECRET

APP_ID = "wxb11529c136998cb6"
APP_SECRET = "the-app-secret"
TOKEN = "pamtest"
AES_KEY = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFG"
OPENID = "oFpruAK8D-E6EfStSYonYSBZ8_4"


def error(code, text="refused rid: 1-2-3"):
    return Answer(200, {"errcode": code, "errmsg": text})


class WeChat(Peer):
    """`refuse` gets each message whose token is right, and may give an answer of its own."""

    def __init__(self):
        super().__init__()
        self.base = self.url.removesuffix("/in")
        self.token_number = 1
        self.logins = 0
        self.login_answer = None
        self.refuse = lambda message: None
        self.taken = []
        self.ids = itertools.count(4611686018427387905)  # more digits than a double keeps
        self.answers(self.answer)

    @property
    def access_token(self):
        return f"{self.token_number}_ACCESS+TOKEN/" + "x" * 600

    def provider(self, kind="wechat", **settings):
        account = {"app_id": APP_ID, "app_secret": APP_SECRET, "url": self.base}
        return {"name": "wx", "type": kind, **account, **settings}

    def answer(self, call):
        url = urlsplit(call.path)
        if url.path == "/cgi-bin/stable_token":
            return self.log_in(call.json)

        if parse_qs(url.query).get("access_token") != [self.access_token]:
            return error(40001, f"invalid credential {url.query}")
        assert url.path in ("/cgi-bin/message/template/send", "/cgi-bin/message/subscribe/send")
        if refusal := self.refuse(call.json):
            return refusal
        self.taken.append({**call.json, "path": url.path, "msgid": next(self.ids)})
        return Answer(200, {"errcode": 0, "errmsg": "ok", "msgid": self.taken[-1]["msgid"]})

    def log_in(self, body):
        self.logins += 1
        if self.login_answer is not None:
            return self.login_answer
        if body != {"grant_type": "client_credential", "appid": APP_ID, "secret": APP_SECRET}:
            return error(40125, f"invalid appsecret {body.get('secret')}")
        return Answer(200, {"access_token": self.access_token, "expires_in": 7200})


def add_template(bida, name="shipped", **fields):
    data = {"thing1": "{{item}}", "character_string2": "#{{order}}"}
    wording = {"text": "{{item}} has shipped", "providers": {"wx": {"id": "TPL-1", "data": data}}}
    bida.template(name, **{**wording, **fields})


def message_fields(**fields):
    wording = {"template": "shipped", "params": {"item": "茶具", "order": 1042}}
    return {"channel": "wechat", "to": OPENID, **wording, **fields}


def send(bida, **fields):
    return bida.post("/v1/messages", message_fields(**fields)).expect(201)


def sign(*parts):
    return hashlib.sha1("".join(sorted(parts)).encode()).hexdigest()


def encrypt(text, app_id=APP_ID):
    key = base64.b64decode(AES_KEY + "=")
    plain = b"r" * 16 + struct.pack(">I", len(text.encode())) + text.encode() + app_id.encode()
    padding = 32 - len(plain) % 32
    command = ["openssl", "aes-256-cbc", "-nopad", "-K", key.hex(), "-iv", key[:16].hex()]
    cipher = subprocess.check_output(command, input=plain + bytes([padding]) * padding)
    return base64.b64encode(cipher).decode()


def event(name, inner):
    head = f"<FromUserName><![CDATA[{OPENID}]]></FromUserName><MsgType><![CDATA[event]]></MsgType>"
    return f"<xml>\n{head}<Event><![CDATA[{name}]]></Event>{inner}</xml>"


def job_finished(msgid, status):
    inner = f"<MsgID>{msgid}</MsgID><Status><![CDATA[{status}]]></Status>"
    return event("TEMPLATESENDJOBFINISH", inner)


def push_event(bida, body, is_encrypted=False, token=TOKEN, app_id=APP_ID):
    query = {"timestamp": "1409304348", "nonce": "xxxxxx", "openid": OPENID}
    query["signature"] = sign(token, query["timestamp"], query["nonce"])
    if is_encrypted:
        cipher = encrypt(body, app_id)
        query["msg_signature"] = sign(token, query["timestamp"], query["nonce"], cipher)
        body = f"<xml><ToUserName>gh_1</ToUserName><Encrypt><![CDATA[{cipher}]]></Encrypt></xml>"
    return bida.post(f"/v1/hooks/wx/{HOOK_SECRET}?{urlencode(query)}", body.encode())
