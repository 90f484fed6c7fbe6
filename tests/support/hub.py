"""A running HiveHub, and short ways to make it work."""

import os
import secrets
import subprocess
import sys
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from connections import upkeep
from connections.models import Connection
from hivehub import processes
from hivehub.home import home
from hivehub.sandbox.hive import command_path
from pipelines import library
from pipelines.engine import commands, worker
from pipelines.models import Attempt, Pipeline
from pipelines.reports import log_of
from tests.support.waiting import until

HIVEHUB = str(Path(sys.executable).with_name("hivehub"))
# Commands use the product's settings, not the tests'.
SETTINGS = {"DJANGO_SETTINGS_MODULE": "hivehub.settings"}


def cli(*arguments, stdin=None, env=None):
    environment = os.environ | SETTINGS | (env or {})
    argv = [HIVEHUB, *map(str, arguments)]
    return subprocess.run(argv, input=stdin, capture_output=True, text=True, env=environment, timeout=180)


@contextmanager
def background(*arguments, log, env=None):
    process = processes.Program("hivehub", [HIVEHUB, *map(str, arguments)], log, SETTINGS | (env or {})).start()
    try:
        yield process
    finally:
        processes.stop([process], grace_seconds=90)


def is_healthy(url):
    with suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/healthz"):
        return True
    return False


class Server:
    def __init__(self, sandbox):
        for program in ("beeline", "hive"):
            os.environ[f"HIVEHUB_{program.upper()}"] = str(command_path(sandbox, program))
        port = processes.free_port()
        self.url, self.log = f"http://127.0.0.1:{port}", home() / "serve.log"
        self._running = background("serve", "--port", port, log=self.log)

    def __enter__(self):
        self.process = self._running.__enter__()
        until(lambda: is_healthy(self.url) or not processes.is_alive(self.process), 300)
        assert processes.is_alive(self.process), self.log.read_text()
        return self

    def __exit__(self, *exception):
        self._running.__exit__(*exception)


def copy(source, target=None, **options):
    """A transfer Step. `source` and `target` are a table's name, or the keys of the Step's own."""
    target = target or source
    source, target = ({"table": end} if isinstance(end, str) else end for end in (source, target))
    return {
        "kind": "transfer",
        "source": {"connection": "mysql_default"} | source,
        "target": {"connection": "hiveserver2_default"} | target,
    } | options


def sql(script, connection="mysql_default", **options):
    return {"kind": "sql", "connection": connection, "sql": script} | options


def hql(script, **options):
    return sql(script, "hiveserver2_default", **options)


def value(expression, **options):
    return {"kind": "value", "expression": expression} | options


def unique(prefix):
    return f"{prefix}_{secrets.token_hex(4)}"


def connect(uri, **settings):
    """Saves a Connection, and returns its name."""
    connector, _ = upkeep.from_uri(unique("c"), uri, **settings)
    return upkeep.save(Connection(), connector, "tester").name


def save(steps, **settings):
    steps = {"step": steps} if "kind" in steps else steps
    return library.save({"pipeline": unique("p"), "steps": steps} | settings, "tester")[0]


def start(steps, params=None, day=None, **settings):
    pipeline = (
        steps if isinstance(steps, Pipeline) else save(steps, **settings, **({"params": params} if params else {}))
    )
    return commands.start(pipeline, "tester", day=day)


def wait(run, seconds=120):
    until(lambda: run.refresh_from_db() or not run.is_active, seconds)
    return run


def step(run, name="step"):
    return run.step_runs.get(name=name, key="")


def statuses(run):
    return {step_run.name: step_run.status for step_run in run.step_runs.filter(key="")}


def log(run):
    return "".join(map(log_of, Attempt.objects.filter(step_run__run=run).order_by("id")))


def run_here(one_step, **settings):
    """In this process, where a test can provoke faults."""
    queue = unique("q")
    run = start(one_step | {"queue": queue}, **settings)
    assert worker.work(queue)
    run.refresh_from_db()
    return run


class Hub:
    """What needs the server's workers."""

    def __init__(self, server):
        self.server, self.url = server, server.url

    def run(self, steps, **settings):
        return wait(start(steps, **settings))

    def succeed(self, steps, **settings):
        run = self.run(steps, **settings)
        assert run.status == "succeeded", f"{run.error}\n{log(run)}"
        return run

    def fail(self, steps, **settings):
        """Returns the error."""
        run = self.run(steps, **settings)
        assert run.status == "failed", f"{run.status}\n{log(run)}"
        assert "error of its own" not in run.error, log(run)
        return run.error

    def value(self, one_step, **settings):
        return step(self.succeed(one_step, **settings)).result.value


def export(source, target, **options):
    """A transfer Step out of Hive."""
    source, target = ({"table": end} if isinstance(end, str) else end for end in (source, target))
    return copy({"connection": "hiveserver2_default"} | source, {"connection": "mysql_default"} | target, **options)


def counts(run, name="step"):
    attempt = step(run, name).attempt
    return attempt.rows_read, attempt.rows_written, attempt.rows_verified
