"""The READMEs and the guides lead from the source to a running server, in both languages."""
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.brokers import is_listening
from support.bucket import ACCESS_KEY, SECRET_KEY, MockBucket
from support.manual import Reader, examples_of
from support.peer import Answer
from support.programs import ROOT
from support.server import Client, free_port
from support.vendors import KEY_ID, SECRET, Aliyun
from support.waiting import until

pytestmark = pytest.mark.slow


class Installed:
    """Where a Client finds the server that the reader has started."""

    def __init__(self):
        self.port = free_port()
        self.run = 1


@pytest.fixture
def server():
    return Installed()


@pytest.fixture
def reader(built_source, server):
    home = Path(tempfile.mkdtemp())  # short enough for the paths of sockets
    made = Reader(home)
    made.replacements["~/bida-client"] = home / "bida-client"
    made.replacements["~/bida"] = built_source
    made.use_port(server.port)
    yield made
    made.close()
    shutil.rmtree(home)
    assert made.examples == []


@pytest.fixture
def aliyun():
    """It has approved one template."""

    def answer(call):
        if mock.query(call)["TemplateCode"] != "SMS_123456":
            return mock.refuse("isv.SMS_TEMPLATE_ILLEGAL")
        return mock.handle(call)

    with Aliyun() as mock:
        mock.answers(answer)
        yield mock


@pytest.fixture
def bucket():
    with MockBucket() as running:
        yield running


@pytest.fixture
def machine(reader, aliyun, peer, bucket):
    """The reader's Debian, in a folder. The peer is their chat robot."""
    root = reader.home / "root"
    for name in "sudo", "apt", "systemctl":
        (reader.home / "bin" / name).symlink_to(
            Path(__file__).parent / "support/system_commands.py"
        )
    reader.env["SYSTEM_ROOT"] = str(root)
    reader.env["PATH"] = f"{root}/usr/bin:{reader.env['PATH']}"
    reader.replacements |= {
        "/etc/bida": root / "etc/bida",
        "/var/lib/bida": root / "var/lib/bida",
        "s3://my-backups/bida": bucket.url,
        "https://oss-cn-hangzhou.aliyuncs.com": bucket.endpoint,
        "your-bucket-key-id": ACCESS_KEY,
        "your-bucket-key-secret": SECRET_KEY,
        "your-key-id": KEY_ID,
        "your-key-secret": SECRET,
        "type: aliyun": f"type: aliyun\n    url: {aliyun.settings['url']}",
        "https://oapi.dingtalk.com": peer.url,
    }
    peer.answers(Answer(200, {"errcode": 0, "errmsg": "ok"}))
    yield
    reader.run_shell("systemctl stop bida")


@pytest.mark.parametrize("name", ["README.md", "README.zh-CN.md"])
def test_the_readme_starts_a_server_and_sends_an_sms(reader, built_source, server, name):
    reader.open(name)
    env = {**reader.env, "ARGS": f"--listen 127.0.0.1:{server.port} --store sqlite:$$HOME/bida.db"}
    options = {"cwd": built_source, "stdout": subprocess.PIPE, "start_new_session": True}

    with subprocess.Popen(["sh", "-c", reader.take().code], env=env, text=True, **options) as make:
        try:
            until(lambda: is_listening(server.port), 120)
            reader.follow()
            [message] = Client(server).items("/v1/messages")
        finally:
            os.killpg(make.pid, signal.SIGTERM)
        assert message["state"] == "sent" and message["text"] in make.stdout.read()


def operator(reader, server):
    return Client(server, reader.run_shell("echo $BIDA_TOKEN").strip())


@pytest.mark.parametrize("name", ["docs/guide.md", "docs/guide.zh-CN.md"])
def test_the_guide_leads_to_production(reader, machine, server, aliyun, peer, bucket, name):
    reader.open(name)
    reader.follow()

    bida = operator(reader, server)
    [held] = bida.items("/v1/messages?state=held")
    bida.post(f"/v1/messages/{held['id']}/retry", {}).expect(200)
    bida.await_state(held, "sent")
    assert [text.params for text in aliyun.texts] == [{"order": "1042"}, {"order": "1043"}]
    assert peer.await_calls(1)[0].json["text"]["content"].startswith("bida")
    until(lambda: bucket.objects)
    assert list(reader.home.glob("root/var/lib/bida-backups/*/*.point"))


def test_the_server_of_the_guide_is_restored_as_its_page_says(reader, machine, server):
    reader.open("docs/guide.md")
    in_guide = reader.examples.pop()
    reader.follow()
    reader.open("docs/operating.md")
    reader.follow()

    reader.open("docs/backups.md")
    assert reader.examples[0] == in_guide
    reader.follow(1)
    job = operator(reader, server).put()
    reader.follow()

    after = operator(reader, server)
    assert "is lost" in after.get("/v1/status").json["restored"] and after.job(job) == job


def outline(name):
    page = ROOT / name
    shapes = [(example.language, example.code.count("\n")) for example in examples_of(page)]
    return shapes, page.read_text().count("\n## "), page.read_text().count("\n|")


@pytest.mark.parametrize("stem", ["README", "docs/guide"])
def test_the_chinese_pages_are_in_step_with_the_english(stem):
    assert outline(f"{stem}.zh-CN.md") == outline(f"{stem}.md")
