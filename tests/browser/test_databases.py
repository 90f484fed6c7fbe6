from contextlib import closing

from playwright.sync_api import expect

from tests.browser.actions import add_connection, check_and_save, field, press, run_is, sees
from tests.databases.servers import PostgreSQL
from tests.support.hub import unique


def test_postgresql_goes_from_its_form_to_a_run(page, hub, cluster, hive, database, name):
    with closing(PostgreSQL(cluster("postgres").postgres, unique("test"))) as postgres:
        columns = "id int PRIMARY KEY, total numeric, tags text[], paid timestamptz"
        postgres.fill(f"{postgres.schema}.{name}", columns, ["1, 1.50, '{new,gift}', '2026-03-04 02:00+01'"])
        add_connection(page, "PostgreSQL", name, postgres.uri)
        field(page, "Default schema").fill(postgres.schema)
        check_and_save(page)
        page.goto(f"{hub.url}/browse/{name}/")
        page.locator("#tree summary", has_text=postgres.schema).click()
        page.locator("#tree").get_by_role("link", name=name).click()
        press(page, "Show sample rows")
        sees(page, "{new,gift}")
        press(page, "Transfer this table")
        sees(page, "Kept as text, since it has no precision.")
        press(page, "Back")
        field(page, "Target").select_option("hiveserver2_default")
        field(page, "Hive database").fill(database)
        press(page, "Next: columns")
        sees(page, "`paid` TIMESTAMP")
        press(page, "Next: schedule")
        press(page, "Save and run")
        run_is(page, "Succeeded")
    assert [tuple(map(str, row)) for row in hive.rows(name)] == [("1", "1.50", "{new,gift}", "2026-03-04 01:00:00")]


def test_the_form_says_what_has_not_been_tested(page):
    for kind in ("SQL Server", "Vertica"):
        add_connection(page, kind, "untested")
        sees(page, f"has not been tested against a real {kind}")
    add_connection(page, "Other database", "untested", "oracle://me@db:1521?service_name=sales")
    expect(field(page, "Options")).to_have_value("service_name=sales")
