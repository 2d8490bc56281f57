"""Stores that released versions have written: tests/data/formats/N has one of each kind, and what
that version's API showed of it."""
import gzip
import json

from .programs import ROOT

FORMATS = ROOT / "tests/data/formats"

LISTS = [
    "/v1/jobs?queue=done",
    "/v1/jobs?queue=waiting",
    "/v1/jobs?queue=members",
    "/v1/jobs?queue=pay",
    "/v1/messages",
    "/v1/batches",
    "/v1/templates",
    "/v1/suppressions",
    "/v1/parcels",
    "/v1/carriers/own/codes",
    "/v1/unmapped-codes",
    "/v1/packets/open/claims",
    "/v1/packets/closed/claims",
    "/v1/blocks",
    "/v1/collectors/c/rejects",
    "/v1/audits",
    "/v1/actions",
]
RECORDS = [
    "/v1/providers",
    "/v1/messages/counts",
    "/v1/parcels/own/N1",
    "/v1/packets/closed",
    "/v1/inbox/42",
]

# These follow the date on which the store is opened.
PASSING = {"probe_at", "silent"}


def settings(gateway_url):
    return {
        "retention": "36500d",
        "key_retention": "36500d",
        "providers": [
            {"name": "main", "type": "http", "url": gateway_url, "timeout": 1, "hook_secret": "h"}
        ],
        "collectors": [{"name": "c", "sink": {"queue": "groups"}, "flush": {"age": "1d"}}],
        "beanstalk": {"listen": "127.0.0.1:0"},
    }


def snapshot(bida):
    seen = {path: bida.items(path) for path in LISTS}
    return seen | {path: bida.get(path).expect(200) for path in RECORDS}


def as_known_then(now, then):
    """`now` without the fields that were added since `then`, and with its passing ones."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {
            name: value if name in PASSING else as_known_then(now.get(name), value)
            for name, value in then.items()
        }
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [as_known_then(*pair) for pair in zip(now, then)]
    return now


def save(number, kind, store, seen):
    folder = FORMATS / str(number)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{kind}.sql.gz").write_bytes(gzip.compress(store.dump(), mtime=0))
    (folder / f"{kind}.json.gz").write_bytes(gzip.compress(json.dumps(seen).encode(), mtime=0))


def load(number, kind, store):
    """Fills an empty store, and gives what its version showed of it."""
    name = FORMATS / str(number) / kind.replace("mysql", "mariadb")
    store.load(gzip.decompress(name.with_suffix(".sql.gz").read_bytes()))
    return json.loads(gzip.decompress(name.with_suffix(".json.gz").read_bytes()))
