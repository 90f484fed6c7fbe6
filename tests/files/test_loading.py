"""Files into real Hive, by the path that every source takes."""

import gzip
import os
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from connections.connectors.errors import Problem
from connections.connectors.files.source import FileSource
from connections.connectors.monitor import SILENT
from connections.connectors.storage import paths
from connections.connectors.storage.folder import Folder
from pipelines import library
from pipelines.engine import commands, watermarks, worker
from pipelines.schema import Invalid
from pipelines.steps.transfer import comparison
from tests.files.conftest import load
from tests.support.hub import copy, counts, log, run_here, save, start, step, wait
from tests.support.waiting import until


def test_files_of_three_formats_become_one_table_with_every_value(hub, hive, folder, tmp_path, table):
    (tmp_path / "a.csv.gz").write_bytes(
        gzip.compress(b'Orders\n\nID;Zip;Price;At\n1;01067;1.234,50;04.03.2026 02:30\n\n2;"a\nb";;\n')
    )
    (tmp_path / "b.jsonl").write_text('{"id": 9007199254740993, "zip": "é", "price": 0.1}\n')
    columns = {"at": [datetime(1, 1, 1)], "price": [Decimal("-5.00")], "zip": [""], "id": [3]}
    pq.write_table(pa.table(columns), tmp_path / "c.parquet")
    (tmp_path / "_SUCCESS").write_text("done")
    run = hub.succeed(load(folder, "*", table, verify="full"))
    assert hive.columns(table) == {"id": "bigint", "zip": "string", "price": "decimal(18,2)", "at": "timestamp"}
    assert hive.rows(table) == [
        (1, "01067", Decimal("1234.5"), datetime(2026, 3, 4, 2, 30)),
        (2, "a\nb", None, None),
        (3, "", -5, datetime(1, 1, 1)),
        (9007199254740993, "é", Decimal("0.1"), None),
    ]
    assert counts(run) == (4, 4, 4) and "above the header of a.csv.gz: Orders" in log(run)
    assert comparison.compare(SILENT, comparison.subject_of(step(run))).is_same


def test_a_bad_row_or_header_publishes_nothing(hub, hive, folder, tmp_path, table):
    (tmp_path / "a.csv").write_text("id,n\n1,5\n")
    hub.succeed(pipeline := save(load(folder, "*.csv", table)))
    # The table's type holds, though this file alone would be taken for text.
    (tmp_path / "a.csv").write_text("id,n\n2,5\n\n3,x\n")
    assert "a.csv, line 4: column “n” holds “x”" in hub.fail(pipeline)
    (tmp_path / "a.csv").write_text("id,n\n2,5\n")
    (tmp_path / "b.csv").write_text("id,m\n3,5\n")
    assert "b.csv lacks “n” and has “m”, unlike a.csv" in hub.fail(pipeline)
    strict = {"types": {"id": "bigint"}, "check_header": True}
    assert "a.csv has “n”, unlike “types”" in hub.fail(load(folder, "a.csv", table, strict))
    assert "a.csv, line 2: column “n” holds “5”" in hub.fail(load(folder, "a.csv", f"{table}_b", cast={"n": "boolean"}))
    assert hive.rows(table) == [(1, 5)]


def test_bad_rows_are_set_aside_and_the_rest_filtered_masked_and_partitioned(hub, hive, folder, tmp_path, table):
    (tmp_path / "a.tsv").write_text("id\tcard\tday\n1\t12345678\t2026-03-04\n2\t1\tsoon\n3\t1\t2020-01-01\nTotal\n")
    source = {"types": {"day": "date"}, "where": "day > '2025-01-01'"}
    target = {"table": table, "partition_by": ["day"]}
    run = hub.succeed(load(folder, "a.tsv", target, source, max_rejects=2, mask={"card": "last4"}))
    assert hive.rows(table) == [(1, "****5678", "2026-03-04")]
    assert [reason[:13] for reason, _ in step(run).result.rows] == ["a.tsv, line 3", "a.tsv, line 5"]


def test_more_decimals_or_a_new_column_change_the_table_as_from_any_source(hub, hive, folder, tmp_path, table):
    for content in ("id,price\n1,1.5\n", "id,price,note\n2,2.25,x\n", "id,price\n3,3\n"):
        (tmp_path / "a.csv").write_text(content)
        hub.succeed(load(folder, "a.csv", table, mode="append"))
    assert hive.rows(table) == [(1, Decimal("1.5"), None), (2, Decimal("2.25"), "x"), (3, 3, None)]


def test_only_new_files_are_loaded_each_once(hub, hive, folder, tmp_path, table):
    pipeline = save(load(folder, "in/*.csv", table, {"only_new": True}, mode="append"))
    assert "no new file" in log(hub.succeed(pipeline))
    (inbox := tmp_path / "in").mkdir()
    (inbox / "b.csv").write_text("id\n1\n")
    hub.succeed(pipeline)
    # A late file with an earlier name and time, and one that was only copied again.
    (inbox / "a.csv").write_text("id\n2\n")
    for name in ("a.csv", "b.csv"):
        os.utime(inbox / name, (1e9, 1e9))
    assert counts(hub.succeed(pipeline)) == (1, 1, 1)
    assert counts(hub.succeed(load(folder, "in/**", table, {"only_new": True}, mode="append"))) == (0, 0, 0)

    (inbox / "b.csv").write_text("id\n7\n")
    assert "in/b.csv has changed since it was loaded" in hub.fail(pipeline)
    [watermark] = watermarks.of(pipeline)
    with pytest.raises(Problem, match="Keep or reset"):
        watermarks.decide(watermark.id, "set", "1", "tester")
    watermarks.decide(watermark.id, "keep", "", "tester")
    assert "is not loaded again" in log(hub.succeed(pipeline))
    (inbox / "a.csv").write_text("id\n8\n")
    assert "in/a.csv has changed" in hub.fail(pipeline)
    assert hive.rows(table) == [(1,), (2,)] and watermark.value.startswith("2 file(s)")


def test_a_failure_while_publishing_loads_no_file_twice(hub, hive, folder, tmp_path, table, monkeypatch):
    one_step = load(folder, "*.csv", table, {"only_new": True}, mode="append", retries=1, retry_delay="0s")
    (tmp_path / "a.csv").write_text("id\n1\n")
    hub.succeed(one_step)
    (tmp_path / "b.csv").write_text("id\n2\n")
    move = Folder.move

    def move_and_fail(*arguments):
        move(*arguments)
        raise Problem("The mount went away.")

    with monkeypatch.context() as patch:
        patch.setattr(Folder, "move", move_and_fail)
        run = run_here(one_step | {"retries": 0})
    assert run.status == "needs_attention"
    commands.retry(run, "tester")
    assert worker.work(step(run).queue)
    assert counts(hub.succeed(one_step)) == (0, 0, 0) and hive.rows(table) == [(1,), (2,)]


def test_an_upsert_takes_the_later_file_and_loads_a_changed_one_again(hub, hive, folder, tmp_path, table):
    pipeline = save(load(folder, "*.csv", table, {"only_new": True}, mode="upsert", key=["id"]))
    (tmp_path / "part_9.csv").write_text("id,v\n1,old\n2,old\n")
    (tmp_path / "part_10.csv").write_text("id,v\n1,new\n")
    hub.succeed(pipeline)
    (tmp_path / "part_10.csv").write_text("id,v\n2,newer\n")
    hub.succeed(pipeline)
    assert hive.rows(table) == [(1, "new"), (2, "newer")]


def test_a_watermark_takes_new_tied_and_empty_rows_of_daily_dumps_once(hub, hive, folder, tmp_path, table):
    pipeline = save(load(folder, "dump_{{ ds }}.csv", table, mode="append", watermark="day"))
    content = "id,day\n"
    for day, rows in enumerate(["1,2026-03-04\n2,\n", "3,2026-03-04\n4,2026-03-05\n5,\n", ""], 1):
        (tmp_path / f"dump_2026-01-0{day}.csv").write_text(content := content + rows)
        assert counts(hub.succeed(pipeline, day=date(2026, 1, day)))[2] == rows.count("\n")
    assert [id for id, _ in hive.rows(table)] == [1, 2, 3, 4, 5]


def test_a_file_that_grows_while_it_is_read_is_not_published(hub, hive, folder, tmp_path, table, monkeypatch):
    (file := tmp_path / "a.csv").write_text("id\n1\n")
    monkeypatch.setattr(FileSource, "check_freshness", lambda source: file.write_text("id\n1\n2"))
    assert "a.csv changed while it was being read" in run_here(load(folder, "a.csv", table)).error
    assert not hive.has(table)


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("in", ["in/a9.csv", "in/a10.csv", "in/b[1].txt"]),
        (" /in\\a?.csv", ["in/a9.csv"]),
        ("{root}/*/a1*", ["in/a10.csv"]),
        ("**/*.csv", ["in/a9.csv", "in/a10.csv", "in/deep/c.csv"]),
        ("in/b[1].txt", ["in/b[1].txt"]),
        ("in/_SUCCESS", ["in/_SUCCESS"]),
        ("out/*", []),
    ],
)
def test_patterns_find_files_in_natural_order(tmp_path, pattern, found):
    own = f"x/tables/{'0' * 24}/own.csv"
    for path in ("in/a10.csv", "in/a9.csv", "in/b[1].txt", "in/.a.csv", "in/_SUCCESS", "in/deep/c.csv", own):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    assert [entry.path for entry in paths.find(Folder(path=str(tmp_path)), pattern.format(root=tmp_path))] == found


@pytest.mark.parametrize("path", ["../a", "in/../../a", "..\\a", "s3://other/a", f"x/tables/{'0' * 24}/a"])
def test_no_path_leads_out_of_the_storage_or_into_a_table(tmp_path, path):
    with pytest.raises(Problem, match=r"outside|belongs to a Hive table"):
        paths.inside(Folder(path=str(tmp_path)), path)


@pytest.mark.parametrize(
    ("one_step", "words"),
    [
        (copy({"files": "a.csv"}, "raw.a"), "for transfers from files"),
        (copy({"connection": "storage_default", "table": "a"}, "raw.a"), "from a table or a query"),
        (load("storage_default", "a.csv", {"connection": "mysql_default", "table": "a"}), "goes into Hive"),
        (load("storage_default", "a.csv", "raw.a", {"only_new": True}), "goes with append or upsert"),
        (load("storage_default", "a.csv", "raw.a", {"encoding": "rot13"}), "Give an encoding"),
        ({"kind": "transfer", "source": {"files": "a"}, "target": {"table": "a"}}, "“aws_default”"),
        ({"kind": "transfer", "source": {"table": "a"}, "target": {"file": "a"}}, "“samba_default”"),
    ],
)
def test_keys_that_do_not_fit_the_route_are_refused(hub, one_step, words):
    with pytest.raises(Invalid, match=words):
        library.check({"pipeline": "p", "steps": {"step": one_step}})


def test_a_sensor_waits_until_the_file_is_there_and_has_stopped_growing(hub, folder, tmp_path):
    sensor = {"kind": "wait_for_file", "connection": folder, "files": "*.csv", "interval": "0.2s"}
    run = start(sensor | {"unchanged_for": "2s"})
    until(lambda: step(run).status == "waiting")
    (file := tmp_path / "a.csv").write_text("id\n")
    until(lambda: step(run).handover)
    file.write_text("id\n1\n")
    assert step(wait(run)).result.rows == [("a.csv", 5)]
    os.utime(file, (1e9, 1e9))
    assert hub.value(sensor | {"unchanged_for": "1h"}) == "a.csv"
    assert "timed out" in hub.fail(sensor | {"files": "never", "timeout": "0.3s"})
