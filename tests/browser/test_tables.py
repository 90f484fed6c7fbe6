from playwright.sync_api import expect

from tests.support import crowd
from tests.support.hub import copy, export, save, start, unique, value


def test_from_a_live_run_to_its_table_and_by_search_to_its_reader(page, hub, mysql, table, name):
    mysql(f"CREATE TABLE {table} AS SELECT id FROM shop.products LIMIT 20")
    pipeline, reader = save(copy(table)), save(export(table, f"{table}_back"))
    for _ in range(5):
        hub.succeed(pipeline)
    mysql(f"DELETE FROM {table} LIMIT 18")
    page.goto(hub.url + pipeline.get_absolute_url())
    page.get_by_role("button", name="Run now").click()
    page.locator("#run-loads .notice", has_text="2 rows, far fewer than the usual 20").get_by_role("link").click()
    expect(page.locator("#total")).to_have_text("2")
    expect(page.locator(".chart .flagged")).to_have_count(1)
    expect(page.locator("#feeds")).to_contain_text(f"{table} on mysql_default")
    expect(page.locator("#readers")).to_contain_text(reader.name)
    page.get_by_role("button", name="This is expected").click()
    expect(page.locator("#loads")).to_contain_text("Expected, says tester")

    page.keyboard.press("/")
    page.keyboard.type(f"{name}_back")
    expect(page.locator("#suggestions a")).to_have_text([reader.name])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(reader.name)


def test_a_long_log_opens_at_its_end_and_is_searched_whole(page, hub):
    crowd.add_log(run := crowd.wide_run(1), 20_000)
    page.goto(hub.url + run.get_absolute_url())
    lines = page.locator("#log div")
    expect(lines.last).to_contain_text("line 19999 ")
    expect(lines.last).to_be_visible()
    page.get_by_role("button", name="Show earlier lines").click()
    expect(lines).to_have_count(2000)
    page.get_by_label("Search the log").fill("LINE 7 ")
    expect(page.locator("#log mark")).to_have_text(["line 7 "])
    page.get_by_label("Search the log").fill("")
    expect(lines).to_have_count(1000)


def test_a_live_log_grows_and_the_shared_page_still_cancels(page, hub):
    run = start(value("1", queue=unique("idle")))
    step_run, now = run.step_runs.get(), run.created_at
    facts = {"status": "failed", "started_at": now, "ended_at": now, "heartbeat_at": now, "resumed_at": now}
    attempt = step_run.attempts.create(number=1, version=run.version, **facts)
    page.goto(hub.url + run.get_absolute_url())
    for written in (["one"], ["one", "two"]):
        attempt.chunks.create(run=run, text=f"{written[-1]}\n")
        expect(page.locator("#log div")).to_have_text(written)
    expect(page.locator("#log b")).to_have_count(1)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#run-status")).to_have_text("Cancelled")
