"""Red packets, and a claimants that races for them."""
import asyncio
import json

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}


class Packet:
    def __init__(self, bida, amount=1000, count=10, name="p1", **terms):
        self.bida = bida
        self.path = f"/v1/packets/{name}"
        self.terms = {"sender": "shop", "amount": amount, "count": count, **terms}
        self.created = self.put().expect(201)

    def put(self, **changes):
        return self.bida.call("PUT", self.path, {**self.terms, **changes})

    def claim(self, user, headers=None, via=None, **fields):
        body = {"user": user, **fields}
        return (via or self.bida).call("POST", f"{self.path}/claims", body, headers)

    def win(self, *users):
        return [self.claim(user).expect(201) for user in users]

    def close(self):
        return self.bida.post(f"{self.path}/close").expect(200)

    @property
    def seen(self):
        return self.bida.get(self.path).expect(200)

    @property
    def claims(self):
        return self.bida.items(f"{self.path}/claims")


def audit(bida):
    reply = bida.post("/v1/audits").expect(200)
    assert reply["state"] == "finished"
    return reply


def payouts(bida, queue="pay"):
    """Pays all that are due, and gives their payloads by job."""
    paid = {}
    while items := bida.lease(queue, max=1000, lease=600):
        bida.ack_all(items)
        paid.update((item["id"], item["payload"]) for item in items)
    return paid


class Claimants:
    """Each user asks until there is an answer, on another node if theirs fails."""

    def __init__(self, nodes, packet, users, connections):
        self.nodes = nodes
        self.path = f"{packet.path}/claims"
        self.users = iter(users)
        self.connections = connections
        self.answers = []  # (user, status, body)
        self.broken = 0

    def run(self):
        async def all_ask():
            await asyncio.gather(*(self.ask_in_turn(n) for n in range(self.connections)))

        asyncio.run(all_ask())
        return self

    @property
    def wins(self):
        """By user. It also checks that nobody was told two different things."""
        won = {}
        for user, status, body in self.answers:
            assert status in (200, 201) or body["code"] == "sold_out", body
            if status in (200, 201):
                assert won.setdefault(user, body) == body
        assert not [user for user, status, _ in self.answers if status == 409 and user in won]
        return won

    async def exchange(self, link, user):
        reader, writer = link
        body = json.dumps({"user": user})
        head = f"POST {self.path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}"
        writer.write(f"{head}\r\n\r\n{body}".encode())
        reply = (await reader.readuntil(b"\r\n\r\n")).lower()
        length = int(reply.split(b"content-length:")[1].split()[0])
        return int(reply[9:12]), json.loads(await reader.readexactly(length))

    async def ask_in_turn(self, turn):
        link = None
        user = next(self.users, None)
        while user is not None:
            try:
                port = self.nodes[turn % len(self.nodes)].port
                link = link or await asyncio.open_connection("127.0.0.1", port)
                status, body = await self.exchange(link, user)
            except (OSError, asyncio.IncompleteReadError):
                status = 503
                self.broken += link is not None
            if status != 503:
                self.answers.append((user, status, body))
                user = next(self.users, None)
            if link is not None and (status == 503 or user is None):
                link[1].close()
                link = None
            if status == 503:
                turn += 1
                await asyncio.sleep(0.05)
