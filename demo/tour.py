"""A tour of what bida does, on a real server with a store of its own. `make demo` runs it."""
import argparse
import json
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from urllib.error import HTTPError

from gateway import HOOK_SECRET, UNREACHABLE_PHONE, start_gateway
from shop import CUSTOMER, Shop


def write_settings(folder: Path, listen: str) -> Path:
    with closing(sqlite3.connect(folder / "shop.db")) as shop_db:
        shop_db.execute("CREATE TABLE call_log (mailno TEXT NOT NULL, ring_time INTEGER)")

    columns = {"mailno": "/mailno", "ring_time": "/ringTime"}
    sink = {"url": f"sqlite:{folder}/shop.db", "table": "call_log", "columns": columns}
    gateway = {
        "name": "gateway",
        "type": "http",
        "url": start_gateway(),
        "hook_secret": HOOK_SECRET,
    }
    settings = {
        "listen": listen,
        "store": f"sqlite:{folder}/bida.db",
        "providers": [{**gateway, "price_per_1000": 4500, "signature": "必达商城"}],
        "messages": {"budgets": [{"max": 100_000, "per": "month"}]},
        "retry": {"max_attempts": 20, "backoff": [0.5, 1]},
        "alert_thresholds": {"check_every": 1},
        "collectors": [{"name": "calls", "sink": sink}],
    }
    (folder / "bida.yaml").write_text(json.dumps(settings))
    return folder / "bida.yaml"


def await_url(server: subprocess.Popen[bytes], log: Path) -> str:
    while not (banner := re.search(r"is listening url=(\S+) ", log.read_text())):
        if server.poll() is not None:
            sys.exit(f"{log.read_text()}For another port: make demo ARGS='--listen 127.0.0.1:0'")
        time.sleep(0.05)
    return banner[1]


def steps_of(shop: Shop) -> dict[str, Callable[[], str]]:
    return {
        "Texts, through a gateway that sometimes fails": shop.send_texts,
        "A parcel, with notices to its customer": shop.track_parcel,
        "A batch of invoices": shop.run_batch,
        "Bulk inserts": shop.insert_rows,
        "A red packet": shop.rush_packet,
        "A login by code": shop.sign_in,
        "A campaign from a spreadsheet": shop.check_campaign,
        "What the texts have cost": shop.add_up_costs,
    }


def tour(url: str, opens_browser: bool) -> None:
    shop = Shop(url)
    for number, (title, step) in enumerate(steps_of(shop).items(), 1):
        print(f"{number}. {title}", flush=True)
        print(f"   {step()}", flush=True)

    print(
        f"\nThe console is at {url}/\n"
        f"Search for {CUSTOMER} or {UNREACHABLE_PHONE}, map the code, or retry the batch.\n"
        "Ctrl-C ends the demo, and deletes its store.",
        flush=True,
    )
    if opens_browser:
        webbrowser.open(f"{url}/#/?period=5m")
    with suppress(HTTPError):
        while True:
            shop.trade_for_a_second()
    print("The shop has stopped trading. Once there is an account, it would need a token.")
    signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bida", default="build/bida")
    parser.add_argument("--listen", default="127.0.0.1:8740")
    parser.add_argument("--no-browser", action="store_true")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with tempfile.TemporaryDirectory(prefix="bida-demo-") as name, suppress(KeyboardInterrupt):
        log = Path(name) / "log"
        command = [options.bida, "serve", "--config", write_settings(Path(name), options.listen)]
        with log.open("wb") as output, subprocess.Popen(command, stderr=output) as server:
            try:
                tour(await_url(server, log), not options.no_browser)
            finally:
                server.terminate()
                server.wait()


if __name__ == "__main__":
    main()
