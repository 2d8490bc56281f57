"""The ledger of jobs and texts, with batches, parcels, bulk inserts, red packets and beanstalk.

Each request is unique, and is recorded as confirmed, refused or in doubt. Afterwards nothing that
was confirmed may be missing, nothing that was refused may be there, and nothing there twice."""
import time
from collections import Counter, defaultdict

from support.beanstalk import BeanstalkClient, beanstalk_port
from support.ledger import CONNECTION_ERRORS, ENDLESS_RETRY, Ledger
from support.packets import audit
from support.waiting import until

SHARES = 25
AMOUNT = 10_000
CODES = ["50", "31", "44", "80"]
STATUSES = ["picked_up", "in_transit", "out_for_delivery", "delivered"]


class Requests:
    """The requests of one kind, by their unique names."""

    def __init__(self):
        self.confirmed = {}
        self.in_doubt = set()

    def check(self, what, stored):
        """`stored` is a list of names."""
        assert self.confirmed, f"no {what} was confirmed, so nothing is shown"
        assert len(set(stored)) == len(stored), f"a {what} was stored twice"
        assert self.confirmed.keys() <= set(stored), f"a confirmed {what} was lost"
        assert set(stored) <= self.confirmed.keys() | self.in_doubt, f"a refused {what} was stored"


class Workload(Ledger):
    def __init__(self, servers, seed):
        super().__init__(servers, seed, workers=2)
        self.requests = defaultdict(Requests)
        self.packet_number = 0
        self.deleted = Requests()
        self.steps += [
            self.post_batch,
            self.move_parcel,
            self.post_records,
            self.claim,
            self.use_beanstalk,
        ]

    def spawn(self, step, pause=0.01):
        super().spawn(step, pause)

    def ask(self, server, kind, names, path, body, method="POST", answers=()):
        """The reply's JSON, if it is a success or has one of the codes in `answers`."""
        try:
            reply = server.call(method, f"/v1/{path}", body)
        except CONNECTION_ERRORS as error:
            if not isinstance(error, ConnectionRefusedError):
                self.requests[kind].in_doubt.update(names)
            return None

        if reply.status < 300:
            self.requests[kind].confirmed.update(dict.fromkeys(names, reply.json))
        elif reply.json["code"] == "outcome_unknown":
            self.requests[kind].in_doubt.update(names)
        elif reply.json["code"] not in ("unavailable", *answers):
            self.surprises.append(reply.raw)
        return reply.json if reply.status < 300 or reply.json["code"] in answers else None

    def post_batch(self, server, rng):
        name = str(next(self.numbers))
        jobs = [{"payload": name, "retry": ENDLESS_RETRY}] * rng.randint(1, 5)
        callback = {"queue": "callbacks", "payload": name}
        body = {"name": name, "queue": "members", "jobs": jobs, "finally": callback}
        self.ask(server, "batch", [name], "batches", body)

        leased = self.post(server, "/v1/queues/members/leases", {"max": 10, "lease": self.lease})
        if leased not in (None, self):
            acks = [{"id": item["id"], "token": item["token"]} for item in leased["items"]]
            self.post(server, "/v1/acks", acks)
        time.sleep(0.03)

    def move_parcel(self, server, rng):
        number = f"N{next(self.numbers)}"
        terms = {"notify": [{"channel": "inbox", "to": number}]}
        if self.ask(server, "parcel", [number], f"parcels/sf/{number}", terms, "PUT"):
            for step, code in enumerate(CODES):
                event = {"code": code, "at": int(time.time()) - 100 + step}
                self.ask(server, "event", [(number, code)], f"parcels/sf/{number}/events", event)
        time.sleep(0.05)

    def post_records(self, server, rng):
        numbers = [next(self.numbers) for _ in range(rng.randint(1, 10))]
        records = [{"data": {"n": number}} for number in numbers]
        self.ask(server, "record", numbers, "collectors/calls/records", records)

    def claim(self, server, rng):
        packet = f"p{self.packet_number}"
        if packet not in self.requests["packet"].confirmed:
            terms = {"sender": "shop", "amount": AMOUNT, "count": SHARES, "payout_queue": "pay"}
            self.ask(server, "packet", [packet], f"packets/{packet}", terms, "PUT")
            return

        user = str(rng.randrange(2 * SHARES))
        before = self.requests["claim"].confirmed.get((packet, user))
        path, ends = f"packets/{packet}/claims", ["sold_out", "expired"]
        reply = self.ask(server, "claim", [(packet, user)], path, {"user": user}, answers=ends)
        if before and reply not in (None, before):
            self.surprises.append(f"{before} was later answered with {reply}")
        if reply and "code" in reply:
            self.packet_number += 1

    def use_beanstalk(self, server, rng):
        """Puts two jobs and deletes one, on a connection that then hangs up with a job in hand."""
        puts, doubted = self.requests["put"], None
        try:
            client = BeanstalkClient(beanstalk_port(server))
        except (OSError, IndexError):
            return
        try:
            for number in next(self.numbers), next(self.numbers):
                doubted = puts.in_doubt, number
                line = client.say(f"put 1024 0 1 {len(str(number))}", str(number).encode())
                self.settle(puts, number, line, "INSERTED")
            for deletes in True, False:
                doubted = None
                line, body = client.call("reserve-with-timeout 0")
                if body and deletes:
                    doubted = self.deleted.in_doubt, int(body)
                    line = client.say(f"delete {line.split()[1]}")
                    self.settle(self.deleted, int(body), line, "DELETED")
        except (OSError, AssertionError):
            if doubted:
                doubted[0].add(doubted[1])
        finally:
            client.close()
        time.sleep(0.03)

    def settle(self, requests, name, line, success):
        if line.startswith(success):
            if requests.confirmed.setdefault(name, line) is not line:
                self.surprises.append(f"{name} was {success} twice")
        elif line == "":
            raise ConnectionResetError

    def drain(self, server):
        def is_done(queue):
            server.ack_all(server.lease(queue, max=1000))
            return set(server.counts(queue)) == {"succeeded"}

        server.post("/v1/collectors/calls/flush").expect(200)
        until(lambda: is_done("q") and is_done("members"), 120)
        until(lambda: server.get("/v1/messages/counts").json["counts"]["queued"] == 0, 120)
        until(lambda: server.get("/v1/collectors/calls").json["counts"]["buffered"] == 0, 120)

    def check_batches(self, server):
        batches = server.items("/v1/batches")
        self.requests["batch"].check("batch", [batch["name"] for batch in batches])
        assert {batch["state"] for batch in batches} == {"succeeded"}
        callbacks = [job["payload"]["payload"] for job in server.items("/v1/jobs?queue=callbacks")]
        assert sorted(callbacks) == sorted(batch["name"] for batch in batches)

    def check_parcels(self, server):
        numbers = [parcel["number"] for parcel in server.items("/v1/parcels")]
        notices = Counter(each["reference"] for each in server.items("/v1/messages?channel=inbox"))
        events = []
        self.requests["parcel"].check("parcel", numbers)
        for number in numbers:
            parcel = server.get(f"/v1/parcels/sf/{number}").expect(200)
            codes = [event["code"] for event in parcel["events"]]
            events += [(number, code) for code in codes]
            assert parcel["status"] == (STATUSES[CODES.index(codes[-1])] if codes else "pending")
            assert notices[number] == len(codes), "a change and its notice were split"
        self.requests["event"].check("parcel event", events)

    def check_packets(self, server):
        packets = server.items("/v1/packets")
        claims = {}
        self.requests["packet"].check("packet", [packet["id"] for packet in packets])
        for packet in packets:
            own = server.items(f"/v1/packets/{packet['id']}/claims")
            claims.update(((packet["id"], claim["user"]), claim["amount"]) for claim in own)
            paid = sum(claim["amount"] for claim in own)
            assert paid + packet["remaining_amount"] + packet["refunded_amount"] == AMOUNT

        self.requests["claim"].check("claim", list(claims))
        assert all(
            claims[name] == told["amount"]
            for name, told in self.requests["claim"].confirmed.items()
        )
        payouts = [job["payload"] for job in server.items("/v1/jobs?queue=pay")]
        owed = [
            ((pay["packet"], pay["user"]), pay["amount"])
            for pay in payouts
            if pay["type"] == "claim"
        ]
        assert sorted(owed) == sorted(claims.items())

    def check_tube(self, server):
        stored = [job["payload"] for job in server.items("/v1/jobs?queue=default")]
        gone = self.deleted.confirmed.keys() | (self.deleted.in_doubt - set(stored))
        self.requests["put"].check("beanstalk job", stored + list(gone))

    def check_all(self, server, peer, shop_db):
        self.check_jobs(server)
        self.drain(server)
        self.check_jobs(server)
        self.check_texts(server, peer)
        self.check_batches(server)
        self.check_parcels(server)
        self.requests["record"].check("record", [n for (n,) in shop_db.sql("SELECT n FROM calls")])
        self.check_packets(server)
        self.check_tube(server)
        assert audit(server)["findings"] == []
