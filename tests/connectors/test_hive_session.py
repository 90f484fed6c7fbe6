from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.errors import Problem, Unanswered
from connections.connectors.hive import parquet
from connections.connectors.hive.quoting import literal
from connections.connectors.hive.server import HiveServer2
from connections.connectors.monitor import Monitor
from connections.connectors.scripts import Limit, ScriptOptions
from tests.support import fakes


@pytest.fixture(scope="module")
def server(sandbox):
    return HiveServer2(host="127.0.0.1", port=sandbox.port("hiveserver2"))


@pytest.fixture(scope="module")
def session(server):
    with server.connect() as session:
        yield session


@given(st.lists(st.text(st.sampled_from("a0u\\'\"${}%_;`-\n\r\t\0\x1aé🍯")) | st.text(), min_size=1, max_size=8))
def test_a_literal_comes_back_as_it_went_in(session, texts):
    columns = ", ".join(f"{literal(text)} AS c{index}" for index, text in enumerate(texts))
    assert session.execute(f"SELECT {columns}") == [tuple(texts)]


def test_results_are_typed_and_nothing_is_cut(session):
    select = """SELECT * FROM (SELECT DATE '2024-02-29' AS d, TIMESTAMP '2024-01-02 03:04:05.000006' AS t,
        TIMESTAMP '2024-01-02 03:04:05.123456789' AS nanos, 1.50BD AS n, ARRAY(1, 2) AS list,
        CAST('2024-01-02 03:04:05 UTC' AS TIMESTAMP WITH LOCAL TIME ZONE) AS zoned) t"""
    with session.run(select) as result:
        assert [column.name for column in result.columns] == ["d", "t", "nanos", "n", "list", "zoned"]
        [(*cells, zoned)] = result.rows
    assert cells == [
        *(date(2024, 2, 29), datetime(2024, 1, 2, 3, 4, 5, 6), "2024-01-02 03:04:05.123456789", Decimal("1.5"), "[1,2]")
    ]
    assert zoned.startswith("2024-01-01 22:04:05")


def test_many_pages_and_a_long_string_arrive(session):
    assert len(session.execute("SELECT EXPLODE(SPLIT(SPACE(24999), ' '))")) == 25_000
    [(text,)] = session.execute("SELECT SPACE(n) FROM (SELECT EXPLODE(ARRAY(17000000)) AS n) t")
    assert len(text) == 17_000_000


def test_a_job_that_fails_while_running_raises_with_its_log(session):
    lines, monitor = [], Monitor()
    monitor.wants_server_log, monitor.log = True, lines.append
    with pytest.raises(Problem, match="constraint violated"):
        session.execute(
            "SELECT MAX(n) FROM (SELECT EXPLODE(ARRAY(1, 2)) AS n) t WHERE ENFORCE_CONSTRAINT(n < 2)", monitor
        )
    assert any("Executing command" in line for line in lines)


def test_scripts_do_not_see_one_anothers_settings(server):
    def run(script, **options):
        return server.run_script(script, ScriptOptions(**options), Limit(9, 999), Monitor()).rows

    assert run("SELECT '${day}'", variables={"day": "7"}) == [("7",)]
    assert run("SELECT '${day}'") == [("${day}",)]


def test_a_statement_is_never_sent_twice(server):
    sent = []
    with (
        fakes.relay(server.port, lambda data: b"SELECT 42" not in data or bool(sent.append(data))) as relay,
        HiveServer2(host="127.0.0.1", port=relay.port).connect() as session,
        pytest.raises(Unanswered),
    ):
        session.execute("SELECT 42")
    assert len(sent) == 1


def test_the_password_is_sent_with_a_plain_login(server):
    sent = []
    with fakes.relay(server.port, lambda data: not sent.append(data)) as relay:
        HiveServer2(host="127.0.0.1", port=relay.port, user="etl", password="pässword").connect().close()
    assert "\0etl\0pässword".encode() in b"".join(sent)


@pytest.mark.parametrize(("hive_version", "stored_as"), [(2, "INT96"), (3, "INT96"), (4, "INT64")])
def test_timestamps_are_written_as_that_hive_reads_them(hive_version, stored_as):
    rows = pa.table({"at": pa.array([datetime(9999, 1, 1)], pa.timestamp("us"))})
    file = pq.ParquetFile(pa.BufferReader(parquet.to_bytes(rows, hive_version)), coerce_int96_timestamp_unit="us")
    assert (file.schema.column(0).physical_type, file.read()) == (stored_as, rows)
