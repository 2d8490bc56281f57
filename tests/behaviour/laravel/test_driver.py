"""What bida's Laravel driver does that the Redis driver does not."""
import json
import signal
import time
from http.client import HTTPConnection
from datetime import datetime, timezone

import pytest

from support.laravel import OWN_TABLES, Laravel, behind_nginx
from support.peer import Answer
from support.proxy import Proxy
from support.server import PRINTING, free_port
from support.waiting import until
from support.webhooks import SECRET

pytestmark = [pytest.mark.slow, pytest.mark.one_store]

QUICK = {"block_for": 0.2}


@pytest.fixture
def bida(start):
    return start(listen=f"127.0.0.1:{free_port()}")  # the same after a restart


@pytest.fixture
def app(bida, tmp_path):
    return Laravel.on(bida, tmp_path / "app", QUICK)


def drain(app, bida, *options, count=1):
    def is_idle():
        return not {"waiting", "running"} & set(bida.counts("default"))

    with app.working(*options, count=count) as supervise:
        until(lambda: supervise() and is_idle(), 60)


def status_of_post(port, body):
    connection = HTTPConnection("127.0.0.1", port, 20)
    connection.request("POST", "/bida/jobs", body, {"Accept": "application/json"})
    return connection.getresponse().status


def texts(bida):
    return sorted(message["text"] for message in bida.items("/v1/messages"))


@pytest.mark.each_store
def test_a_failed_job_is_a_dead_letter_that_either_side_can_retry(bida, tmp_path):
    app = Laravel.on(bida, tmp_path / "app")
    app.do(
        """dispatch(new Job('a', ['throw'], tries: 2, order: Order::create(['id' => 7])));
        dispatch(new Job('b', ['throw'], bida: ['key' => 'k', 'reference' => 'r']));"""
    )
    drain(app, bida)
    [first] = bida.items("/v1/jobs?state=failed&name=App%5CJob&tag=App%5COrder:7")
    [second] = bida.items("/v1/jobs?reference=r")

    assert [first["class"], first["error"]] == ["permanent", "DomainException: a is broken"]
    assert all("App\\Job->handle" in attempt["trace"] for attempt in first["attempts"])
    assert bida.items(f"/v1/jobs?key={first['payload']['uuid']}") == [first]
    assert [job["id"] for job in app.failed_jobs()] == [second["id"], first["id"]]

    app.touch("fixed-a", "fixed-b")
    bida.post(f"/v1/jobs/{first['id']}/retry").expect(200)
    app.artisan("queue:retry", second["payload"]["uuid"])
    drain(app, bida)
    assert app.notes("a") == ["1", "2", "failed: a is broken", "1"]
    assert (bida.counts("default"), app.failed_jobs()) == ({"succeeded": 2}, [])


def test_the_site_is_an_app_and_only_the_commands_that_retry_are_admins(start, tmp_path):
    server = start(
        tokens=[{"name": role, "token": role, "role": role} for role in ("app", "admin")]
    )
    bida = server.client("admin")
    app = Laravel.on(server, tmp_path / "app", QUICK, BIDA_TOKEN="app")
    app.do("dispatch(new Job('a', ['fail'])); dispatch(new Job('b'))->delay(999)->onQueue('x');")
    drain(app, bida)

    with pytest.raises(AssertionError, match="needs the role admin"):
        app.artisan("queue:retry", "all")
    app.env["BIDA_ADMIN_TOKEN"] = "admin"
    app.artisan("queue:retry", "all")
    sizes = "[Queue::size(), Queue::pendingSize('x'), Queue::delayedSize('x'), Queue::size('none')]"
    assert app.evaluate(sizes) == [1, 0, 1, 0]
    assert "Cleared 1 job" in app.artisan("queue:clear", "--queue=x", "--force")
    assert (bida.counts("default"), bida.counts("x")) == ({"waiting": 1}, {"cancelled": 1})


def test_a_key_a_group_and_a_debounce(bida, app):
    app.do(
        """dispatch(new Job('first', bida: ['key' => '7']));
        dispatch(new Job('repeat', bida: ['key' => '7']));
        dispatch(new Job('created', ['release 1', 'return'], tries: 2, bida: ['group' => 'g']));
        dispatch(new Job('paid', bida: ['group' => 'g']));
        foreach (['old', 'new'] as $name) {
            $wait = new DateInterval('PT2S');
            dispatch(new Job($name, bida: ['debounce' => $wait, 'unique' => 'u']));
            dispatch(new Job('same', bida: ['debounce' => '2s']));
        }"""
    )
    drain(app, bida, count=2)

    notes = app.notes()
    assert sorted(notes) == ["created 1", "created 2", "first 1", "new 1", "paid 1", "same 1"]
    assert notes.index("created 2") < notes.index("paid 1")


def test_a_job_that_outlasts_its_lease_keeps_it(bida, tmp_path):
    app = Laravel.on(bida, tmp_path / "app", {**QUICK, "retry_after": 2})
    app.do("dispatch(new Job('long', ['sleep 5'], tries: 2));")
    drain(app, bida, count=2)

    assert app.notes() == ["long 1"]
    assert [worker["queues"] for worker in bida.items_of("/v1/workers")] == [["default"]] * 2


def test_a_job_is_done_even_if_its_worker_dies_or_rests_before_its_next_request(bida, app):
    app.do("dispatch(new Job('a'));")
    with app.working("--rest=60"):
        until(lambda: bida.counts("default") == {"succeeded": 1})

    app.do("dispatch(new Job('b'));")
    (app.folder / "notes").write_text("")
    app.touch("die-between-jobs")
    assert app.spawn("queue:work").wait(20) == -signal.SIGKILL
    until(lambda: bida.counts("default") == {"succeeded": 2})


def test_a_lost_reply_costs_neither_a_second_job_nor_a_try(bida, tmp_path):
    proxy = Proxy(bida.port)
    app = Laravel.on(bida, tmp_path / "app", QUICK, BIDA_URL=f"http://{proxy.place}")

    proxy.cut_at(b"/jobs", lets_it_through=True)
    app.do("dispatch(new Job('a', tries: 1));")
    assert proxy.mark is None
    proxy.cut_at(b"/leases", lets_it_through=True)
    drain(app, bida)
    assert (proxy.mark, app.notes(), bida.counts("default")) == (None, ["a 1"], {"succeeded": 1})
    proxy.close()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_dispatch_and_a_running_job_ride_out_a_restart(bida, app, how):
    app.do("dispatch(new Job('running', ['await go'], tries: 1));")
    with app.working():
        until(app.notes)
        bida.stop(how)
        site = app.spawn("do", app.script("Notes::add('site', 1); dispatch(new Job('new'));"))
        until(lambda: app.notes("site"))
        app.touch("go")
        time.sleep(0.5)  # so that both meet the closed port
        bida.start()
        assert site.wait(20) == 0
        until(lambda: bida.counts("default") == {"succeeded": 2})
    assert (app.notes(), app.log) == (["running 1", "site 1", "new 1"], "")


def test_with_the_outbox_a_job_and_a_notification_commit_with_the_shops_transaction(bida, app):
    bida.restart(sources=[{"type": "outbox", "url": f"sqlite:{app.folder}/app.db"}])
    until(lambda: bida.items_of("/v1/sources")[0]["state"] == "running")
    app.env["BIDA_OUTBOX"] = "own"
    code = """foreach (['rollBack', 'commit'] as $end) {
            DB::beginTransaction();
            dispatch(new Job("$end 🧧"))->afterCommit();
            Bus::batch([new Job("batch $end")])->dispatch();
            Notification::route('bida', '13800138000')->notify(new Text($end));
            $end === 'commit' ? DB::getPdo()->commit() : DB::rollBack();
        }
        posix_kill(getmypid(), SIGKILL);"""

    assert app.spawn("do", app.script(code)).wait(20) == -signal.SIGKILL
    until(lambda: texts(bida))
    drain(app, bida)
    assert (app.notes(), texts(bida)) == (["commit 🧧 1", "batch commit 1"], ["commit"])


@pytest.mark.each_store
def test_a_batch_counts_a_job_that_runs_twice_once_and_the_console_retries_it(bida, tmp_path):
    app = Laravel.on(bida, tmp_path / "app", {**QUICK, "retry_after": 1})
    chain = "[new Job('a', ['chain,kill', 'return'], tries: 2), new Job('b')]"
    batch = app.do(
        f"""echo Bus::batch([{chain}, new Job('c', ['throw'])])->allowFailures()
            ->then(fn ($b) => Notes::add('end', "then $b->totalJobs"))
            ->catch(fn () => sleep(1) + Notes::add('end', 'catch'))
            ->finally(fn ($b) => Notes::add('end', "finally $b->failedJobs"))->dispatch()->id;"""
    )
    drain(app, bida, count=2)
    [cause] = bida.items_of(f"/v1/batches/{batch}/failures")
    assert (cause["error"], app.notes("b")) == ("DomainException: c is broken", ["1"])

    app.touch("fixed-c")
    bida.retry_batch({"id": batch}).expect(200)
    drain(app, bida)
    assert (app.notes("a"), app.notes("b")) == (["1", "2"], ["1"])
    assert app.notes("end") == ["catch", "finally 1", "then 3", "finally 0"]


def test_a_chain_in_a_batch_that_another_job_cancels_goes_on_after_a_retry(bida, app):
    chain = "[new Job('a', ['await go']), new Job('b')]"
    batch = {"id": app.do(f"echo Bus::batch([{chain}, new Job('c', ['throw'])])->dispatch()->id;")}
    with app.working(count=2) as supervise:
        until(lambda: supervise() and bida.seen_batch(batch)["state"] == "cancelled")
        app.touch("go", "fixed-c")
        until(lambda: bida.seen_batch(batch)["finished_at"])
    assert app.notes("b") == []

    app.artisan("queue:retry-batch", batch["id"])
    drain(app, bida)
    assert (app.notes("b"), bida.seen_batch(batch)["state"]) == (["1"], "succeeded")


def test_a_batch_does_not_end_before_what_its_own_jobs_add(bida, app):
    bida.restart(sources=[{"type": "outbox", "url": f"sqlite:{app.folder}/app.db"}])
    until(lambda: bida.items_of("/v1/sources")[0]["state"] == "running")
    app.env["BIDA_OUTBOX"] = "own"
    app.do(
        """$last = new Job('c', ['add-in-transaction d'], bida: ['group' => 'g']);
        Bus::batch([[new Job('a', ['delete']), new Job('b'), $last]])
            ->then(fn () => Notes::add('then', 1))->dispatch();"""
    )
    with app.working() as supervise:
        until(lambda: supervise() and app.notes("then"))

    assert app.notes() == ["a 1", "b 1", "c 1", "d 1", "then 1"]


def test_the_rest_of_a_chain_runs_once_though_a_batch_in_it_is_retried(bida, app):
    # Laravel 8 cannot chain a batch, so there the chain starts after it.
    app.do(
        """$batch = Bus::batch([new Job('a', ['throw'])])->allowFailures();
        $canChain = class_exists(Illuminate\\Bus\\ChainedBatch::class);
        $canChain || $batch->dispatch();
        Bus::chain([...$canChain ? [$batch] : [], new Job('after')])->dispatch();"""
    )
    drain(app, bida)
    app.touch("fixed-a")
    app.artisan("queue:retry", "all")
    drain(app, bida)

    assert (app.notes("a")[-1], app.notes("after")) == ("1", ["1"])


def test_a_key_drops_a_repeated_chain_but_not_another(bida, app):
    app.do(
        """foreach (['a', 'b', 'a'] as $name) {
            Bus::chain([new Job('k', bida: ['key' => 'k']), new Job($name)])->onQueue('{default}')
                ->dispatch();
        }"""
    )
    drain(app, bida)

    assert sorted(app.notes()) == ["a 1", "b 1", "k 1", "k 1"]


def test_a_flush_and_a_fake_leave_other_jobs_alone(bida, app):
    bida.dead_letter("other-app")
    app.do("dispatch(new Job('a', ['fail']));")
    drain(app, bida)
    app.artisan("queue:flush")
    app.do(
        """dispatch(new Job('b'));
        Bida::fake();
        $options = ['--once' => true, '--sleep' => 0];
        Illuminate\\Support\\Facades\\Artisan::call('queue:work', $options);"""
    )

    assert bida.counts("other-app") == {"failed": 1}
    assert bida.counts("default") == {"cancelled": 1, "waiting": 1}


def test_a_push_that_never_reached_php_costs_no_try(start, peer, tmp_path):
    port = free_port()
    queue = {"name": "default", "secret": SECRET, "retry": {"backoff": [2]}}
    peer.answers(Answer(502))
    bida = start(queues=[{**queue, "url": peer.url}], listen=f"127.0.0.1:{free_port()}")
    app = Laravel.on(bida, tmp_path / "app", BIDA_PUSH_SECRET=SECRET)
    app.do("dispatch(new Job('a'));")
    until(lambda: bida.items("/v1/jobs")[0]["attempts"])

    with behind_nginx(app.folder / "index.php", port, app.env):
        bida.restart(queues=[{**queue, "url": f"http://127.0.0.1:{port}/bida/jobs"}])
        until(lambda: app.notes("a"))
    assert app.notes("a") == ["1"]


def test_a_large_batch_goes_in_parts_and_takes_more_jobs_after_it_has_ended(bida, app):
    batch = app.do(
        """echo Bus::batch(array_map(fn ($n) => new Job($n), range(1, 2100)))->onQueue('x')
            ->dispatch()->id;"""
    )
    seen = bida.seen_batch({"id": batch})
    assert (seen["state"], seen["counts"]["total"]) == ("running", 2100)

    then = "->then(fn ($b) => Notes::add('then', $b->totalJobs))"
    batch = app.do(f"echo Bus::batch([]){then}->dispatch()->id;")
    for _ in range(2):
        app.do(f"Bus::findBatch('{batch}')->add([new Job('a')]);")
        drain(app, bida)
    assert app.notes("then") == ["1", "2"]


def test_other_connections_keep_their_own_batches_and_failed_jobs(bida, app):
    app.sql(OWN_TABLES)
    batch = app.do("echo Bus::batch([new Job('a')])->onConnection('sync')->dispatch()->id;")
    app.do("""app('queue.failer')->log('sync', 'q', '{"uuid": "old"}', new Exception());""")

    assert app.evaluate(f"Bus::findBatch('{batch}')->progress()") == 100
    assert ([job["id"] for job in app.failed_jobs()], bida.items("/v1/batches")) == (["old"], [])


def test_a_job_that_runs_again_sends_no_notification_twice(bida, app):
    steps = "notify one,notify two,notify-later three"
    app.do(
        f"""dispatch(new Job('a', ['{steps},throw', '{steps}'], tries: 2));
        dispatch(new Job('b', ['notify one']));
        foreach ([1, 2] as $_) {{
            Notification::route('bida', '13800138000')->notify(new QueuedText('four'));
        }}
        Notification::route('mail', 'x@example.com')->notify(new Text('to nobody'));"""
    )
    drain(app, bida)
    assert texts(bida) == ["four", "four", "one", "one", "three", "two"]


def test_events_are_raised_and_other_jobs_go_to_their_handlers(start, tmp_path):
    bida = start(events=[{"queue": "default", "types": ["message.sent"]}], providers=PRINTING)
    app = Laravel.on(bida, tmp_path / "app", QUICK)
    handlers = "<?php return ['handlers' => ['wallet' => App\\Notes::class]];"
    (app.folder / "config/bida.php").write_text(handlers)
    bida.send()
    handled = bida.put({"n": 7}, "wallet", retry={"backoff": [0]})
    stray = bida.put({"job": "App\\Notes@add"}, "default")

    with app.working("--queue=default,wallet"):
        assert bida.settled_job(handled)["error"] == "no such user"
        assert "config/bida.php" in bida.settled_job(stray)["error"]
        until(lambda: len(app.notes("events")) == 2)
    assert app.notes("handler") == ["7 1", "7 2"]
    assert app.notes("events") == ["EventReceived message.sent", "MessageSent message.sent"]


@pytest.mark.across_features
def test_a_schedule_runs_the_tasks_of_its_own_minute(bida, app):
    app.artisan("bida:schedule")
    bida.post("/v1/schedules/laravel/pause").expect(200)
    run = bida.post("/v1/schedules/laravel/run").expect(201)
    drain(app, bida)
    minute = datetime.fromisoformat(run["scheduled_for"]).astimezone(timezone.utc).minute
    assert (app.notes("schedule")[-1], bida.job(run)["state"]) == (f"minute {minute}", "succeeded")

    app.artisan("bida:run-schedule", str(1_800_000_000 + (minute + 7) * 60))
    assert app.notes("schedule")[-1] == f"minute {(minute + 7) % 60}"
    app.artisan("bida:schedule", "--delete")
    assert bida.items("/v1/schedules") == []


def test_pushed_jobs_run_under_php_fpm_with_no_worker(start, tmp_path):
    port = free_port()
    url = f"http://127.0.0.1:{port}/bida/jobs"
    queue = {"name": "default", "url": url, "secret": SECRET, "retry": {"backoff": [0]}}
    bida = start(queues=[queue])
    app = Laravel.on(bida, tmp_path / "app", BIDA_PUSH_SECRET=SECRET)

    with behind_nginx(app.folder / "index.php", port, app.env):
        app.do(
            """dispatch(new Job('noisy', ['echo,throw', 'release 1', 'echo'], tries: 3));
            dispatch(new Job('exits', ['echo,exit']));
            dispatch(new Job('broken', ['throw']));
            Bus::batch([new Job('member')])->then(fn () => Notes::add('then', 1))->dispatch();"""
        )
        until(lambda: bida.counts("default") == {"succeeded": 3, "failed": 2})
        [job] = bida.items("/v1/jobs?state=failed")[:1]
        assert status_of_post(port, json.dumps({**job, "attempt": 1})) == 401

    assert (app.notes("noisy"), app.notes("then")) == (["1", "2", "3"], ["1"])
    assert app.notes("exits") == ["1", "failed: out of tries"]
    assert app.notes("broken") == ["1", "failed: broken is broken"]
    assert "App\\Job->handle" in job["attempts"][0]["trace"]

    with behind_nginx(app.folder / "index.php", port, {}):
        assert status_of_post(port, "{}") == 404
