"""The stores that the tests run on, and real database servers in temporary folders."""
import itertools
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

import psycopg2
import pymysql

from .certificate import make_certificate
from .server import free_port
from .shims import preloading
from .waiting import until

PASSWORD = "p@ss:w/rd?#%41"

# The servers refuse to run as root.
AS_OWNER = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}


def memory_folder():
    """The servers make and sync 40 tables for each test, which is far quicker in memory. A
    container often has too little of that."""
    return "/dev/shm" if shutil.disk_usage("/dev/shm").free > 4 << 30 else None


def give_to_owner(path):
    if AS_OWNER:
        shutil.chown(path, **AS_OWNER)


class Store:
    is_touched = False  # The test has connected to it, and so may have changed its tables.

    def sql(self, statement):
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def empty(self):
        """Leaves what the migrations made. Returns False if they have not run."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(self.tables_sql)
            tables = {row[0] for row in cursor.fetchall()}
            if "bida_sequence" not in tables:
                return False
            cursor.execute("BEGIN")
            for table in tables - {"bida_schema", "bida_sequence"}:
                cursor.execute(f"DELETE FROM {table}")
            cursor.execute("UPDATE bida_sequence SET next_id = 0")
            cursor.execute("COMMIT")
        self.is_touched = False
        return True


class SqliteStore(Store):
    tables_sql = "SELECT name FROM sqlite_schema WHERE type = 'table'"

    def __init__(self, folder):
        self.path = folder / "store" / "bida.db"
        self.url = f"sqlite:{self.path}"

    def connect(self):
        return sqlite3.connect(self.path, isolation_level=None)

    def copy_from(self, other):
        self.path.parent.mkdir(parents=True)
        shutil.copy(other.path, self.path)

    def dump(self):
        with closing(self.connect()) as connection:
            return "\n".join(connection.iterdump()).encode()

    def load(self, dump):
        self.path.parent.mkdir(parents=True)
        with closing(self.connect()) as connection:
            connection.executescript(dump.decode())

    def bytes_on_disk(self):
        return sum(file.stat().st_size for file in self.path.parent.iterdir())

    def remove(self):
        shutil.rmtree(self.path.parent, ignore_errors=True)


class ServerStore(Store):
    """A database on a server, which bida reaches as a user with no other rights."""

    def __init__(self, server, name):
        self.server = server
        self.name = name
        self.tables_sql = server.tables_sql
        self.url = self.url_at(f"127.0.0.1:{server.port}")

    def url_at(self, place, password=PASSWORD):
        return f"{self.server.scheme}://shop:{quote(password, safe='')}@{place}/{self.name}"

    def connect(self):
        self.is_touched = True
        return self.server.connect(self.name)

    def dump(self):
        return subprocess.check_output(self.server.dump_command(self.name))

    def load(self, dump):
        subprocess.check_output(self.server.load_command(self.name), input=dump)

    def remove(self):
        self.server.start().admin.sql(self.server.drop_sql.format(self.name))


class DatabaseServer:
    def __init__(self, config, primary=None):
        """With `primary`, it starts as a copy of that server, and follows it."""
        self.config = config
        self.folder = Path(tempfile.mkdtemp(prefix="bida-db-", dir=memory_folder()))
        self.port = free_port()
        self.options = []
        self.environment = {}
        self.numbers = itertools.count()
        self.process = None
        self.emptied_store = None
        self.admin = ServerStore(self, self.admin_database)
        give_to_owner(self.folder)

        if primary is not None:
            self.follow(primary)
            return
        self.run_to_end(self.install_command())
        self.start()
        for statement in self.setup_sql:
            self.admin.sql(statement)

    def run(self, command):
        # As it starts, MariaDB deletes whatever temporary tables it finds, others' too.
        environment = {**os.environ, **self.environment, "TMPDIR": str(self.folder)}
        options = {"cwd": self.folder, "env": environment}
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, **options, **AS_OWNER)

    def run_to_end(self, command):
        assert self.run(command).wait() == 0, (self.folder / "log").read_text()

    def is_ready(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.admin.sql("SELECT 1")
        except (pymysql.Error, psycopg2.Error):
            return False

    def start(self):
        if self.process is None:
            self.process = self.run(self.serve_command() + self.options)
            until(self.is_ready, 120)
        return self

    def stop(self, crash=False):
        process, self.process = self.process, None
        process.send_signal(self.crash_signal if crash else self.stop_signal)
        process.wait(120)

    @contextmanager
    def offering_tls(self):
        """Gives its certificate's path. Handshakes would be a third of the cost of a small test, so
        only the tests of TLS have it."""
        certificate = make_certificate(self.folder)
        for path in certificate.values():
            give_to_owner(path)
        try:
            self.restart([option.format(**certificate) for option in self.tls_options])
            yield certificate["cert"]
        finally:
            self.restart([])

    @contextmanager
    def with_movable_date(self):
        """Gives a function that sets the server's date some hours from the true one."""
        offset = self.folder / "date-offset"

        def move_date(hours):
            with offset.open("r+b") as mapped:
                mapped.write(hours.to_bytes(1, "little", signed=True))

        offset.write_bytes(bytes(1))
        environment = {**preloading(self.folder, "moved_date"), "DATE_OFFSET": str(offset)}
        try:
            self.restart([], environment)
            yield move_date
        finally:
            self.restart([])

    def restart(self, options, environment=None):
        self.stop()
        self.environment = environment or {}
        self.options = options
        self.start()

    def new_store(self):
        name = f"shop{next(self.numbers)}"
        self.admin.sql(self.create_sql.format(name))
        return ServerStore(self, name)

    def take_store(self):
        """Gives the store that an earlier test has used, if there is one."""
        store, self.emptied_store = self.emptied_store, None
        return store or self.new_store()

    def give_back(self, store):
        self.start()
        if not store.is_touched and store.empty():
            self.emptied_store = ServerStore(self, store.name)  # a test may have changed its URL
        else:
            store.remove()

    def remove(self):
        if self.process is not None:
            self.stop(crash=True)
        shutil.rmtree(self.folder)


class Mariadb(DatabaseServer):
    scheme = "mysql"
    admin_database = "mysql"
    stop_signal = signal.SIGTERM
    crash_signal = signal.SIGKILL
    tls_options = ["--ssl-cert={cert}", "--ssl-key={key}"]
    setup_sql = [
        f"CREATE USER shop IDENTIFIED BY '{PASSWORD}'",
        f"CREATE USER shop@localhost IDENTIFIED BY '{PASSWORD}'",
        "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, INDEX, ALTER"
        " ON `shop%`.* TO shop, shop@localhost",
    ]
    create_sql = "CREATE DATABASE {} CHARACTER SET latin1"  # bida must not depend on the default
    drop_sql = "DROP DATABASE {}"
    tables_sql = "SHOW TABLES"
    lock_table_sql = "LOCK TABLES {} WRITE"
    unlock_table_sql = "UNLOCK TABLES"
    read_only_sql = ["SET GLOBAL read_only = 1"]
    read_write_sql = ["SET GLOBAL read_only = 0"]
    primary_options = [
        "--sync-binlog=1",
        "--rpl-semi-sync-master-enabled",
        "--rpl-semi-sync-master-wait-point=AFTER_SYNC",
        "--rpl-semi-sync-master-timeout=1000000000",
    ]
    replica_options = ["--rpl-semi-sync-slave-enabled"]
    follow_sql = (
        "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {}, MASTER_USER = 'root'"
    )

    def install_command(self):
        options = ["--auth-root-authentication-method=normal", "--skip-test-db"]
        return ["mariadb-install-db", "--no-defaults", f"--datadir={self.folder}/data", *options]

    def follow(self, primary):
        """Semi-synchronously: a commit waits until this server has its log."""
        primary.stop()
        primary.run_to_end(["cp", "-a", primary.folder / "data", self.folder])
        (self.folder / "data/auto.cnf").unlink(missing_ok=True)  # MySQL's identity
        primary.options = ["--log-bin=log", "--server-id=1", *self.primary_options]
        self.options = ["--server-id=2", "--read-only", *self.replica_options]
        primary.start()
        self.start().admin.sql(self.follow_sql.format(primary.port))
        self.admin.sql("START REPLICA")
        until(lambda: primary.admin.sql("SHOW STATUS LIKE 'Rpl_semi_sync%clients'")[0][1] == "1")

    def promote(self):
        def has_applied_all():
            states = [str(row[6]) for row in self.admin.sql("SHOW PROCESSLIST")]
            return any("has read all relay log" in state for state in states)

        self.admin.sql("STOP REPLICA IO_THREAD")
        until(has_applied_all)
        self.admin.sql("STOP REPLICA")
        self.admin.sql("SET GLOBAL read_only = 0")

    def program(self):
        return ["/usr/sbin/mariadbd", "--no-defaults"]

    def serve_command(self):
        return [
            *self.program(),
            f"--datadir={self.folder}/data",
            f"--socket={self.folder}/socket",
            f"--port={self.port}",
            "--bind-address=127.0.0.1",
            "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
            "--default-time-zone=+08:00",
            "--innodb-file-per-table=0",  # which makes tables faster
        ]

    def connect(self, database):
        socket = f"{self.folder}/socket"
        return pymysql.connect(unix_socket=socket, user="root", db=database, autocommit=True)

    def socket_option(self):
        return f"socket={self.folder}/socket"

    def client_command(self, program, *arguments):
        return [program, "--no-defaults", f"--{self.socket_option()}", "--user=root", *arguments]

    def dump_command(self, database):
        return self.client_command("mariadb-dump", "--compact", "--hex-blob", database)

    def load_command(self, database):
        options = ["--default-character-set=utf8mb4", "--init-command=SET sql_mode = ''"]
        return self.client_command("mariadb", *options, database)


class Mysql(Mariadb):
    primary_options = [
        "--plugin-load-add=semisync_source.so",
        "--rpl-semi-sync-source-enabled",
        "--rpl-semi-sync-source-timeout=1000000000",
    ]
    replica_options = [
        "--plugin-load-add=semisync_replica.so",
        "--rpl-semi-sync-replica-enabled",
        "--replica-parallel-workers=1",
    ]
    follow_sql = (
        "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {},"
        " SOURCE_USER = 'root', SOURCE_LOG_FILE = 'log.000001'"
    )

    def program(self):
        return [self.config.getoption("--mysqld"), "--no-defaults", "--loose-mysqlx=OFF"]

    def install_command(self):
        return [*self.program(), "--initialize-insecure", f"--datadir={self.folder}/data"]


class Postgres(DatabaseServer):
    scheme = "postgres"
    admin_database = "postgres"
    stop_signal = signal.SIGINT
    crash_signal = signal.SIGQUIT
    tls_options = ["-l", "--ssl_cert_file={cert}", "--ssl_key_file={key}"]

    # A login by SCRAM is slow by design, so one test has it and the others use MD5.
    setup_sql = [f"SET password_encryption = md5; CREATE USER shop PASSWORD '{PASSWORD}'"]
    create_sql = "CREATE DATABASE {} OWNER shop"
    drop_sql = "DROP DATABASE {} WITH (FORCE)"
    tables_sql = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    lock_table_sql = "LOCK TABLE {}"
    unlock_table_sql = "COMMIT"
    read_only_sql = [
        "ALTER SYSTEM SET default_transaction_read_only = on",
        "SELECT pg_reload_conf()",
    ]
    read_write_sql = ["ALTER SYSTEM RESET ALL", "SELECT pg_reload_conf()"]

    def new_store(self):
        """The tests make the shop's own tables as the administrator."""
        store = super().new_store()
        store.sql("ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE ON TABLES TO shop")
        return store

    def follow(self, primary):
        """Synchronously: a commit waits until this server has synced its log."""
        place = ["-h", primary.folder, "-p", str(primary.port), "-U", "root"]
        self.run_to_end([self.program("pg_basebackup"), *place, "-RN", "-cfast", "-D", "data"])
        self.start()
        primary.admin.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.admin.sql("SELECT pg_reload_conf()")
        until(
            lambda: primary.admin.sql("SELECT sync_state FROM pg_stat_replication") == [("sync",)]
        )

    def promote(self):
        assert self.admin.sql("SELECT pg_promote()") == [(True,)]

    def program(self, name):
        return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))

    def install_command(self):
        options = "--no-sync -U root -E UTF8 --no-locale --auth-local trust --auth-host md5"
        return [self.program("initdb"), "-D", "data", *options.split()]

    def serve_command(self):
        return [
            self.program("postgres"),
            *["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", self.folder],
        ]

    def connect(self, database):
        connection = psycopg2.connect(
            host=self.folder, port=self.port, user="root", dbname=database
        )
        connection.autocommit = True
        return connection

    def socket_option(self):
        return f"host={self.folder}&port={self.port}"

    def client_command(self, program, database, *options):
        place = ["-h", self.folder, "-p", str(self.port), "-U", "shop", "-d", database]
        return [self.program(program), *place, *options]

    def dump_command(self, database):
        return self.client_command("pg_dump", database, "--no-owner", "--no-privileges")

    def load_command(self, database):
        return self.client_command("psql", database, "--quiet", "--set=ON_ERROR_STOP=1")


DATABASE_SERVERS = {"mariadb": Mariadb, "mysql": Mysql, "postgres": Postgres}
