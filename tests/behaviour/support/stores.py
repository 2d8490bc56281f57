"""The stores that the tests run on."""
import sqlite3
from contextlib import closing


class SqliteStore:
    def __init__(self, folder):
        self.path = folder / "store" / "bida.db"
        self.url = f"sqlite:{self.path}"

    def sql(self, statement):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as connection:
            return connection.execute(statement).fetchall()

    def bytes_on_disk(self):
        return sum(file.stat().st_size for file in self.path.parent.iterdir())
