"""What the tests of messages share."""
from .peer import Answer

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
