"""What the tests of tracking share."""
from datetime import datetime, timedelta, timezone

from .server import PHONE
from .waiting import until

CODES = {101: "picked_up", 102: "in_transit", 103: "in_transit", 200: "delivered", 310: "exception"}
FIRST_HOUR = datetime.now(timezone.utc) - timedelta(days=2)  # so that its events are news
CHANGES = [{"queue": "changes", "types": ["parcel.changed"]}]


def add_carrier(bida, carrier="own", **fields):
    bida.call("PUT", f"/v1/carriers/{carrier}", fields).expect(201)
    for code, status in CODES.items():
        map_code(bida, code, status, carrier)


def map_code(bida, code, status, carrier="own", **fields):
    path = f"/v1/carriers/{carrier}/codes/{code}"
    return bida.call("PUT", path, {"status": status, **fields}).expect(200, 201)


def hour(number):
    return f"{FIRST_HOUR + timedelta(hours=number):%Y-%m-%dT%H}:00:00.000Z"


def await_review(bida):
    until(lambda: not bida.get("/v1/carriers/sf").json["reviewing"], 60)


def changes(bida):
    """The data of the events that have been made since the last call."""
    found = []
    while items := bida.lease("changes", max=1000):
        bida.ack_all(items)
        found += [item["payload"]["data"] for item in items]
    return found


class Parcel:
    def __init__(self, bida, number="N1", carrier="own"):
        self.bida = bida
        self.number = number
        self.path = f"/v1/parcels/{carrier}/{number}"

    def put(self, *notify, **fields):
        return self.bida.call("PUT", self.path, {"notify": notify or [{"to": PHONE}], **fields})

    def register(self, *notify, **fields):
        self.put(*notify, **fields).expect(200, 201)
        return self

    def post(self, body):
        return self.bida.post(f"{self.path}/events", body)

    def scan(self, code, at=None, **fields):
        at = hour(at) if isinstance(at, int) else at
        return self.post({"code": code, "at": at, **fields}).expect(200, 201)

    def seen(self):
        return self.bida.get(self.path).expect(200)

    def codes(self):
        return [event["code"] for event in self.seen()["events"]]

    def notices(self):
        """Oldest first. Those of a parcel with no reference have its number as theirs."""
        return self.bida.items(f"/v1/messages?reference={self.number}")[::-1]
