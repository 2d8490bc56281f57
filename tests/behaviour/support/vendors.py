"""Mocks of the SMS vendors. Each checks a request's signature, and answers and pushes receipts in
its vendor's own format."""
import base64
import hashlib
import hmac
import json
import time
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from .peer import DROP, Answer, Peer
from .waiting import seconds

KEY_ID = "FAKE-KEY-ID"
SECRET = "fake-vendor-secret"
HOOK_SECRET = "a-long-enough-hook-secret"

# What a mock does with a send. Besides these, it may refuse with one of its vendor's codes.
ACCEPT = object()
LOSE_REPLY = object()  # takes the text, and hangs up
LOSE_REQUEST = object()  # hangs up without taking it


@dataclass
class Text:
    to: str
    template: str
    params: object
    reference: str
    request: dict
    vendor_id: str = ""
    delivered: object = None  # None until the carrier has reported


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def sign(key, text, digest="sha256"):
    return hmac.digest(key if isinstance(key, bytes) else key.encode(), text.encode(), digest)


class Vendor(Peer):
    def __init__(self):
        super().__init__()
        self.settings = self.settings_at(self.url.removesuffix("/in"))
        self.texts = []  # those that it has taken
        self.questions = 0
        self.plan = [ACCEPT]
        self.segments = 1  # what it bills each text as
        self.before_reply = lambda text: None
        self.answers(self.handle)

    @classmethod
    def settings_at(cls, url):
        return {"type": cls.name, "url": url, "hook_secret": HOOK_SECRET, **cls.account}

    def will(self, *plan):
        """One for each send, and the last repeats."""
        self.plan = list(plan)

    def handle(self, call):
        if not self.is_signed(call):
            return self.refuse(self.bad_signature)
        if answer := self.answer_question(call):
            self.questions += 1
            return answer

        text = self.read(call)
        with self.lock:
            step = self.plan.pop(0) if len(self.plan) > 1 else self.plan[0]
            if step in (ACCEPT, LOSE_REPLY):
                text.vendor_id = f"9000{len(self.texts)}^0"
                self.texts.append(text)

        if step in (ACCEPT, LOSE_REPLY):
            self.before_reply(text)
        if step in (LOSE_REPLY, LOSE_REQUEST):
            return DROP
        return self.accept(text) if step is ACCEPT else self.refuse(step)

    def answer_question(self, call):
        return None

    def push(self, bida, text, delivered):
        reply = bida.post(f"/v1/hooks/{self.name}/{HOOK_SECRET}", self.receipt(text, delivered))
        assert reply.expect(200) == self.receipt_reply


class Aliyun(Vendor):
    name = "aliyun"
    account = {"access_key_id": KEY_ID, "access_key_secret": SECRET, "sign_name": "测试 签名"}
    bad_signature = "SignatureDoesNotMatch"
    receipt_reply = {"code": 0, "msg": "ok"}

    @staticmethod
    def query(call):
        return dict(parse_qsl(urlsplit(call.path).query))

    def is_signed(self, call):
        headers = {name.lower(): value for name, value in call.headers.items()}
        names = sorted(n for n in headers if n in ("host", "content-type") or "x-acs-" in n)
        query = urlencode(sorted(self.query(call).items()), safe="", quote_via=quote)
        block = "".join(f"{name}:{headers[name]}\n" for name in names)
        canonical = "\n".join(["POST", "/", query, block, ";".join(names), sha256(call.body)])
        signature = sign(SECRET, f"ACS3-HMAC-SHA256\n{sha256(canonical.encode())}").hex()
        nonces = [seen.headers["x-acs-signature-nonce"] for seen in self.calls]
        return (
            headers["authorization"]
            == f"ACS3-HMAC-SHA256 Credential={KEY_ID},SignedHeaders={';'.join(names)},"
            f"Signature={signature}"
            and headers["x-acs-version"] == "2017-05-25"
            and abs(seconds(headers["x-acs-date"]) - call.at) < 900
            and nonces.count(headers["x-acs-signature-nonce"]) == 1
        )

    def read(self, call):
        assert call.headers["x-acs-action"] == "SendSms"
        query = self.query(call)
        params = json.loads(query.get("TemplateParam", "{}"))
        return Text(query["PhoneNumbers"], query["TemplateCode"], params, query["OutId"], query)

    def accept(self, text):
        return Answer(200, {"Code": "OK", "Message": "OK", "BizId": text.vendor_id})

    def refuse(self, code):
        return Answer(200 if code.startswith("is") else 400, {"Code": code, "Message": "拒绝"})

    def answer_question(self, call):
        if call.headers["x-acs-action"] != "QuerySendDetails":
            return None
        query = self.query(call)
        today = time.strftime("%Y%m%d", time.gmtime(call.at + 8 * 3600))
        found = [
            {"OutId": text.reference, "SendStatus": {None: 1, False: 2, True: 3}[text.delivered]}
            for text in self.texts
            if (text.to, today) == (query["PhoneNumber"], query["SendDate"])
        ]
        details = {"SmsSendDetailDTO": found}
        return Answer(200, {"Code": "OK", "TotalCount": len(found), "SmsSendDetailDTOs": details})

    def receipt(self, text, delivered):
        code = "DELIVERED" if delivered else "MK:0001"
        names = {"phone_number": text.to, "biz_id": text.vendor_id, "out_id": text.reference}
        return [{**names, "success": delivered, "err_code": code, "sms_size": str(self.segments)}]

    def write_back(self, bida, number, text, sequence):
        stamp = "2026-01-02 11:04:05"
        item = {"phone_number": number, "content": text, "send_time": stamp, "dest_code": "1"}
        reply = bida.post(f"/v1/hooks/aliyun/{HOOK_SECRET}", [{**item, "sequence_id": sequence}])
        assert reply.expect(200) == self.receipt_reply


class Tencent(Vendor):
    name = "tencent"
    account = {"secret_id": KEY_ID, "secret_key": SECRET, "sdk_app_id": 1400000000}
    bad_signature = "AuthFailure.SignatureFailure"
    receipt_reply = {"result": 0, "errmsg": "OK"}

    def is_signed(self, call):
        stamp = call.headers["X-TC-Timestamp"]
        scope = [time.strftime("%Y-%m-%d", time.gmtime(int(stamp))), "sms", "tc3_request"]
        block = f"content-type:{call.headers['Content-Type']}\nhost:{call.headers['Host']}\n"
        canonical = "\n".join(["POST", "/", "", block, "content-type;host", sha256(call.body)])
        lines = ["TC3-HMAC-SHA256", stamp, "/".join(scope), sha256(canonical.encode())]
        key = "TC3" + SECRET
        for part in [*scope, "\n".join(lines)]:
            key = sign(key, part)
        return (
            call.headers["Authorization"]
            == f"TC3-HMAC-SHA256 Credential={KEY_ID}/{'/'.join(scope)}, "
            f"SignedHeaders=content-type;host, Signature={key.hex()}"
            and (call.headers["X-TC-Version"], call.json["SmsSdkAppId"])
            == ("2021-01-11", "1400000000")
            and call.headers["X-TC-Region"] == "ap-guangzhou"
            and abs(int(stamp) - call.at) < 300
        )

    def read(self, call):
        assert call.headers["X-TC-Action"] == "SendSms"
        body = call.json
        [to] = body["PhoneNumberSet"]
        return Text(to, body["TemplateId"], body["TemplateParamSet"], body["SessionContext"], body)

    def accept(self, text):
        status = {"Code": "Ok", "SerialNo": text.vendor_id, "PhoneNumber": text.to}
        return Answer(200, {"Response": {"SendStatusSet": [{**status, "Fee": self.segments}]}})

    def write_back(self, bida, number, text, sequence):
        item = {"nationcode": "86", "mobile": number, "text": text, "time": 1767323045 + sequence}
        reply = bida.post(f"/v1/hooks/tencent/{HOOK_SECRET}", {**item, "sign": "测试", "extend": ""})
        assert reply.expect(200) == self.receipt_reply

    def refuse(self, code):
        error = {"Code": code, "Message": "refused"}
        if "PhoneNumber" in code or "Template" in code:
            return Answer(200, {"Response": {"SendStatusSet": [{**error, "SerialNo": ""}]}})
        return Answer(200, {"Response": {"Error": error}})

    def answer_question(self, call):
        if call.headers["X-TC-Action"] != "PullSmsSendStatusByPhoneNumber":
            return None
        found = [
            {"SerialNo": text.vendor_id, "ReportStatus": "SUCCESS" if text.delivered else "FAIL"}
            for text in self.texts
            if text.to == call.json["PhoneNumber"] and text.delivered is not None
        ]
        return Answer(200, {"Response": {"PullSmsSendStatusSet": found}})

    def receipt(self, text, delivered):
        status, code = ("SUCCESS", "DELIVRD") if delivered else ("FAIL", "MK:0001")
        return [
            {"sid": text.vendor_id, "report_status": status, "errmsg": code, "mobile": text.to[3:]}
        ]


class Qiniu(Vendor):
    name = "qiniu"
    account = {"access_key": KEY_ID, "secret_key": SECRET}
    bad_signature = "BadToken"
    receipt_reply = {}

    def is_signed(self, call):
        head = f"Host: {call.headers['Host']}\nContent-Type: {call.headers['Content-Type']}"
        digest = sign(SECRET, f"POST {call.path}\n{head}\n\n{call.body.decode()}", "sha1")
        signature = base64.urlsafe_b64encode(digest).decode()
        return call.headers["Authorization"] == f"Qiniu {KEY_ID}:{signature}"

    def read(self, call):
        assert call.path == "/v1/message/single"
        body = call.json
        return Text(body["mobile"], body["template_id"], body["parameters"], body["seq"], body)

    def accept(self, text):
        return Answer(200, {"message_id": text.vendor_id})

    def refuse(self, code):
        status = {"BadToken": 401, "ServerInternalError": 500, "TooFrequent": 573}.get(code, 400)
        return Answer(status, {"error": code, "message": "refused", "request_id": "1"})

    def receipt(self, text, delivered):
        outcome = {"status": "DELIVRD"} if delivered else {"status": "FAILED", "error": "MK:0001"}
        return {"items": [{"message_id": text.vendor_id, "seq": text.reference, **outcome}]}


class Twilio(Vendor):
    name = "twilio"
    account = {
        "account_sid": KEY_ID,
        "auth_token": SECRET,
        "from": "+15005550006",
        "public_url": "https://bida.example",
    }
    bad_signature = "20003"

    def is_signed(self, call):
        login = base64.b64encode(f"{KEY_ID}:{SECRET}".encode()).decode()
        return call.headers["Authorization"] == f"Basic {login}"

    def read(self, call):
        assert call.path == f"/2010-04-01/Accounts/{KEY_ID}/Messages.json"
        form = dict(parse_qsl(call.body.decode()))
        params = json.loads(form.get("ContentVariables", "{}"))
        reference = urlsplit(form["StatusCallback"]).query.removeprefix("id=")
        return Text(form["To"], form.get("ContentSid"), params, reference, form)

    def accept(self, text):
        status = {"status": "queued", "error_code": None, "num_segments": str(self.segments)}
        return Answer(201, {"sid": text.vendor_id, **status})

    def refuse(self, code):
        status = {"20003": 401, "20429": 429, "20500": 500}.get(code, 400)
        return Answer(status, {"code": int(code), "message": "refused", "status": status})

    def call_back(self, bida, text, status, key=SECRET):
        url = text.request["StatusCallback"].partition("#")[0]
        form = {"MessageSid": text.vendor_id, "MessageStatus": status, "To": text.to}
        if status == "undelivered":
            form["ErrorCode"] = "MK:0001"
        return self.post_signed(bida, url, form, key)

    def write_back(self, bida, number, text, sequence, name="twilio", **fields):
        url = f"{self.account['public_url']}/v1/hooks/{name}/{HOOK_SECRET}"
        form = {"MessageSid": f"SM{sequence}", "From": f"+86{number}", "Body": text, **fields}
        reply = self.post_signed(bida, url, {**form, "SmsStatus": "received"}, SECRET)
        assert (reply.headers["Content-Type"], reply.raw.strip()) == ("text/xml", b"<Response/>")

    def post_signed(self, bida, url, form, key):
        digest = sign(key, url + "".join(name + form[name] for name in sorted(form)), "sha1")
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "X-Twilio-Signature": base64.b64encode(digest).decode(),
        }
        path = url.removeprefix(self.account["public_url"])
        return bida.post(path, urlencode(form).encode(), **headers)

    def push(self, bida, text, delivered):
        self.call_back(bida, text, "delivered" if delivered else "undelivered").expect(200)
