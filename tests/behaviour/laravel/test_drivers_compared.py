"""The same scenarios on Laravel's Redis driver, on bida's, and on the stock beanstalk driver with
bida behind it. Each runs real workers, and all three must have the outcome that is written here."""
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.beanstalk import ON_LOOPBACK, beanstalk_port
from support.brokers import Redis
from support.laravel import Laravel
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.one_store]

BATCH = """->then(fn ($b) => Notes::add('then', "$b->totalJobs $b->pendingJobs {$b->progress()}"))
    ->catch(fn ($b, $e) => Notes::add('catch', $e::class . " {$e->getMessage()}"))
    ->finally(fn ($b) => Notes::add('finally', "$b->failedJobs " . (int) $b->cancelled()))
    ->dispatch()"""


class Driver:
    def __init__(self, app, is_empty):
        self.app = app
        self.is_empty = is_empty

    def drain(self, *options, count=1):
        with self.app.working(*options, count=count) as supervise:
            until(lambda: supervise() and self.is_empty(), 60)

    def run(self, code, *options, count=1):
        self.app.do(code)
        self.drain(*options, count=count)
        return self.app.notes()

    def failures(self):
        """The class and message of each, without the place that Laravel adds."""
        lines = [job["exception"].split("\n")[0] for job in self.app.failed_jobs()]
        return sorted(re.sub(r" in /\S+$", "", line) for line in lines)


@pytest.fixture
def on_each(start_on, new_store, store, tmp_path):
    """Gives the result of a scenario, which must be the same on all three."""
    redis = Redis(tmp_path).start()
    own, stock = start_on(store), start_on(new_store("sqlite"), beanstalk=ON_LOOPBACK)
    common = {"queue": "main", "retry_after": 4, "block_for": 1}

    def is_idle(bida):
        counts = [queue["counts"] for queue in bida.items("/v1/queues")]
        return not any(count["waiting"] + count["running"] for count in counts)

    def redis_is_idle():
        return all(key.endswith(b":notify") for key in redis.client.keys())

    beanstalk = {"driver": "beanstalkd", "host": "127.0.0.1", "port": beanstalk_port(stock)}
    drivers = [
        Driver(
            Laravel(tmp_path / "on-redis", {"driver": "redis", **common}, redis.url), redis_is_idle
        ),
        Driver(Laravel.on(own, tmp_path / "on-bida", common), lambda: is_idle(own)),
        Driver(Laravel(tmp_path / "on-beanstalk", beanstalk | common), lambda: is_idle(stock)),
    ]

    def compare(scenario):
        with ThreadPoolExecutor(len(drivers)) as pool:
            on_redis, on_bida, on_beanstalk = pool.map(scenario, drivers)
        assert on_bida == on_redis
        assert on_beanstalk == on_redis
        return on_redis

    yield compare
    redis.stop()


def test_jobs_run_in_order_by_queue_and_after_their_delays(on_each):
    def scenario(driver):
        began = time.time()
        driver.run(
            """dispatch(new Job('late'))->delay(now()->addSeconds(3))->onQueue('low');
            dispatch(new Job('low'))->onQueue('low');
            Queue::bulk([new Job('one'), new Job('two')]);
            dispatch(fn () => Notes::add('closure', '🧧'));
            dispatch(new SecretJob('secret'));""",
            "--queue=main,low",
        )
        return driver.app.notes(), driver.app.times("late")[0] - began > 2

    assert on_each(scenario) == (
        ["one 1", "two 1", "closure 🧧", "secret 1", "low 1", "late 1"],
        True,
    )


def test_a_job_uses_up_its_tries_with_its_backoff_and_is_retried_with_fresh_ones(on_each):
    def scenario(driver):
        app = driver.app
        driver.run("dispatch(new Job('a', ['throw'], tries: 3, backoff: [0, 2]));")
        _, second, third, _ = app.times("a")
        failures = driver.failures()
        [failed] = app.failed_jobs()
        listed = app.artisan("queue:failed")

        app.touch("fixed-a")
        app.artisan("queue:retry", "all")
        driver.drain()
        is_listed = failed["id"] in listed and "App\\Job" in listed
        return app.notes("a"), third - second > 1, failures, is_listed, driver.failures()

    notes = ["1", "2", "3", "failed: a is broken", "1"]
    assert on_each(scenario) == (notes, True, ["DomainException: a is broken"], True, [])


def test_release_fail_delete_and_the_limits_on_tries(on_each):
    def scenario(driver):
        driver.run(
            """dispatch(new Job('release', ['release 1', 'release', 'return'], tries: 3));
            dispatch(new Job('endless', ['release']));
            dispatch(new Job('fail', ['fail'], tries: 3));
            dispatch(new Job('delete', ['delete,throw'], tries: 3));
            dispatch(new Job('few', ['release', 'throw'], tries: 9, maxExceptions: 2));""",
            "--tries=2",
        )
        names = "release", "endless", "fail", "delete", "few"
        return [driver.app.notes(name) for name in names], len(driver.failures())

    assert on_each(scenario) == (
        [
            ["1", "2", "3"],
            ["1", "2", "failed: out of tries"],
            ["1", "failed: given up"],
            ["1"],
            ["1", "2", "3", "failed: few is broken"],
        ],
        3,
    )


def test_retry_until_outranks_tries_and_starts_anew_with_a_retry(on_each):
    def scenario(driver):
        app = driver.app
        driver.run("dispatch(new Job('a', ['throw'], tries: 1, backoff: 1, seconds: 5));")
        *attempts, last = app.notes("a")
        app.touch("fixed-a")
        app.artisan("queue:retry", "--queue=main")
        driver.drain()
        return attempts[:2], last.startswith("failed"), app.notes("a")[len(attempts) + 1 :]

    assert on_each(scenario) == (["1", "2"], True, ["1"])


def test_a_job_that_times_out_or_whose_worker_dies_spends_a_try(on_each):
    def scenario(driver):
        driver.run(
            """dispatch(new Job('slow', ['sleep 9', 'return'], tries: 2, timeout: 1));
            dispatch(new Job('strict', ['sleep 9'], tries: 2, timeout: 1, failOnTimeout: true));
            dispatch(new Job('dies', ['kill'], tries: 1));"""
        )
        return [driver.app.notes(name) for name in ("slow", "strict", "dies")]

    failed = ["1", "failed: out of tries"]
    assert on_each(scenario) == [["1", "2"], failed, failed]


def test_middleware_releases_a_job_and_a_unique_job_is_queued_once(on_each):
    def scenario(driver):
        app = driver.app
        app.do(
            """$alone = new Illuminate\\Queue\\Middleware\\WithoutOverlapping('x', 1);
            dispatch((new Job('first', ['await go'], tries: 9))->through([$alone]));
            dispatch((new Job('second', tries: 9))->through([$alone]));
            dispatch(new UniqueJob('unique'));
            dispatch(new UniqueJob('unique'));"""
        )
        with app.working():
            until(lambda: app.notes("first"))
            with app.working():
                until(lambda: app.notes("unique"))
                app.touch("go")
                until(driver.is_empty)
        driver.run("dispatch(new UniqueJob('unique'));")
        return app.notes("first"), int(*app.notes("second")) > 1, app.notes("unique")

    assert on_each(scenario) == (["1"], True, ["1", "1"])


def test_a_rate_limited_job_fails_when_its_tries_are_used_up(on_each):
    def scenario(driver):
        return driver.run(
            """$limit = new App\\HourlyLimit();
            foreach (['a', 'b'] as $name) {
                dispatch((new Job($name, tries: 2))->through([$limit]));
            }"""
        )

    assert on_each(scenario) == ["a 1", "b failed: out of tries"]


def test_a_chain_stops_at_a_failure_and_goes_on_after_its_retry(on_each):
    def scenario(driver):
        driver.run(
            """Bus::chain([new Job('a'), new Job('b', ['throw']), new Job('c')])
                ->catch(fn ($e) => Notes::add('catch', $e->getMessage()))->dispatch();"""
        )
        driver.app.touch("fixed-b")
        driver.app.artisan("queue:retry", driver.app.failed_jobs()[0]["id"])
        driver.drain()
        return driver.app.notes()

    failure = ["catch b is broken", "b failed: b is broken"]
    assert on_each(scenario) == ["a 1", "b 1", *failure, "b 1", "c 1"]


def test_after_commit_waits_for_the_transaction(on_each):
    def scenario(driver):
        return driver.run(
            """foreach (['rollBack', 'commit'] as $end) {
                DB::beginTransaction();
                dispatch(new Job($end, order: Order::create()))->afterCommit();
                dispatch(new Job("before $end"));
                DB::$end();
            }"""
        )

    assert on_each(scenario) == ["before rollBack 1", "before commit 1", "commit 1"]


def test_failed_jobs_are_forgotten_pruned_and_flushed(on_each):
    def scenario(driver):
        app = driver.app
        driver.run("foreach (range(1, 3) as $n) { dispatch(new Job($n, ['fail'])); }")
        app.artisan("queue:forget", app.failed_jobs()[0]["id"])
        app.artisan("queue:prune-failed", "--hours=1")
        left = driver.failures()
        app.artisan("queue:flush")
        return left, driver.failures()

    assert on_each(scenario) == (["LogicException: given up"] * 2, [])


@pytest.mark.each_store
def test_a_batch_with_a_chain_and_a_job_that_adds_another_succeeds(on_each):
    def scenario(driver):
        jobs = "new Job('a', ['add d']), [new Job('b'), new Job('c')]"
        return driver.run(f"Bus::batch([{jobs}]){BATCH}; Bus::batch([]){BATCH};")

    assert on_each(scenario) == ["a 1", "b 1", "d 1", "c 1", "then 4 0 100", "finally 0 0"]


def test_a_failure_cancels_its_batch(on_each):
    def scenario(driver):
        return sorted(driver.run(f"Bus::batch([new Job('a', ['throw']), new Job('b')]){BATCH};"))

    caught = "catch DomainException a is broken"
    assert on_each(scenario) == ["a 1", "a failed: a is broken", caught, "finally 1 1"]


def test_a_batch_that_allows_failures_retries_only_those(on_each):
    def scenario(driver):
        app = driver.app
        jobs = "new Job('a'), new Job('b', ['throw']), new Job('c')"
        batch = app.do(f"echo Bus::batch([{jobs}])->name('n')->allowFailures(){BATCH}->id;")
        driver.drain()
        fields = "[$b->name, $b->totalJobs, $b->pendingJobs, count($b->failedJobIds)]"
        seen = app.evaluate(f"($b = Bus::findBatch('{batch}')) ? {fields} : null")

        app.touch("fixed-b")
        app.artisan("queue:retry-batch", batch)
        driver.drain()
        tries = [app.notes(name).count("1") for name in "abc"]
        return seen, tries, app.notes("then"), len(app.notes("catch")), driver.failures()

    assert on_each(scenario) == (["n", 3, 1, 1], [1, 2, 1], ["3 0 100"], 1, [])
