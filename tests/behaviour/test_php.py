"""The PHP client: its own PHPUnit tests, and what needs a fault or a second process."""
import base64
import json
import os
import re
import signal
import subprocess
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import pytest

from support.brokers import is_listening
from support.peer import Answer
from support.programs import PHP, ROOT, run, url_of, with_client
from support.proxy import Proxy
from support.server import PRINTING, free_port
from support.waiting import until

SECRET = "whsec_" + base64.b64encode(b"k" * 32).decode()


def outcome(url, call):
    """What a call returns, or the class of its error."""
    code = f"try {{ $r = {call}; }} catch (Throwable $e) {{ $r = $e::class; }}"
    return json.loads(run(with_client(f"{code} echo json_encode($r);"), BIDA_URL=url).stdout)


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def site(script, port):
    env = {**os.environ, "ORDERS_SECRET": SECRET}
    with running([*PHP, "-q", "-S", f"127.0.0.1:{port}", script], cwd=script.parent, env=env):
        until(lambda: is_listening(port))
        yield


@pytest.fixture
def lone(start_on, new_store):
    return lambda **settings: start_on(new_store("sqlite"), **settings)


@pytest.mark.slow
@pytest.mark.one_store
@pytest.mark.across_features
def test_the_phpunit_tests_pass(start):
    bida = start(tokens=[{"name": "php", "token": "t", "role": "admin"}], providers=PRINTING)
    done = run(["phpunit"], ROOT / "clients/php", BIDA_URL=url_of(bida), BIDA_TOKEN="t")
    assert re.search(r"^OK \(\d\d tests", done.stdout, re.M), done.stdout


def test_a_write_whose_reply_is_lost_is_stored_once(lone):
    bida = lone()
    proxy = Proxy(bida.port)
    url = f"http://{proxy.place}"

    proxy.cut_at(b"/jobs", lets_it_through=True)
    job = outcome(url, "$bida->jobs->post('q', 1)")
    assert proxy.mark is None and bida.counts() == {"waiting": 1}

    bida.post(f"/v1/jobs/{job['id']}/cancel").expect(200)
    proxy.cut_at(b"/retry", lets_it_through=True)
    after_a_read = f"$bida->jobs->retry($bida->jobs->get({job['id']})['id'])"
    assert outcome(url, after_a_read) == "Bida\\Error\\OutcomeUnknown"
    proxy.close()


def refusal(code):
    return Answer(503, {"code": code, "detail": "no"}, {"Retry-After": "0"})


@pytest.mark.parametrize(
    "call, answers, error",
    [
        ("jobs->post('q', 1)", [refusal("overloaded")] * 3, "Unavailable"),
        ("jobs->post('q', 1)", [Answer(502), *[refusal("overloaded")] * 2], "OutcomeUnknown"),
        ("packets->claim('p', 1)", [refusal("overloaded")], "Unavailable"),
        ("packets->claim('p', 1)", [refusal("outcome_unknown"), Answer(429)], "OutcomeUnknown"),
        ("jobs->post('q', 1)", [Answer(200, b"<html>")], "BidaError"),
    ],
)
def test_an_error_says_whether_anything_may_be_stored(peer, call, answers, error):
    peer.answers(*answers)
    assert outcome(peer.url, f"$bida->{call}") == f"Bida\\Error\\{error}"
    assert len(peer.calls) == len(answers) and len({call.body for call in peer.calls}) == 1


def test_a_server_that_is_down_has_stored_nothing():
    url = f"http://127.0.0.1:{free_port()}"
    assert outcome(url, "$bida->jobs->post('q', 1)") == "Bida\\Error\\Unavailable"


@pytest.mark.slow
def test_a_worker_outlasts_a_restart_and_its_lease_ends_with_it(lone):
    bida = lone(listen=f"127.0.0.1:{free_port()}")
    code = "(new Bida\\Worker($bida, 'q', lease: 1))->run(fn ($job) => sleep($job->payload));"
    env = {**os.environ, "BIDA_URL": url_of(bida)}

    with running(with_client(code), env=env) as worker:
        assert bida.settled_job(bida.put(0))["state"] == "succeeded"
        bida.restart()
        endless = bida.put(1000)
        until(lambda: bida.job(endless)["state"] == "running")
        worker.send_signal(signal.SIGKILL)
    assert bida.lease_one()["attempt"] > 1


def test_a_pushed_job_succeeds_only_if_its_handler_returns(lone, tmp_path):
    script, port = tmp_path / "jobs.php", free_port()
    script.write_text(
        f"""<?php require '{ROOT}/clients/php/autoload.php';
        (new Bida\\PushReceiver(getenv('ORDERS_SECRET')))->handle(function ($job) {{
            echo 'noise';
            $job->payload === 'throw' && header('HTTP/1.1 200 OK');
            match ($job->payload) {{
                'return' => null, 'exit' => exit(), 'fail' => throw new Bida\\Failure('no order'),
            }};
        }});"""
    )
    pushed = {"url": f"http://127.0.0.1:{port}/", "retry": {"max_attempts": 1}}
    other = SECRET.replace("a2tr", "AAAA")
    bida = lone(
        queues=[{"name": n, "secret": s, **pushed} for n, s in [("q", SECRET), ("x", other)]]
    )

    with site(script, port):
        posted = [bida.put(payload) for payload in ("return", "exit", "fail", "throw")]
        jobs = [bida.settled_job(job) for job in [*posted, bida.put("return", "x")]]
    assert [job["class"] for job in jobs] == [None, "transient", "permanent", "transient", "auth"]
    assert jobs[2]["error"] == "no order"


def test_an_outbox_row_goes_out_only_if_its_transaction_commits(lone, shop_db, shop_kind):
    bida = lone(sources=[{"type": "outbox", "url": shop_db.url}])
    until(lambda: bida.items_of("/v1/sources")[0]["state"] == "running")
    url = urlsplit(shop_db.url)
    driver = {"mariadb": "mysql", "postgres": "pgsql"}.get(shop_kind, shop_kind)
    dsn = f"{driver}:host={url.hostname};port={url.port};dbname={url.path[1:]}"
    code = """$db = new PDO(getenv('DSN'), getenv('LOGIN'), getenv('PASSWORD'));
        $later = new Bida\\Client(new Bida\\Outbox($db));
        foreach (['rollBack', 'commit'] as $end) {
            $db->beginTransaction();
            $later->jobs->postAll('a/b', [['payload' => "$end 🧧"]]);
            $db->$end();
        }"""

    run(
        with_client(code),
        DSN=shop_db.url if shop_kind == "sqlite" else dsn,
        LOGIN=unquote(url.username or ""),
        PASSWORD=unquote(url.password or ""),
    )
    assert bida.lease_one("a%2Fb")["payload"] == "commit 🧧"
    assert bida.counts("a%2Fb") == {"running": 1}


def test_the_two_manifests_agree():
    at_root = (ROOT / "composer.json").read_text().replace("clients/php/", "")
    assert at_root == (ROOT / "clients/php/composer.json").read_text()
