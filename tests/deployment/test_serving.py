"""`hivehub serve` when it is stopped, or killed."""

import json
import signal

from hivehub import processes
from tests.support.hub import background, cli, is_healthy
from tests.support.waiting import until


def test_serve_starts_again_after_a_kill_and_a_second_ctrl_c_does_not_wait(sandbox, mysql, name, tmp_path):
    env, port = {"HIVEHUB_HOME": str(tmp_path), "HIVEHUB_HAND_BACK_SECONDS": "0"}, processes.free_port()
    step = {"kind": "sql", "connection": "mysql_default", "sql": f"DO SLEEP(60), '{name}'"}
    (tmp_path / "slow.yaml").write_text(json.dumps({"pipeline": "slow", "steps": {"write": step}}))
    with background("serve", "--port", port, log=tmp_path / "first", env=env) as first:
        until(lambda: is_healthy(f"http://127.0.0.1:{port}"), 180)
        family = first.children(recursive=True)
        first.kill()
        until(lambda: not processes.is_listening(port))
    with background("serve", "--port", port, log=(log := tmp_path / "second"), env=env) as second:
        cli("connections", "add", "mysql_default", "-", stdin=sandbox.addresses()["mysql"], env=env)
        cli("apply", tmp_path / "slow.yaml", env=env)
        assert cli("run", "slow", env=env).returncode == 0
        until(lambda: mysql.running(name), 180)
        assert not list(filter(processes.is_alive, family))
        family = second.children(recursive=True)
        second.send_signal(signal.SIGINT)
        until(lambda: "Ctrl-C kills it" in log.read_text())
        second.send_signal(signal.SIGINT)
        assert second.wait(30) == 0
        assert not list(filter(processes.is_alive, family))
