"""Laravel's and Symfony's own drivers and workers, as Debian ships them."""
import signal
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from support.beanstalk import BeanstalkClient, beanstalk_port
from support.laravel import ARTISAN, FRAMEWORKS, Laravel
from support.programs import run
from support.server import free_port
from support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def bida(start):
    return start(beanstalk={"listen": f"127.0.0.1:{free_port()}"})  # the same after a restart


@pytest.fixture
def laravel(bida, tmp_path):
    app = Laravel(tmp_path / "laravel", beanstalk_port(bida))
    with subprocess.Popen([*ARTISAN, "queue:work", "--sleep=0"], cwd=app.folder) as worker:
        yield app
        has_lasted = worker.poll() is None
        worker.terminate()
    assert has_lasted


def test_laravel_keeps_its_delays_tries_and_backoff(bida, laravel):
    (laravel.folder / "broken-flaky").touch()
    began = time.time()
    laravel.do(
        "dispatch(new SampleJob('later'))->delay(2); dispatch(new SampleJob('flaky', 3, [1, 2]));"
    )

    [failure] = until(laravel.failures)
    assert "flaky is broken" in failure
    numbers, times = zip(*laravel.attempts("flaky"))
    assert numbers == (1, 2, 3) and times[1] - times[0] > 0.99 and times[2] - times[1] > 1.99
    [(_, ran_at)] = until(lambda: laravel.attempts("later"))
    assert ran_at - began > 1.99

    (laravel.folder / "broken-flaky").unlink()
    laravel.artisan("queue:retry", "all")
    until(lambda: len(laravel.attempts("flaky")) == 4 and bida.counts("default") == {})
    assert laravel.failures() == []


def test_laravel_retries_until_its_time_is_up(laravel):
    (laravel.folder / "broken-x").touch()
    laravel.do("dispatch(new SampleJob('x', tries: 1, backoff: 0, retryUntil: time() + 4));")
    until(laravel.failures)
    numbers = [number for number, _ in laravel.attempts("x")]
    assert len(numbers) > 4 and numbers == list(range(1, len(numbers) + 1))


@contextmanager
def paused(bida):
    """Laravel's transactions on SQLite fail at once if its worker and a command both write."""
    bida.post("/v1/queues/default/pause").expect(200)
    yield
    bida.post("/v1/queues/default/resume").expect(200)


def test_laravel_retries_only_the_failures_of_its_batch(bida, laravel):
    (laravel.folder / "broken-b").touch()
    with paused(bida):
        batch = laravel.do(
            "echo Bus::batch([new SampleJob('a'), new SampleJob('b'), new SampleJob('c')])"
            "->allowFailures()->dispatch()->id;"
        )

    def counts():
        return laravel.db.execute("SELECT pending_jobs, failed_jobs FROM job_batches").fetchall()

    until(lambda: counts() == [(1, 1)] and laravel.failures())
    (laravel.folder / "broken-b").unlink()
    with paused(bida):
        laravel.artisan("queue:retry-batch", batch)

    until(lambda: counts()[0][0] == 0)
    assert [len(laravel.attempts(name)) for name in "abc"] == [1, 2, 1]
    assert bida.items("/v1/batches") == []


@pytest.mark.one_store
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_long_laravel_job_is_run_once_through_a_restart(bida, laravel, how):
    (laravel.folder / "slow-long").touch()
    laravel.do("dispatch(new SampleJob('long', tries: 1));")
    until(lambda: laravel.attempts("long"))
    bida.stop(how)
    bida.start()

    with closing(BeanstalkClient(beanstalk_port(bida))) as second_worker:
        assert second_worker.say("reserve-with-timeout 0") == "TIMED_OUT"
    (laravel.folder / "slow-long").unlink()
    until(lambda: bida.counts("default") == {})
    laravel.do("dispatch(new SampleJob('next'));")
    until(lambda: laravel.attempts("next"))
    assert (len(laravel.attempts("long")), laravel.failures()) == (1, [])


def test_symfony_sends_receives_and_rejects(bida):
    dsn = f"beanstalkd://127.0.0.1:{beanstalk_port(bida)}?tube_name=orders&timeout=1"
    lines = run(["php", FRAMEWORKS / "messenger.php", dsn]).stdout.splitlines()
    assert lines[0] in ("ready 2", "ready 3")  # on a slow machine, the delay may be over
    assert lines[1:] == ["handling good", "handling bad", "handling late"]
    assert bida.counts("orders") == {}
