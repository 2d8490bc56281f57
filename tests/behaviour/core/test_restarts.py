"""A stop or a crash of bida harms no worker, and loses no text."""
import signal
import threading
from contextlib import closing

import pytest

from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalk_port
from support.messages import classes, gateway
from support.peer import Answer
from support.waiting import until


@pytest.fixture
def bida(start):
    return start(beanstalk=ON_LOOPBACK)


def dial(bida):
    return closing(BeanstalkClient(beanstalk_port(bida)))


def crash_under_a_worker(bida, **job):
    """Gives the id of the job that it had reserved."""
    with dial(bida) as worker:
        number = worker.put(**job)
        worker.reserve()
        bida.kill()
    bida.start()
    return number


@pytest.mark.parametrize(
    "command, reply, state",
    [
        ("delete {}", "DELETED", {}),
        ("release {} 0 0", "RELEASED", {"waiting": 1}),
        ("bury {} 0", "BURIED", {"failed": 1}),
        ("touch {}", "TOUCHED", {"running": 1}),
    ],
)
def test_a_reservation_outlives_a_crash_and_is_adopted(bida, command, reply, state):
    number = crash_under_a_worker(bida)

    with dial(bida) as first, dial(bida) as second:
        assert second.say("reserve-with-timeout 0") == "TIMED_OUT"
        assert first.say(command.format(number)) == reply
        assert second.say(f"touch {number}") == "NOT_FOUND"
        assert bida.counts("default") == state


def test_a_reservation_that_nobody_adopts_ends_with_its_time_to_run(bida):
    number = crash_under_a_worker(bida, ttr=2)

    with dial(bida) as worker:
        assert worker.reserve()[0] == number
        assert worker.job(number, "timeouts") == [1]


def test_an_adopted_reservation_is_given_back_when_its_worker_hangs_up(bida):
    number = crash_under_a_worker(bida)
    with dial(bida) as adopter:
        assert adopter.say(f"touch {number}") == "TOUCHED"

    with dial(bida) as worker:
        assert worker.reserve()[0] == number


@pytest.mark.shared
def test_a_reservation_on_a_node_that_is_alive_is_not_adopted(start_nodes):
    first, second = start_nodes(2, beanstalk=ON_LOOPBACK)

    with dial(first) as worker, dial(second) as stranger:
        number = worker.put()
        worker.reserve()
        assert stranger.say(f"delete {number}") == "NOT_FOUND"
        first.kill()
        until(lambda: stranger.say(f"delete {number}") == "DELETED")


def test_the_listeners_take_work_while_a_stop_waits(start, peer):
    answered = threading.Event()
    peer.answers(lambda call: answered.wait(20) and Answer())
    bida = start(beanstalk=ON_LOOPBACK, providers=[gateway("main", peer)])
    message = bida.send()
    peer.await_calls(1)
    bida.process.send_signal(signal.SIGTERM)
    until(lambda: "stopping" in bida.log)

    bida.run += 1  # for a new connection
    late = bida.send()
    with dial(bida) as site:
        site.put()
    answered.set()
    assert bida.stop() == 0
    assert len(peer.calls) == 1

    bida.start()
    assert [classes(bida.settled_message(sent)) for sent in (message, late)] == [[None], [None]]
    assert bida.counts("default") == {"waiting": 1}
