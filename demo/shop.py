"""What a shop's site and its workers would do, through the public API."""
import json
import random
import re
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gateway import BANNED_WORD, HOOK_SECRET, UNREACHABLE_PHONE, latest_texts

Record = dict[str, Any]

CUSTOMER = "13800138000"
NEW_CUSTOMER = "13600136000"
HOOK = f"hooks/gateway/{HOOK_SECRET}"
PATIENCE_SECONDS = 60


class Shop:
    def __init__(self, url: str) -> None:
        self.url = url
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(self, method: str, route: str, body: object = None) -> Record:
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/v1/{route}", data, method=method)
        with self.opener.open(request) as reply:
            record: Record = json.load(reply)
        return record

    def await_record(self, route: str, is_ready: Callable[[Record], object]) -> Record:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_ready(record := self.call("GET", route)):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{route} is still {record}")
            time.sleep(0.1)
        return record

    def work(self, queue: str, error_of: Callable[[Any], str | None], most: int = 1000) -> None:
        """Leases the jobs that are due. Those for which there is an error fail for good."""
        for job in self.call("POST", f"queues/{queue}/leases", {"max": most})["items"]:
            error = error_of(job["payload"])
            failure = {"error": error, "class": "permanent"} if error else {}
            route = f"jobs/{job['id']}/{'fail' if error else 'ack'}"
            self.call("POST", route, {"token": job["token"], **failure})

    def send_texts(self) -> str:
        self.call("PUT", "templates/shipped", {"text": "Your order {{order}} has shipped."})
        shipped: Record = {
            "template": "shipped",
            "params": {"order": "A1042"},
            "reference": "A1042",
        }
        texts = [{"to": f"139001390{n:02}", **shipped, "reference": None} for n in range(40)]
        texts += [
            {"to": CUSTOMER, **shipped},
            {"to": CUSTOMER, "text": f"Your order has entered our spring {BANNED_WORD}!"},
            {"to": UNREACHABLE_PHONE, "text": "Your refund of 59.00 is on its way."},
        ]
        self.call("POST", "messages", texts)
        self.call("POST", HOOK, {"from": "13700137000", "text": "TD"})

        counts = self.await_record("messages/counts", lambda r: not r["counts"]["queued"])["counts"]
        return (
            f"{counts['sent']} are sent, some after retries; {counts['held']} is held for an edit,"
            f" and {counts['failed']} has failed."
        )

    def track_parcel(self) -> str:
        parcel = "parcels/sf/SF1234567890"
        self.call("PUT", parcel, {"reference": "A1042", "notify": [{"to": CUSTOMER}]})
        scans = [("50", "深圳", "顺丰已收件"), ("31", "杭州", "快件到达集散中心"), ("9001", "杭州", "已放入驿站")]
        for hours_ago, (code, place, text) in zip((30, 9, 1), scans):
            event: Record = {"code": code, "location": place, "description": text}
            self.call(
                "POST", f"{parcel}/events", {**event, "at": int(time.time()) - hours_ago * 3600}
            )
        return f"It is {self.call('GET', parcel)['status']}. The carrier's code 9001 is not mapped."

    def run_batch(self) -> str:
        jobs = [{"payload": {"order": 1000 + n}, "reference": f"A{1000 + n}"} for n in range(60)]
        terms: Record = {"name": "March invoices", "queue": "invoices", "allow_failures": True}
        batch = self.call("POST", "batches", {**terms, "jobs": jobs})

        def error_of(payload: Record) -> str | None:
            return (
                f"order {payload['order']} has no tax number"
                if payload["order"] % 14 == 6
                else None
            )

        self.work("invoices", error_of)
        counts = self.call("GET", f"batches/{batch['id']}")["counts"]
        return f"{counts['succeeded']} have succeeded, and {counts['failed']} wait for a retry."

    def insert_rows(self) -> str:
        calls: list[Record] = [{"mailno": f"SF{n:010}", "ringTime": n % 30} for n in range(120)]
        calls[77]["mailno"] = None
        self.call("POST", "collectors/calls/records", [{"data": call} for call in calls])
        self.call("POST", "collectors/calls/flush", {})
        counts = self.await_record("collectors/calls", lambda r: not r["counts"]["buffered"])[
            "counts"
        ]
        return (
            f"{counts['written']} rows are in the table, which has rejected {counts['rejected']}."
        )

    def rush_packet(self) -> str:
        terms = {"sender": "shop", "amount": 88800, "count": 50, "payout_queue": "wallet"}
        self.call("PUT", "packets/spring-1", terms)

        def claim(user: int) -> int:
            try:
                return int(self.call("POST", "packets/spring-1/claims", {"user": user})["amount"])
            except urllib.error.HTTPError as refusal:
                if refusal.code != 409:
                    raise
                return 0

        with ThreadPoolExecutor(20) as crowd:
            shares = [share for share in crowd.map(claim, range(7001, 7201)) if share]
        self.work("wallet", lambda payout: None)
        findings = self.call("POST", "audits", {})["finding_count"]
        won = sum(shares) / 100
        return f"{len(shares)} of 200 have won {won:.2f} in all. The audit finds {findings} faults."

    def sign_in(self) -> str:
        started = self.call("POST", "verifications", {"to": NEW_CUSTOMER, "ip": "203.0.113.7"})
        self.await_record(f"messages/{started['message']}", lambda r: r["state"] == "sent")
        self.call("POST", HOOK, {"id": started["message"], "status": "delivered"})
        [code] = re.findall(r"\d{6}", latest_texts[NEW_CUSTOMER])
        state = self.call("POST", "verifications/check", {"to": NEW_CUSTOMER, "code": code})[
            "state"
        ]
        self.call("POST", HOOK, {"from": NEW_CUSTOMER, "text": "收到，谢谢"})
        return f"The customer's phone shows {code}, and that code is {state}."

    def check_campaign(self) -> str:
        text = "{{name}}, tea is 10% off until Sunday. Reply TD to stop."
        self.call("PUT", "templates/spring", {"text": text, "kind": "promotion"})
        rows = "phone,name\n13500135001,Li\n13500135002,Wang\n1350013,Zhao\n13500135001,Li\n"
        file = self.call("POST", "files?name=customers.csv", rows.encode())
        options = {"name": "Spring sale", "file": file["id"], "template": "spring", "wait": 20}
        counts = self.call("POST", "campaigns", options)["counts"]
        return f"{counts['recipients']} of {counts['rows']} rows would get it. It waits for you."

    def add_up_costs(self) -> str:
        total = self.call("GET", "usage")["total"]
        return f"{total['segments']} segments have cost {total['cost'] / 100:.2f} yuan this month."

    def trade_for_a_second(self) -> None:
        """Keeps the charts moving. The worker is sometimes slower than the orders."""
        rush = 3 if time.time() % 70 < 15 else 1
        orders = [{"payload": {"sync": n}} for n in range(rush * random.randint(6, 9))]
        self.call("POST", "queues/orders/jobs", orders)
        self.call(
            "POST",
            "messages",
            [
                {"to": f"13500135{random.randrange(1000):03}", "text": "We have your order."}
                for _ in range(3 * rush)
            ],
        )
        self.work("orders", lambda order: None, most=16)
        time.sleep(1)
