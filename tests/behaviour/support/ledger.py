"""Load that records, outside the server, what was confirmed, refused or left in doubt."""
import http.client
import itertools
import random
import threading
import time
from collections import Counter

from .server import PHONE
from .waiting import until

CONNECTION_ERRORS = (OSError, http.client.HTTPException)
ENDLESS_RETRY = {"max_attempts": None, "within": None, "backoff": [0.01]}


class Ledger:
    """Each job and text has a unique number as its content. Use it with `with`."""

    def __init__(self, servers, seed, posts=True, workers=3, lease=1):
        posters = [self.post_job, self.post_job, self.post_list, self.post_text] if posts else []
        self.steps = posters + [self.work] * workers
        self.lease = lease
        self.servers = servers
        self.seed = seed
        self.numbers = itertools.count()
        self.jobs = {}  # number to id, once confirmed
        self.texts = {}
        self.in_doubt = set()
        self.lists_in_doubt = []
        self.acked = {}  # id to the token whose ack was accepted
        self.leases = []
        self.surprises = []
        self.stopping = threading.Event()
        self.threads = []

    def __enter__(self):
        for step in self.steps:
            self.spawn(step)
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def spawn(self, step, pause=0):
        rng = random.Random(f"{self.seed}/{len(self.threads)}")

        def repeat():
            while not self.stopping.wait(pause):
                step(rng.choice(self.servers), rng)

        self.threads.append(threading.Thread(target=repeat))
        self.threads[-1].start()

    def post(self, server, path, body):
        """The reply's JSON; None if nothing was stored; the ledger itself if nobody knows."""
        try:
            reply = server.post(path, body)
        except CONNECTION_ERRORS as error:
            time.sleep(0.01)
            return None if isinstance(error, ConnectionRefusedError) else self

        if reply.status < 300:
            return reply.json
        if reply.status != 503 or reply.json["code"] == "overloaded":
            self.surprises.append(reply.raw)
        time.sleep(0.01)
        return self if reply.json["code"] == "outcome_unknown" else None

    def record(self, confirmed, numbers, result):
        if result is self:
            self.in_doubt.update(numbers)
            self.lists_in_doubt.append(set(numbers))
        elif result is not None:
            confirmed.update(zip(numbers, [item["id"] for item in result.get("items", [result])]))

    def post_job(self, server, rng):
        number = next(self.numbers)
        job = {"payload": number, "retry": ENDLESS_RETRY, "delay": rng.choice([0, 0, 0.05])}
        job["key"] = rng.choice([None, f"key-{number}"])
        self.record(self.jobs, [number], self.post(server, "/v1/queues/q/jobs", job))

    def post_list(self, server, rng):
        numbers = [next(self.numbers) for _ in range(rng.randint(2, 10))]
        jobs = [{"payload": number, "retry": ENDLESS_RETRY} for number in numbers]
        self.record(self.jobs, numbers, self.post(server, "/v1/queues/q/jobs", jobs))

    def post_text(self, server, rng):
        number = next(self.numbers)
        text = {"to": PHONE, "text": str(number), "retry": ENDLESS_RETRY}
        text["on_unknown"] = rng.choice(["retry", "hold"])
        self.record(self.texts, [number], self.post(server, "/v1/messages", text))

    def work(self, server, rng):
        order = {"max": rng.randint(1, 30), "lease": self.lease, "wait": 0.1}
        leased = self.post(server, "/v1/queues/q/leases", order)
        if leased in (None, self):
            return

        self.leases += leased["items"]
        acks = [{"id": item["id"], "token": item["token"]} for item in leased["items"]]
        results = self.post(rng.choice(self.servers), "/v1/acks", acks)
        for ack, result in zip(acks, [] if results in (None, self) else results["items"]):
            if result["status"] == 200:
                if self.acked.setdefault(ack["id"], ack["token"]) != ack["token"]:
                    self.surprises.append(f"job {ack['id']} was acked under two leases")

    def check_present(self, confirmed, stored):
        """`stored` is a list of number and id."""
        numbers = {number for number, _ in stored}
        assert len(numbers) == len(stored), "something was stored twice"
        assert confirmed.items() <= set(stored), "something confirmed was lost"
        assert numbers <= confirmed.keys() | self.in_doubt, "something refused was stored"
        for together in self.lists_in_doubt:
            assert together <= numbers or together.isdisjoint(numbers), "a list was split"

    def check_jobs(self, server):
        jobs = server.items("/v1/jobs?queue=q")
        states = {job["id"]: job["state"] for job in jobs}

        assert self.surprises == [], self.surprises[:5]
        self.check_present(self.jobs, [(job["payload"], job["id"]) for job in jobs])
        assert {states[job_id] for job_id in self.acked} == {"succeeded"}, "an ack was undone"
        for item in self.leases:
            assert int(item["token"]) <= int(self.acked.get(item["id"], item["token"]))
        until(
            lambda: server.counts() == Counter(j["state"] for j in server.items("/v1/jobs?queue=q"))
        )

    def check_texts(self, server, peer):
        """Once none is queued: each was sent or is held, and each repeat has a recorded cause."""
        messages = server.items("/v1/messages?channel=sms")
        calls = Counter(call.json["id"] for call in peer.calls)

        self.check_present(self.texts, [(int(each["text"]), each["id"]) for each in messages])
        assert calls.keys() <= {message["id"] for message in messages}
        for message in messages:
            unknowns = [attempt["outcome"] for attempt in message["attempts"]].count("unknown")
            is_sent = message["state"] == "sent"
            assert is_sent or (message["state"], message["on_unknown"]) == ("unknown", "hold")
            assert is_sent <= calls[message["id"]] <= is_sent + unknowns, message
