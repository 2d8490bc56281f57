"""Mocks of seven more SMS vendors, with the same interface as those in vendors.py."""
import base64
import hashlib
import json
import time
from calendar import timegm
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from .peer import Answer
from .vendors import HOOK_SECRET, KEY_ID, SECRET, Text, Vendor, sha256, sign

FORM = {"Content-Type": "application/x-www-form-urlencoded"}


def form_of(call):
    assert call.headers["Content-Type"] == FORM["Content-Type"]
    return dict(parse_qsl(call.body.decode()))


def is_recent(stamp, pattern, call, zone_hours=0):
    return abs(timegm(time.strptime(stamp, pattern)) - 3600 * zone_hours - call.at) < 900


def request_hash(call, path, names, body_hash):
    block = "".join(f"{name}:{call.headers[name]}\n" for name in names.split(";"))
    lines = ["POST", path, urlsplit(call.path).query, block, names, body_hash]
    return sha256("\n".join(lines).encode())


class Huawei(Vendor):
    name = "huawei"
    account = {"app_key": KEY_ID, "app_secret": SECRET, "from": "88", "public_url": "https://b.cn"}
    bad_signature = "E000103"

    def is_signed(self, call):
        stamp, names = call.headers["X-Sdk-Date"], "host;x-sdk-content-sha256;x-sdk-date"
        hashed = request_hash(call, "/sms/batchSendSms/v1/", names, "UNSIGNED-PAYLOAD")
        signature = sign(SECRET, f"SDK-HMAC-SHA256\n{stamp}\n{hashed}").hex()
        expected = f"SDK-HMAC-SHA256 Access={KEY_ID}, SignedHeaders={names}, Signature={signature}"
        return call.headers["Authorization"] == expected and is_recent(
            stamp, "%Y%m%dT%H%M%SZ", call
        )

    def read(self, call):
        form = form_of(call)
        assert (call.path, form["from"]) == ("/sms/batchSendSms/v1", "88")
        params = json.loads(form.get("templateParas", "[]"))
        return Text(form["to"], form["templateId"], params, form["extend"], form)

    def accept(self, text):
        result = {"smsMsgId": text.vendor_id, "status": "000000", "total": self.segments}
        return Answer(200, {"code": "000000", "description": "Success", "result": [result]})

    def refuse(self, code):
        if code.startswith("E2"):
            result = [{"smsMsgId": "1", "status": code}]
            return Answer(200, {"code": "E000510", "description": "refused", "result": result})
        return Answer(400, {"code": code, "description": "refused"})

    def push(self, bida, text, delivered):
        ids = {"smsMsgId": text.vendor_id, "extend": text.reference}
        path = text.request["statusCallback"].removeprefix("https://b.cn")
        for status in ("ACCEPTD", "DELIVRD" if delivered else "MK:0001"):
            form = {**ids, "status": status, "total": self.segments, "sequence": 1}
            bida.post(path, urlencode(form).encode(), **FORM).expect(200)


class Volcengine(Vendor):
    name = "volcengine"
    account = {
        "access_key_id": KEY_ID,
        "secret_access_key": SECRET,
        "sms_account": "group",
        "sign_name": "必达",
    }
    bad_signature = "SignatureDoesNotMatch"
    receipt_reply = {}

    def is_signed(self, call):
        stamp, names = call.headers["X-Date"], "content-type;host;x-content-sha256;x-date"
        scope = f"{stamp[:8]}/cn-north-1/volcSMS/request"
        hashed = request_hash(call, "/", names, sha256(call.body))
        key = SECRET
        for part in [*scope.split("/"), f"HMAC-SHA256\n{stamp}\n{scope}\n{hashed}"]:
            key = sign(key, part)
        return (
            call.headers["Authorization"]
            == f"HMAC-SHA256 Credential={KEY_ID}/{scope}, SignedHeaders={names}, "
            f"Signature={key.hex()}"
            and call.headers["X-Content-Sha256"] == sha256(call.body)
            and is_recent(stamp, "%Y%m%dT%H%M%SZ", call)
        )

    def read(self, call):
        body = call.json
        assert call.path == "/?Action=SendSms&Version=2020-01-01"
        assert (body["SmsAccount"], body["Sign"]) == ("group", "必达")
        params = json.loads(body["TemplateParam"])
        return Text(body["PhoneNumbers"], body["TemplateID"], params, body["Tag"], body)

    def accept(self, text):
        return Answer(200, {"ResponseMetadata": {}, "Result": {"MessageID": [text.vendor_id]}})

    def refuse(self, code):
        error = {"Error": {"Code": code, "Message": "refused"}}
        return Answer(200 if code.startswith("RE") else 401, {"ResponseMetadata": error})

    def receipt(self, text, delivered):
        ids = {"message_id": text.vendor_id, "ext": text.reference, "msg_count": self.segments}
        return [{**ids, "status_code": "0" if delivered else "MK:0001"}]


class Baidu(Vendor):
    name = "baidu"
    account = {"access_key": KEY_ID, "secret_key": SECRET, "signature_id": "sms-sign-1"}
    bad_signature = "SignatureDoesNotMatch"
    receipt_reply = {}

    def is_signed(self, call):
        stamp, target = call.headers["x-bce-date"], urlsplit(call.path)
        prefix = f"bce-auth-v1/{KEY_ID}/{stamp}/1800"
        lines = [f"{name}:{quote(call.headers[name], safe='')}" for name in ("host", "x-bce-date")]
        text = "\n".join(["POST", target.path, target.query, *lines])
        expected = f"{prefix}/host;x-bce-date/{sign(sign(SECRET, prefix).hex(), text).hex()}"
        return call.headers["Authorization"] == expected and is_recent(
            stamp, "%Y-%m-%dT%H:%M:%SZ", call
        )

    def read(self, call):
        body = call.json
        assert call.path.startswith("/api/v3/sendsms?clientToken=")
        assert body["signatureId"] == "sms-sign-1"
        return Text(body["mobile"], body["template"], body["contentVar"], body["custom"], body)

    def accept(self, text):
        return Answer(
            200, {"code": "1000", "data": [{"code": "1000", "messageId": text.vendor_id}]}
        )

    def refuse(self, code):
        status = 200 if code.isdigit() else {"InternalError": 500}.get(code, 400)
        return Answer(status, {"code": code, "message": "refused", "requestId": "1"})

    def receipt(self, text, delivered):
        ids = {"messageId": text.vendor_id, "custom": text.reference, "segmentCount": self.segments}
        return {**ids, "code": "0" if delivered else "2", "carrierCode": "MK:0001"}


class Yunpian(Vendor):
    name = "yunpian"
    account = {"apikey": SECRET, "signature": "必达"}
    bad_signature = "-1"

    def is_signed(self, call):
        return form_of(call)["apikey"] == SECRET

    def read(self, call):
        form = form_of(call)
        assert call.path == f"/v2/sms/{'' if 'text' in form else 'tpl_'}single_send.json"
        pairs = parse_qsl(form.get("tpl_value", ""))
        params = form.get("text") or {name[1:-1]: value for name, value in pairs}
        return Text(form["mobile"], form.get("tpl_id"), params, form["uid"], form)

    @staticmethod
    def sid(text):
        return 2**60 + int(text.vendor_id.partition("^")[0])

    def accept(self, text):
        return Answer(200, {"code": 0, "sid": self.sid(text), "count": self.segments, "fee": 0.05})

    def refuse(self, code):
        return Answer(400, {"code": int(code), "msg": "refused", "http_status_code": 400})

    def post(self, bida, form):
        reply = bida.post(f"/v1/hooks/yunpian/{HOOK_SECRET}", urlencode(form).encode(), **FORM)
        assert (reply.status, reply.raw) == (200, b"SUCCESS")

    def push(self, bida, text, delivered):
        status = {"report_status": "SUCCESS" if delivered else "FAIL", "error_msg": "MK:0001"}
        items = json.dumps([{"sid": self.sid(text), **status}])
        self.post(bida, {"sms_status": quote(items) if delivered else items})

    def write_back(self, bida, number, text, sequence):
        item = {"id": sequence, "mobile": number, "text": text, "reply_time": "2026-01-02 11:04:05"}
        self.post(bida, {"sms_reply": json.dumps(item)})


class Chuanglan(Vendor):
    name = "chuanglan"
    account = {"account": KEY_ID, "password": SECRET, "signature": "必达"}
    bad_signature = "102"

    def is_signed(self, call):
        return (call.json["account"], call.json["password"]) == (KEY_ID, SECRET)

    def read(self, call):
        body = call.json
        assert (call.path, body["report"]) == ("/msg/v1/send/json", True)
        return Text(body["phone"], None, body["msg"], body["uid"], body)

    def accept(self, text):
        return Answer(200, {"code": "0", "msgId": text.vendor_id, "errorMsg": ""})

    def refuse(self, code):
        return Answer(200, {"code": code, "msgId": "", "errorMsg": "refused"})

    def push(self, bida, text, delivered):
        query = {"receiver": "", "pswd": "", "msgid": text.vendor_id, "mobile": text.to}
        query["status"] = "DELIVRD" if delivered else "MK:0001"
        bida.get(f"/v1/hooks/chuanglan/{HOOK_SECRET}?{urlencode(query)}").expect(200)


class Submail(Vendor):
    name = "submail"
    account = {"appid": KEY_ID, "appkey": SECRET, "signature": "必达"}
    bad_signature = "109"

    def is_signed(self, call):
        return (form_of(call)["appid"], form_of(call)["signature"]) == (KEY_ID, SECRET)

    def read(self, call):
        form = form_of(call)
        assert call.path == f"/sms/{'send' if 'content' in form else 'xsend'}.json"
        params = form.get("content") or json.loads(form["vars"])
        return Text(form["to"], form.get("project"), params, form["tag"], form)

    def accept(self, text):
        return Answer(200, {"status": "success", "send_id": text.vendor_id, "fee": self.segments})

    def refuse(self, code):
        return Answer(200, {"status": "error", "code": int(code), "msg": "refused"})

    def push(self, bida, text, delivered):
        form = {"send_id": text.vendor_id, "tag": text.reference, "report": "MK:0001"}
        for event in ("sending", "delivered" if delivered else "dropped"):
            body = urlencode({"events": event, **form}).encode()
            bida.post(f"/v1/hooks/submail/{HOOK_SECRET}", body, **FORM).expect(200)

    def write_back(self, bida, number, text, sequence):
        form = {"events": "mo", "address": number, "content": text}
        parts = [
            f'--x1\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
            for name, value in {**form, "timestamp": 1767323045 + sequence}.items()
        ]
        headers = {"Content-Type": "multipart/form-data; boundary=x1"}
        body = "".join([*parts, "--x1--\r\n"]).encode()
        bida.post(f"/v1/hooks/submail/{HOOK_SECRET}", body, **headers).expect(200)


class Ronglian(Vendor):
    name = "ronglian"
    account = {"account_sid": KEY_ID, "auth_token": SECRET, "app_id": "app"}
    bad_signature = "111109"
    receipt_reply = {"statusCode": "000000"}

    def is_signed(self, call):
        sid, stamp = base64.b64decode(call.headers["Authorization"]).decode().split(":")
        digest = hashlib.md5(f"{KEY_ID}{SECRET}{stamp}".encode()).hexdigest().upper()
        return (
            call.path == f"/2013-12-26/Accounts/{sid}/SMS/TemplateSMS?sig={digest}"
            and call.headers["Accept"] == "application/json"
            and is_recent(stamp, "%Y%m%d%H%M%S", call, zone_hours=8)
        )

    def read(self, call):
        body = call.json
        assert body["appId"] == "app"
        return Text(body["to"], body["templateId"], body["datas"], None, body)

    def accept(self, text):
        return Answer(
            200, {"statusCode": "000000", "templateSMS": {"smsMessageSid": text.vendor_id}}
        )

    def refuse(self, code):
        return Answer(200, {"statusCode": code, "statusMsg": "refused"})

    def receipt(self, text, delivered):
        outcome = {"status": "0" if delivered else "1", "deliverCode": "MK:0001"}
        return {
            "Request": {"smsType": "1", "content": text.vendor_id, "fromNum": text.to, **outcome}
        }

    def write_back(self, bida, number, text, sequence):
        item = {"smsType": "0", "fromNum": number, "content": text, "status": "0"}
        bida.post(f"/v1/hooks/ronglian/{HOOK_SECRET}", {"Request": item}).expect(200)
