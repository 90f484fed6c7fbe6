import pytest

from pipelines import shared
from pipelines.engine import commands
from tests.support.hub import hql, log, sql, start, step, unique, wait
from tests.support.waiting import until

# A job of some seconds. It cannot be endless, since the sandbox's Tez lets a task that has begun run to its end.
SLOW = "SELECT MAX(MD5(CONCAT(a, b))) FROM (SELECT 1) t " + " ".join(
    f"LATERAL VIEW POSEXPLODE(SPLIT(SPACE(2000), ' ')) {name} AS {name}, x{name}" for name in "ab"
)


@pytest.mark.parametrize("connection", ["hiveserver2_default", "hive_cli_default"])
def test_a_script_gets_its_database_settings_and_variables(hub, database, connection):
    options = {"settings": {"my.key": "{{ 6 * 7 }}"}, "variables": {"day": "{{ ds_add('2026-01-31', 1) }}"}}
    options |= {"database": database, "yarn_queue": "default", "job_name": "nightly load"}
    script = "SELECT CURRENT_DATABASE() a, '${hiveconf:my.key}x' b, '${day}' c, '${hiveconf:tez.queue.name}' d"
    rows = step(hub.succeed(sql(script, connection, **options))).result.rows
    assert rows == [(database, "42x", "2026-02-01", "default")]


@pytest.mark.parametrize("connection", ["hiveserver2_default", "hive_cli_default"])
def test_a_script_runs_as_its_proxy_user(hub, connection):
    assert hub.value(sql("SELECT LOGGED_IN_USER()", connection, proxy_user="analyst")) == "analyst"


def test_the_failing_statement_is_named(hub):
    error = hub.fail(hql("SELECT 1;\nSELEC 2;\nSELECT 3"))
    assert "could not parse" in error and "Statement 2 of 3 failed: SELEC 2" in error


@pytest.mark.parametrize("connection", ["hiveserver2_default", "hive_cli_default"])
@pytest.mark.first_case
def test_hives_log_streams_and_cancel_ends_the_statement(hub, hive, name, connection):
    def is_running():
        return any(name in str(lock) for lock in hive("SHOW LOCKS"))

    hive(f"CREATE TABLE {name} (x STRING) STORED AS ORC TBLPROPERTIES ('transactional' = 'true')")
    run = start(sql(f"INSERT INTO {hive.database}.{name} {SLOW}", connection))
    until(lambda: "Launching Job" in log(run))
    assert is_running()
    commands.cancel(run, "tester")
    assert wait(run).status == "cancelled"
    until(lambda: not is_running())
    assert hive(f"SELECT MAX(x) FROM {name}") == [(None,)]


@pytest.mark.matrix
def test_a_timeout_ends_a_hive_statement(hub):
    assert "timed out after 1 s" in hub.fail(hql(SLOW, timeout="1s"))


def test_mysql_runs_transactions_and_procedures(hub, mysql, table):
    mysql(f"CREATE PROCEDURE {table}_count() SELECT COUNT(*) FROM {table}")
    script = f"CREATE TABLE {table} (n INT); BEGIN; INSERT INTO {table} VALUES (1), (2); COMMIT; CALL {table}_count()"
    assert hub.value(sql(script)) == 2
    assert "left its transaction open" in hub.fail(sql(f"BEGIN; DELETE FROM {table}"))
    assert mysql(f"SELECT COUNT(*) FROM {table}") == [(2,)]


def test_a_result_past_the_limit_fails_and_is_never_cut_short(hub):
    assert len(step(hub.succeed(sql("SELECT id FROM shop.page_views LIMIT 100000"))).result.rows) == 100_000
    assert "over 100,000 rows" in hub.fail(sql("SELECT id FROM shop.page_views LIMIT 100001"))


@pytest.mark.parametrize("connection", ["mysql_default", "hiveserver2_default", "hive_cli_default"])
def test_a_parameter_stays_text(hub, connection):
    text = "O'Brien \\' \"; DROP TABLE t; -- ${env:HOME} {{ 7 * 7 }}\n!sh id"
    script = "SELECT '{{ params.text }}' AS a, \"{{ params.text }}\" AS b -- {{ params.text }}"
    assert step(hub.succeed(sql(script, connection), params={"text": text})).result.rows == [(text, text)]


@pytest.mark.parametrize("connection", ["mysql_default", "hiveserver2_default", "hive_cli_default"])
def test_a_secret_variable_reaches_the_server_and_nothing_else(hub, connection):
    shared.set_variable(variable := unique("v"), secret := "canary';" * 20, True, "tester")
    count = f"SELECT MAX(LENGTH(s)) AS n FROM (SELECT RAND() AS r, '{{{{ var.{variable} }}}}' AS s) t"
    run = hub.run({"good": sql(count, connection), "bad": sql(f"SELEC '{{{{ var.{variable} }}}}'", connection)})
    assert step(run, "good").result.value == len(secret)
    assert "•••" in log(run) and "nary" not in run.error + log(run)
