"""Pushes as the carriers and aggregators send them, and mocks of the services that bida calls.
Each history here is of one parcel: picked up, in transit, and then delivered."""
import base64
import hashlib
import json
from urllib.parse import parse_qs, urlencode
from xml.sax.saxutils import escape

from .peer import Answer, Peer

SECRET = "a-long-enough-push-secret"
KEY = "FAKE-API-KEY"
SALT = "fake-salt"
TIMES = ["2026-03-01T02:00:00.000Z", "2026-03-01T14:30:00.000Z", "2026-03-02T01:15:07.000Z"]
IN_CHINA = ["2026-03-01 10:00:00", "2026-03-01 22:30:00", "2026-03-02 09:15:07"]
PLACES = ["深圳市", "广州市", "杭州市"]
REMARKS = ["已收取快件", "快件已发车 +加急 & 易碎 100%", "已签收，如有疑问请致电 13912345678"]


def encode(body):
    return json.dumps(body, ensure_ascii=False).encode()


class Sf:
    settings = {"format": "sf"}
    receipt = {"return_code": "0000", "return_msg": "成功"}

    @staticmethod
    def push(number, count, key=None):
        routes = [
            {
                "id": str(1500 + i),
                "mailno": number,
                "orderid": "1042",
                "acceptTime": IN_CHINA[i],
                "acceptAddress": PLACES[i],
                "remark": REMARKS[i],
                "opCode": code,
                "reasonCode": "",
                "reasonName": "",
            }
            for i, code in enumerate(["50", "36", "80"][:count])
        ]
        return encode({"Body": {"WaybillRoute": routes}}), {}


class OneScanAtATime:
    """Each push has only the newest scan, in a form that is signed with the app's secret."""

    @classmethod
    def push(cls, number, count, key=SALT):
        content = cls.scan(number, count - 1, cls.codes[count - 1])
        digest = base64.b64encode(hashlib.md5((content + key).encode()).digest())
        return urlencode({cls.field: content, "data_digest": digest}).encode(), {}


class Zto(OneScanAtATime):
    settings = {"format": "zto", "app_secret": SALT}
    field = "data"
    codes = ["GOT", "DEPARTURE", "SIGNED"]
    receipt = b'{"status":true,"statusCode":"0","message":"ok","result":"success"}'

    @staticmethod
    def scan(number, i, code):
        scan = {"billCode": number, "action": code, "actionTime": IN_CHINA[i], "city": PLACES[i]}
        return json.dumps({**scan, "desc": REMARKS[i]}, ensure_ascii=False)


class Yto(OneScanAtATime):
    settings = {"format": "yto", "app_secret": SALT}
    field = "logistics_interface"
    codes = ["GOT", "ARRIVAL", "SIGNED"]
    receipt = (
        b"<Response><logisticProviderID>YTO</logisticProviderID>"
        b"<txLogisticID>LP&amp;1042</txLogisticID><success>true</success></Response>"
    )

    @staticmethod
    def scan(number, i, code):
        parts = {"mailNo": number, "txLogisticID": "LP&1042", "infoContent": code}
        parts |= {"acceptTime": f"{IN_CHINA[i]}.0 CST", "city": PLACES[i], "remark": REMARKS[i]}
        inner = "".join(f"\n <{name}>{escape(text)}</{name}>" for name, text in parts.items())
        return f'<?xml version="1.0" encoding="UTF-8"?><UpdateInfo>{inner}</UpdateInfo>'


class Sto(OneScanAtATime):
    settings = {"format": "sto", "app_secret": SALT}
    field = "content"
    codes = ["收件", "到件", "签收"]
    receipt = (
        b'{"success":true,"errorCode":"0","errorMsg":"",'
        b'"data":{"waybillNo":"SF1234567890123","needRetry":false}}'
    )

    @staticmethod
    def scan(number, i, code):
        trace = {
            "scanType": code,
            "opTime": IN_CHINA[i],
            "opOrgName": PLACES[i],
            "memo": REMARKS[i],
        }
        return json.dumps({"waybillNo": number, "linkCode": "1042", "trace": trace})


class Kuaidi100(Peer):
    settings = {
        "format": "kuaidi100",
        "key": KEY,
        "salt": SALT,
        "base_url": "https://shop.example/",
    }
    receipt = {"result": True, "returnCode": "200", "message": "成功"}

    def __init__(self):
        super().__init__()
        self.subscribed = {}
        self.answers(self.subscribe)

    def subscribe(self, call):
        form = parse_qs(call.body.decode())
        param = json.loads(form["param"][0])
        options = param["parameters"]
        if param["key"] != KEY or form["schema"] != ["json"]:
            code = "600"
        elif param["company"] in ["shunfeng", "shunfengkuaiyun", "zhongtong"] and not options.get(
            "phone"
        ):
            code = "700"
        elif not param["company"] and options.get("autoCom") != "1":
            code = "702"
        else:
            code = "501" if param["number"] in self.subscribed else "200"
            self.subscribed[param["number"]] = param
        return Answer(
            200, {"result": code == "200", "returnCode": code, "message": f"POLL:{param['key']}"}
        )

    @staticmethod
    def push(number, count, key=SALT, is_detailed=True, status="polling", **more):
        data = [
            {"context": REMARKS[i], "time": IN_CHINA[i], "ftime": IN_CHINA[i]}
            | ({"statusCode": code, "areaName": PLACES[i], "location": None} if is_detailed else {})
            for i, code in enumerate(["103", "1002", "301"][:count])
        ]
        result = {
            "message": "ok",
            "com": "shunfeng",
            "nu": number,
            "state": [1, 0, 3][count - 1],
            "ischeck": "0",
            "data": data[::-1],
        }
        param = encode({"status": status, "autoCheck": "0", "lastResult": result, **more})
        sign = hashlib.md5(param + key.encode()).hexdigest().upper()
        return urlencode({"param": param, "sign": sign}).encode(), {}


class Track17(Peer):
    settings = {"format": "17track", "key": KEY}
    receipt = {}

    def __init__(self):
        super().__init__()
        self.subscribed = {}
        self.taken_back = set()
        self.answers(self.subscribe)

    def register(self, entry):
        if len(entry["number"]) < 5:
            return -18010012
        if entry["number"] in self.subscribed:
            return -18019901
        self.subscribed[entry["number"]] = entry

    def retrack(self, entry):
        if entry["number"] not in self.subscribed:
            return -18019902
        if entry["number"] in self.taken_back:
            return -18019905
        self.taken_back.add(entry["number"])

    def subscribe(self, call):
        if call.headers["17token"] != KEY:
            return Answer(401)
        data = {"accepted": [], "rejected": []}
        for entry in call.json:
            code = self.retrack(entry) if call.path.endswith("/retrack") else self.register(entry)
            if code:
                error = {"code": code, "message": "no"}
                data["rejected"].append({"number": entry["number"], "error": error})
            else:
                data["accepted"].append({"number": entry["number"], "carrier": 100012})
        return Answer(200, {"code": 0, "data": data})

    @staticmethod
    def stop(number):
        body = encode({"event": "TRACKING_STOPPED", "data": {"number": number, "carrier": 100012}})
        return body, {"sign": hashlib.sha256(body + f"/{KEY}".encode()).hexdigest()}

    @staticmethod
    def push(number, count, key=KEY):
        events = [
            {
                "time_iso": IN_CHINA[i].replace(" ", "T") + "+08:00",
                "time_utc": TIMES[i][:19] + "Z",
                "description": REMARKS[i],
                "location": PLACES[i],
                "stage": stage,
            }
            for i, stage in enumerate(["PickedUp", None, "Delivered"][:count])
        ][::-1]
        latest = ["InTransit_PickedUp", "InTransit_Other", "Delivered_Other"][count - 1]
        info = {
            "latest_status": {"status": latest.split("_")[0], "sub_status": latest},
            "latest_event": events[0],
            "milestone": [],
            "tracking": {"providers": [{"provider": {"key": 100012}, "events": events}]},
        }
        body = encode(
            {
                "event": "TRACKING_UPDATED",
                "data": {"number": number, "carrier": 100012, "tag": None, "track_info": info},
            }
        )
        return body, {"sign": hashlib.sha256(body + f"/{key}".encode()).hexdigest()}


class Dhl(Peer):
    settings = {"format": "dhl", "key": KEY, "header": "X-Shop", "token": SALT}
    receipt = {}
    HOOK_SECRET = "3f1c-hook-secret"

    def __init__(self):
        super().__init__()
        self.active = []
        self.answers(self.activate)

    def activate(self, call):
        if (call.headers["DHL-API-Key"], call.headers["DHL-API-Hook-Secret"]) != (
            KEY,
            self.HOOK_SECRET,
        ):
            return Answer(401)
        self.active.append(call.path)
        return Answer(200, {"scope": "subscription.activate"})

    @staticmethod
    def push(number, count, key=SALT):
        times = ["2026-03-01T03:00:00", "2026-03-01T22:30:00+08:00", "2026-03-02T02:15:07"]
        events = [
            {
                "timestamp": times[i],
                "location": {"address": {"addressLocality": PLACES[i]}},
                "statusCode": state,
                "status": checkpoint,
                "description": REMARKS[i],
            }
            for i, (state, checkpoint) in enumerate(
                [("transit", "PU"), ("transit", "Departed"), ("delivered", "OK")][:count]
            )
        ][::-1]
        shipment = {"id": number, "service": "express", "status": events[0], "events": events}
        return encode({"scope": "subscription.push", "shipments": [shipment]}), {"X-Shop": key}


def push(bida, name, body, headers, secret=SECRET):
    return bida.call("POST", f"/v1/hooks/{name}/{secret}", body, headers)
