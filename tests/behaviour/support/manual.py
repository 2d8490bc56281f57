"""Runs the examples of a page of the manual, from top to bottom, as its reader would."""
import os
import re
import subprocess
import textwrap
from dataclasses import dataclass

import yaml

from .programs import PHP, ROOT

PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]

# It includes each file that it is given, so a page's examples share their variables.
PHP_LOOP = """while ($nextExample = fgets(STDIN)) {
    include trim($nextExample);
    echo "\\nend of the example\\n";
}"""

# A token that is not exported must stay so.
SAVE_SHELL_STATE = "{ export -p; declare -p SITE_TOKEN 2>/dev/null || true; echo cd $PWD; }"


@dataclass
class Example:
    language: str
    code: str

    @property
    def file(self):
        """The name under which the reader saves it, if its first line gives one."""
        named = re.match(r"(?:<\?php //|#) ([\w/]+\.\w+)\n", self.code)
        return named and named[1]

    @property
    def prints(self):
        return re.findall(r"(?://|#) (?:Prints|输出): (.*)", self.code)

    def statements_for(self, database):
        """An example in SQL has a comment above the part for each kind of database."""
        [part] = [part for part in self.code.split("-- ") if database in part.split("\n")[0]]
        return [text for text in part.split("\n", 1)[1].split(";") if text.strip()]


def examples_of(page):
    blocks = re.findall(r"^( *)```(\w*)\n(.*?)^\1```", page.read_text(), re.S | re.M)
    return [Example(language, textwrap.dedent(code)) for _, language, code in blocks]


class Reader:
    def __init__(self, home):
        self.home = self.folder = home
        self.examples = []
        self.replacements = {}
        self.server = None
        self.php = None
        self.env = {**os.environ, "HOME": str(home), "COMPOSER_HOME": str(home)}
        self.env.pop("MAKEFLAGS", None)

        (home / "bin").mkdir(parents=True)
        (home / "shell-state").touch()
        (home / ".curlrc").write_text('fail-with-body\nnoproxy = "*"\n')
        (home / "config.json").write_text('{"repositories": {"packagist.org": false}}')
        self.env["PATH"] = f"{home}/bin:{os.environ['PATH']}"

    def open(self, name):
        assert self.examples == []
        self.examples = examples_of(ROOT / name)

    def use_port(self, port):
        self.replacements["localhost:8740"] = f"localhost:{port}"
        self.env["BIDA_URL"] = f"http://127.0.0.1:{port}"

    def take(self):
        """The next example, with the test's addresses and paths."""
        example = self.examples.pop(0)
        for written, real in self.replacements.items():
            example.code = example.code.replace(written, str(real))
        return example

    def follow(self, count=None):
        """Runs that many examples, or all that are left."""
        for _ in range(count or len(self.examples)):
            example = self.take()
            if example.file:
                self.save(example)
            elif example.language == "yaml":
                self.server.restart(**yaml.safe_load(example.code))
            elif example.language == "php":
                assert self.run_php(example.code) == "".join(example.prints), example.code
            else:
                assert example.language == "sh"
                output = self.run_shell(example.code)
                assert all(line in output for line in example.prints), output

    def save(self, example):
        path = self.folder / example.file
        path.parent.mkdir(exist_ok=True)
        path.write_text(example.code)

    def run_shell(self, code):
        """Its variables and its working directory last, as they do in a terminal."""
        state = self.home / "shell-state"
        script = f". {state}\n{code}\n{SAVE_SHELL_STATE} > {state}"
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, code + done.stdout + done.stderr
        self.folder = self.home / state.read_text().splitlines()[-1].removeprefix("cd ")
        return done.stdout

    def run_php(self, code):
        """Gives what it printed, with any warning."""
        if self.php is None:
            self.php = subprocess.Popen(
                [*PHP, "-r", PHP_LOOP],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        script = self.folder / "example.php"
        script.write_text(code if code.startswith("<?php") else f"<?php {code}")
        print(script, file=self.php.stdin, flush=True)

        output = ""
        while (line := self.php.stdout.readline()) != "end of the example\n":
            assert line, code + output
            output += line
        return output.removesuffix("\n")

    def close(self):
        if self.php is not None:
            self.php.kill()
            self.php.communicate()
