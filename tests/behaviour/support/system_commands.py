#!/usr/bin/python3
"""Stands in for sudo, apt and systemctl, whichever name it is called by. The real ones would change
the machine, so these install the package under $SYSTEM_ROOT, and run its unit from there."""
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(os.environ["SYSTEM_ROOT"])
PID_FILE = ROOT / "run/bida.pid"


def sudo(*command):
    command = command[1:] if command[0] == "-E" else command
    os.execvp(command[0], command)


def apt(verb, *arguments):
    assert verb in ("update", "install")
    for package in (argument for argument in arguments if argument != "-y"):
        if package.endswith(".deb"):
            subprocess.run(["dpkg-deb", "--extract", package, ROOT], check=True)
        else:
            subprocess.run(["dpkg", "--status", package], check=True)


def unit_setting(name):
    unit = (ROOT / "usr/lib/systemd/system/bida.service").read_text()
    value = re.search(rf"^{name}=-?(.*)", unit, re.M)[1]
    return re.sub(r"/(etc|run|var/lib)/bida", rf"{ROOT}\g<0>", value)


def unit_environment():
    lines = Path(unit_setting("EnvironmentFile")).read_text().splitlines()
    return {**os.environ, **dict(line.split("=", 1) for line in lines)}


def start():
    assert unit_setting("Type") == "notify"
    for folder in "run/bida", "var/lib/bida":
        (ROOT / folder).mkdir(parents=True, exist_ok=True)
    address = f"{ROOT}/run/notify-{os.getpid()}"
    command = f"exec {unit_setting('ExecStart')} --listen {os.environ['BIDA_URL'].split('/')[-1]}"

    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices, open(
        ROOT / "log", "a"
    ) as log:
        notices.bind(address)
        notices.settimeout(60)
        env = {**unit_environment(), "NOTIFY_SOCKET": address}
        server = subprocess.Popen(command, shell=True, env=env, stdout=log, stderr=log)
        PID_FILE.write_text(str(server.pid))
        while notices.recv(100) != b"READY=1":
            pass


def is_running(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def stop():
    pid = int(PID_FILE.read_text())
    os.kill(pid, signal.SIGTERM)
    while is_running(pid):
        time.sleep(0.02)


def restart():
    stop()
    start()


def reload():
    subprocess.run(unit_setting("ExecReload"), shell=True, env=unit_environment(), check=True)


def systemctl(*arguments):
    verbs = {
        "enable --now": start,
        "start": start,
        "stop": stop,
        "restart": restart,
        "reload": reload,
    }
    verbs[" ".join(arguments).removesuffix(" bida")]()


{"sudo": sudo, "apt": apt, "systemctl": systemctl}[Path(sys.argv[0]).name](*sys.argv[1:])
