"""The smallest Laravel application, on Debian's packages."""
import json
import sqlite3
from pathlib import Path

from .programs import run

FRAMEWORKS = Path(__file__).parents[1] / "transports/frameworks"
ARTISAN = ["php", FRAMEWORKS / "artisan.php"]
PROVIDERS = ["Bus\\Bus", "Cache\\Cache", "Database\\Database", "Filesystem\\Filesystem"]
PROVIDERS += ["Foundation\\Providers\\ConsoleSupport", "Queue\\Queue"]
TABLES = """
    CREATE TABLE failed_jobs (id INTEGER PRIMARY KEY, uuid, connection, queue, payload, exception,
                              failed_at);
    CREATE TABLE job_batches (id PRIMARY KEY, name, total_jobs INT, pending_jobs INT,
                              failed_jobs INT, failed_job_ids, options, cancelled_at, created_at,
                              finished_at);
"""


class Laravel:
    def __init__(self, folder, port):
        self.folder = folder
        queue = {"driver": "beanstalkd", "host": "127.0.0.1", "port": port, "queue": "default"}
        database = {"driver": "sqlite", "database": str(folder / "app.db")}
        config = {
            "app": {"providers": [f"Illuminate\\{name}ServiceProvider" for name in PROVIDERS]},
            "cache": {"default": "array", "stores": {"array": {"driver": "array"}}},
            "database": {"default": "own", "connections": {"own": database}},
            "logging": {"default": "null", "channels": {"null": {"driver": "errorlog"}}},
            "queue": {
                "default": "beanstalkd",
                "connections": {"beanstalkd": {**queue, "retry_after": 90, "block_for": 1}},
                "failed": {"driver": "database-uuids", "database": "own", "table": "failed_jobs"},
            },
        }
        for part in "config", "bootstrap/cache":
            (folder / part).mkdir(parents=True)
        for name, values in config.items():
            source = f"<?php return json_decode(<<<'J'\n{json.dumps(values)}\nJ, true);"
            (folder / "config" / f"{name}.php").write_text(source)
        (folder / "notes").touch()
        self.db = sqlite3.connect(folder / "app.db")
        self.db.executescript(TABLES)

    def artisan(self, *arguments):
        return run([*ARTISAN, *arguments], self.folder).stdout

    def do(self, code):
        return self.artisan("do", f"use App\\SampleJob, Illuminate\\Support\\Facades\\Bus; {code}")

    def attempts(self, name):
        notes = map(json.loads, (self.folder / "notes").read_text().splitlines())
        return [note[1:] for note in notes if note[0] == name]

    def failures(self):
        return [row[0] for row in self.db.execute("SELECT exception FROM failed_jobs")]
