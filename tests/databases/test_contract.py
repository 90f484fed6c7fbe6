"""What every database must do as a source. Those named in HIVEHUB_TEST_SQLSERVER and HIVEHUB_TEST_VERTICA too."""

from datetime import date, datetime
from decimal import Decimal
from hashlib import sha256

import pytest

from connections.connectors.errors import Problem
from connections.connectors.hive.types import hive_type
from connections.connectors.monitor import SILENT
from tests.databases.servers import compared, rows_of
from tests.support.clusters import checked
from tests.support.hub import counts


def every_type(server, table):
    """Returns the rows that must arrive. The last holds only NULLs."""
    depth = max(len(cases) for *_, cases in server.types) + 1
    rows = [[(str(n), n), *((cases + [("NULL", None)] * depth)[n] for *_, cases in server.types)] for n in range(depth)]
    columns = ", ".join(f"c{index} {declared}" for index, (declared, *_) in enumerate(server.types))
    server.fill(table, f"id int {server.key}, {columns}", [", ".join(sql for sql, _ in row) for row in rows])
    return comparable([value for _, value in row] for row in rows)


def comparable(rows):
    return sorted([value if value == value else "not a number" for value in row] for row in rows)


def test_its_test_passes_by_stage(server):
    assert list(checked(server.connection))[-3:] == ["Sign in", "List schemas", "Begin a snapshot"]


def test_it_is_browsed(server, own, name):
    server.fill(own, f"a int, b int, note varchar(9), {server.key.replace('KEY', 'KEY (b, a)')}", ["1, 2, 'x'"])
    with server.connector.browse() as catalog:
        assert server.schema in catalog.databases() and "information_schema" not in catalog.databases()
        assert name in [entry.name for entry in catalog.tables(server.schema)]
        table = catalog.describe(server.schema.upper(), name.upper())
        assert (table.full_name, table.key, [c.name for c in table.columns]) == (own, ["b", "a"], ["a", "b", "note"])
        assert list(catalog.sample(server.schema, name).rows) == [(1, 2, "x")]
        with pytest.raises(Problem, match=f"Did you mean “{name}”"):
            catalog.describe(server.schema, f"{name}x")


def test_every_type_is_read_exactly(server, own):
    expected = every_type(server, own)
    with server.open(own) as source:
        assert [hive_type(column.type) for column in source.columns[1:]] == [hive for _, hive, _ in server.types]
        assert comparable(rows_of(source)) == expected
    with server.open(own, where="1 = 0") as source:
        assert (rows_of(source), len(source.head(5))) == ([], 0)


def test_odd_names_filters_and_queries_stay_as_written(server, name):
    quote = server.connector.dialect.quote
    table, column = f"{server.schema}.{quote(odd := f'{name} A.%s:b')}", quote(column_name := 'Or{0}der "%" :x')
    server.fill(table, f"id int, {column} varchar(9)", ["1, 'a%:b?'", "2, 'c'"])
    assert server.read(table, where=f"{column} LIKE 'a%:b?' -- (", columns=[column_name]) == [("a%:b?",)]
    assert len(server.read(f"{server.schema}.`{odd}`")) == 2
    query = f"WITH kept AS (SELECT id, {column} FROM {table}) SELECT {column} FROM kept WHERE id = 2; -- it's the end"
    assert server.read(query=query) == [("c",)]


@pytest.mark.parametrize(
    "selection",
    [{"where": "1 = 1) OR (1 = 1"}, {"where": "1 = 1; DELETE FROM {}"}, {"query": "DELETE FROM {}"}],
    ids=["parentheses", "second statement", "write"],
)
def test_a_source_cannot_write_or_leave_its_parentheses(server, own, selection):
    server.fill(own, "id int", ["1"])
    with pytest.raises(Problem):
        server.read(own if "where" in selection else None, **{k: sql.format(own) for k, sql in selection.items()})
    assert server(f"SELECT id FROM {own}") == [(1,)]


def test_all_that_is_asked_is_of_one_moment(server, own):
    server.fill(own, f"id int {server.key}", ["1", "2"])
    with server.open(own) as source:
        assert sorted(rows_of(source)) == [(1,), (2,)]
        server.insert(own, "3")
        assert (source.count(SILENT), sum(map(len, source.stream_of(["id"], SILENT)))) == (2, 2)


def test_masks_hide_values_from_samples_too(server, own):
    server.fill(
        own, "a varchar(20), b bigint, c date", ["'me@example.com', 12345678, '2026-01-02'", "NULL, 1234, NULL"]
    )
    expected = {(sha256(b"me@example.com").hexdigest(), "****5678", None), (None, "****", None)}
    with server.open(own, mask={"A": "hash", "b": "last4", "c": "blank"}) as source:
        assert set(rows_of(source)) == {tuple(row.values()) for row in source.head(5).to_pylist()} == expected


@pytest.mark.parametrize("kind", ["bigint", "date", "timestamp"])
def test_ranges_take_each_row_once_and_a_gauge_finds_it(server, own, kind):
    values = [1, 2, 30, 10**18, -5] if kind == "bigint" else [f"'{date(year, 1, 2)}'" for year in (1, 2, 3, 2026, 9999)]
    server.fill(own, f"k {server.timestamp if kind == 'timestamp' else kind} {server.key}", map(str, values))
    with server.open(own) as source:
        assert [source.count(SILENT, [part]) for part in source.ranges(2, SILENT)] == [2, 2, 1]
        gauge = source.gauge("K")
        second = gauge.nth_newest(2, SILENT)
        assert [source.count(SILENT, [gauge.at_least(second + step)]) for step in (-1, 0, 1)] == [2, 2, 1]
        assert (gauge.position_of(gauge.text_of(second)), gauge.nth_newest(6, SILENT)) == (second, None)


@pytest.mark.first_case
def test_every_type_arrives_in_hive_and_both_agree(hub, hive, server, own, table):
    expected = every_type(server, own)
    run = hub.succeed(server.copy(own, table, verify="full"))
    assert counts(run) == (len(expected),) * 3
    # PyHive leaves a date as text.
    as_hive_gives = [[str(value) if type(value) is date else value for value in row] for row in expected]
    assert comparable(hive.rows(table)) == as_hive_gives


@pytest.mark.first_case
def test_an_append_takes_ties_nulls_and_late_rows_once(hub, hive, server, own, table):
    server.fill(own, f"id int, changed {server.timestamp}", ["1, '2026-03-04 10:00:00.000001'", "2, NULL"])
    copy = server.copy(own, table, mode="append", watermark="changed")
    rounds = [[], [], ["3, '2026-03-04 10:00:00.000002'"], ["4, '2026-03-04 10:00:00.000002'", "5, '2026-03-04 09:30'"]]
    written = []
    for rows in [*rounds, ["2, NULL"]]:
        server.insert(own, *rows)
        written.append(counts(hub.succeed(copy))[1])
    assert (written, [row[0] for row in hive.rows(table)]) == ([2, 0, 1, 2, 1], [1, 2, 2, 3, 4, 5])


@pytest.mark.first_case
def test_an_upsert_follows_changes_and_deletes_and_compare_names_what_it_missed(hub, hive, server, own, table):
    server.fill(own, f"id int {server.key}, price decimal(9,2), version int", ["1, 1.5, 1", "2, 2, 2", "3, 3, 3"])
    copy = server.copy(own, table, mode="upsert", watermark="version", deletes=True)
    hub.succeed(copy)
    server(f"UPDATE {own} SET price = 9, version = 4 WHERE id = 1")
    server(f"DELETE FROM {own} WHERE id = 2")
    run = hub.succeed(copy)
    assert hive.rows(table) == [(1, Decimal(9), 4), (3, Decimal(3), 3)]
    assert counts(hub.succeed(copy))[0] == 0
    server(f"UPDATE {own} SET price = 3.01 WHERE id = 3")
    found = compared(run)
    assert (found.source_rows, found.columns, found.examples) == (2, ["price"], [("id = 3", "differs in price")])


@pytest.mark.first_case
def test_casts_are_checked_and_bad_rows_set_aside(hub, hive, server, own, table):
    server.fill(
        own, f"id int {server.key}, n varchar(9), seen {server.timestamp}", ["1, '12', '2026-03-04'", "2, 'x', NULL"]
    )
    cast = {"n": "int", "id": "string"}
    assert "“n” holds “x”" in hub.fail(server.copy(own, table, cast=cast))
    assert counts(hub.succeed(server.copy(own, table, cast=cast, max_rejects=1))) == (2, 1, 1)
    assert hive.rows(table) == [("1", 12, datetime(2026, 3, 4))]


@pytest.mark.first_case
def test_tables_shards_and_chunks(hub, hive, server, own, table, name):
    for shard in (0, 1):
        server.fill(f"{own}_{shard}", f"id int {server.key}", map(str, range(shard, 5)))
    steps = {
        "tables": server.copy({"tables": [f"{own}_*"]}, table.replace(name, "{table}")),
        "shards": server.copy({"shards": [f"{own}_{{0..1}}"]}, f"{table}_all", mode="append", watermark="id"),
        "chunks": server.copy(f"{own}_0", f"{table}_cut", chunk_rows=2),
    }
    run = hub.succeed(steps)
    assert run.step_runs.filter(name="chunks", key__startswith="chunk").count() == 3
    assert hive.rows(f"{table}_cut") == hive.rows(f"{table}_0") == [(n,) for n in range(5)]
    assert sorted(hive.rows(f"{table}_all")) == sorted((n, f"{own}_{s}") for s in (0, 1) for n in range(s, 5))
