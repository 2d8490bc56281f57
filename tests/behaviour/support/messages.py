"""What the tests of messages share."""
from .peer import Answer
from .waiting import until

QUICK = {"backoff": [0.05]}
ONCE = {"max_attempts": 1}


def classes(message):
    return [attempt["class"] for attempt in message["attempts"]]


def providers(message):
    return [attempt["provider"] for attempt in message["attempts"]]


def refusal(error_class, **options):
    """As a gateway of the type http says it."""
    return Answer(200, {"success": False, "error_class": error_class, "error_msg": "no"}, **options)


def gateway(name, peer, **settings):
    return {"name": name, "type": "http", "url": peer.url, **settings}


def phone(number):
    return f"+86139{number:08}"


def post_many(bida, total, **fields):
    """Each has its own recipient and wording."""
    texts = [{"to": phone(n), "text": f"hi {'!' * (n % 50)}", **fields} for n in range(total)]
    return bida.post("/v1/messages", texts).expect(201)["items"]


def message_counts(bida):
    """Without the states that have none."""
    counts = bida.get("/v1/messages/counts").expect(200)["counts"]
    return {state: count for state, count in counts.items() if count}


def await_ends(bida, timeout=20):
    """Gives the counts, once no message is queued."""
    until(lambda: "queued" not in message_counts(bida), timeout)
    return message_counts(bida)


def alert_types(bida, state="open"):
    return sorted(alert["type"] for alert in bida.items(f"/v1/alerts?state={state}"))
