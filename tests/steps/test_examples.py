"""The demo's own Pipelines, applied from their files and run on the real servers."""

from datetime import date

import pytest

from hivehub import demo
from pipelines import library, shared, yaml_files
from pipelines.engine import commands, firing
from tests.support.hub import start, statuses, step, wait
from tests.support.waiting import until


@pytest.fixture(scope="module")
def examples(hub, hive, sandbox):
    hive("DROP DATABASE IF EXISTS raw CASCADE")
    shared.set_variable("landing", f"file://{sandbox.subfolder('landing')}", False, "tester")
    files = demo.EXAMPLES.glob("*.yaml")
    documents = [document for file in files for document in yaml_files.read(file.read_bytes(), file.name, file.parent)]
    pipelines = {pipeline.name: pipeline for pipeline, _ in library.apply(documents, "tester")}
    for pipeline in pipelines.values():
        firing.set_paused(pipeline, True, "tester")
    return pipelines


def test_count_and_mail(hub, mail, examples):
    hub.succeed(examples["count_and_mail"], day=date(2026, 3, 4))
    [message] = [message for message in mail.messages if message["Subject"] == "30000 for 2026-03-04"]
    assert "<b>30000</b>" in message.get_body(["html"]).get_content()


def test_table_census(hub, examples):
    hub.succeed(examples["shop"])
    run = wait(commands.start(examples["table_census"], "tester", {"pattern": "%ers"}))
    assert step(run, "tables").result.rows == [("raw", "customers"), ("raw", "orders")]
    assert step(run, "total").result.value == 22_000


@pytest.mark.parametrize(("enough", "taken", "skipped"), [(100, "enough", "too_few"), (200, "too_few", "enough")])
@pytest.mark.first_case
def test_latest_partition(hub, examples, enough, taken, skipped):
    hub.succeed(examples["latest_partition"], day=date(2026, 3, 5))
    run = wait(commands.start(examples["latest_partition"], "tester", {"enough": enough}, date(2026, 3, 4)))
    assert (step(run, "latest").result.value, step(run, "count").result.value) == ("2026-03-05", 120)
    assert (statuses(run)[taken], statuses(run)[skipped]) == ("succeeded", "skipped")


def test_daily_orders(hub, mysql, hive, examples):
    hub.succeed(examples["daily_orders"])
    assert hive.rows("raw.revenue") == mysql("SELECT region, SUM(total) FROM shop.orders GROUP BY 1 ORDER BY 1")


def test_events_are_loaded_while_another_pipeline_waits_for_them(hub, examples):
    waiting = start(examples["event_stats"], day=date(2026, 3, 4))
    until(lambda: step(waiting, "arrival").waits_for == "time")
    hub.succeed(examples["load_events"], day=date(2026, 3, 4))
    rows = step(wait(waiting), "stats").result.rows
    assert {("*", "rows", 3), ("*", "orders", 1), ("seconds", "sum", 137)} <= set(rows)


def test_page_views(hub, mysql, hive, examples):
    hub.succeed(examples["page_views"])
    summary = "SELECT COUNT(*), SUM(id), COUNT(customer_id), SUM(CRC32(path)), MAX(viewed_at) FROM {}.page_views"
    assert hive(summary.format("raw")) == mysql(summary.format("shop"))


def test_people(hub, mysql, hive, examples):
    hub.succeed(examples["people"])
    mysql("INSERT INTO shop.people3 VALUES ('2026-03-08 02:30:00', 'é', NULL)")
    try:
        assert step(hub.succeed(examples["people"]), "people3").attempt.rows_written == 1
        assert hive.rows("raw.people3") == mysql("SELECT * FROM shop.people3")
    finally:
        mysql("DELETE FROM shop.people3 WHERE age IS NULL")
    facts = hive.facts("raw.people3")
    assert hive.columns("raw.people3") == {"id": "timestamp", "name": "varchar(255)", "age": "int"}
    assert (facts["Num Buckets"], facts["Bucket Columns"], facts["transactional"]) == ("3", "[id]", "true")
