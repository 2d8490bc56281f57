"""`make install` and `make deb`, from a clone and with nothing of the checkout at hand."""
import re
from contextlib import contextmanager

import pytest
import yaml

from support.programs import ROOT, run
from support.server import PRINTING, Server

pytestmark = pytest.mark.slow


def sends_a_text(root, settings_file, folder):
    """With the settings as they are shipped, but for the port and the store, once it may print."""
    settings = {**yaml.safe_load(settings_file.read_text()), "listen": "127.0.0.1:0"}
    del settings["store"]
    server = Server(str(root / "bin/bida"), folder, f"sqlite:{folder}/bida.db", settings).start()
    try:
        assert "no provider" in server.cli("send", "13800138000", "Too early").stderr
        server.restart(providers=PRINTING)
        assert server.cli("send", "13800138000", "Hello from a package").returncode == 0
        assert server.settled_message(server.items("/v1/messages")[0])["state"] == "sent"
        assert b"console/main.js" in server.get("/").raw
    finally:
        assert server.stop() == 0
    return "Hello from a package" in server.output


@contextmanager
def out_of_reach(folder):
    hidden = folder.rename(folder.with_suffix(".hidden"))
    try:
        yield
    finally:
        hidden.rename(folder)


def completions(prefix, *words):
    script = f""". {prefix}/share/bash-completion/completions/bida
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _bida; echo "${{COMPREPLY[*]}}" """
    return run(["bash", "-c", script, "-", f"{prefix}/bin/bida", *words]).stdout.split()


def test_both_ways_of_installing_send_a_text(built_source, tmp_path):
    prefix, unpacked = tmp_path / "prefix", tmp_path / "deb"
    run(["make", "install", "deb", f"PREFIX={prefix}"], built_source)
    [package] = built_source.glob("build/bida_*.deb")
    run(["dpkg-deb", "--raw-extract", package, unpacked])

    with out_of_reach(built_source):
        assert sends_a_text(prefix, prefix / "share/bida/bida.yaml", tmp_path / "one")
        assert sends_a_text(unpacked / "usr", unpacked / "etc/bida/bida.yaml", tmp_path / "two")
    assert "libsqlite3" in (unpacked / "DEBIAN/control").read_text()

    assert completions(prefix, "ba") == ["batch", "backup"]
    assert completions(prefix, "serve", "--p") == ["--paused"]
    assert completions(prefix, "packet", "cl") == ["claim", "claims", "close"]
    manual = prefix / "share/man/man1/bida.1"
    run(["mandoc", "-T", "lint", "-W", "warning", manual])
    assert "--paused" in run(["mandoc", "-T", "html", manual]).stdout


def test_the_commented_settings_are_valid_once_they_are_switched_on(program, tmp_path):
    shipped = (ROOT / "packaging/bida.yaml").read_text()
    text = re.sub(r"^#(?=\w| {2})", "", shipped, flags=re.M)
    (tmp_path / "bida.yaml").write_text(text)
    secrets = dict.fromkeys(re.findall(r"\$\{(\w+)\}", text), "whsec_" + "a" * 32)
    secrets = {name: f"{value[:-4]}{n:04}" for n, (name, value) in enumerate(secrets.items())}

    assert len(yaml.safe_load(text)) > 8
    run([program, "check", "--config", tmp_path / "bida.yaml"], **secrets)
