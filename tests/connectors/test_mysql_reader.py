"""The block reader against PyMySQL's own cursor, on generated tables in a real MySQL."""

from datetime import date, timedelta

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connections.connectors.monitor import SILENT
from connections.connectors.mysql import reader
from connections.connectors.mysql.connector import MySQL
from connections.connectors.source import Selection


def integers(bits, unsigned=False):
    return st.integers(0, 2**bits - 1) if unsigned else st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def decimal_column(digits_and_scale):
    digits, scale = digits_and_scale
    limit = 10**digits - 1
    return f"DECIMAL({digits},{scale})", st.integers(-limit, limit).map(lambda n: f"{n}e-{scale}")


# On both sides of each size at which a length takes more bytes.
LONG_TEXT = st.sampled_from([250, 251, 252, 65_535, 65_536]).map(lambda size: "x" * size)
LONGEST_TIME = timedelta(hours=838, minutes=59)
COLUMNS = st.sampled_from(
    [
        *(
            (name, integers(bits))
            for name, bits in {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "BIGINT": 64}.items()
        ),
        ("INT UNSIGNED", integers(32, unsigned=True)),
        ("BIGINT UNSIGNED", integers(64, unsigned=True)),
        ("DOUBLE", st.floats(allow_nan=False, allow_infinity=False)),
        ("DATE", st.dates(date(1, 1, 1))),
        ("DATETIME(6)", st.datetimes() | st.datetimes().map(lambda moment: moment.replace(microsecond=0)) | st.dates()),
        ("MEDIUMTEXT", st.text() | LONG_TEXT),
        ("VARCHAR(20)", st.text(max_size=20)),
        ("BLOB", st.binary(max_size=300)),
    ]
) | st.integers(1, 38).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, min(n, 30)))).map(decimal_column)


@st.composite
def tables(draw):
    types, values = zip(*draw(st.lists(COLUMNS, min_size=1, max_size=18)), strict=True)
    columns = [value | st.none() if draw(st.booleans()) else value for value in values]
    return types, draw(st.lists(st.tuples(*columns), max_size=12))


@pytest.fixture(scope="module", params=["disabled", "required"])
def connector(request, sandbox, mysql):
    login = {"host": "127.0.0.1", "port": sandbox.port("mysql"), "user": "root", "password": sandbox.password}
    return MySQL(**login, database=mysql.database, tls=request.param)


def read(connector, **selection):
    with connector.open_source(Selection(**selection)) as source, source.streams(SILENT) as [stream]:
        return list(stream)


def as_rows(batches):
    return [row for batch in batches for row in zip(*map(pa.Array.to_pylist, batch.columns), strict=True)]


@given(table=tables(), block_bytes=st.sampled_from([40, 700, 2 << 20]))
def test_reads_what_pymysql_reads(connector, mysql, table, block_bytes):
    types, rows = table
    mysql.fill("generated_rows", ", ".join(f"c{index} {type}" for index, type in enumerate(types)), rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "LARGEST_BLOCK", block_bytes)
        assert as_rows(read(connector, table="generated_rows")) == mysql("SELECT * FROM generated_rows")


@given(length=st.timedeltas(-LONGEST_TIME, LONGEST_TIME), moment=st.datetimes(), scale=st.integers(0, 6))
def test_text_is_what_mysql_prints(connector, mysql, length, moment, scale):
    seconds = f"{length // timedelta(microseconds=1)} * 0.000001"
    moment = moment.replace(year=min(moment.year, 9998))
    mysql.fill("times", f"t TIME({scale}), d DATETIME({scale})", [])
    mysql(f"INSERT INTO times VALUES (SEC_TO_TIME({seconds}), %s)", [moment])
    printed = mysql("SELECT CAST(t AS CHAR), CAST(d AS CHAR) FROM times")
    assert as_rows(read(connector, table="times", cast={"d": "string"})) == printed


@pytest.mark.parametrize("size", [2**24 - 8, 2**24 - 7, 2**24 - 6, 2**24, 2**25 - 13])
def test_rows_around_the_size_of_a_packet(connector, size):
    query = f"SELECT REPEAT('x', n) AS body FROM (SELECT 1 AS n UNION ALL SELECT {size} UNION ALL SELECT 2) sizes"
    assert [len(body) for (body,) in as_rows(read(connector, query=query))] == [1, size, 2]


def test_batches_are_capped_in_bytes(connector):
    batches = read(connector, table="shop.page_views", readers=1)
    assert sum(map(len, batches)) == 1_000_000
    assert max(batch.nbytes for batch in batches) < 2 * reader.SMALLEST_BLOCK
