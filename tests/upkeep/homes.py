"""Homes beside the session's own, each used through the command as a person would."""

import json
import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager

from hivehub import processes
from tests.support.hub import SETTINGS, background, cli, is_healthy
from tests.support.waiting import until


class Home:
    def __init__(self, folder, **env):
        self.folder, self.env = folder, {"HIVEHUB_HOME": str(folder)} | env

    def ask(self, *arguments, **env):
        return cli(*arguments, env=self.env | env)

    def __call__(self, *arguments, **env):
        done = self.ask(*arguments, **env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def refusal(self, *arguments, **env):
        done = self.ask(*arguments, **env)
        assert done.returncode == 1 and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stderr

    def python(self, code, **env):
        """Returns what it printed."""
        program = "from hivehub.cli.startup import open_home\nopen_home()\n" + textwrap.dedent(code)
        environment = os.environ | SETTINGS | self.env | env
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @property
    def keys(self):
        return json.loads((self.folder / "keys.json").read_text())

    @contextmanager
    def serving(self, **env):
        self.folder.mkdir(exist_ok=True)
        port, self.log = processes.free_port(), self.folder / "serve.log"
        with background("serve", "--port", port, log=self.log, env=self.env | env) as process:
            until(lambda: is_healthy(f"http://127.0.0.1:{port}") or not processes.is_alive(process), 120)
            assert processes.is_alive(process), self.log.read_text()
            yield f"http://127.0.0.1:{port}"
