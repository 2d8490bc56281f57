"""The same commands go to bida and to beanstalkd. What is left out of the comparison here is what
docs/beanstalk.md lists as a difference."""
import itertools
import random
import time
from contextlib import suppress

import pytest

from support.beanstalk import ON_LOOPBACK, BeanstalkClient, beanstalkd, parse_yaml, beanstalk_port
from support.waiting import until

TUBES = ["default", "mail", "a-b+c/d;e.f$g_(h)", "x" * 200]
CLIENTS = 3
LONG = 1000  # seconds: no time runs out in a test

BY_THE_CLOCK = {"age", "time-left", "pause-time-left"}
OF_THE_PROCESS = {"pid", "version", "rusage-utime", "rusage-stime", "uptime", "id", "os"}
DIFFERENT = {"max-job-size", "binlog-max-size", "job-timeouts", "total-connections"}
FORGOTTEN_WITH_A_TUBE = {"total-jobs", "cmd-delete", "cmd-pause-tube"}

MALFORMED = [
    "",
    "nonsense",
    "PUT 1 1 1 1",
    "delete ",
    "delete x",
    "delete 9x",
    "delete -1",
    "delete 99999999999999999999",
    "peek 9 9",
    "kick x",
    "put 1 1 1",
    "put 1 1 1 1 ",
    "put 4294967296 0 0 0",
    "release 9 1",
    "bury 9 1 1",
    "use -a",
    "use a b",
    "use a,b",
    "use @prune",
    "use a\0b",
    "watch " + "x" * 201,
    "pause-tube default",
    "list-tubes now",
    "stats ",
    "x" * 500,
]


class Side:
    """One server, with ids replaced by the order in which the jobs were put."""

    def __init__(self, port):
        self.port = port
        self.clients = [BeanstalkClient(port) for _ in range(CLIENTS)]
        self.observer = BeanstalkClient(port)
        self.ids = []

    def call(self, client, line, job, body, ignored):
        known = job < len(self.ids)
        reply, data = self.clients[client].call(
            line.format(id=self.ids[job] if known else 2**62), body
        )
        words = reply.split()
        if words[0] == "INSERTED":
            self.ids.append(int(words[1]))
        if words[0] in ("INSERTED", "RESERVED", "FOUND"):
            words[1] = self.ids.index(int(words[1]))
        if words[0] != "OK":
            return words, data

        stats = parse_yaml(data)
        if isinstance(stats, list):
            return sorted(stats) if line == "list-tubes" else stats
        if line.startswith("stats-job"):
            assert stats.pop("id") == self.ids[job]
        return [(key, None if key in ignored else value) for key, value in stats.items()]

    def reconnect(self, client):
        """Neither server says when it has seen a hang-up, so this asks until it has."""
        self.clients[client].close()
        until(lambda: self.observer.stats("stats")["current-connections"] == CLIENTS)
        self.clients[client] = BeanstalkClient(self.port)
        self.clients[client].say("list-tube-used")


class Script:
    def __init__(self, seed, keeps_tubes):
        self.random = random.Random(seed)
        self.keeps_tubes = keeps_tubes
        self.fresh = itertools.count(1)
        self.job_count = 0
        self.delayed = set()
        self.holders = {}

    def priority(self, job, delay):
        """A job that has been delayed goes behind its equals in bida, so it is given no equal."""
        if delay:
            self.delayed.add(job)
        if job in self.delayed:
            return self.random.choice([1, 2000]) + next(self.fresh)
        return self.random.choice([0, 1024, 1024, 2**32 - 1])

    def delay(self):
        return self.random.choice([0, 0, LONG * next(self.fresh)])

    def next(self):
        choice = self.random.choice
        client, job = self.random.randrange(CLIENTS), self.random.randrange(self.job_count + 1)
        if self.holders and self.random.random() < 0.7:
            job, client = choice(list(self.holders.items())[-3:])
        verb = self.random.choices(*zip(*self.weights().items()))[0]
        delay, body = self.delay(), None

        if verb == "put":
            body = self.random.randbytes(choice([0, 1, 30, 5000]))
            job, self.job_count = self.job_count, self.job_count + 1
            line = f"put {self.priority(job, delay)} {delay} {LONG} {len(body)}"
        elif verb == "release":
            line = f"release {{id}} {self.priority(job, delay)} {delay}"
        elif verb == "bury":
            line = f"bury {{id}} {self.priority(job, 0)}"
        elif verb == "malformed":
            line = choice(MALFORMED)
        else:
            line = verb.replace("TUBE", choice(TUBES)).replace("FEW", choice("0129"))
            line = line.replace("PAUSE", choice(["0", "0", str(LONG)]))
        return client, line, job, body

    def weights(self):
        common = ["put", "reserve-with-timeout 0", "release", "bury", "stats-job {id}"]
        rest = ["use TUBE", "watch TUBE", "ignore TUBE", "stats-tube TUBE", "kick FEW", "malformed"]
        rest += [f"{verb} {{id}}" for verb in "delete touch peek kick-job reserve-job".split()]
        rest += ["peek-ready", "peek-delayed", "peek-buried", "stats", "hang up"]
        rest += ["list-tubes", "list-tube-used", "list-tubes-watched"]
        rest += ["pause-tube TUBE PAUSE"] if self.keeps_tubes else []
        return {**dict.fromkeys(common, 3), **dict.fromkeys(rest, 1), "reserve-with-timeout 0": 6}


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(n, marks=pytest.mark.slow) for n in (3, 4))])
def test_random_commands_get_the_same_replies_as_from_beanstalkd(start, seed):
    script = Script(seed, keeps_tubes=seed % 2 == 0)
    ignored = BY_THE_CLOCK | OF_THE_PROCESS | DIFFERENT | {"cmd-stats"}
    ignored |= set() if script.keeps_tubes else FORGOTTEN_WITH_A_TUBE
    seen = set()

    with beanstalkd() as port:
        sides = [Side(port), Side(beanstalk_port(start(beanstalk=ON_LOOPBACK)))]
        for side, tube in itertools.product(sides, TUBES if script.keeps_tubes else []):
            side.observer.say(f"watch {tube}")

        for step in range(800):
            client, line, job, body = script.next()
            if line == "hang up":
                for side in sides:
                    side.reconnect(client)
                continue

            expected, got = (side.call(client, line, job, body, ignored) for side in sides)
            assert got == expected, f"step {step}: client {client}, job {job}: {line}"

            word = expected[0][0] if isinstance(expected, tuple) else "OK"
            seen.add(word)
            if word == "RESERVED":
                script.holders[expected[0][1]] = client
            if word in ("RELEASED", "BURIED", "DELETED"):
                script.holders.pop(job, None)
            if word == "BURIED":
                time.sleep(0.002)  # bida orders the buried by the millisecond

    assert seen >= {"DELETED", "RELEASED", "BURIED", "TOUCHED", "KICKED", "FOUND", "TIMED_OUT"}


def tell_the_time(port):
    """The replies to one conversation in which time runs out."""
    worker, other = BeanstalkClient(port), BeanstalkClient(port)
    keys = ["state", "ttr", "time-left", "reserves", "timeouts"]
    job = worker.put(ttr=2)
    worker.reserve()

    replies = [worker.say("reserve"), worker.job(job, "state"), other.say(f"delete {job}")]
    replies += [other.reserve() == (job, b"job"), worker.say(f"delete {job}")]
    replies += [other.job(job, "state", "reserves", "timeouts"), other.say(f"delete {job}")]

    # If it is reserved after a wait, beanstalkd may fail to time it out.
    job = worker.put(delay=1, ttr=0)
    replies += [worker.job(job, *keys)]
    until(lambda: other.job(job, "state") == ["ready"])
    replies += [worker.reserve() == (job, b"job"), worker.say("reserve-with-timeout 0")]
    until(lambda: worker.job(job, "state") == ["ready"])
    return [*replies, other.job(job, *keys), worker.say(f"touch {job}")]


def time_as_beanstalkd_tells_it():
    """On a busy machine it can miss a job's time-out for good, so it gets further tries."""
    for _ in range(4):
        with beanstalkd() as port, suppress(AssertionError):
            return tell_the_time(port)
    pytest.fail("beanstalkd never timed the job out")


@pytest.mark.slow
@pytest.mark.one_store
def test_time_runs_out_as_it_does_in_beanstalkd(start):
    expected = time_as_beanstalkd_tells_it()
    assert "DEADLINE_SOON" in expected
    assert tell_the_time(beanstalk_port(start(beanstalk=ON_LOOPBACK))) == expected
