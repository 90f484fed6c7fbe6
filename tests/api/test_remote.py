"""The command line does the same with a remote HiveHub as with this machine's."""

import json
import ssl
from urllib.parse import urlsplit

import pytest
import trustme

from connections.connectors.errors import Problem
from hivehub.cli.remote import Remote
from tests.support import fakes
from tests.support.hub import cli, save, sql, value
from tests.support.waiting import until


def test_from_a_uri_to_rows_in_hive_and_back(remote, sandbox, name, table, tmp_path):
    remote("connections", "add", name, "-", stdin=sandbox.addresses()["mysql"])
    assert "Sign in" in remote("connections", "test", name)
    (tmp_path / "count.hql").write_text(f"SELECT id FROM {table} LIMIT 1")
    (tmp_path / "p.yaml").write_text(f"""
        pipeline: {name}
        steps:
          copy:
            kind: transfer
            source: {{connection: {name}, table: shop.products, where: id <= 2}}
            target: {{connection: hiveserver2_default, table: {table}}}
            mode: append
            watermark: id
          look: {{kind: sql, after: copy, connection: hiveserver2_default, sql_file: count.hql}}
    """)
    assert remote("apply", tmp_path) == f"{name}: created\n"
    run = json.loads(remote("run", name, "--wait", "--json"))
    assert (run["steps"][0]["rows_verified"], run["steps"][1]["value"]) == (2, 1)
    assert "Published 2 row(s)" in remote("runs", "logs", run["id"])
    assert remote("runs", "compare", run["id"]) == "The same: 2 rows in MySQL, 2 in Hive.\n"
    [watermark] = json.loads(remote("watermarks", "list", name, "--json"))
    assert "after 7" in remote("watermarks", "set", watermark["id"], 7)
    assert "cannot be undone" in remote("runs", "undo", run["id"], fails=True)
    assert "cannot be deleted" in remote("connections", "delete", name, fails=True)


def test_both_print_the_same(local, remote, hub, name):
    run = hub.run({"a": value("1.5"), "b": value("1 / 0")}, schedule="@yearly")
    select = "SELECT NULL a, -1.50 b, 'é,\"' c, DATE '2026-03-04' d, x'00ff' e, 18446744073709551615 f, '=1' g, 1e-7 h"
    for arguments in [
        *(("query", "mysql_default", select, *form) for form in ([], ["--csv"], ["--json"])),
        *(("runs", verb, run.id, *form) for verb in ("show", "logs") for form in ([], ["--json"])),
        ("runs", "list", "--pipeline", run.pipeline),
        ("export", run.pipeline),
        ("pipelines", "versions", run.pipeline),
        ("pipelines", "diff", run.pipeline, 1),
        ("connections", "list"),
    ]:
        assert local(*arguments) == remote(*arguments) != ""
    for arguments in [("query", "mysql_default", "SELEC"), ("run", "nothing"), ("export", "a/b"), ("export", "a?b#c")]:
        assert local(*arguments, fails=True) == remote(*arguments, fails=True)


def test_a_run_is_repaired(either):
    id = json.loads(either("run", save({"a": value("1 / 0"), "b": value("2", after="a")}), "--json"))["id"]
    until(lambda: json.loads(either("runs", "show", id, "--json"))["status"] == "failed")
    either("runs", "retry", id, "--wait", fails=True)
    assert "b: succeeded, value 2" in either("runs", "mark", id, "a", "succeeded", "--wait")
    assert "nothing to resolve" in either("runs", "resolve", id, fails=True)


def test_a_key_starts_one_run(either):
    pipeline = save(sql("SELECT 1", queue="nobody"))
    assert len({json.loads(either("run", pipeline, "--key", "deploy 7", "--json"))["id"] for _ in range(2)}) == 1
    assert "cancelled" in either("runs", "cancel", pipeline.runs.get().id)


def test_variables_pools_and_pipelines_come_and_go(either, name):
    either("variables", "set", name, "-", stdin="é\n")
    either("pools", "set", name, 3)
    assert (name in either("variables", "list"), name in either("pools", "list")) == (True, True)
    pipeline = save(value(f"var.{name}", pool=name), schedule="@yearly")
    assert "uses it" in either("pools", "delete", name, fails=True)
    either("pipelines", "pause", pipeline)
    assert "paused" in next(line for line in either("pipelines", "list").splitlines() if pipeline.name in line)
    either("pipelines", "delete", pipeline, stdin="n\n", fails=True)
    either("pipelines", "delete", pipeline, "--yes")
    either("pools", "delete", name)
    either("variables", "delete", name)
    assert name not in either("variables", "list") + either("pools", "list")


def test_a_secret_variable_may_stay_in_a_file(remote, hub, name, tmp_path):
    (file := tmp_path / "secret").write_text("first\n")
    remote("variables", "set", name, f"file:{file}", "--source")
    file.write_text("the second\n")
    assert hub.value(sql(f"SELECT LENGTH('{{{{ var.{name} }}}}')")) == 10
    assert "There is no file" in remote("variables", "set", name, f"file:{file}s", "--source", fails=True)


def test_a_result_is_never_cut_short(local, remote):
    select = "SELECT REPEAT('x', 1 << 20) FROM information_schema.collations LIMIT 17"
    assert "more than the API gives" in remote("query", "mysql_default", select, "--csv", fails=True)
    assert local("query", "mysql_default", select, "--csv").count("\n") == 18


def test_a_lost_answer_starts_no_second_run(command, api, hub):
    pipeline, cuts = save(value("1")), [False]
    with fakes.relay(urlsplit(hub.url).port, on_reply=lambda data: cuts.pop() if cuts else True) as relay:
        command("--remote", f"http://127.0.0.1:{relay.port}", HIVEHUB_TOKEN=api.token)("run", pipeline, "--wait")
    assert (cuts, pipeline.runs.count()) == ([], 1)


def test_waiting_outlasts_a_server_that_is_away(command, api, hub):
    pipeline, cuts = save(value("1")), [False] * 5

    def may_pass(request):
        return cuts.pop() if cuts and b"/progress" in request else True

    with fakes.relay(urlsplit(hub.url).port, on_request=may_pass) as relay:
        hivehub = command("--remote", f"http://127.0.0.1:{relay.port}", HIVEHUB_TOKEN=api.token)
        assert ("succeeded" in hivehub("run", pipeline, "--wait"), cuts) == (True, [])


def test_a_proxy_is_used_with_its_login(command, monkeypatch):
    monkeypatch.setattr("hivehub.cli.remote._is_loopback", lambda host: False)
    asked = []

    def answer(method, path, headers, body):
        asked.append((path.partition("?")[0], headers["Proxy-Authorization"]))
        return 200, [], b'{"items": [], "next": null}'

    with fakes.stranger() as behind, fakes.web_server(answer) as proxy:
        address = f"http://127.0.0.1:{behind.port}"
        environment = {"http_proxy": f"me:p%40ss@127.0.0.1:{proxy.port}", "no_proxy": "", "HIVEHUB_TOKEN": "t"}
        command("--remote", address, "--allow-http", **environment)("pools", "list")
    assert asked == [(f"{address}/api/v1/pools", "Basic bWU6cEBzcw==")]


def test_a_remote_command_makes_no_home(api, hub, tmp_path):
    (token := tmp_path / "token").write_text(f"{api.token}\r\n", "utf-8-sig")
    environment = {
        "HIVEHUB_HOME": str(tmp_path / "home"),
        "HIVEHUB_REMOTE": f"{hub.url}/",
        "HIVEHUB_TOKEN_FILE": str(token),
    }
    assert "mysql_default" in cli("connections", "list", env=environment).stdout
    assert "only on HiveHub's own machine" in cli("sandbox", "status", env=environment).stderr
    assert not (tmp_path / "home").exists()


def test_the_token_is_not_sent_on_or_in_the_clear(command):
    with (
        fakes.stranger() as elsewhere,
        fakes.web_server(lambda *request: (307, [("Location", f"http://127.0.0.1:{elsewhere.port}/")], b"")) as server,
    ):
        hivehub = command(HIVEHUB_TOKEN="canary")
        assert "redirects" in hivehub("--remote", f"http://127.0.0.1:{server.port}", "runs", "list", fails=True)
    assert elsewhere.heard == b""
    with pytest.raises(Problem, match="--allow-http"):
        Remote("http://hivehub.example.com", None, allow_http=False)


def test_a_certificate_is_checked(command, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with fakes.web_server(lambda *request: (200, [], b'{"items": [], "next": null}')) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        arguments = ("--remote", f"127.0.0.1:{server.port}", "pools", "list")
        assert "SSL_CERT_FILE" in command(HIVEHUB_TOKEN="t")(*arguments, fails=True)
        assert "Slots" in command(HIVEHUB_TOKEN="t", SSL_CERT_FILE=str(tmp_path / "ca.pem"))(*arguments)


@pytest.mark.parametrize(
    ("address", "token", "message"),
    [
        ("{url}", "", "HIVEHUB_TOKEN"),
        ("{url}", "canary", "unknown, revoked or expired"),
        ("{url}", "canary\nmore", "no API token"),
        ("{url}/static", "canary", "did not answer as HiveHub's API does"),
        ("http://me:canary@127.0.0.1:{port}", "t", "address alone"),
    ],
)
def test_a_wrong_address_or_token_gets_a_message(command, hub, address, token, message):
    address = address.format(url=hub.url, port=urlsplit(hub.url).port)
    error = command("--remote", address, HIVEHUB_TOKEN=token)("runs", "list", fails=True)
    assert (message in error, "canary" in error) == (True, False), error
