"""Hive to MySQL: all or nothing, and each value as it was."""

from datetime import datetime
from decimal import Decimal

import pytest

from tests.support.hub import copy, counts, export
from tests.transfers.test_types import every_type  # noqa: F401


def rows(*values):
    return {"query": " UNION ALL ".join(f"SELECT {row}" for row in values)}


def test_every_type_goes_back_as_it_came(hub, mysql, every_type, table):  # noqa: F811
    hub.succeed(copy(every_type, table))
    mysql(f"CREATE TABLE {table} LIKE {every_type}")
    hub.succeed(export(table, table, verify="full"))
    assert mysql(f"SELECT * FROM {table}") == mysql(f"SELECT * FROM {every_type}")


def test_a_table_is_created_that_holds_every_type(hub, hive, every_type, table):  # noqa: F811
    hub.succeed(copy(every_type, table))
    hub.succeed({"out": export(table, table, verify="full"), "in": copy(table, f"{table}_2", after="out")})
    assert hive.rows(f"{table}_2") == hive.rows(table)


def test_created_keys_are_compared_by_their_bytes(hub, mysql, table):
    hub.succeed(
        export(rows("'a' AS k, ARRAY(1) AS `50%`", "'A', ARRAY(2)", "'a ', ARRAY(3)"), table, mode="upsert", key="k")
    )
    assert mysql(f"SELECT * FROM {table} ORDER BY 2") == [("a", "[1]"), ("A", "[2]"), ("a ", "[3]")]


def test_each_mode_with_sql_before_and_after(hub, mysql, table):
    mysql.fill(table, "ID INT PRIMARY KEY, v TEXT, kept INT DEFAULT 5", [(1, "a", 0), (2, "b", 0)])
    mysql.fill(notes := f"{table}_notes", "n INT", [])
    note = f"INSERT INTO {notes} SELECT COUNT(*) FROM {table}"
    hub.succeed(
        export(rows("3 AS id, 'c' AS v"), {"table": table, "sql_before": note, "sql_after": note}, mode="append")
    )
    hub.succeed(export(rows("2 AS id, 'B' AS v", "4, 'd'"), table, mode="upsert"))
    hub.succeed(export(rows("9 AS id, 'z' AS x"), {"table": table, "where": "id IN (1, 3)"}, rename={"x": "v"}))
    assert mysql(f"SELECT * FROM {table}") == [(2, "B", 0), (4, "d", 5), (9, "z", 5)]
    assert mysql(f"SELECT * FROM {notes}") == [(2,), (3,)]


def test_ten_thousand_rows_take_a_handful_of_statements_and_generated_columns_are_skipped(hub, mysql, table):
    def inserts():
        return int(mysql("SHOW GLOBAL STATUS LIKE 'Com_insert'")[0][1])

    hub.succeed(copy({"query": "SELECT id, 0 AS twice FROM shop.orders WHERE id <= 10000"}, table))
    mysql(f"CREATE TABLE {table} (id INT PRIMARY KEY, twice INT AS (id * 2))")
    before = inserts()
    assert counts(hub.succeed(export(table, table, mode="upsert"))) == (10_000,) * 3
    assert inserts() - before < 10
    assert mysql(f"SELECT MAX(twice) FROM {table}") == [(20_000,)]


def test_an_empty_partition_appends_nothing_and_wipes_nothing(hub, mysql, hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (id INT) PARTITIONED BY (ds STRING)")
    hive(f"ALTER TABLE {table} ADD PARTITION (ds = 'a')")
    mysql.fill(table, "id INT", [(1,)])
    source = {"table": table, "columns": "id", "where": "ds = 'a'"}
    assert counts(hub.succeed(export(source, table, mode="append"))) == (0, 0, 0)
    assert "allow_empty" in hub.fail(export(source, table))
    assert mysql(f"SELECT * FROM {table}") == [(1,)]


def test_an_upsert_never_matches_on_another_unique_index(hub, mysql, table):
    mysql.fill(table, "id INT PRIMARY KEY, v VARCHAR(9), UNIQUE KEY one_v (v)", [(1, "a")])
    assert "one_v" in hub.fail(export(rows("2 AS id, 'a' AS v"), table, mode="upsert"))
    assert mysql(f"SELECT * FROM {table}") == [(1, "a")]


def test_keys_that_mysql_takes_for_one_fail(hub, mysql, table):
    mysql.fill(table, "k VARCHAR(9) PRIMARY KEY", [])
    assert "repeats a unique key" in hub.fail(export(rows("'a' AS k", "'A'"), table, mode="upsert"))


@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("DOUBLE", "CAST('NaN' AS DOUBLE)"),
        ("FLOAT", "0.1234567891D"),
        ("DOUBLE(5,1)", "0.25D"),
        ("DECIMAL(5,2)", "1.005BD"),
        ("INT", "1.5D"),
        ("INT", "'1.5'"),
        ("TINYINT", "300"),
        ("YEAR", "24"),
        ("DATETIME", "TIMESTAMP '2024-01-01 00:00:00.5'"),
        ("DATETIME(6)", "TIMESTAMP '2024-01-01 00:00:00.0000001'"),
        ("DATE", "TIMESTAMP '2024-01-01 01:00:00'"),
        ("TIME", "'01:00:00.5'"),
        ("VARCHAR(2)", "'abc'"),
        ("VARCHAR(2)", "'ab '"),
        ("CHAR(5)", "'a '"),
        ("VARCHAR(2) CHARSET latin1", "'東'"),
    ],
)
def test_a_value_that_mysql_would_change_fails_and_leaves_the_old_rows(hub, mysql, table, type, value):
    mysql.fill(table, f"v {type}", [(None,)])
    error = hub.fail(export(rows(f"{value} AS v"), table))
    assert "“v”" in error or "'v'" in error
    assert mysql(f"SELECT * FROM {table}") == [(None,)]


def test_values_that_fit_a_narrower_column_pass(hub, mysql, table):
    mysql.fill(table, "a TINYINT, b DECIMAL(3,1), c DATETIME, d TEXT, e INT AUTO_INCREMENT PRIMARY KEY", [])
    hub.succeed(export(rows("5L AS a, 1.50BD AS b, DATE '2024-01-01' AS c, 7 AS d, 0 AS e"), table, verify="full"))
    assert mysql(f"SELECT * FROM {table}") == [(5, Decimal("1.5"), datetime(2024, 1, 1), "7", 0)]


def test_a_bad_last_row_or_a_failing_script_changes_nothing(hub, mysql, table):
    hub.succeed(copy({"query": "SELECT IF(id = 20000, 1, id) AS id FROM shop.orders ORDER BY orders.id"}, table))
    assert "repeats a unique key" in hub.fail(export(table, table, key="id"))
    assert not mysql(f"SHOW TABLES LIKE '{table.partition('.')[2]}'")
    mysql.fill(table, "id INT, KEY by_id (id)", [(-1,)])
    assert "no such table" in hub.fail(export(table, {"table": table, "sql_after": "DELETE FROM shop.nothing"}))
    assert "would commit by itself" in hub.fail(export(table, {"table": table, "sql_before": f"TRUNCATE {table}"}))
    assert mysql(f"SELECT * FROM {table} FORCE INDEX (by_id)") == [(-1,)]


def test_targets_that_cannot_be_changed_safely_are_refused(hub, mysql, table):
    mysql(f"CREATE TABLE {table}_old (id INT) ENGINE = MyISAM; CREATE TABLE {table} (id INT PRIMARY KEY)")
    mysql(f"CREATE TABLE {table}_child (id INT, FOREIGN KEY (id) REFERENCES {table} (id) ON DELETE CASCADE)")
    assert "MyISAM" in hub.fail(export(rows("1 AS id"), f"{table}_old"))
    assert f"{table}_child" in hub.fail(export(rows("1 AS id"), table))
    assert "no column “other”" in hub.fail(export(rows("1 AS other"), table, mode="append"))
    assert "one SELECT" in hub.fail(export({"query": f"DROP TABLE {table}"}, table))
