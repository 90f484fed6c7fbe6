from playwright.sync_api import expect

from tests.browser.actions import field, follow, press, sees
from tests.support.waiting import until


def test_completion_running_download_history_and_saving(page, hub, hive, database, name):
    hive(f"CREATE VIEW {name} AS SELECT '' AS nothing_written, CAST(NULL AS INT) AS n")
    page.goto(f"{hub.url}/console/?connection=hiveserver2_default&database={database}")
    expect(page.locator("#tree")).to_contain_text(name)
    field(page, "SQL").click()
    page.keyboard.type(f"SELECT 1; SELECT * FROM {name} WHERE nothing_w")
    expect(page.locator("#known-columns")).to_contain_text("nothing_written")
    page.keyboard.press("Control+Space")
    expect(page.locator("#sql").get_by_role("option", selected=True)).to_have_text("nothing_written")
    page.keyboard.press("Enter")
    page.keyboard.type(" = ''")
    expect(page.locator(".tok-keyword").first).to_have_text("SELECT")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#answer td")).to_have_text(["empty", "NULL"])
    with page.expect_download() as download:
        follow(page, "CSV")
    assert download.value.path().read_text("utf-8-sig") == "nothing_written,n\n,\n"
    expect(page.locator("#history")).to_contain_text("nothing_written = ''")
    press(page, "Save as Step")
    expect(field(page, "Script")).to_contain_text(f"FROM {name}")
    expect(field(page, "Database")).to_have_value(database)


def test_cancel_stops_the_query(page, hub, mysql, name):
    page.goto(f"{hub.url}/console/?connection=mysql_default")
    field(page, "SQL").click()
    page.keyboard.type(f"SELECT SLEEP(600) AS {name}")
    press(page, "Run")
    until(lambda: mysql.running(name))
    page.locator("#cancel").dispatch_event("pointerdown")
    sees(page, "Cancelled.")
    until(lambda: not mysql.running(name))
