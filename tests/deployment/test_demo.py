"""`hivehub demo` as users install it, in a home of its own beside the one that the other tests use."""

import json
import re
import signal

import psutil
import pytest

from hivehub import processes
from tests.deployment.installing import OUTSIDE
from tests.support import hub
from tests.support.clusters import matrix
from tests.support.hub import background, cli, is_healthy
from tests.support.waiting import until


@pytest.mark.parametrize("installed_from", ["wheel", matrix("git_url")])
def test_the_demo_works_listens_on_loopback_only_and_leaves_nothing_running(
    sandbox, tmp_path, installed_from, request, monkeypatch
):
    monkeypatch.setattr(hub, "HIVEHUB", str(request.getfixturevalue(installed_from) / "hivehub"))
    monkeypatch.chdir(tmp_path)
    # Usual homes are under a hidden folder, or one with a space.
    env, log = {"HIVEHUB_HOME": str(tmp_path / ".my home"), "HIVEHUB_BEELINE": ""} | OUTSIDE, tmp_path / "log"
    with background("demo", "--port", processes.free_port(), log=log, env=env) as demo:
        until(lambda: "Ctrl-C" in log.read_text() or not processes.is_alive(demo), 400)
        greeting = re.search(r"ready at (\S+)\nSign in as admin with password \S+", log.read_text())
        assert greeting and is_healthy(greeting[1]), log.read_text()
        assert "ERROR" not in log.read_text()
        assert {"mysql", "hiveserver2", "storage"} <= set(
            json.loads(cli("sandbox", "status", "--json", env=env).stdout)
        )
        assert cli("run", "daily_orders", "--wait", env=env).returncode == 0
        assert cli("run", "shop", "--wait", env=env).returncode == 0
        assert "SET LOCATION" in cli("runs", "logs", 2, env=env).stdout
        for statement in (
            "CREATE TABLE a (n INT) STORED AS ORC TBLPROPERTIES ('transactional' = 'true')",
            "INSERT INTO a VALUES (7)",
            "SELECT n FROM a",
        ):
            answer = cli("query", "hiveserver2_default", statement, "--csv", env=env)
        assert answer.stdout == "n\n7\n"
        family = demo.children(recursive=True)
        listeners = [c for child in family for c in child.net_connections() if c.status == psutil.CONN_LISTEN]
        assert {listener.laddr.ip.removeprefix("::ffff:") for listener in listeners} == {"127.0.0.1"}
        demo.send_signal(signal.SIGINT)
        assert demo.wait(120) == 0
        assert not list(filter(processes.is_alive, family))
    assert cli("sandbox", "status", env=env).returncode == 1
