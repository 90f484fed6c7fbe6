import pytest
from playwright.sync_api import expect

from pipelines.models import Pipeline
from pipelines.steps import step_kinds
from tests.browser.actions import field, follow, press, run_is, sees
from tests.support.hub import save, sql, start, value


def add_step(page, kind):
    press(page, kind)
    expect(page.locator(".card-head h2")).to_contain_text(kind)


def test_a_pipeline_is_built_run_corrected_and_retried(page, mail, name):
    follow(page, "Pipelines")
    press(page, "New Pipeline")
    field(page, "Name").fill(name)
    field(page, "Parameter name").fill("region")
    field(page, "Parameter default").first.fill("EU")
    add_step(page, "SQL or HQL")
    field(page, "Connection").select_option("mysql_default")
    field(page, "Script").fill("SELECT COUNT(*) FROM shop.orderz WHERE region = '{{ params.region }}'")
    expect(page.locator("#sql-preview")).to_contain_text("region = 'EU'")
    add_step(page, "Email")
    field(page, "To").fill(f"{name}@example.com")
    field(page, "Subject").fill("{{ steps.sq.value }} in {{ params.region }}")
    sees(page, "Did you mean “sql”?")
    field(page, "Subject").fill("{{ steps.sql.value }} in {{ params.region }}")
    press(page, "Save and run")
    field(page, "region").fill("nowhere")
    press(page, "Run")
    run_is(page, "Failed")
    sees(page, "has no such table")

    follow(page, name)
    press(page, "Edit")
    page.locator("#go-sql").click()
    field(page, "Script").fill("SELECT COUNT(*) FROM shop.orders WHERE region = '{{ params.region }}'")
    press(page, "Save")
    page.locator(".status.cell.failed").click()
    expect(field(page, "Use the corrected definition")).to_be_checked()
    press(page, "Retry failed Steps")
    run_is(page, "Succeeded")
    assert [message["Subject"] for message in mail.to(name)] == ["0 in nowhere"]


def test_steps_are_linked_by_dragging_and_a_cycle_is_refused(page, hub):
    pipeline = save({"a": value("1"), "b": value("2")})
    page.goto(hub.url + pipeline.get_absolute_url())
    press(page, "Edit")
    page.locator("[data-step=a] .handle").drag_to(page.locator("[data-step=b] rect"))
    expect(page.get_by_role("checkbox", name="a", exact=True)).to_be_checked()
    page.locator("#go-a").click()
    page.get_by_role("checkbox", name="b", exact=True).check()
    press(page, "Save")
    sees(page, "wait for each other")
    page.get_by_role("checkbox", name="b", exact=True).uncheck()
    press(page, "YAML")
    expect(field(page, "The Pipeline as YAML")).to_contain_text("after: [a]")
    press(page, "Save")
    sees(page, "Saved")
    assert Pipeline.objects.named(pipeline.name).definition.upstream == {"a": [], "b": ["a"]}


@pytest.mark.parametrize("kind", step_kinds().values(), ids=step_kinds())
@pytest.mark.first_case
def test_each_kind_of_step_has_a_form(page, kind):
    follow(page, "Pipelines")
    press(page, "New Pipeline")
    add_step(page, kind.label)
    field(page, "Name").fill("renamed")
    expect(page.locator("#go-renamed")).to_be_visible()


def test_dropping_partitions_is_previewed(page, hub, hive, table):
    hive(f"CREATE EXTERNAL TABLE {table} (n INT) PARTITIONED BY (ds STRING)")
    hive(f"ALTER TABLE {table} ADD PARTITION (ds = '2020-01-01') PARTITION (ds = '2999-01-01')")
    drop = {"kind": "drop_partitions", "connection": "hiveserver2_default", "table": table, "older_than": "30d"}
    page.goto(hub.url + save(drop).get_absolute_url())
    press(page, "Edit")
    page.locator("#go-step").click()
    press(page, "Preview")
    sees(page, "would drop 1 partition")


def test_a_backfill_is_previewed_then_charted_and_found_again(page, hub, name):
    pipeline = save(sql("SELECT DAY('{{ ds }}')"), tags=[name])
    follow(page, "Pipelines")
    follow(page, name)
    follow(page, pipeline.name)
    follow(page, "Backfill")
    field(page, "First ds").fill("2026-03-01")
    field(page, "Last ds").fill("2026-03-03")
    press(page, "Start 3 Runs")
    expect(page.locator(".strip .succeeded")).to_have_count(3)
    follow(page, pipeline.name)
    follow(page, "Rows over time")
    expect(page.locator(".chart circle")).to_have_count(3)
    follow(page, "All Runs")
    expect(page.locator("tbody tr")).to_have_count(3)
    field(page, "Status").select_option("failed")
    sees(page, "Clear filters")


def test_a_failed_step_is_marked_from_the_run_page(page, hub):
    page.goto(hub.url + hub.run({"a": value("1 / 0"), "b": value("2", after="a")}).get_absolute_url())
    press(page, "Mark succeeded")
    run_is(page, "Succeeded")


def test_variables_and_pools_are_set(page, name):
    follow(page, "Settings")
    field(page, "Variable name").fill(name)
    field(page, "Value").fill("canary")
    field(page, "Secret").check()
    press(page, "Set variable")
    expect(page.get_by_role("row", name=name)).to_contain_text("Secret")
    field(page, "Pool name").fill(f"{name}-pool")
    press(page, "Set pool")
    expect(page.get_by_role("row", name=f"{name}-pool")).to_contain_text("2")
    assert "canary" not in page.content()


def test_a_live_page_says_when_it_is_stale_and_keeps_a_selection(page, hub):
    page.goto(hub.url + start(sql("SELECT 1", queue="nobody")).get_absolute_url())
    page.route("**/runs/**", lambda route: route.abort())
    expect(page.locator("#stale")).to_be_visible()
    page.unroute("**/runs/**")
    expect(page.locator("#stale")).to_be_hidden()
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#live h1'))")
    for _ in range(3):
        page.wait_for_event("requestfinished")
    assert "Run" in page.evaluate("getSelection().toString()")
