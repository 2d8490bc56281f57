"""An SMS gateway on this machine that sends nothing, and fails as real ones do."""
import json
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BUSY_SHARE = 0.12

UNREACHABLE_PHONE = "13800130404"
BANNED_WORD = "lottery"
HOOK_SECRET = "the-secret-of-the-demo"

# What each customer's phone shows.
latest_texts: dict[str, str] = {}


def verdict(phone: str, content: str) -> tuple[int, dict[str, object]]:
    if phone.endswith(UNREACHABLE_PHONE):
        return 400, {"error_class": "permanent", "error_msg": "the handset is switched off"}
    if BANNED_WORD in content:
        return 400, {"error_class": "content", "error_msg": f'"{BANNED_WORD}" is a banned word'}
    if random.random() < BUSY_SHARE:
        return 503, {"error_class": "transient", "error_msg": "the gateway is busy"}
    latest_texts[phone.removeprefix("+86")] = content
    return 200, {"success": True}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        text = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = verdict(text["phone"], text["content"])
        body = json.dumps(reply).encode()

        time.sleep(random.uniform(0.01, 0.1))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Gateway(ThreadingHTTPServer):
    request_queue_size = 128


def start_gateway() -> str:
    """Returns its URL. It runs until the program ends."""
    gateway = Gateway(("127.0.0.1", 0), Handler)
    threading.Thread(target=gateway.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{gateway.server_address[1]}/send"
