"""Imported commands, run against MySQL and Hive, leave the rows that Sqoop's manual promises."""

import secrets
from datetime import date, datetime
from decimal import Decimal
from urllib.parse import urlsplit

import pytest

from pipelines.engine import commands
from pipelines.importers.sqoop.importing import import_sqoop
from pipelines.models import Pipeline
from tests.support.hub import cli, statuses, step, unique, wait

PASSWORD = "k&$w;#%41"


@pytest.fixture(scope="module")
def login(hub, sandbox, mysql, database):
    user, server = f"sqoop_{secrets.token_hex(4)}", urlsplit(sandbox.addresses()["mysql"])
    mysql(f"CREATE USER {user} IDENTIFIED BY %s", [PASSWORD])
    mysql(f"GRANT ALL ON *.* TO {user}")
    url = f"jdbc:mysql://{server.hostname}:{server.port}/{database}?tinyInt1isBit=false&useUnicode=true"
    yield f"""--connect "{url}" --username {user} --password '{PASSWORD}'"""
    mysql(f"DROP USER {user}")


def imported(script, **answers):
    report = import_sqoop(script, "the tests", name=unique("p"), saves_pipeline=True, answers=answers)
    assert report.has_saved, report
    return Pipeline.objects.get(name=report.entries[-1].name)


def test_a_command_from_the_shell_appends_at_each_run(hub, login, mysql, hive, database, table, name, tmp_path):
    mysql.fill(table, "id INT PRIMARY KEY, note TEXT", [(1, "it's"), (2, 'say "a"\nb'), (3, None), (4, "other")])
    query = rf"""SELECT * FROM {name} WHERE (note IS NULL OR note = 'it''s' OR note LIKE \"say%\") AND \$CONDITIONS"""
    (script := tmp_path / "job.sh").write_text(
        f'touch {tmp_path}/ran\nsqoop import {login} \\\n --query "{query}" --hive-import --create-hive-table \\\n'
        f" --hive-database {database} --hive-table {name} --split-by id --target-dir /tmp/x"
    )
    printed = cli("import", "sqoop", script)
    assert (
        printed.returncode == 0 and "--split-by" in printed.stderr and PASSWORD not in printed.stdout + printed.stderr
    )
    assert cli("apply", "-", stdin=printed.stdout).returncode == 0 and not (tmp_path / "ran").exists()
    for _ in range(2):
        hub.succeed(Pipeline.objects.get(name=name))
    assert sorted(hive.rows(table), key=lambda row: row[0]) == [
        *[(1, "it's")] * 2,
        *[(2, 'say "a"\nb')] * 2,
        *[(3, None)] * 2,
    ]


def test_overwrite_replaces_the_partition_of_the_day_before(hub, login, mysql, hive, database, table, name):
    mysql.fill(table, "id INT PRIMARY KEY, day DATE, x INT", [(1, "2026-03-03", 0), (2, "2026-03-04", 0)])
    pipeline = imported(f"""day=$(date -d yesterday +%F)
        sqoop import {login} --table {name} --columns ID --where "day = '$day'" --hive-import --hive-overwrite \\
          --hive-table {table} --hive-partition-key ds --hive-partition-value $(date -d "$day" +%Y%m%d)""")
    for day in (4, 5, 5):
        hub.succeed(pipeline, day=date(2026, 3, day))
    assert hive.rows(table) == [(1, "20260303"), (2, "20260304")]


def test_a_saved_job_goes_on_from_its_last_value(hub, login, mysql, hive, table, name):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,), (2,), (3,)])
    pipeline = imported(
        f"sqoop job --create inc -- import {login} --table {name} --hive-import --hive-table {table} "
        "--incremental append --check-column id --last-value 2\nsqoop job --exec inc"
    )
    hub.succeed(pipeline)
    mysql(f"INSERT INTO {table} VALUES (4)")
    hub.succeed(pipeline)
    assert hive.rows(table) == [(3,), (4,)]


@pytest.mark.parametrize(
    ("type", "before"),
    [("DATETIME", "2026-03-03 23:59:59"), pytest.param("DATE", "2026-03-03", marks=pytest.mark.matrix)],
)
def test_lastmodified_takes_the_last_value_itself_and_merges(hub, login, mysql, hive, table, name, type, before):
    mysql.fill(table, f"id INT, n INT, at {type}", [(1, 0, before), (2, 0, "2026-03-04"), (3, 0, "2026-03-05")])
    pipeline = imported(
        f"sqoop import {login} --table {name} --hive-import --hive-table {table} --incremental lastmodified "
        "--check-column at --last-value '2026-03-04 00:00:00.0' --merge-key id"
    )
    hub.succeed(pipeline)
    mysql(f"UPDATE {table} SET n = 1, at = '2026-03-06' WHERE id = 3")
    hub.succeed(pipeline)
    assert [row[:2] for row in hive.rows(table)] == [(2, 0), (3, 1)]


def test_all_tables_but_those_excluded(hub, login, mysql, hive, database, name):
    mysql(f"CREATE DATABASE {name}")
    try:
        for number, table in enumerate((f"{name}_a", f"{name}_b", f"{name}_c")):
            mysql.fill(f"{name}.{table}", "id INT PRIMARY KEY", [(number,)])
        flags = f"--hive-import --hive-database {database} --exclude-tables {name}_b"
        hub.succeed(imported(f"sqoop import-all-tables {login.replace(database, name)} {flags}"))
    finally:
        mysql(f"DROP DATABASE {name}")
    assert [hive.rows(f"{database}.{name}_{end}") for end in "ac"] == [[(0,)], [(2,)]]
    assert not hive.has(f"{database}.{name}_b")


def test_a_table_that_sqoop_made_goes_on_being_filled(hub, login, mysql, hive, table, name):
    row = (1, Decimal("12.34"), datetime(2026, 3, 4, 5, 6, 7), date(2026, 3, 4), 1, "a")
    mysql.fill(table, "id BIGINT PRIMARY KEY, price DECIMAL(10,2), at DATETIME, day DATE, ok TINYINT(1), s TEXT", [row])
    hive(
        f"CREATE TABLE {table} (id BIGINT, price DOUBLE, at STRING, day STRING, ok BOOLEAN, s STRING) "
        r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' LINES TERMINATED BY '\012' STORED AS TEXTFILE"
    )
    command = f"sqoop import {login} --table {name} --hive-import --hive-table {table}"
    assert "“cast”" in hub.fail(imported(command))
    hub.succeed(imported(f"{command} --map-column-hive PRICE=DOUBLE,ok=BOOLEAN"))
    assert hive.rows(table) == [(1, 12.34, "2026-03-04 05:06:07", "2026-03-04", True, "a")]


@pytest.mark.matrix
def test_hcatalog_fills_the_partitions_that_the_table_has(hub, login, mysql, hive, database, table, name):
    mysql.fill(table, "id INT PRIMARY KEY, region TEXT", [(1, "EU"), (2, "US")])
    hive(f"CREATE TABLE {table} (id INT) PARTITIONED BY (region STRING) STORED AS ORC")
    command = f"sqoop import {login} --table {name} --hcatalog-database {database} --hcatalog-table {name}"
    hub.succeed(imported(command, **{f"partition_by_{name}": "region"}))
    assert hive.rows(table) == [(1, "EU"), (2, "US")]


@pytest.mark.matrix
def test_with_no_hive_import_the_files_are_in_the_folder(hub, login, mysql, hive, table, name, tmp_path):
    mysql.fill(table, "id INT PRIMARY KEY, s TEXT", [(1, "a"), (2, "b")])
    try:
        hub.succeed(imported(f"sqoop import {login} --table {name} --target-dir file://{tmp_path}/out"))
        assert sorted("".join(file.read_text() for file in tmp_path.glob("out/[!._]*")).split()) == ["1,a", "2,b"]
    finally:
        hive(f"DROP TABLE IF EXISTS sqoop.{name}")


def test_export_inserts_updates_or_does_both(hub, login, mysql, hive, database, table, name):
    mysql.fill(table, "id INT PRIMARY KEY, n INT", [(1, 10), (2, 20)])
    into = "--hive-partition-key ds --hive-partition-value 1"
    hub.succeed(imported(f"sqoop import {login} --table {name} --hive-import --hive-table {table} {into}"))
    targets = {"": [(3, 0)], "--update-key id": [(1, 0)], "--update-key n --update-mode allowinsert": [(1, 0), (3, 20)]}
    script = ""
    for number, (flags, rows) in enumerate(targets.items()):
        mysql.fill(f"{table}_{number}", "id INT PRIMARY KEY, n INT", rows)
        folder = f"/user/hive/warehouse/{database}.db/{name}/ds=1"
        script += f"sqoop export {login} --table {name}_{number} --export-dir {folder} {flags}\n"
    hub.succeed(imported(script))
    assert [list(mysql(f"SELECT * FROM {table}_{number} ORDER BY id")) for number in range(3)] == [
        [(1, 10), (2, 20), (3, 0)],
        [(1, 10)],
        [(1, 10), (2, 20), (3, 20)],
    ]


def test_a_run_takes_the_branch_that_its_parameter_chooses(hub, login):
    query = f"sqoop eval {login} -e"
    pipeline = imported(f'case $1 in a) {query} "SELECT 1";; b) {query} "SELECT 2";; esac; {query} "SELECT \'$1\'"')
    run = wait(commands.start(pipeline, "the tests", {"arg1": "b"}))
    assert list(statuses(run).values()) == ["succeeded", "skipped", "succeeded", "succeeded"]
    assert step(run, "eval_3").result.value == "b"
