"""JSON lines and Parquet."""

import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from connections.connectors.errors import Problem
from connections.connectors.files import stored
from connections.connectors.files.options import FileSelection
from connections.connectors.monitor import SILENT
from connections.connectors.storage.folder import Folder


def test_json_keeps_digits_text_and_nesting(read):
    content = (
        '\ufeff{"id": 12345678901234567890123, "zip": "10115", "price": 0.10, "ok": true, "day": "2026-03-04"}\r\n\r\n'
        '{"ID": 2, "tags": {"a": [1.10, null, "é"]}, "ok": null, "zip": ""}'
    )
    types, rows = read(content, "a.jsonl")
    assert list(types.values()) == ["string", "string", "decimal(18,2)", "boolean", "date", "string"]
    assert rows == [
        ("12345678901234567890123", "10115", Decimal("0.10"), True, date(2026, 3, 4), None),
        ("2", "", None, None, None, '{"a":[1.10,null,"é"]}'),
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"a": }', "no valid JSON"),
        ("5", "no object"),
        ('{"a": 1, "a": 2}', "twice"),
        ('{"a": "x"}', "column “a” holds “x”"),
        ('{"a": 1, "late": 2}', "column “late” is not among"),
        ('{"a": "\\ud800"}', "column “a” holds half"),
        ('{"a": ' + "[" * 200 + "]" * 200 + "}", "over 100 deep"),
        ('{"a": ' + "[" * 200_000, "over 100 deep"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_of_json_is_named(read, monkeypatch, line, words):
    monkeypatch.setattr(stored, "BLOCK_BYTES", 1800)
    with pytest.raises(Problem, match=rf"a\.ndjson, line 201: .*{words}"):
        read('{"a": 1}\n' * 200 + line, "a.ndjson")


def test_one_json_document_is_refused_with_the_way_to_split_it(read):
    with pytest.raises(Problem, match="jq -c"):
        read('[\n{"a": 1}\n]', "a.json")


def test_every_type_of_parquet_arrives_whole(read, tmp_path):
    moment, id = datetime(2026, 3, 4, 2, 30, 0, 1), uuid.UUID(int=7)
    cases = [
        (pa.uint8(), 255, 255),
        (pa.uint64(), 2**64 - 1, Decimal(2**64 - 1)),
        (pa.decimal256(50, 10), Decimal("1" * 40 + ".5"), "1" * 40 + ".5000000000"),
        (pa.timestamp("ns"), moment, moment),
        (pa.timestamp("us", "Asia/Tokyo"), moment.replace(tzinfo=UTC), moment),
        (pa.time64("us"), time(1, 2, 3), "01:02:03.000000"),
        (pa.dictionary(pa.int8(), pa.large_string()), "007", "007"),
        (pa.binary(2), b"\0\xff", b"\0\xff"),
        (pa.uuid(), id.bytes, str(id)),
        (pa.null(), None, None),
        (pa.list_(pa.decimal128(30, 10)), [Decimal("1e-10"), None], "[0.0000000001,null]"),
        (pa.map_(pa.int8(), pa.struct({"on": pa.date32()})), [(1, {"on": date(1, 1, 1)})], '{"1":{"on":"0001-01-01"}}'),
    ]
    table = pa.table({f"c{n}": pa.array([value, None], type) for n, (type, value, _) in enumerate(cases)})
    pq.write_table(table, tmp_path / "a.parquet")
    assert read(None, "a.parquet")[1] == [tuple(case[2] for case in cases), (None,) * len(cases)]


@pytest.mark.parametrize("is_int96", [False, True])
def test_nanoseconds_are_never_cut(read, tmp_path, is_int96):
    table = pa.table({"at": pa.array([1000, 1001], pa.timestamp("ns"))})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=is_int96)
    with pytest.raises(Problem, match=r"a\.parquet, row 2: column “at”.*finer than"):
        read(None, "a.parquet")
    assert read(None, "a.parquet", types={"at": "string"})[1][1] == ("1970-01-01 00:00:00.000001001",)


def test_int96_reaches_the_first_and_last_year(read, tmp_path):
    moments = [datetime.min, datetime.max]
    pq.write_table(pa.table({"at": moments}), tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert read(None, "a.parquet")[1] == [(moment,) for moment in moments]


def test_a_long_text_that_repeats_comes_a_few_rows_at_a_time(tmp_path):
    long = pa.DictionaryArray.from_arrays([0] * 300, ["x" * 500_000])
    pq.write_table(pa.table({"a": long}), tmp_path / "a.parquet", store_schema=False)
    with (
        Folder(path=str(tmp_path)).open_source(FileSelection(pattern="a.parquet")) as source,
        source.streams(SILENT) as [stream],
    ):
        sizes = [(len(batch), batch.nbytes) for batch in stream]
    assert sum(rows for rows, _ in sizes) == 300 and max(size for _, size in sizes) < 10_000_000


def test_a_cut_parquet_file_is_named(read, tmp_path):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "a.parquet")
    with pytest.raises(Problem, match=r"a\.parquet is damaged"):
        read((tmp_path / "a.parquet").read_bytes()[:-9], "a.parquet")
