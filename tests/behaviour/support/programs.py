"""Running other programs: PHP, Node.js, git and make."""
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[3]
PHP = ["php", "-d", "error_reporting=-1", "-d", "display_errors=stderr", "-d", "log_errors=0"]


def run(command, cwd=None, timeout=300, **env):
    """It must succeed."""
    env = {**os.environ, **{name: str(value) for name, value in env.items()}}
    done = subprocess.run(
        command, cwd=cwd, env=env, capture_output=True, text=True, timeout=timeout
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def with_client(code):
    """The command that runs PHP `code`, with the client as $bida."""
    prelude = f"require '{ROOT}/clients/php/autoload.php'; $bida = new Bida\\Client();"
    return [*PHP, "-r", f"{prelude} {code}"]


def url_of(server):
    return f"http://127.0.0.1:{server.port}"


def git_url_of_a_copy(folder):
    """A repository with the project's files as they are now, committed or not."""
    unwanted = shutil.ignore_patterns(
        ".git", "build", "data", "node_modules", "__pycache__", ".*_cache"
    )
    shutil.copytree(ROOT, folder, ignore=unwanted)
    commit = "git -c user.name=test -c user.email=test@localhost commit -qm all"
    run(["sh", "-ec", f"git init -q -b main; git add .; {commit}"], folder)
    return f"file://{folder}"
