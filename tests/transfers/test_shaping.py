"""Tables made to order; casts, masks and comments; rows that are set aside."""

import hashlib
import json
from decimal import Decimal

import pytest

from pipelines.schema import Invalid
from tests.support.hub import copy, counts, export, log, save, step


@pytest.mark.matrix
def test_a_text_table_at_a_fixed_location_with_properties(hub, mysql, hive, sandbox, table, name):
    folder = sandbox.subfolder("landing") / name
    target = {
        "table": table,
        "delimiter": "\\t",
        "location": f"file://{folder}",
        "properties": {"team": "a'b", "x": True},
    }
    mysql.fill(table, "id INT, t TEXT", rows := [(1, "a\tb\n"), (2, None)])
    for _ in range(2):
        hub.succeed(copy(table, target))
    facts = hive.facts(table)
    assert (hive.rows(table), facts["x"], facts["external.table.purge"]) == (rows, "true", "false")
    assert b"2\t\\N\n" in b"".join(file.read_bytes() for file in folder.glob("0*"))
    assert "exists at" in hub.fail(copy(table, target | {"location": f"file://{folder}_2"}))
    hub.succeed(copy(table, target | {"properties": {"x": "2"}}))
    assert hive.facts(table)["x"] == "2"


@pytest.mark.matrix
def test_the_queue_and_settings_hold_for_that_transfer_alone(hub, table):
    def transfer(**more):
        return copy(
            {"query": "SELECT id, id AS k FROM shop.products WHERE id < 4"},
            {"table": table, "format": "orc", "partition_by": "k"} | more,
        )

    assert "dynamic partitions" in hub.fail(
        transfer(settings={"hive.exec.max.dynamic.partitions": 2, "hive.exec.max.dynamic.partitions.pernode": 2})
    )
    hub.succeed(transfer(yarn_queue="etl", settings={"hive.exec.dynamic.partition.mode": "strict"}))


def test_masked_values_never_leave_mysql(hub, mysql, hive, table):
    mysql.fill(
        table,
        "id INT, a TEXT CHARSET latin1, b BIGINT, c DATE, d INT",
        [(1, "é@x", 4111111111111111, "2000-01-01", 0), (2, None, 123, None, 0), (3, "", None, None, 0)],
    )
    source = {"query": f"SELECT * FROM {table}", "leave_out": "D"}
    hub.succeed(copy(source, table, mask={"A": "hash", "b": "last4", "c": "blank"}, verify="full"))
    assert hive.rows(table) == [
        (1, hashlib.sha256("é@x".encode()).hexdigest(), "****1111", None),
        (2, None, "****", None),
        (3, hashlib.sha256().hexdigest(), None, None),
    ]
    assert hive.columns(table)["c"] == "date"
    assert "no column “e”" in hub.fail(copy(table, mask={"e": "hash"}))


@pytest.mark.parametrize(
    ("type", "cast", "good", "arrives", "bad"),
    [
        ("BIGINT", "int", 7, 7, 2**31),
        ("TINYINT(1)", "boolean", 1, True, 2),
        ("TEXT", "DECIMAL(5, 2)", "1.5", Decimal("1.5"), "1.555"),
        ("DECIMAL(30,4)", "double", "0.1", 0.1, "12345678901234567890.1"),
        ("DOUBLE", "decimal(9,2)", 0.1, Decimal("0.1"), 0.125),
        ("DECIMAL(9,2)", "smallint", "3.00", 3, "3.50"),
        ("DATETIME", "date", "2024-01-02", "2024-01-02", "2024-01-02 00:00:01"),
        ("TEXT", "date", "2024-01-02", "2024-01-02", "soon"),
        ("TEXT", "varchar(2)", "éé", "éé", "abc"),
    ],
)
@pytest.mark.first_case
def test_a_cast_keeps_each_value_or_names_it(hub, mysql, hive, table, type, cast, good, arrives, bad):
    mysql.fill(table, f"id INT PRIMARY KEY, v {type}", [(1, good), (2, bad), (3, None)])
    assert "in the row with id = 2" in hub.fail(copy(table, cast={"v": cast}))
    assert counts(hub.succeed(copy(table, cast={"v": cast}, max_rejects=1))) == (3, 2, 2)
    assert hive.rows(table) == [(1, arrives), (3, None)]


def test_bad_rows_are_kept_aside_with_their_reasons(hub, mysql, hive, web, table):
    hive(f"CREATE EXTERNAL TABLE {table} (id INT, d DATE, t STRING) PARTITIONED BY (k STRING)")
    mysql("SET sql_mode = ''")
    rows = [
        (1, None, "", "a"),
        (2, "2024-00-10", "", "a"),
        (3, None, "a\nb", None),
        (4, None, "", "日本"),
        (5, "2024-05-00", "", "a"),
    ]
    mysql.fill(table, "id INT PRIMARY KEY, d DATE, t TEXT, k TEXT", rows)
    mysql("SET sql_mode = DEFAULT")
    transfer = copy(table, {"table": table, "partition_by": "k"}, verify="full")
    assert "More than 3 row(s)" in hub.fail(transfer | {"max_rejects": 3})
    assert hive.rows(table) == []
    run = hub.succeed(transfer | {"max_rejects": 4})
    assert (counts(run), hive.rows(table)) == ((5, 1, 1), rows[:1])
    reasons = {json.loads(row)["id"]: reason for reason, row in step(run).result.rows}
    assert "2024-00-10" in reasons[2] and "NULL" in reasons[3] and "日本" in reasons[4] and len(reasons) == 4
    assert "2024-05-00" in web.get(f"/runs/{run.id}/result.csv?step={step(run).id}").text


def test_comments_carry_over_and_a_lost_one_is_reported_once(hub, mysql, hive, table):
    columns = f"a INT COMMENT 'it''s é; ${{x}}', b INT COMMENT '数量', c INT COMMENT '{'x' * 300}'"
    mysql(f"CREATE TABLE {table} ({columns}) COMMENT 'Orders'")
    [notice] = step(hub.succeed(copy(table))).attempt.notices
    assert "“c”, “b”" in notice
    assert hive(f"DESCRIBE {table}")[0][2] == "it's é; ${x}" and hive.facts(table)["comment"] == "Orders"
    mysql(f"ALTER TABLE {table} ADD d INT COMMENT 'Later'")
    run = hub.succeed(copy(table))
    assert len(step(run).attempt.notices) == 1 and "`d` INT COMMENT 'Later'" in log(run)


@pytest.mark.parametrize(
    ("transfer", "message"),
    [
        (copy("a.b", watermark="id"), "append and upsert"),
        (copy({"table": "a.b", "where": "x"}, "a.b", mode="upsert", deletes=True), "cannot go with “where”"),
        (copy("a.b", mode="replace_partitions"), "needs partitions"),
        (copy({"tables": "a.*"}, "a.b"), "{table}"),
        (copy({"tables": "a.*"}, "a.{table}", per_table={"b": {"mood": "x"}}), "Did you mean “mode”"),
        (copy("a.b", {"table": "a.b", "partition_by": "week(x)"}), "year, month, day or hour"),
        (copy("a.b", {"table": "a.b", "buckets": 3}), "together"),
        (copy("a.b", {"table": "a.b", "properties": {"external.table.purge": True}}), "sets"),
        (copy("a.b", {"table": "a.b", "connection": "mysql_default"}), "From MySQL a transfer goes into Hive"),
        (copy("a.b", {"table": "a.b", "sql_before": "x"}), "into MySQL"),
        (copy("a.b", "a b"), "not a Hive table name"),
        (copy("a.b", cast={"x": "decimal(2,5)"}), "Hive type"),
        (export("a.b", "a.b", mode="append", watermark="id"), "into Hive"),
    ],
)
def test_keys_that_do_not_go_together_are_refused_at_save(hub, transfer, message):
    with pytest.raises(Invalid) as refusal:
        save(transfer)
    assert message in str(refusal.value)
