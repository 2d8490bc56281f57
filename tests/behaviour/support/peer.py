"""Someone else's HTTP server: an SMS gateway, or a shop's endpoint for pushed jobs."""
import json
import socket
import struct
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .waiting import until

HANG = object()  # reads the request and never answers
DROP = object()  # reads the request and closes the connection
RESET = object()  # answers 200 and resets the connection
ENDLESS = object()  # answers 200 with a body that has no end


@dataclass
class Answer:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Call:
    at: float
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        peer = self.server
        size = int(self.headers["Content-Length"])
        call = Call(time.time(), self.path, self.headers, self.rfile.read(size))
        if len(call.body) < size:
            return  # the sender was killed

        answer = peer.begin(call)

        if isinstance(answer, Answer):
            time.sleep(answer.delay)
            peer.end()
            self.send(answer)
            return

        self.close_connection = True
        if answer is HANG:
            peer.closing.wait()
        elif answer is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            self.rfile.close()
            self.connection.close()
        elif answer is ENDLESS:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while not peer.closing.is_set():
                self.wfile.write(b" " * 4096)

    def send(self, answer):
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Peer(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, is_down=False):
        """While it is down it keeps its port, and refuses connections."""
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.is_down = is_down
        self.url = f"http://127.0.0.1:{self.server_port}/in"
        self.script = [Answer()]
        self.calls = []
        self.open_count = 0
        self.most_open = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def __enter__(self):
        if not self.is_down:
            self.come_up()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        if not self.is_down:
            self.shutdown()
        self.server_close()

    def come_up(self):
        self.is_down = False
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answers(self, *script):
        """One for each call, and the last repeats. A function is given the call."""
        self.script = list(script)

    def begin(self, call):
        with self.lock:
            self.calls.append(call)
            self.open_count += 1
            self.most_open = max(self.most_open, self.open_count)
            answer = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        return answer(call) if callable(answer) else answer

    def end(self):
        with self.lock:
            self.open_count -= 1

    def await_calls(self, count):
        until(lambda: len(self.calls) >= count)
        return self.calls

    def gaps(self):
        return [later.at - earlier.at for earlier, later in zip(self.calls, self.calls[1:])]

    def handle_error(self, request, address):
        pass  # bida hangs up on purpose in many tests
