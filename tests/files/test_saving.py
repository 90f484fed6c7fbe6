"""Rows out of real Hive into a file."""

import csv
import gzip
import io
import math
from datetime import date, datetime
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from connections.connectors.monitor import SILENT
from pipelines.steps.transfer import comparison
from tests.files.conftest import save_as
from tests.support.hub import connect, counts, step

AWKWARD = """
SELECT 1 AS id, 'a,"b"\\r\\né😀' AS text, CAST('0.0000000001' AS DECIMAL(38,10)) AS tiny, 0.1D + 0.2D AS ratio,
  DATE '0001-01-01' AS day, TIMESTAMP '2026-03-08 02:30:00.000001' AS moment, TRUE AS flag, UNHEX('00ff') AS bytes,
  ARRAY(1, 2) AS list
UNION ALL SELECT 2, '', -12.5, CAST('NaN' AS DOUBLE), NULL, NULL, NULL, NULL, ARRAY(3)
"""


@pytest.fixture(scope="module")
def awkward(hive, database):
    storage = "STORED AS ORC TBLPROPERTIES ('orc.proleptic.gregorian' = 'true')"
    hive(f"CREATE TABLE awkward {storage} AS {AWKWARD} ORDER BY id")
    return f"{database}.awkward"


def test_csv_holds_every_value_as_hive_prints_it(hub, awkward, folder, tmp_path):
    run = hub.succeed(save_as(awkward, folder, "out/{{ ds }}.csv.gz", rename={"id": "Order, No"}, verify="full"))
    assert gzip.decompress((tmp_path / step(run).result.value).read_bytes()).decode().split("\r\n") == [
        '"Order, No",text,tiny,ratio,day,moment,flag,bytes,list',
        '1,"a,""b""',
        'é😀",0.0000000001,0.30000000000000004,0001-01-01,2026-03-08 02:30:00.000001,true,AP8=,"[1,2]"',
        '2,"",-12.5000000000,nan,,,,,[3]',
        "",
    ]
    assert counts(run) == (2, 2, 2)
    assert comparison.compare(SILENT, comparison.subject_of(step(run))).is_same


def test_parquet_keeps_the_types(hub, awkward, folder, tmp_path):
    hub.succeed(save_as(awkward, folder, "a.parquet"))
    first, second = (list(row.values()) for row in pq.read_table(tmp_path / "a.parquet").to_pylist())
    moment = datetime(2026, 3, 8, 2, 30, 0, 1)
    assert first == [1, 'a,"b"\r\né😀', Decimal("1e-10"), 0.1 + 0.2, date.min, moment, True, b"\0\xff", "[1,2]"]
    assert second[:3] == [2, "", Decimal("-12.5")] and math.isnan(second[3])
    finer = {"query": "SELECT TIMESTAMP '2026-01-01 00:00:00.000000001' AS t"}
    assert "Column “t” holds" in hub.fail(save_as(finer, folder, "b.parquet"))


def test_a_formula_is_written_only_as_a_person_chose(hub, folder, tmp_path):
    query = {"query": "SELECT '=1+1' AS a, '+1 (555) 0100' AS b, -1.5 AS c, CAST(NULL AS INT) AS d"}

    def written(**target):
        hub.succeed(save_as(query, folder, "a.tsv", {"header": False} | target))
        return next(csv.reader(io.StringIO((tmp_path / "a.tsv").read_text()), delimiter="\t"))

    assert "Column “a” holds “=1+1”" in hub.fail(save_as(query, folder, "a.tsv"))
    assert not list(tmp_path.iterdir())
    assert written(formulas="keep", null_text="\\N") == ["=1+1", "+1 (555) 0100", "-1.5", "\\N"]
    assert written(formulas="escape", byte_order_mark=True) == ["\ufeff'=1+1", "'+1 (555) 0100", "-1.5", ""]


def test_no_rows_make_a_new_file_but_do_not_empty_an_old_one(hub, awkward, folder, tmp_path):
    nothing = {"table": awkward, "where": "id < 0", "columns": ["id"]}
    (tmp_path / "old.csv").write_text("kept")
    assert "allow_empty" in hub.fail(save_as(nothing, folder, "old.csv"))
    hub.succeed(save_as(nothing, folder, "new.csv"))
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"old.csv": b"kept", "new.csv": b"id\r\n"}


def test_a_storage_for_reading_is_not_written(hub, awkward, tmp_path):
    assert "only for reading" in hub.fail(save_as(awkward, connect(str(tmp_path), read_only=True), "a.csv"))
