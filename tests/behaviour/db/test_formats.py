"""Stores that other versions of bida have written, or are using."""
import pytest

from support import formats
from support.beanstalk import BeanstalkClient, beanstalk_port
from support.packets import audit, payouts
from support.server import run_program
from support.waiting import until

RELEASED = sorted(int(folder.name) for folder in formats.FORMATS.iterdir())


@pytest.fixture(params=RELEASED)
def released(request, store, store_kind):
    """Fills the store, and gives what the released version showed of it."""
    return formats.load(request.param, store_kind, store)


@pytest.mark.across_features
@pytest.mark.new_store
def test_a_released_store_opens_with_every_record(released, start, peer):
    bida = start(options=["--paused"], **formats.settings(peer.url))

    assert formats.as_known_then(formats.snapshot(bida), released) == released


@pytest.mark.across_features
@pytest.mark.new_store
def test_the_work_in_a_released_store_carries_on(released, start, peer):
    bida = start(**formats.settings(peer.url))
    bida.post("/v1/providers/main/resume").expect(200)

    until(lambda: bida.get("/v1/messages/counts").json["counts"]["queued"] == 0)
    assert "Order 1042 has shipped" in [call.json["content"] for call in peer.calls]
    assert [item["payload"] for item in bida.lease("waiting", max=9)] == ["retried", "长" * 5000]
    assert bida.lease_one("running")["payload"] == "running"
    assert BeanstalkClient(beanstalk_port(bida)).reserve()[1] == b"\xff not JSON"
    bida.report("ack", bida.lease_one("members")).expect(200)
    assert bida.lease_one("callbacks")
    bida.post("/v1/collectors/c/flush").expect(200)
    assert bida.lease_one("groups")
    assert len(payouts(bida)) >= 4
    assert audit(bida)["findings"] == []


@pytest.mark.shared
def test_a_store_from_before_rolling_upgrades_is_not_migrated_under_a_node(bida, store):
    newest = 13
    store.sql(f"DELETE FROM bida_schema WHERE version >= {newest}")
    done = bida.cli("serve", "--config", bida.folder / "bida.yaml")

    assert done.returncode == 1 and "stop every node" in done.stderr
    assert store.sql(f"SELECT version FROM bida_schema WHERE version = {newest}") == []
    bida.put()


@pytest.mark.shared
def test_a_node_that_was_cut_off_during_a_migration_writes_no_more(bida, store):
    store.sql("INSERT INTO bida_schema (version) VALUES (999)")
    store.server.stop()
    store.server.start()

    def post():
        return bida.post("/v1/queues/q/jobs", {"payload": 1}).refused(503, "unavailable")

    until(lambda: "a newer bida has migrated it" in post()["detail"])


@pytest.mark.parametrize("column, value", [("channel", 40), ("kind", -1), ("state", 99)])
def test_a_stored_value_that_is_not_known_is_an_error(start, store, column, value):
    bida = start()
    message = bida.send(wait=20)
    bida.stop()
    store.sql(f"UPDATE bida_messages SET {column} = {value}")

    problem = bida.start().get(f"/v1/messages/{message['id']}").refused(500, "internal")
    assert f"{column} is {value}" in problem["detail"]
    bida.put()
    bida.expects_failure = True


def test_a_store_from_a_newer_version_is_refused_by_name(bida, program, store):
    bida.stop()
    store.sql("INSERT INTO bida_schema (version) VALUES (999)")
    done = run_program(program, "serve", "--config", bida.folder / "bida.yaml")

    assert done.returncode == 1
    assert "version 999, from a newer bida" in done.stderr
