from pathlib import Path

import psutil
import pytest

from connections.connectors.errors import Cancelled, Problem
from connections.connectors.hive import commands
from connections.connectors.hive.cli import HiveCli
from connections.connectors.monitor import SILENT, Monitor
from hivehub.processes import free_port
from hivehub.sandbox.hive import command_path


@pytest.fixture
def beeline(sandbox, monkeypatch):
    monkeypatch.setenv("HIVEHUB_BEELINE", str(command_path(sandbox, "beeline")))
    return HiveCli(host="127.0.0.1", port=sandbox.port("hiveserver2"), password="canary-password")


def test_a_refused_connection_fails_although_beeline_exits_with_zero(beeline):
    with pytest.raises(Problem, match="could not connect"):
        commands.run(beeline.model_copy(update={"port": free_port()}), "SELECT 1", SILENT)


def test_beeline_gets_no_secret_in_the_open_and_ends_with_its_step(beeline, monkeypatch):
    monkeypatch.setenv("HIVEHUB_SECRET_KEY", "canary-key")
    seen = {}

    class CancelOnceRunning(Monitor):
        def check(self):
            for child in psutil.Process().children():
                if "-w" in (argv := child.cmdline()):
                    file = Path(child.cwd(), argv[argv.index("-w") + 1])
                    seen.update(child=child, file=file, mode=file.stat().st_mode, told=f"{argv} {child.environ()}")
                    raise Cancelled

    with pytest.raises(Cancelled):
        commands.run(beeline, "SELECT 1", CancelOnceRunning())
    assert "canary" not in seen["told"] and seen["mode"] & 0o777 == 0o600
    assert not seen["child"].is_running() and not seen["file"].exists()


@pytest.mark.parametrize(
    "script",
    [
        "!sh id",
        "SELECT 1; !sh id",
        "SELECT 1\n  !sh id",
        "/* x */ !sh id",
        "SELECT 1;\nSOURCE notes.txt",
        "SELECT 1 AS `a;!sh id`",
        "SELECT /*+ ;!sh id */ 1",
    ],
)
def test_commands_that_would_act_on_the_worker_are_refused(script):
    with pytest.raises(Problem, match="Remove it"):
        commands.safe_script(script)


def test_text_that_looks_like_a_command_stays_text(beeline):
    text = "a\n!sh id; source x\n-- no comment\n  # nor this"
    assert list(commands.run(beeline, f"SELECT '{text}' AS t, '007' AS code WHERE 1 != 2", SILENT).rows) == [
        (text, "007")
    ]


def test_the_hive_command_runs_a_script(sandbox, hive, table, monkeypatch):
    monkeypatch.setenv("HIVEHUB_HIVE", str(command_path(sandbox, "hive")))
    command = HiveCli(program="hive")
    script = f"SELECT 0; CREATE EXTERNAL TABLE {table} (n INT, t STRING); INSERT INTO {table} VALUES (7, 'é;x')"
    result = commands.run(command, f"{script}; SELECT * FROM {table}", SILENT)
    assert ([column.name for column in result.columns], list(result.rows)) == (["n", "t"], [(7, "é;x")])
    with pytest.raises(Problem, match="no such"):
        commands.run(command, f"SELECT * FROM {table}_nowhere", SILENT)
