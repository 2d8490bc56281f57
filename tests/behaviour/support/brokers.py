"""RabbitMQ and Redis, each on loopback and in a folder of its own."""
import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import redis

from .certificate import make_certificate
from .server import free_port
from .waiting import until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Rabbit:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="bida-rabbit-"))
        self.port, self.tls_port, epmd_port, node_port = (free_port() for _ in range(4))
        self.url = f"amqp://shop:p%40ss%2Fword@127.0.0.1:{self.port}/orders"
        self.certificate = make_certificate(self.folder, "localhost")
        self.process = None

        settings = {
            "listeners.tcp.1": f"127.0.0.1:{self.port}",
            "listeners.ssl.1": f"127.0.0.1:{self.tls_port}",
            "ssl_options.certfile": self.certificate["cert"],
            "ssl_options.keyfile": self.certificate["key"],
            "default_user": "shop",
            "default_pass": "p@ss/word",
            "default_vhost": "orders",
        }
        (self.folder / "rabbit.conf").write_text(
            "".join(f"{k} = {v}\n" for k, v in settings.items())
        )
        self.env = {
            **os.environ,
            "HOME": str(self.folder),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(epmd_port),
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": str(node_port),
            "RABBITMQ_CONFIG_FILE": f"{self.folder}/rabbit.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": f"{self.folder}/plugins",
            "RABBITMQ_MNESIA_BASE": f"{self.folder}/data",
            "RABBITMQ_LOG_BASE": f"{self.folder}/logs",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-start_epmd false +sbwt none +sbwtdcpu none"
            " +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
        }
        self.epmd = subprocess.Popen(["epmd"], env=self.env)
        until(lambda: is_listening(epmd_port))

    def is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return is_listening(self.port) and is_listening(self.tls_port)

    def start(self):
        if self.process is None:
            with open(self.folder / "log", "ab") as log:
                self.process = subprocess.Popen(
                    ["/usr/lib/rabbitmq/bin/rabbitmq-server"],
                    env=self.env,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            until(self.is_ready, 180)
        return self

    def stop(self):
        process, self.process = self.process, None
        process.terminate()
        process.wait(120)

    def remove(self):
        if self.process is not None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        self.epmd.kill()
        self.epmd.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def publish(self, exchange, key, messages):
        """Each message is its body, and its message_id or None."""
        lines = "".join(
            json.dumps([base64.b64encode(body).decode(), name]) + "\n" for body, name in messages
        )
        command = ["php", Path(__file__).with_name("publish.php"), str(self.port), exchange, key]
        done = subprocess.run(command, input=lines, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def await_dropping_a_silent_client(self):
        """The client asks for a heartbeat each second, and sends none."""
        command = ["php", Path(__file__).with_name("silent.php"), str(self.port)]
        subprocess.run(command, check=True, timeout=60)

    def ready_in(self, queue):
        return int(self.publish("", queue, []))


class Redis:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://:p%40ss@127.0.0.1:{self.port}/2"
        self.client = redis.Redis("127.0.0.1", self.port, db=2, password="p@ss")
        self.process = None

    def is_ready(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False

    def start(self):
        options = f"--bind 127.0.0.1 --port {self.port} --requirepass p@ss --appendonly yes"
        command = ["redis-server", *options.split(), "--dir", self.folder]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(self.is_ready)
        return self

    def stop(self):
        self.process.terminate()
        self.process.wait(30)
