"""What is PostgreSQL's own: values that Hive lacks, shared snapshots, cancelling, and scripts."""

import threading
from datetime import datetime
from decimal import Decimal

import psycopg
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.databases.postgresql import session
from connections.connectors.databases.quoting import literal
from connections.connectors.errors import Cancelled, Problem, Transient
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.scripts import Limit, ScriptOptions
from connections.connectors.source import Reading, Selection
from pipelines.templating.rendering import Renderer
from tests.databases.servers import PostgreSQL, compared, rows_of
from tests.support.hub import counts, sql
from tests.support.waiting import until


def running(postgres, text):
    return postgres(f"SELECT pid FROM pg_stat_activity WHERE query LIKE '%{text}%' AND pid <> pg_backend_pid()")


def run(postgres, script, rows=100, **options):
    return postgres.connector.run_script(script, ScriptOptions(**options), Limit(rows, 1 << 20), SILENT)


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("numeric(9,2)", "NaN"),
        ("date", "infinity"),
        ("date", "0044-03-15 BC"),
        ("date", "10000-01-01"),
        ("timestamp", "-infinity"),
        ("timestamp", "0001-12-31 23:59:59 BC"),
        ("timestamptz", "infinity"),
    ],
)
def test_a_value_that_hive_lacks_is_named_set_aside_or_copied_as_text(postgres, own, declared, value):
    postgres.fill(own, f"id int PRIMARY KEY, odd {declared}", ["1, NULL", f"2, '{value}'"])
    with pytest.raises(Problem, match=f"“odd” holds “{value}”.* id = 2.*odd: string"):
        postgres.read(own)
    assert postgres.read(own, cast={"odd": "string"}) == [(1, None), (2, value)]
    rejects = []
    with postgres.open(own) as source:
        assert source.head(2)["odd"].to_pylist() == [None, value]
        with source.streams(SILENT, Reading(on_bad_row=lambda reason, row: rejects.append(row))) as [stream]:
            assert pa.Table.from_batches(stream)["id"].to_pylist() == [1]
    assert rejects == [{"id": "2", "odd": value}]


@given(st.lists(st.none() | st.text(st.sampled_from('\ufeff"\\.,\r\n N😀')), min_size=1, max_size=8))
def test_any_text_alone_in_its_row_arrives(postgres, texts):
    rows = ", ".join("(NULL::text)" if text is None else f"({literal(text)})" for text in texts)
    assert postgres.read(query=f"VALUES {rows}") == [(text,) for text in texts]


def test_rows_come_in_blocks_whatever_their_size(postgres):
    query = "SELECT n, repeat('é', CASE n WHEN 7 THEN 3000000 ELSE 500 END) AS body FROM generate_series(1, 20000) n"
    with postgres.open(query=query) as source, source.streams(SILENT) as [stream]:
        sizes = [(len(batch), batch.nbytes) for batch in stream]
    assert sum(rows for rows, _ in sizes) == 20_000 and max(size for _, size in sizes[1:]) < 3 << 20


def test_an_instant_is_shown_in_the_zone_and_ordered_through_a_repeated_hour(postgres, own):
    postgres.fill(own, "at timestamptz", ["'2026-11-01 01:40-04'", "'2026-11-01 01:10-05'", "'infinity'"])
    connector = postgres.connector.model_copy(update={"time_zone": "America/New_York"})
    with connector.open_source(Selection(own, where="at < '2026-11-01 03:00'")) as source:
        assert rows_of(source) == [(datetime(2026, 11, 1, 1, 40),), (datetime(2026, 11, 1, 1, 10),)]
    with connector.open_source(Selection(own)) as source:
        newest = (gauge := source.gauge("at")).nth_newest(1, SILENT)
        assert gauge.text_of(newest) == "2026-11-01 01:10:00-05:00"
        assert gauge.position_of("2026-11-01 02:10") == newest + 3600 * 10**6
        assert [source.count(SILENT, [rows]) for rows in (gauge.at_least(newest), gauge.unset)] == [1, 1]


def test_several_readers_see_one_moment_while_amounts_move(postgres, own):
    postgres(f"CREATE TABLE {own} AS SELECT n AS id, 10 AS amount FROM generate_series(1, 5000) n")
    with postgres.open(own, readers=3) as source:
        postgres(f"UPDATE {own} SET amount = amount + sign(id - 2500.5)")
        with source.streams(SILENT) as streams:
            batches = [next(stream) for stream in streams] + [batch for stream in streams for batch in stream]
    rows = pa.Table.from_batches(batches)
    assert (len(streams), set(rows["amount"].to_pylist())) == (3, {10})
    assert sorted(rows["id"].to_pylist()) == list(range(1, 5001))


def test_a_table_that_is_being_refilled_is_never_seen_empty(postgres, own):
    postgres.fill(own, "id int", ["1"])
    with psycopg.connect(postgres.uri) as writer, postgres.connector.connect() as reader:
        table = reader.catalog().describe(*own.split("."))
        writer.execute(f"TRUNCATE {own}; INSERT INTO {own} VALUES (2)")
        threading.Timer(0.3, writer.commit).start()
        reader.begin(table)
        assert reader.execute(f"SELECT id FROM {own}") == [(2,)]


def test_a_locked_table_ends_the_wait_and_may_be_retried(postgres, own, monkeypatch):
    monkeypatch.setitem(session._LIMITS, "lock_timeout", 100)
    postgres.fill(own, "id int", [])
    with psycopg.connect(postgres.uri) as writer, pytest.raises(Transient, match="kept a lock"):
        writer.execute(f"LOCK TABLE {own}")
        postgres.read(own)


def test_one_date_in_the_future_is_not_taken_for_the_present(postgres, own):
    postgres.fill(own, "at timestamp", [f"now() AT TIME ZONE 'UTC' + '{hours} hours'" for hours in (-1, 3)])
    with postgres.open(own) as source:
        assert (gauge := source.gauge("at")).latest_by_now(SILENT) == gauge.nth_newest(2, SILENT)


def test_a_function_in_a_query_cannot_write(postgres, own):
    postgres(f"CREATE SEQUENCE {own}")
    with pytest.raises(Problem, match="only read"):
        postgres.read(query=f"SELECT nextval('{own}')")


def test_a_silent_query_is_cancelled_on_the_server(server, postgres):
    def is_asleep():
        return postgres("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")

    class Impatient(Monitor):
        def check(self):
            if is_asleep():
                raise Cancelled

    source = server if isinstance(server, PostgreSQL) else postgres
    with pytest.raises(Cancelled), source.open(query="SELECT pg_sleep(30)::text AS nap") as opened:
        rows_of(opened, Impatient())
    until(lambda: not is_asleep(), 10)


def test_a_connection_lost_in_mid_stream_fails_and_may_be_retried(postgres, name):
    query = f"SELECT generate_series(1, 100000000) AS {name}"
    with postgres.open(query=query) as source, source.streams(SILENT) as [stream]:
        next(stream)
        postgres(f"SELECT pg_terminate_backend({running(postgres, name)[0][0]})")
        with pytest.raises(Transient, match="was lost"):
            list(stream)


def test_a_users_defaults_and_column_privileges_change_nothing(postgres, own, name):
    postgres.fill(own, "day date, ratio float8, secret text", ["'2026-03-04', 0.1::float8 + 0.2, 'x'"])
    postgres(f"CREATE USER {name} PASSWORD 'p'; GRANT USAGE ON SCHEMA {postgres.schema} TO {name}")
    try:
        postgres(f"GRANT SELECT (day, ratio) ON {own} TO {name}")
        for setting in ("DateStyle = German", "extra_float_digits = -5", "statement_timeout = 1000"):
            postgres(f"ALTER USER {name} SET {setting}")
        update = {"user": name, "password": "p", "default_schema": postgres.schema}
        connector = postgres.connector.model_copy(update=update)
        with connector.open_source(Selection(name, leave_out=["secret"], where="pg_sleep(1.1) IS NOT NULL")) as source:
            assert rows_of(source) == [(datetime(2026, 3, 4).date(), 0.1 + 0.2)]
        with pytest.raises(Problem, match="lacks a privilege"), connector.open_source(Selection(name)) as source:
            rows_of(source)
    finally:
        postgres(f"DROP OWNED BY {name}; DROP USER {name}")


def test_partitions_are_listed_under_their_table_and_an_inherited_key_is_none(postgres, own, name):
    postgres(f"CREATE TABLE {own} (id int PRIMARY KEY) PARTITION BY RANGE (id); COMMENT ON COLUMN {own}.id IS 'Its id'")
    postgres(f"CREATE TABLE {own}_1 PARTITION OF {own} DEFAULT; INSERT INTO {own} VALUES (1)")
    postgres(f"CREATE TABLE {own}_old (id int PRIMARY KEY); CREATE TABLE {own}_heir () INHERITS ({own}_old)")
    with postgres.connector.browse() as catalog:
        table = catalog.describe(postgres.schema, name)
        assert (table.key, table.columns[0].comment, catalog.partitions(table)) == (["id"], "Its id", [f"{name}_1"])
        assert f"{name}_1" not in [entry.name for entry in catalog.tables(postgres.schema)]
        assert catalog.describe(postgres.schema, f"{name}_old").key == []
    assert postgres.read(own, readers=2) == postgres.read(f"{own}_1") == [(1,)]


def test_a_script_is_split_by_its_grammar(postgres, name):
    script = rf"""CREATE TABLE {name} (path text); /* a /* nested; */ one; */
        DO $do$ BEGIN INSERT INTO {name} VALUES ('C:\'), (E'it\'s;'); END $do$;
        SELECT path AS "a;b", 1.50 AS n, true AS yes, '\x00'::bytea AS raw, ARRAY[1] AS list FROM {name} ORDER BY 1"""
    result = run(postgres, script, database=postgres.schema)
    assert [(column.name, column.type) for column in result.columns][::4] == [("a;b", "text"), ("list", "int4[]")]
    assert result.rows == [(path, Decimal("1.50"), True, b"\0", "{1}") for path in ("C:\\", "it's;")]


def test_a_script_never_loses_a_write_silently(postgres, own):
    postgres(f"CREATE TABLE {own} (n int)")
    assert run(postgres, f"INSERT INTO {own} SELECT generate_series(1, 50000) RETURNING n", rows=1).is_cut
    assert run(postgres, "SELECT generate_series(1, 1000000000)", rows=1).is_cut
    with pytest.raises(Problem, match="left its transaction open"):
        run(postgres, f"BEGIN; DELETE FROM {own}")
    with pytest.raises(Problem, match="Statement 1 of 2"):
        run(postgres, f"SELECT nowhere; DELETE FROM {own}")
    with pytest.raises(Problem, match="has no file here"):
        run(postgres, f"COPY {own} FROM STDIN")
    assert postgres(f"SELECT COUNT(*) FROM {own}") == [(50_000,)]


@given(st.text(st.sampled_from("'\"\\$`;-/*E\n a"), min_size=1, max_size=12))
def test_a_value_in_a_template_stays_text(postgres, value):
    script = Renderer({"v": value}).sql("SELECT '{{ v }}' AS \"{{ v }}\" /* {{ v }} */", postgres.connector.dialect)
    cursor = postgres.client.execute(script)
    assert (cursor.fetchall(), cursor.description[0].name) == ([(value,)], value)


def test_steps_run_sql_and_copy_a_numeric_without_precision_as_it_is_cast(hub, hive, postgres, own, table):
    postgres.fill(own, "id int, total numeric", ["1, 1.50", "2, 0.001"])
    assert hub.value(sql(f"SELECT COUNT(*) FROM {own}", postgres.connection)) == 2
    assert "“total” holds “0.001”" in hub.fail(postgres.copy(own, table, cast={"total": "decimal(9,2)"}))
    assert counts(hub.succeed(postgres.copy(own, table, cast={"total": "decimal(9,3)"}))) == (2, 2, 2)
    assert hive.rows(table) == [(1, Decimal("1.5")), (2, Decimal("0.001"))]


@pytest.mark.matrix
def test_a_large_first_load_in_chunks_then_takes_a_late_row_once(hub, hive, postgres, own, table):
    stamp = "timestamptz '2026-01-01 00:00Z' + n * interval '1 s'"
    postgres(f"CREATE TABLE {own} AS SELECT n AS id, {stamp} AS at FROM generate_series(1, 130000) n")
    postgres(f"ALTER TABLE {own} ADD PRIMARY KEY (id)")
    copy = postgres.copy(own, table, mode="append", watermark="at", chunk_rows=70_000)
    hub.succeed(copy)
    postgres(f"INSERT INTO {own} SELECT 0, MAX(at) - interval '50 min' FROM {own}")
    hub.succeed(copy)
    assert [id for id, _ in hive.rows(table)] == list(range(130_001))


@pytest.mark.matrix
@pytest.mark.parametrize("format", ["parquet", "orc", "text"])
def test_floats_that_are_no_numbers_arrive_in_each_format_and_compare_equal(hub, hive, postgres, own, table, format):
    postgres.fill(own, "id int PRIMARY KEY, a real, b float8", ["1, 'NaN', '-Infinity'", "2, 'Infinity', 'NaN'"])
    copied = hub.succeed(postgres.copy(own, {"table": table, "format": format}))
    assert str(hive.rows(table)) == "[(1, nan, -inf), (2, inf, nan)]"
    assert compared(copied).is_same
