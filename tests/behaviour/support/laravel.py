"""The smallest Laravel application, on Debian's packages. Its classes are in laravel/app."""
import base64
import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from .brokers import is_listening
from .programs import run, url_of
from .server import free_port
from .waiting import until

BOOTSTRAP = Path(__file__).parents[1] / "laravel/app/bootstrap.php"
PROVIDERS = ["Bus\\Bus", "Cache\\Cache", "Database\\Database", "Filesystem\\Filesystem"]
PROVIDERS += ["Encryption\\Encryption", "Foundation\\Providers\\ConsoleSupport", "View\\View"]
PROVIDERS += ["Notifications\\Notification", "Queue\\Queue", "Redis\\Redis"]
PROVIDERS += ["Foundation\\Providers\\Foundation", "Mail\\Mail"]
OWN_TABLES = """
    CREATE TABLE failed_jobs (id INTEGER PRIMARY KEY, uuid, connection, queue, payload, exception,
                              failed_at);
    CREATE TABLE job_batches (id PRIMARY KEY, name, total_jobs INT, pending_jobs INT,
                              failed_jobs INT, failed_job_ids, options, cancelled_at, created_at,
                              finished_at);
"""
ARTISAN = """<?php $folder = __DIR__; $app = require '%s';
exit($app->make(Illuminate\\Contracts\\Console\\Kernel::class)->handle(
    new Symfony\\Component\\Console\\Input\\ArgvInput(),
    new Symfony\\Component\\Console\\Output\\ConsoleOutput()));"""
INDEX = """<?php $folder = __DIR__; $app = require '%s';
$kernel = $app->make(Illuminate\\Contracts\\Http\\Kernel::class);
$kernel->handle(Illuminate\\Http\\Request::capture())->send();"""
PRELUDE = """<?php
use App\\{Invoice, Job, Notes, Order, QueuedText, SecretJob, Text, UniqueJob};
use Bida\\Laravel\\Facades\\Bida;
use Illuminate\\Support\\Facades\\{Bus, DB, Mail, Notification, Queue, RateLimiter};
"""


class Laravel:
    def __init__(self, folder, connection, redis_url=None, **env):
        """`connection` is the default one's settings. With None, only the environment names it."""
        self.folder = folder
        self.env = env
        self.workers = []
        self.name = "bida" if connection is None else connection["driver"]
        providers = [f"Illuminate\\{name}ServiceProvider" for name in PROVIDERS]
        database = {"driver": "sqlite", "database": str(folder / "app.db")}
        connections = {self.name: connection} if connection else {}
        config = {
            "app": {
                "providers": [*providers, "Bida\\Laravel\\BidaServiceProvider"],
                "key": "base64:" + base64.b64encode(b"k" * 32).decode(),
                "cipher": "AES-256-CBC",
                "timezone": "UTC",
            },
            "cache": {"default": "file", "stores": {"file": {"driver": "file", "path": "cache"}}},
            "database": {
                "default": "own",
                "connections": {"own": database},
                "redis": {"default": {"url": redis_url}},
            },
            "logging": {
                "default": "own",
                "channels": {"own": {"driver": "single", "path": str(folder / "log")}},
            },
            "mail": {"default": "bida", "from": {"address": "hi@shop.example", "name": "茶店"}},
            "queue": {
                "default": self.name,
                "connections": {"sync": {"driver": "sync"}, **connections},
                "failed": {"driver": "database-uuids", "database": "own", "table": "failed_jobs"},
                "batching": {"database": "own", "table": "job_batches"},
            },
            "view": {"paths": [str(folder)], "compiled": str(folder)},
        }
        for part in "config", "bootstrap/cache":
            (folder / part).mkdir(parents=True)
        for name, values in config.items():
            source = f"<?php return json_decode(<<<'J'\n{json.dumps(values)}\nJ, true);"
            (folder / "config" / f"{name}.php").write_text(source)
        (folder / "artisan").write_text(ARTISAN % BOOTSTRAP)
        (folder / "index.php").write_text(INDEX % BOOTSTRAP)
        self.touch("notes", "log")
        self.sql("PRAGMA journal_mode = WAL; CREATE TABLE orders (id INTEGER PRIMARY KEY)")
        if self.name != "bida":
            self.sql(OWN_TABLES)

    @classmethod
    def on(cls, bida, folder, connection=None, **env):
        settings = connection and {"driver": "bida", **connection}
        return cls(folder, settings, **{"BIDA_URL": url_of(bida), **env})

    def sql(self, script):
        with closing(sqlite3.connect(self.folder / "app.db")) as db:
            db.executescript(script)

    def touch(self, *names):
        for name in names:
            (self.folder / name).touch()

    def artisan(self, *arguments):
        return run(["php", "artisan", *arguments], self.folder, **self.env).stdout

    def script(self, code):
        path = self.folder / f"code{len(list(self.folder.glob('code*')))}.php"
        path.write_text(PRELUDE + code)
        return path

    def do(self, code):
        return self.artisan("do", self.script(code))

    def evaluate(self, expression):
        return json.loads(self.do(f"echo json_encode({expression});"))

    def spawn(self, *arguments):
        options = {"cwd": self.folder, "env": {**os.environ, **self.env}}
        return subprocess.Popen(["php", "artisan", *arguments], **options)

    @contextmanager
    def working(self, *options, count=1):
        """Gives a function that starts again any worker that has died, as a supervisor would."""
        command = ["queue:work", "--sleep=0", "--quiet", *options]
        workers = self.workers = [self.spawn(*command) for _ in range(count)]

        def supervise():
            workers[:] = [self.spawn(*command) if w.poll() is not None else w for w in workers]
            return True

        try:
            yield supervise
        finally:
            for worker in workers:
                worker.terminate()
            for worker in workers:
                try:
                    worker.wait(20)
                finally:
                    worker.kill()

    def entries(self):
        return [json.loads(line) for line in (self.folder / "notes").read_text().splitlines()]

    def notes(self, name=None):
        """All of them, each after its job's name; or else those of one job."""
        if name is None:
            return [f"{who} {what}" for who, what, _ in self.entries()]
        return [what for who, what, _ in self.entries() if who == name]

    def times(self, name):
        return [at for who, _, at in self.entries() if who == name]

    def failed_jobs(self):
        return self.evaluate("app('queue.failer')->all()")

    @property
    def log(self):
        return (self.folder / "log").read_text()


FPM = """[global]
error_log = {folder}/fpm.log
[site]
listen = 127.0.0.1:{fpm_port}
pm = static
pm.max_children = 4
clear_env = no
"""
NGINX = """daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path {folder}; fastcgi_temp_path {folder};
    proxy_temp_path {folder}; scgi_temp_path {folder}; uwsgi_temp_path {folder};
    server {{ listen 127.0.0.1:{port}; location / {{
        include /etc/nginx/fastcgi_params;
        fastcgi_param SCRIPT_FILENAME {script};
        fastcgi_param SCRIPT_NAME /index.php;
        fastcgi_pass 127.0.0.1:{fpm_port};
    }} }}
}}"""


@contextmanager
def behind_nginx(script, port, env):
    """Serves one script with PHP-FPM."""
    folder = script.parent
    values = {"folder": folder, "script": script, "port": port, "fpm_port": free_port()}
    (folder / "fpm.conf").write_text(FPM.format(**values))
    (folder / "nginx.conf").write_text(NGINX.format(**values))
    program = shutil.which("php-fpm") or min(Path("/usr/sbin").glob("php-fpm*"))
    commands = [
        [program, "--nodaemonize", "--allow-to-run-as-root", "--fpm-config", folder / "fpm.conf"],
        ["/usr/sbin/nginx", "-e", folder / "nginx.log", "-c", folder / "nginx.conf"],
    ]
    servers = [subprocess.Popen(command, env={**os.environ, **env}) for command in commands]
    try:
        until(lambda: is_listening(port) and is_listening(values["fpm_port"]))
        yield
    finally:
        for server in servers:
            server.terminate()
            server.wait(20)
