import json

import pytest

from tests.support.hub import cli, save, sql, value

pytestmark = pytest.mark.usefixtures("hub")


def as_json(*arguments):
    return json.loads(cli(*arguments, "--json").stdout)


def test_from_a_uri_to_rows_in_hive(sandbox, name, table, tmp_path):
    assert cli("connections", "add", name, "-", stdin=sandbox.addresses()["mysql"] + "\n").returncode == 0
    assert "Sign in" in cli("connections", "test", name).stdout
    assert "passed" in next(line for line in cli("connections", "list").stdout.splitlines() if name in line)
    (file := tmp_path / "p.yaml").write_text(f"""
        pipeline: {name}
        params: {{most: 1}}
        steps:
          copy:
            kind: transfer
            source: {{connection: {name}, table: shop.products, where: "id <= {{{{ params.most }}}}"}}
            target: {{connection: hiveserver2_default, table: {table}, partition: {{ds: "{{{{ ds }}}}"}}}}
    """)
    assert cli("apply", file).stdout == f"{name}: created\n"
    assert cli("apply", "-", stdin=cli("export", name).stdout).stdout == f"{name}: unchanged\n"
    run = as_json("run", name, "--param", "most=2", "--date", "2026-03-04", "--wait")
    assert {"pipeline": name, "status": "succeeded", "error": None}.items() <= run.items()
    counts = {"rows_read": 2, "rows_written": 2, "rows_verified": 2}
    assert ({"name": "copy", "value": None, "error": None} | counts).items() <= run["steps"][0].items()
    assert as_json("runs", "show", run["id"]) == as_json("runs", "list", "--pipeline", name)[0] == run
    assert "Published 2 row(s)" in as_json("runs", "logs", run["id"])[0]["log"]
    select = f"SELECT id, ds FROM {table}"
    assert as_json("query", "hiveserver2_default", select) == [{"id": n, "ds": "2026-03-04"} for n in (1, 2)]
    assert cli("query", "hiveserver2_default", select, "--csv").stdout == "id,ds\n1,2026-03-04\n2,2026-03-04\n"


def test_waiting_exits_with_one_on_failure_and_the_run_can_be_repaired():
    failed = cli("run", save({"a": value("1 / 0"), "b": value("2", after="a")}), "--wait", "--json")
    assert failed.returncode == 1
    id = json.loads(failed.stdout)["id"]
    assert as_json("runs", "retry", id, "--wait")["steps"][0]["attempts"] == 2
    assert as_json("runs", "mark", id, "a", "succeeded", "--wait")["steps"][1]["value"] == 2


def test_cancel():
    id = as_json("run", save(sql("SELECT 1", queue="nobody")))["id"]
    assert as_json("runs", "cancel", id)["status"] == "cancelled"


def test_a_table_tells_null_from_text_and_cannot_command_the_terminal():
    assert cli("query", "mysql_default", "SELECT NULL a, CHAR(27 USING utf8mb4) b").stdout == "a     b\nNULL  \\x1b\n"


def test_a_secret_variable_is_not_listed(name):
    cli("variables", "set", name, "-", "--secret", stdin="canary\n")
    assert [name, "(secret)"] in [line.split() for line in cli("variables", "list").stdout.splitlines()]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nothing"], "There is no Pipeline"),
        (["runs", "show", 10**30], "There is no Run"),
        (["connections", "test", "mysql_defualt"], "Did you mean “mysql_default”?"),
        (["connections", "add", "mysql_default", "mysql://me@db"], "already a Connection"),
        (["connections", "add", "new", "mysql://db"], "user"),
        (["query", "storage_default", "SELECT 1"], "Choose one that is"),
        (["query", "mysql_default", "SELEC"], "could not parse"),
        (["serve"], "already serving"),
    ],
)
def test_a_mistake_gets_a_message(arguments, message):
    result = cli(*arguments)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (1, True, False)
