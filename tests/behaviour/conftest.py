import fcntl
import itertools
import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.mail import Mailbox, mail_server
from support.peer import Peer
from support.programs import git_url_of_a_copy, run
from support.server import Server
from support.stores import DATABASE_SERVERS, SqliteStore
from support.wechat import WeChat

# By default ASan keeps 256 MB of freed memory, whose page faults double the time of a busy server.
os.environ.setdefault("ASAN_OPTIONS", "quarantine_size_mb=16")


def pytest_generate_tests(metafunc):
    """A test that has a store runs on every kind, unless a marker in pytest.ini says otherwise."""
    kinds = metafunc.config.getoption("--stores").split(",")
    marker = metafunc.definition.get_closest_marker
    if marker("shared"):
        kinds = [kind for kind in kinds if kind != "sqlite"]
    elif marker("one_store") and not marker("each_store"):
        kinds = kinds[:1]
    if "store_kind" in metafunc.fixturenames and kinds:
        metafunc.parametrize("store_kind", kinds)

    # The shop's own database, which is a sink or has an outbox.
    if "shop_kind" in metafunc.fixturenames:
        metafunc.parametrize("shop_kind", metafunc.config.getoption("--stores").split(","))


def pytest_collection_modifyitems(config, items):
    if config.getoption("--stores") == "sqlite":
        items[:] = [item for item in items if not item.get_closest_marker("shared")]
    if config.getoption("--long"):
        items[:] = [item for item in items if {"scale", "seed"} & set(item.fixturenames)]


@pytest.fixture
def scale(request):
    """A test of load multiplies its numbers by this. `make torture` runs them at full size."""
    return 10 if request.config.getoption("--long") else 1


def is_repeat(request):
    """Whether the test has run on the first kind of store, and is not about the stores."""
    first_kind = request.config.getoption("--stores").split(",")[0]
    kinds = getattr(request.node, "callspec", None)
    kind = kinds.params.get("store_kind", first_kind) if kinds else first_kind
    is_about_stores = request.node.get_closest_marker("shared") or request.path.parent.name == "db"
    return kind != first_kind and not is_about_stores


@pytest.fixture
def program(request):
    faster = request.config.getoption("--repeat-with") if is_repeat(request) else None
    return str(Path(faster or request.config.getoption("--bida")).resolve())


@pytest.fixture(scope="session")
def database_server(request):
    """Gives the server of a kind, started when first asked for. Each test process has its own, so a
    test may stop it."""
    running = {}

    def get(kind):
        if kind not in running:
            running[kind] = DATABASE_SERVERS[kind](request.config)
            request.addfinalizer(running[kind].remove)
        return running[kind].start()

    return get


@pytest.fixture
def new_store(database_server, tmp_path):
    """Its stores outlast the servers of `start_on`, which depends on it."""
    numbers = itertools.count()

    def make(kind, may_reuse=False):
        if may_reuse:
            store = database_server(kind).take_store()
            endings.callback(store.server.give_back, store)
            return store
        if kind == "sqlite":
            store = SqliteStore(tmp_path / f"sqlite{next(numbers)}")
        else:
            store = database_server(kind).new_store()
        endings.callback(store.remove)
        return store

    with ExitStack() as endings:
        yield make


@pytest.fixture(scope="session")
def migrated_sqlite(request, tmp_path_factory):
    program = Path(request.config.getoption("--bida")).resolve()
    folder = tmp_path_factory.mktemp("migrated")
    store = SqliteStore(folder)
    assert Server(program, folder / "node", store.url, {}).start().stop() == 0
    assert store.empty()
    return store


@pytest.fixture
def store(request, new_store, store_kind):
    """An empty store. It usually has its tables, as migrations are most of a small test's time."""
    if request.node.get_closest_marker("new_store"):
        return new_store(store_kind)
    if store_kind != "sqlite":
        return new_store(store_kind, may_reuse=True)
    copy = new_store(store_kind)
    copy.copy_from(request.getfixturevalue("migrated_sqlite"))
    return copy


@pytest.fixture
def shop_db(new_store, shop_kind):
    made = new_store(shop_kind)
    if shop_kind == "sqlite":
        made.path.parent.mkdir(parents=True)
        made.sql("PRAGMA journal_mode = WAL")
    return made


@pytest.fixture
def start_on(program, tmp_path, new_store):
    """Starts a server on a store. Each must stop cleanly, which is when sanitizers report leaks."""
    servers = []

    def start_server(store, env=None, waits=True, options=(), manager=None, **settings):
        server = Server(program, tmp_path / f"node{len(servers)}", store.url, settings, env)
        server.options = options
        server.manager = manager
        servers.append(server)
        server.launch()
        return server.await_ready() if waits else server

    yield start_server
    exits = [(server.stop(), server) for server in servers if server.process is not None]
    for status, server in exits:
        assert status == 0, server.log
    for server in servers:
        assert "Sanitizer" not in server.log, server.log
        assert server.expects_failure or "an operation failed" not in server.log, server.log


@pytest.fixture
def start(store, start_on):
    return lambda **settings: start_on(store, **settings)


@pytest.fixture
def start_nodes(start):
    def start_together(count, **settings):
        launched = [start(waits=False, **settings) for _ in range(count)]
        return [node.await_ready() for node in launched]

    return start_together


@pytest.fixture
def bida(start):
    return start()


@pytest.fixture
def peer():
    """An SMS gateway, or a shop's endpoint."""
    with Peer() as running:
        yield running


@pytest.fixture
def spare():
    """A second one."""
    with Peer() as running:
        yield running


@pytest.fixture
def start_sms(start, peer):
    """Starts a server whose provider is the peer."""

    def start_server(provider=None, **settings):
        gateway = {"name": "main", "type": "http", "url": peer.url, **(provider or {})}
        return start(providers=[gateway], **settings)

    return start_server


@pytest.fixture
def mailbox():
    return Mailbox()


@pytest.fixture
def start_mail(start, mailbox, tmp_path):
    """Starts a server whose first provider delivers to the mailbox."""

    def start_both(tls=None, provider=None, others=(), **settings):
        entry = running.enter_context(mail_server(mailbox, tmp_path, tls))
        return start(providers=[{**entry, **(provider or {})}, *others], **settings)

    with ExitStack() as running:
        yield start_both


@pytest.fixture
def wechat():
    with WeChat() as running:
        yield running


@pytest.fixture
def built_source(tmp_path_factory, tmp_path, worker_id):
    """A built clone of the project. A build takes long, so tests take turns with one."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    source = shared / "source"

    with open(shared / "source.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not source.exists():
            run(["git", "clone", "-q", git_url_of_a_copy(tmp_path / "origin"), source])
        run(["make"], source, timeout=600)
        yield source
