"""Replacing the rows of tables that someone else made, where Hive copies them in and may change them."""

from datetime import datetime

import pytest

from tests.support.hub import connect, copy, log

COLUMNS = "(id INT, body STRING, at TIMESTAMP, day DATE)"
SOURCE_COLUMNS = "day DATE, at DATETIME(6), body TEXT, id INT"
ESCAPED_TEXT = r"""ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'
    WITH SERDEPROPERTIES ('escape.delim' = '\\', 'serialization.escape.crlf' = 'true')"""
GAP = datetime(2024, 3, 10, 2, 30, 0, 5)
KINDS = {
    "parquet": f"EXTERNAL TABLE {{}} {COLUMNS} STORED AS PARQUET",
    "orc": f"EXTERNAL TABLE {{}} {COLUMNS} STORED AS ORC",
    "text": f"EXTERNAL TABLE {{}} {COLUMNS}",
    "sequence": f"EXTERNAL TABLE {{}} {COLUMNS} STORED AS SEQUENCEFILE",
    "bucketed": f"EXTERNAL TABLE {{}} {COLUMNS} CLUSTERED BY (id) INTO 3 BUCKETS STORED AS ORC",
    "acid": f"TABLE {{}} {COLUMNS} STORED AS ORC TBLPROPERTIES ('transactional' = 'true')",
}


@pytest.fixture
def load(mysql, table):
    def load(*rows):
        mysql.fill(table, SOURCE_COLUMNS, [row[::-1] for row in rows])
        return copy(table)

    return load


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.first_case
def test_rows_are_replaced_by_name_and_the_table_stays_what_it_was(hub, hive, table, load, kind):
    hive(f"CREATE {KINDS[kind].format(table)}")
    hive(f"INSERT INTO {table} (id) VALUES (99)")
    before, rows = hive.facts(table), [(1, "🍯 x", GAP, "2024-02-29"), (2, "", None, None), (3, None, None, None)]
    earlier_staging = hive.staging_tables()
    run = hub.succeed(load(*rows))
    assert hive.rows(table) == rows
    after = hive.facts(table)
    assert all(before[key] == after[key] for key in ("Location", "SerDe Library", "Table Type", "Num Buckets"))
    assert "LOCAL" not in log(run)
    assert hive.staging_tables() <= earlier_staging


def test_old_dates_survive_in_parquet(hub, hive, table, load):
    hive(f"CREATE {KINDS['parquet'].format(table)}")
    rows = [(1, "", datetime(1582, 10, 10, 1), "1582-10-10"), (2, "", datetime(1, 1, 1), "0001-01-01")]
    hub.succeed(load(*rows))
    assert hive.rows(table) == rows


def test_no_setting_is_sent_that_the_rows_do_not_need(hub, hive, table, load):
    hive(f"CREATE {KINDS['parquet'].format(table)}")
    assert "SET hive." not in log(hub.succeed(load((1, "a", None, "2024-01-01"))))


@pytest.mark.parametrize(
    ("kind", "row", "column"),
    [
        ("orc", (1, "", None, "1582-10-10"), "day"),
        ("acid", (1, "", datetime(1969, 12, 31, 23, 59, 59, 500_000), None), "at"),
        ("text", (1, "a\nb", None, None), "body"),
        ("text", (1, "a\rb", None, None), "body"),
        ("text", (1, "a\x01b", None, None), "body"),
        ("text", (1, "\\N", None, None), "body"),
        ("sequence", (1, "a\x01b", None, None), "body"),
    ],
)
@pytest.mark.first_case
def test_a_value_that_the_format_would_change_fails_by_column(hub, hive, table, load, kind, row, column):
    hive(f"CREATE {KINDS[kind].format(table)}")
    assert f"“{column}”" in hub.fail(load(row))
    assert hive.rows(table) == []


def test_a_text_table_that_escapes_holds_any_text(hub, hive, table, load):
    hive(f"CREATE EXTERNAL TABLE {table} {COLUMNS} {ESCAPED_TEXT}")
    rows = [(n, body, None, None) for n, body in enumerate(["a\nb", "a\rb", "a\x01b", "", "null", "\\N", "\\", None])]
    hub.succeed(load(*rows))
    assert hive.rows(table) == rows


def test_avro_is_rehearsed_and_then_filled(hub, mysql, hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (id INT, body STRING) STORED AS AVRO")
    mysql.fill(table, "id INT, body TEXT", rows := [(1, "a\nb"), (2, None)])
    assert "Rehearsing" in log(hub.succeed(copy(table)))
    assert hive.rows(table) == rows


def test_a_new_orc_table_holds_old_dates(hub, hive, table, load):
    transfer = load((1, "a\nb", datetime(1582, 10, 10, 1), "1582-10-10"))
    transfer["target"]["format"] = "orc"
    hub.succeed(transfer)
    assert "Orc" in hive.facts(table)["SerDe Library"]
    assert hive.rows(table) == [("1582-10-10", datetime(1582, 10, 10, 1), "a\nb", 1)]


@pytest.mark.parametrize("stored", ["STORED AS ORC TBLPROPERTIES ('transactional' = 'true')", "STORED AS SEQUENCEFILE"])
@pytest.mark.first_case
def test_one_partition_is_replaced_and_new_columns_are_added(hub, mysql, hive, table, stored):
    hive(f"CREATE TABLE {table} (id INT) PARTITIONED BY (ds STRING, hour INT) {stored}")
    hive(f"INSERT INTO {table} VALUES (1, 'a', 1), (2, 'b', 1)")
    mysql.fill(table, "day DATE, id INT", [("1000-01-01", 3)])
    hub.succeed(copy(table, {"table": table, "partition": {"hour": "1", "ds": "b"}}))
    assert hive.rows(table) == [(1, None, "a", 1), (3, "1000-01-01", "b", 1)]


@pytest.mark.parametrize(
    ("key_type", "given"), [("INT", "x"), ("TINYINT", "300"), ("DATE", "2024-02-30"), ("VARCHAR(2)", "abc")]
)
def test_a_partition_value_that_its_key_cannot_hold_is_refused(hub, hive, table, key_type, given):
    hive(f"CREATE EXTERNAL TABLE {table} (id INT) PARTITIONED BY (k {key_type}) STORED AS ORC")
    transfer = copy({"query": "SELECT id FROM shop.products"}, {"table": table, "partition": {"k": given}})
    assert given in hub.fail(transfer)
    assert hive(f"SHOW PARTITIONS {table}") == []


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("VARCHAR(20)", "VARCHAR(10)"),
        ("BIGINT", "INT"),
        ("DECIMAL(10,4)", "DECIMAL(10,2)"),
        ("DECIMAL(10,2)", "DOUBLE"),
        ("DOUBLE", "FLOAT"),
        ("DATETIME", "DATE"),
        ("BLOB", "STRING"),
        ("TEXT", "ARRAY<STRING>"),
    ],
)
def test_a_narrower_column_is_refused_before_reading(hub, mysql, hive, table, source, target):
    hive(f"CREATE EXTERNAL TABLE {table} (x {target}) STORED AS ORC")
    mysql.fill(table, f"x {source}", [])
    assert f"is {target.lower()}, which cannot hold" in hub.fail(copy(table))


def test_a_table_of_strings_gets_values_as_mysql_prints_them(hub, mysql, hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (id STRING, price STRING, at STRING, code VARCHAR(5)) STORED AS ORC")
    mysql.fill(table, "id BIGINT, price DECIMAL(9,2), at DATETIME, code CHAR(5)", [(1, "1.50", "2024-01-02", "abcde")])
    hub.succeed(copy(table))
    assert hive.rows(table) == [("1", "1.50", "2024-01-02 00:00:00", "abcde")]


def test_a_view_is_refused(hub, hive, table):
    hive(f"CREATE VIEW {table} AS SELECT 1 AS id")
    assert "is a view" in hub.fail(copy("shop.products", table))


def test_a_login_without_storage_fills_an_existing_table_and_logs_no_row(hub, mysql, hive, sandbox, table):
    hive(f"CREATE EXTERNAL TABLE {table} (id BIGINT, note STRING) STORED AS ORC")
    target = {"connection": connect(sandbox.addresses()["hiveserver2"]), "table": table}
    run = hub.succeed(copy({"table": "shop.orders", "columns": ["note", "id"]}, target, readers=2))
    assert hive.rows(table) == mysql("SELECT id, note FROM shop.orders ORDER BY id")
    assert "UNBASE64" not in log(run)
