"""Real OpenSSH: logins, the pinned host key, tunnels, and commands."""

import subprocess
import time
from pathlib import Path

import psutil
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from hypothesis import given
from hypothesis import strategies as st

from accounts.models import Role, User
from connections import upkeep
from connections.connectors.errors import Problem
from connections.connectors.ssh.connector import Ssh
from connections.models import Connection
from hivehub.processes import free_port
from hivehub.sandbox import downloads
from pipelines import library
from pipelines.engine import commands
from pipelines.templating.rendering import Renderer
from tests.support import fakes
from tests.support.clusters import checked, diagnosis, matrix, pinned, text_of
from tests.support.hub import cli, connect, copy, counts, log, sql, start, step, wait
from tests.support.waiting import until


@pytest.fixture(scope="module")
def ssh(cluster):
    return cluster("ssh")


@pytest.fixture(scope="module")
def edge(ssh):
    return pinned(ssh.ssh, password="", private_key=text_of(ssh.key))


def command(script, connection):
    return {"kind": "ssh", "connection": connection, "command": script}


def test_the_first_test_pins_the_host_key_and_nothing_works_before(hub, ssh):
    name, public = connect(ssh.ssh), Path(ssh.key).with_name("host_key.pub")
    assert "host key" in hub.fail(command("true", name))
    printed = subprocess.check_output([downloads.openssh() / "bin/ssh-keygen", "-lf", public], text=True)
    expected = f"ssh-ed25519 {printed.split()[1]}"
    assert expected in cli("connections", "test", name).stdout
    assert Connection.objects.named(name).settings["host_key"] == expected
    assert hub.value(command("echo in", name)) == "in"
    for typed in (printed, f"edge {public.read_text()}", f" {expected}\n"):
        assert Ssh(host="h", user="u", host_key=typed).host_key == expected


def test_another_host_key_hears_no_password(ssh, sandbox):
    before = sandbox.log("ssh").read_text().count(" password for ")
    assert "another host key" in diagnosis(ssh.ssh, host_key=f"SHA256:{'A' * 43}")
    assert sandbox.log("ssh").read_text().count(" password for ") == before


@pytest.mark.parametrize("key", [rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())])
@pytest.mark.parametrize("form", ["TraditionalOpenSSL", "PKCS8", "OpenSSH"])
def test_keys_as_people_have_them(ssh, key, form):
    authorized = Path(f"{ssh.key}.pub")
    usual = authorized.read_bytes()
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    locked = serialization.BestAvailableEncryption(b"phrase")
    pem = key.private_bytes(serialization.Encoding.PEM, getattr(serialization.PrivateFormat, form), locked).decode()
    authorized.write_bytes(usual + public)
    try:
        assert (
            "with a key"
            in checked(connect(ssh.ssh, private_key=pem.replace("\n", "\r\n"), password="phrase"))["Sign in"]
        )
        assert "passphrase" in diagnosis(ssh.ssh, private_key=pem, password="wrong")
    finally:
        authorized.write_bytes(usual)


def test_what_is_wrong_is_named(ssh, edge):
    assert "refused user" in diagnosis(ssh.ssh, password="wrong")
    with pytest.raises(Problem, match=r"not the \.pub file"):
        connect(ssh.ssh, private_key=text_of(f"{ssh.key}.pub"))
    assert "could not reach MySQL" in diagnosis(f"mysql://me@127.0.0.1:{free_port()}", tunnel=edge)
    assert "forbids a tunnel" in diagnosis(f"mysql://me@127.0.0.2:{free_port()}", tunnel=edge)


def test_a_tunnel_may_run_through_a_jump_host_but_not_through_itself(hub, ssh, edge):
    inner = pinned(ssh.ssh, tunnel=edge)
    assert hub.value(command("echo in", inner)) == "in"
    with pytest.raises(Problem, match="through itself"):
        upkeep.from_uri(edge, ssh.ssh, tunnel=inner)


@pytest.mark.parametrize("tls", ["required", matrix("disabled")])
def test_a_transfer_runs_through_tunnels(hub, mysql, hive, sandbox, edge, table, tls):
    addresses = sandbox.addresses()
    source = {"connection": connect(addresses["mysql"], tunnel=edge, tls=tls), "table": "shop.page_views"}
    target = {"connection": connect(addresses["hiveserver2"], tunnel=edge, storage="storage_default"), "table": table}
    assert counts(run := hub.succeed(copy(source, target, readers=2))) == (1_000_000,) * 3
    assert "2 readers" in log(run)
    query = "SELECT SUM(id), SUM(CRC32(path)) FROM "
    assert hive(query + table) == mysql(query + "shop.page_views")


def test_every_other_kind_has_a_tunnel(sandbox, edge, mail):
    assert "through" in checked(connect(sandbox.addresses()["metastore"], tunnel=edge))["Connect"]
    assert "through" in checked(connect(f"smtp://127.0.0.1:{mail.port}", tunnel=edge))["Connect"]
    with fakes.webhook_server() as server:
        checked(connect(f"http://127.0.0.1:{server.port}", tunnel=edge))
        assert len(server.posts) == 1
        assert "forbids a tunnel" in diagnosis(f"http://127.0.0.2:{server.port}", tunnel=edge)


def test_a_kept_session_that_died_is_replaced(ssh, sandbox):
    is_cut = []
    with fakes.relay(sandbox.port("ssh"), lambda data: not (is_cut and is_cut.pop())) as relay:
        mysql = connect(sandbox.addresses()["mysql"], tunnel=pinned(ssh.ssh, port=relay.port))
        checked(mysql)
        time.sleep(0.2)
        is_cut.append(True)
        assert checked(mysql) and not is_cut


def test_a_command_streams_its_output_and_gives_its_last_line(hub, edge, tmp_path):
    script = f"echo warning >&2; echo first\nuntil [ -e {tmp_path}/go ]; do sleep 0.05; done; read x; printf 'é last'"
    run = start(command(script, edge))
    until(lambda: "Z first" in log(run) and "Z warning" in log(run))
    (tmp_path / "go").touch()
    assert step(wait(run)).result.value == "é last"
    assert "status 3" in (error := hub.fail(command("echo no such job >&2; exit 3", edge))) and "no such job" in error


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or [])]


def test_cancel_stops_the_command_and_its_children(hub, edge):
    run = start(command("sleep 600.1 & (trap '' TERM; sleep 600.1); echo canary-never", edge))
    until(lambda: len(running("600.1")) == 2)
    assert not [p for p in psutil.process_iter(["cmdline"]) if "canary-never" in " ".join(p.info["cmdline"] or [])]
    commands.cancel(run, "tester")
    assert wait(run).status == "cancelled"
    until(lambda: not running("600.1"))


def test_a_lost_connection_stops_the_command_and_asks_a_person(hub, ssh, sandbox):
    with fakes.relay(sandbox.port("ssh"), on_reply=lambda data: not running("600.2")) as relay:
        run = hub.run(command("sleep 600.2 & while sleep 0.1; do echo .; done", pinned(ssh.ssh, port=relay.port)))
    assert run.status == "needs_attention"
    until(lambda: not running("600.2"))


def test_only_an_admin_saves_a_command(edge, name):
    User.objects.create_user(name, role=Role.EDITOR)
    with pytest.raises(Problem, match="Only an admin"):
        library.save({"pipeline": name, "steps": {"job": command("true", edge)}}, name)


@pytest.mark.parametrize("place", ["{{ v }}", "'{{ v }}'", '"{{ v }}"', "\"$none{{ '' }}{{ v }}\"", "''{{ v }}\"\""])
@given(st.text(st.sampled_from("a '\"\\$`();#*\n!{}é-")))
def test_a_value_stays_text_in_a_command(place, text):
    script = Renderer({"v": text}).shell(f"# it's {{{{ v }}}}\nx=$(echo a) y=\"it's ${{x}}\"; printf '[%s]' {place}")
    for shell in ("sh", "bash"):
        assert subprocess.run([shell, "-c", script], capture_output=True, text=True).stdout == f"[{text}]"


@pytest.mark.parametrize(
    "script", ["cat <<E\n{{ v }}\nE", "echo `echo {{ v }}`", 'echo "$(echo {{ v }})"', "echo \\{{ v }}"]
)
def test_a_value_is_refused_where_its_quoting_is_in_doubt(script):
    with pytest.raises(Problem, match="cannot be put safely"):
        Renderer({"v": "a; b"}).shell(script)


@pytest.mark.parametrize("runs_on", ["ssh", matrix("worker")])
@pytest.mark.parametrize("program", ["beeline", matrix("hive")])
def test_the_programs_take_typed_parameters(hub, sandbox, edge, program, runs_on):
    place = {"tunnel": edge, "runs_on": "ssh"} if runs_on == "ssh" else {}
    parameters = {"hiveconf": {"my.a": "1 'x'"}, "hivevar": {"b": "$(two)"}, "init_script": "SET hivevar:c=${b}!"}
    name = connect(sandbox.addresses()["hive_cli"], program=program, **place, **parameters)
    assert hub.value(sql('SELECT "${hiveconf:my.a} ${hivevar:c} é" AS v', name)) == "1 'x' $(two)! é"


def test_an_init_script_that_fails_stops_the_script(hub, sandbox, hive, table):
    name = connect(sandbox.addresses()["hive_cli"], files={"init_script": b"\xef\xbb\xbfSELECT nothing;\r\n"})
    assert "nothing" in hub.fail(sql(f"CREATE EXTERNAL TABLE {table} (n INT)", name)) and not hive.has(table)


def test_beeline_on_an_edge_node_shows_no_secret_and_ends_with_its_step(hub, sandbox, edge):
    name = connect(sandbox.addresses()["hive_cli"], tunnel=edge, runs_on="ssh", password="canary-password")
    run = start(sql("SELECT REFLECT('java.lang.Thread', 'sleep', 8000L)", name))
    until(lambda: running("org.apache.hive.beeline.BeeLine"))
    [beeline] = running("org.apache.hive.beeline.BeeLine")
    folder = Path(beeline.cwd())
    assert "canary" not in str([(p.cmdline(), p.environ()) for p in (beeline, *beeline.parents()[:3])])
    assert folder.stat().st_mode & 0o777 == 0o700
    commands.cancel(run, "tester")
    until(lambda: not beeline.is_running() and not folder.exists())
