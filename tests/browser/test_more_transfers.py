"""Increments, whole databases, shards and the way out of Hive, from the wizard to their upkeep."""

import pytest
from playwright.sync_api import expect

from tests.browser.actions import field, follow, press, run_is, sees
from tests.support.hub import copy, save


@pytest.fixture
def begin(page, hub, database):
    def open_wizard(query=""):
        ends = f"source=mysql_default&target=hiveserver2_default&place={database}"
        page.goto(f"{hub.url}/transfers/new/?{ends}&{query}")
        sees(page, "All shown")

    return open_wizard


def test_an_increment_is_set_up_and_its_watermark_moved(page, begin, mysql, hive, table, name):
    mysql.fill(table, "id INT PRIMARY KEY, at DATE", [(1, "2025-01-02"), (2, "2025-02-03")])
    begin(f"tables={table}")
    press(page, "Next: columns")
    expect(field(page, "Watermark")).to_be_hidden()
    field(page, "Mode").select_option("append")
    field(page, "Watermark").fill("id")
    field(page, "Partition by").fill("month(at)")
    page.keyboard.press("Tab")
    sees(page, "PARTITIONED BY")
    page.get_by_text("More settings").click()
    sees(page, "appends the rows that are new by id")
    press(page, "Save and run")
    run_is(page, "Succeeded")
    follow(page, name)
    follow(page, "Watermarks")
    sees(page, "Copied up to")
    mysql(f"INSERT INTO {table} VALUES (3, '2025-02-04'), (4, '2025-02-05')")
    field(page, f"New Watermark of {table}").fill("3")
    press(page, "Set")
    sees(page, "after 3")
    press(page, "Run now")
    run_is(page, "Succeeded")
    assert [(row[0], row[2]) for row in hive.rows(table)] == [(1, "2025-01"), (2, "2025-02"), (4, "2025-02")]


@pytest.mark.matrix
def test_a_whole_database_gets_a_row_for_each_table(page, begin, hive, database):
    begin()
    field(page, "Database").select_option("shop")
    press(page, "Copy all of shop")
    field(page, "Hive table").fill(f"{database}.ods_{{table}}_df")
    field(page, "Except these tables").fill("page_views")
    page.keyboard.press("Tab")
    sees(page, "ods_orders_df")
    expect(field(page, "Mode of shop.page_views")).to_have_count(0)
    field(page, "Mode of shop.products").select_option("append")
    sees(page, "Appends every row")
    press(page, "Save and run")
    run_is(page, "Succeeded")
    expect(page.get_by_role("row", name="shop.orders")).to_contain_text("20,000")
    sees(page, "shop.products")
    assert len(hive.rows("ods_customers_df")) == 2000


def test_shards_go_into_one_table(page, begin, mysql, hive, table):
    for number in range(3):
        mysql.fill(f"{table}_{number}", "id INT PRIMARY KEY", [(number,)])
    begin()
    page.get_by_text("fit a pattern, or shards").click()
    field(page, "Patterns").fill(f"{table}_{{0..2}}")
    field(page, "They go").select_option("shards")
    sees(page, "Each Run looks again")
    press(page, "Next: columns")
    sees(page, "3 shards")
    press(page, "Save and run")
    run_is(page, "Succeeded")
    assert hive.rows(table) == [(number, f"{table}_{number}") for number in range(3)]


def test_a_hive_table_goes_to_mysql(page, hub, begin, mysql, database, table, name):
    hub.succeed(copy("shop.products", table))
    begin()
    field(page, "Source").select_option("hiveserver2_default")
    field(page, "MySQL database").fill(database)
    field(page, "Target").select_option("mysql_default")
    field(page, "Database").select_option(database)
    field(page, name).check()
    sees(page, "MySQL database")
    press(page, "Next: columns")
    sees(page, "CREATE TABLE")
    press(page, "Save and run")
    run_is(page, "Succeeded")
    sees(page, "as MySQL counted them")
    assert mysql(f"SELECT id, price FROM {table} ORDER BY id") == mysql("SELECT id, price FROM shop.products")


@pytest.mark.matrix
def test_a_replace_is_undone_and_compared(page, hub, mysql, hive, table):
    mysql.fill(table, "id INT PRIMARY KEY, v TEXT", [(1, "1"), (2, "2")])
    pipeline = hub.succeed(copy(table, cast={"v": "int"}, max_rejects=1)).pipeline
    mysql(f"REPLACE INTO {table} VALUES (2, '22'), (3, 'three')")
    page.goto(hub.url + hub.succeed(pipeline).get_absolute_url())
    sees(page, "Rows set aside")
    press(page, "Undo this replace")
    sees(page, "has its earlier rows again")
    assert hive.rows(table) == [(1, 1), (2, 2)]
    follow(page, "Compare")
    sees(page, "differs in v")
    expect(page.get_by_role("row", name="id = 3")).to_contain_text("is missing in Hive")


@pytest.mark.matrix
def test_a_backfill_asks_before_it_dates_todays_rows(page, hub, table):
    pipeline = save(copy("shop.products", {"table": table, "partition": {"ds": "{{ ds }}"}}))
    page.goto(hub.url + pipeline.get_absolute_url())
    follow(page, "Backfill")
    field(page, "First ds").fill("2026-03-01")
    field(page, "Last ds").fill("2026-03-02")
    expect(page.get_by_role("button", name="Start 2 Runs")).to_be_disabled()
    sees(page, "today's rows under past dates")
    page.get_by_label("Yes, store today's rows").check()
    press(page, "Start 2 Runs")
    expect(page.locator(".strip .succeeded")).to_have_count(2)
