from pathlib import Path

import pytest

from support.peer import Peer
from support.server import Server
from support.stores import SqliteStore


@pytest.fixture(scope="session")
def program(request):
    return str(Path(request.config.getoption("--bida")).resolve())


@pytest.fixture
def store(tmp_path):
    return SqliteStore(tmp_path)


@pytest.fixture
def start_on(program, tmp_path):
    """Starts a server on a store. Each must stop cleanly, which is when sanitizers report leaks."""
    servers = []

    def start_server(store, env=None, **settings):
        server = Server(program, tmp_path / f"node{len(servers)}", store.url, settings, env)
        servers.append(server)
        return server.start()

    yield start_server
    exits = [(server.stop(), server) for server in servers if server.process is not None]
    for status, server in exits:
        assert status == 0, server.log
    for server in servers:
        assert "Sanitizer" not in server.log and "an operation failed" not in server.log, server.log


@pytest.fixture
def start(store, start_on):
    return lambda **settings: start_on(store, **settings)


@pytest.fixture
def bida(start):
    return start()


@pytest.fixture
def peer():
    """An SMS gateway, or a shop's endpoint."""
    with Peer() as running:
        yield running


@pytest.fixture
def start_sms(start, peer):
    """Starts a server whose provider is the peer."""

    def start_server(provider=None, **settings):
        gateway = {"name": "main", "type": "http", "url": peer.url, **(provider or {})}
        return start(providers=[gateway], **settings)

    return start_server
