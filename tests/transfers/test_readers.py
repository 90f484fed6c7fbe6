"""Several readers copy every row once, as of one moment."""

import random
import threading

import pytest

from hivehub.sandbox.sample_data import numbers
from tests.support.hub import connect, copy, log

KEYS = {
    "empty": ("BIGINT", []),
    "one row": ("BIGINT", [5]),
    "a huge gap": ("BIGINT", [1, 2, 3, 10**18]),
    "both ends": ("BIGINT", [-(2**63), -1, 0, 2**63 - 1]),
    "unsigned": ("BIGINT UNSIGNED", [0, 2**63, 2**64 - 1]),
    "dense": ("INT", range(300)),
    "dates": ("DATE", ["1000-01-01", "2024-02-28", "2024-02-29", "9999-12-31"]),
    "microseconds": ("DATETIME(6)", [f"2024-01-01 00:00:00.00000{n}" for n in range(6)]),
    "text": ("VARCHAR(5)", ["a", "B", "é1", "Z", ""]),
}


@pytest.mark.parametrize("keys", KEYS)
def test_every_row_arrives_once(hub, mysql, hive, table, keys):
    type, values = KEYS[keys]
    rows = [(key, 2 * index + part) for index, key in enumerate(values) for part in (0, 1)]
    mysql.fill(table, f"k {type}, n INT, PRIMARY KEY (k, n)", rows)
    run = hub.succeed(copy(table, readers=4))
    assert sorted(n for (n,) in hive(f"SELECT n FROM {table}")) == list(range(len(rows)))
    assert ("Using one reader" if keys == "text" else "4 readers share") in log(run)


def test_rows_with_a_null_key_arrive(hub, mysql, hive, table):
    mysql.fill(table, "k INT, n INT, UNIQUE (k)", [(None, 1), (None, 2), (1, 3)])
    hub.succeed(copy(table, readers=4))
    assert sorted(n for (n,) in hive(f"SELECT n FROM {table}")) == [1, 2, 3]


def test_the_sum_holds_while_a_writer_moves_amounts(hub, mysql, hive, table):
    mysql(f"CREATE TABLE {table} (id INT PRIMARY KEY, amount INT)")
    mysql(f"INSERT INTO {table} SELECT n, 0 FROM {numbers(30_000)}")
    stop, chance = threading.Event(), random.Random(1)

    def move_amounts():
        with mysql.another() as writer, writer.cursor() as cursor:
            while not stop.is_set():
                pair = chance.sample(range(1, 30_001), 2)
                cursor.execute(
                    f"UPDATE {table} SET amount = amount + IF(id = %s, 7, -7) WHERE id IN %s", [pair[0], pair]
                )

    writer = threading.Thread(target=move_amounts)
    writer.start()
    try:
        for _ in range(3):
            assert "4 readers share one snapshot" in log(hub.succeed(copy(table, readers=4)))
            amounts = [amount for (amount,) in hive(f"SELECT amount FROM {table}")]
            assert (len(amounts), sum(amounts), any(amounts)) == (30_000, 0, True)
    finally:
        stop.set()
        writer.join()


def test_a_user_who_may_only_select_gets_one_reader(hub, mysql, hive, sandbox, name, table):
    mysql(f"CREATE USER {name} IDENTIFIED BY 'pw'; GRANT SELECT ON shop.* TO {name}")
    source = connect(f"mysql://{name}:pw@127.0.0.1:{sandbox.port('mysql')}/shop")
    run = hub.succeed(copy({"connection": source, "table": "products"}, table, readers=4))
    mysql(f"DROP USER {name}")
    assert "Using one reader" in log(run)
    assert len(hive.rows(table)) == 120


def test_an_open_write_transaction_is_neither_waited_for_nor_seen(hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,), (2,)])
    with mysql.another() as writer, writer.cursor() as cursor:
        cursor.execute(f"BEGIN; INSERT INTO {table} VALUES (3)")
        assert "Using one reader" in log(hub.succeed(copy(table, readers=2)))
    assert hive.rows(table) == [(1,), (2,)]


def test_server_wide_limits_do_not_cut_the_read_short(hub, mysql, hive, table):
    query = "SELECT id FROM shop.products WHERE id > 1 OR NOT SLEEP(0.3)"
    mysql("SET GLOBAL max_execution_time = 100, GLOBAL sql_select_limit = 100")
    try:
        hub.succeed(copy({"query": query}, table))
    finally:
        mysql("SET GLOBAL max_execution_time = DEFAULT, GLOBAL sql_select_limit = DEFAULT")
    assert len(hive.rows(table)) == 120


def test_a_value_that_mysql_cut_fails_the_run(hub, table):
    error = hub.fail(copy({"query": "SELECT GROUP_CONCAT(name) AS names FROM shop.products"}, table))
    assert "group_concat_max_len" in error


@pytest.mark.parametrize(
    "source",
    [
        {"query": "DELETE FROM {}"},
        {"query": "SELECT 1; DELETE FROM {}"},
        {"query": "SELECT id FROM {} FOR UPDATE"},
        {"query": "SELECT {}_wipe() AS n"},
        {"query": "SELECT id FROM {} INTO @kept"},
        {"table": "{}", "where": "TRUE) OR (TRUE"},
    ],
)
def test_a_source_only_reads(hub, mysql, hive, table, source):
    mysql.fill(table, "id INT PRIMARY KEY", [(1,)])
    mysql(f"CREATE FUNCTION {table}_wipe() RETURNS INT BEGIN DELETE FROM {table}; RETURN 1; END")
    hub.fail(copy({key: text.format(table) for key, text in source.items()}, table))
    assert mysql(f"SELECT * FROM {table}") == [(1,)]
    assert not hive.has(table)
