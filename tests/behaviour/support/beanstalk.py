"""A client for the beanstalk protocol, and Debian's beanstalkd to compare with."""
import re
import socket
import subprocess
from contextlib import contextmanager

from .brokers import is_listening
from .server import free_port
from .waiting import until

ON_LOOPBACK = {"listen": "127.0.0.1:0"}


def beanstalk_ports(server):
    news = (server.folder / "log").read_bytes()[server.log_start :]
    return [int(port) for port in re.findall(rb"beanstalk is served listen=\S+:(\d+) ", news)]


def beanstalk_port(server):
    return beanstalk_ports(server)[0]


class BeanstalkClient:
    def __init__(self, place, source=None):
        """`place` is a port on loopback, or the path of a unix socket."""
        if isinstance(place, int):
            self.socket = socket.create_connection(("127.0.0.1", place), 30, source)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(str(place))
        self.file = self.socket.makefile("rb")

    def send(self, line, body=None):
        line = line if isinstance(line, bytes) else line.encode()
        self.socket.sendall(line + b"\r\n" + (b"" if body is None else body + b"\r\n"))

    def receive(self):
        """The reply's line, which is empty if the server has hung up, and its data or None."""
        line = self.file.readline().decode().removesuffix("\r\n")
        if not line.startswith(("RESERVED", "FOUND", "OK")):
            return line, None
        data = self.file.read(int(line.split()[-1]) + 2)
        assert data.endswith(b"\r\n")
        return line, data[:-2]

    def call(self, line, body=None):
        self.send(line, body)
        return self.receive()

    def say(self, line, body=None):
        return self.call(line, body)[0]

    def put(self, body=b"job", pri=1024, delay=0, ttr=60):
        word, number = self.say(f"put {pri} {delay} {ttr} {len(body)}", body).split()
        assert word == "INSERTED"
        return int(number)

    def reserve(self, timeout=20):
        """The id and the body."""
        line, body = self.call(f"reserve-with-timeout {timeout}")
        assert line.startswith("RESERVED"), line
        return int(line.split()[1]), body

    def stats(self, line):
        reply, data = self.call(line)
        assert reply.startswith("OK"), reply
        return parse_yaml(data)

    def job(self, number, *keys):
        stats = self.stats(f"stats-job {number}")
        return [stats[key] for key in keys]

    def close(self):
        self.file.close()
        self.socket.close()


def parse_yaml(data):
    """As strictly as the clients' own parsers do."""
    first, *lines, last = data.decode().split("\n")
    assert (first, last) == ("---", "")
    if lines[0].startswith("- "):
        return [line.removeprefix("- ") for line in lines]
    pairs = [line.split(": ", 1) for line in lines]
    return {key: int(value) if value.isdigit() else value for key, value in pairs}


@contextmanager
def beanstalkd():
    port = free_port()
    with subprocess.Popen(["beanstalkd", "-l", "127.0.0.1", "-p", str(port)]) as process:
        try:
            until(lambda: is_listening(port))
            yield port
        finally:
            process.kill()
