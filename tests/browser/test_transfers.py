from playwright.sync_api import expect

from pipelines.models import Pipeline
from tests.browser.actions import field, follow, press, run_is, sees
from tests.support.hub import connect, copy, start
from tests.support.waiting import until


def test_a_query_is_scheduled_and_back_keeps_everything(page, database, name):
    follow(page, "New transfer")
    field(page, "Source").select_option("mysql_default")
    field(page, "Target").select_option("hiveserver2_default")
    field(page, "Hive database").fill(database)
    page.get_by_text("Copy the rows of a query").click()
    field(page, "Query").fill("SELECT id, price FROM shop.products")
    field(page, "Its name in the target").fill(name)
    press(page, "Next: columns")
    field(page, "Name of price in Hive").fill("euros")
    field(page, "How to copy id").select_option("string")
    sees(page, "`id` STRING,\n  `euros` DECIMAL(9,2)")
    press(page, "Next: schedule")
    field(page, "Schedule").fill("30 2 * * *")
    sees(page, "At 02:30 every day")
    press(page, "Back")
    expect(field(page, "Name of price in Hive")).to_have_value("euros")
    press(page, "Next: schedule")
    press(page, "Save")
    press(page, "Pause")
    sees(page, "Paused")
    definition = Pipeline.objects.named(name).definition
    assert (definition.schedule, definition.step(name).rename) == ("30 2 * * *", {"price": "euros"})


def test_the_browser_leads_to_the_wizard_which_says_what_storage_would_gain(page, hub, sandbox):
    bare = connect(sandbox.addresses()["hiveserver2"])
    page.goto(f"{hub.url}/browse/mysql_default/")
    page.locator("#tree summary", has_text="shop").click()
    follow(page, "products")
    sees(page, "In euros, before tax")
    press(page, "Transfer this table")
    press(page, "Back")
    expect(field(page, "products")).to_be_checked()
    field(page, "Target").select_option(bare)
    press(page, "Next: columns")
    sees(page, "has no storage")


def test_rows_count_up_then_cancel_and_retry(page, hub, mysql, table):
    mysql.fill(gate := f"{table}_gate", "seconds INT", [(600,)])
    query = f"SELECT * FROM shop.page_views WHERE id != 200000 OR NOT SLEEP((SELECT seconds FROM {gate}))"
    page.goto(hub.url + start(copy({"query": query}, table)).get_absolute_url())
    expect(page.locator("[data-count=read]")).to_contain_text(",")
    sees(page, "Copying")
    press(page, "Cancel")
    run_is(page, "Cancelled")
    until(lambda: not mysql.running(gate))
    mysql(f"UPDATE {gate} SET seconds = 0")
    press(page, "Retry")
    run_is(page, "Succeeded")
    expect(page.locator(".attempt")).to_have_count(2)
    expect(page.locator("[data-count=verified]").first).to_have_text("1,000,000")
    expect(page.locator("#live[hx-trigger]")).to_have_count(0)


def test_a_live_page_goes_to_sign_in_when_the_session_ends(page, hub, web):
    page.goto(hub.url + start(copy("shop.products", queue="nobody")).get_absolute_url())
    web.logout()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.locator(".sidebar")).to_have_count(0)
