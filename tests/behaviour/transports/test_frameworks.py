"""Laravel's and Symfony's own beanstalk drivers. tests/behaviour/laravel has more for the first."""
import json
import signal
from contextlib import closing
from pathlib import Path

import pytest

from support.beanstalk import BeanstalkClient, beanstalk_port
from support.laravel import Laravel
from support.programs import run
from support.server import free_port
from support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def bida(start):
    return start(beanstalk={"listen": f"127.0.0.1:{free_port()}"})  # the same after a restart


@pytest.fixture
def laravel(bida, tmp_path):
    place = {"driver": "beanstalkd", "host": "127.0.0.1", "port": beanstalk_port(bida)}
    app = Laravel(tmp_path / "app", place | {"queue": "main", "retry_after": 90, "block_for": 1})
    with app.working():
        yield app
        assert app.workers[0].poll() is None


def names_in(bida, queue):
    stats = bida.items_of(f"/v1/queues/{queue}/stats")
    return {row["name"]: row["succeeded"] for row in stats}


def test_laravel_jobs_have_names_and_count_as_finished_but_make_no_event(bida, laravel):
    bida.restart(events=[{"queue": "events", "types": ["job.succeeded"]}])
    laravel.do("dispatch(new Job('a')); dispatch(new SecretJob('b', ['await go']));")
    until(lambda: laravel.notes("b"))
    running = [job["name"] for worker in bida.items_of("/v1/workers") for job in worker["running"]]
    laravel.touch("go")

    until(lambda: names_in(bida, "main") == {"App\\Job": 1, "App\\SecretJob": 1})
    assert (running, bida.counts("events")) == (["App\\SecretJob"], {})


@pytest.mark.one_store
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_long_laravel_job_is_run_once_through_a_restart(bida, laravel, how):
    laravel.do("dispatch(new Job('long', ['await go'], tries: 1));")
    until(laravel.notes)
    bida.stop(how)
    bida.start()

    with closing(BeanstalkClient(beanstalk_port(bida))) as second_worker:
        second_worker.say("watch main")
        assert second_worker.say("reserve-with-timeout 0") == "TIMED_OUT"
    laravel.touch("go")
    laravel.do("dispatch(new Job('next'));")
    until(lambda: bida.counts("main") == {"succeeded": 2})
    assert laravel.notes() == ["long 1", "next 1"]


def test_symfony_sends_receives_and_rejects(bida):
    dsn = f"beanstalkd://127.0.0.1:{beanstalk_port(bida)}?tube_name=orders&timeout=1"
    lines = run(["php", Path(__file__).parent / "messenger.php", dsn]).stdout.splitlines()
    assert lines[0] in ("ready 2", "ready 3")  # on a slow machine, the delay may be over
    assert lines[1:] == ["handling good", "handling bad", "handling late"]
    assert (bida.counts("orders"), names_in(bida, "orders")) == ({"succeeded": 3}, {"stdClass": 3})


@pytest.mark.one_store
@pytest.mark.parametrize(
    "body, name",
    [
        ({"body": "{}", "headers": {"type": "App\\Paid"}}, "App\\Paid"),
        ({"body": r"Envelope\0message\";O:8:\"App\\Paid\":0:{}", "headers": []}, "App\\Paid"),
        ({"body": r"Envelope\0message\";O:8:\"App", "headers": []}, None),
        ({"displayName": "Li Lei"}, None),
        ({"displayName": "x" * 300, "maxTries": None}, "x" * 252 + "..."),
    ],
)
def test_only_the_body_of_a_framework_gives_a_job_its_name(bida, body, name):
    with closing(BeanstalkClient(beanstalk_port(bida))) as stalk:
        assert bida.job({"id": stalk.put(json.dumps(body).encode())})["name"] == name
