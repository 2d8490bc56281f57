import json
import re

import pytest

from support.peer import Answer
from support.server import PHONE, PRINTING, free_port, run_program


def test_every_command_has_help_with_an_example(program):
    commands = re.findall(r"^  (\w+) ", run_program(program, "--help").stdout, re.MULTILINE)
    assert {"serve", "check", "send", "status", "jobs", "retry"} <= set(commands)

    for command in commands:
        done = run_program(program, command, "--help")
        assert (done.returncode, f"Example:\n  bida {command}" in done.stdout) == (0, True)


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "Usage"),
        (["sned"], 'did you mean "send"'),
        (["send", PHONE], "one text"),
        (["send", PHONE, "two", "words"], "in quotes"),
        (["send", PHONE, "hi", "--kidn=code"], "did you mean --kind"),
        (["jobs", "--state"], "needs a value"),
        (["jobs", "--limit", "many"], "whole number"),
        (["retry"], "--queue"),
        (["retry", "7", "--dry-run"], "--dry-run"),
        (["check"], "--config"),
        (["serve", "--listen", "8740"], "HOST:PORT"),
    ],
)
def test_misuse_exits_with_2_and_says_why(program, arguments, words):
    done = run_program(program, *arguments)

    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


def test_a_server_that_is_not_there_is_a_failure(program):
    done = run_program(program, "status", "--url", f"http://127.0.0.1:{free_port()}/")

    assert (done.returncode, "bida serve" in done.stderr) == (1, True)


@pytest.mark.one_store
def test_send_reports_the_outcome_and_the_attempts_can_be_read_back(start_sms, peer):
    peer.answers(Answer(500), Answer(503), Answer(), Answer(400))
    bida = start_sms(retry={"backoff": [0.05]})
    sent = bida.cli("send", PHONE, "你好", "--key", "k", "--wait", "20")
    message_id = re.fullmatch(r"message (\d+): sent\n", sent.stdout)[1]

    assert bida.cli("send", "--to", PHONE, "--text", "你好", "--key", "k").stdout == sent.stdout
    shown = bida.cli("messages", message_id).stdout
    assert re.search(r"你好.*failed.*HTTP 500.*failed.*HTTP 503.*succeeded", shown, re.DOTALL)
    assert message_id in bida.cli("messages", "--to", "+86" + PHONE).stdout

    failed = bida.cli("send", PHONE, "again", "--wait", "20")
    assert (failed.returncode, "HTTP 400" in failed.stdout) == (1, True)
    assert bida.cli("retry", "--messages", "--dry-run").stdout == "would retry 1\n"
    assert "queued" in bida.cli("retry", re.search(r"\d+", failed.stdout)[0]).stdout
    assert "11 digits" in bida.cli("send", "1380013800", "hi").stderr


@pytest.mark.one_store
def test_status_shows_the_print_provider_and_the_queues(start):
    bida = start(providers=PRINTING, tokens=[{"name": "ops", "token": "t", "role": "operator"}])
    bida.client("t").dead_letter(queue="orders")

    assert "BIDA_TOKEN" in bida.cli("status").stderr
    shown = bida.cli("status", BIDA_TOKEN="t").stdout
    assert "nothing is sent" in shown and re.search(r"orders +0 +0 +0 +1 ", shown)
    assert json.loads(bida.cli("status", "--token", "t", "--json").stdout)["queues"][0]["counts"]


@pytest.mark.one_store
def test_dead_letters_are_listed_and_retried(bida):
    first, second, _ = [bida.dead_letter(payload="\x1b[2J") for _ in range(3)]
    bida.put_many(1200, queue="other")

    assert len(bida.cli("jobs", "--state", "failed").stdout.splitlines()) == 1 + 3
    assert len(json.loads(bida.cli("jobs", "--limit", "1100", "--json").stdout)["items"]) == 1100
    assert "\x1b" not in bida.cli("jobs", first["id"]).stdout

    done = bida.cli("retry", first["id"], "7", second["id"], "--reason", "fixed")
    assert (done.returncode, done.stdout.count("waiting")) == (1, 2)
    assert "no job or message 7" in done.stderr
    assert re.search(r"retry .* local +fixed", bida.cli("jobs", second["id"]).stdout)
    assert bida.cli("retry", "--queue", "q", "--since", "1h").stdout == "retried 1\n"
