import json

from playwright.sync_api import expect

from accounts import tokens
from pipelines import library, shared
from pipelines.models import Pipeline
from tests.browser.actions import field, follow, press, sees
from tests.support.hub import cli, copy, save, value


def content(pipeline):
    return Pipeline.objects.named(pipeline.name).definition.content


def test_two_people_edit_at_once_and_a_version_is_restored(page, hub):
    pipeline = save({"a": value("1")}, description="First", owner="ana")
    first = content(pipeline)
    page.goto(hub.url + pipeline.get_absolute_url())
    press(page, "Edit")
    field(page, "Description").fill("<b>Mine</b>")
    field(page, "Owner").fill("me")
    library.save(first | {"description": "Theirs", "owner": "bo", "steps": {"a": value("2")}}, "bo")
    press(page, "Save")
    sees(page, "bo saved version 2")
    assert content(pipeline)["description"] == "Theirs"
    page.get_by_role("radiogroup", name="description").get_by_label("Keep mine").check()
    page.get_by_role("radiogroup", name="owner").get_by_label("Keep theirs").check()
    press(page, "Merge into my draft")
    press(page, "Save")
    sees(page, "Saved")
    assert content(pipeline) == first | {"description": "<b>Mine</b>", "owner": "bo", "steps": {"a": value("2")}}

    follow(page, "Versions")
    expect(page.locator("ins")).to_have_text("+description: <b>Mine</b>")
    follow(page, "Version 1")
    follow(page, "From the current version to this")
    press(page, "Restore")
    sees(page, "Restored version 1")
    assert content(pipeline) == first


def test_the_yaml_editor_overwrites_nobody(page, hub):
    pipeline = save(value("1"))
    page.goto(hub.url + pipeline.get_absolute_url())
    press(page, "Edit")
    press(page, "YAML")
    field(page, "The Pipeline as YAML").fill(json.dumps(content(pipeline) | {"owner": "me"}))
    library.save(content(pipeline) | {"description": "Theirs"}, "bo")
    press(page, "Save")
    sees(page, "both can be kept")
    library.save(content(pipeline) | {"owner": "cy"}, "cy")
    press(page, "Merge into my draft")
    sees(page, "cy saved version 3")
    assert content(pipeline)["owner"] == "cy"


def test_the_wizard_overwrites_nobody(page, hub, name):
    page.goto(f"{hub.url}/transfers/new/?source=mysql_default&database=shop&table=products")
    page.get_by_role("button", name="Next").click()
    press(page, "Next: schedule")
    field(page, "Name").fill(name)
    theirs = save(value("1"), pipeline=name)
    press(page, "Save")
    sees(page, "There is already a Pipeline")
    assert content(theirs) == theirs.definition.content


def test_editing_keeps_the_variable_in_a_connections_name(page, hub, name):
    shared.set_variable(name, "default", False, "tester")
    written = f"mysql_{{{{ var.{name} }}}}"
    pipeline = save(copy({"connection": written, "table": "shop.products"}, "raw.products"))
    page.goto(hub.url + pipeline.get_absolute_url())
    press(page, "Edit")
    page.locator("#go-step").click()
    field(page, "Filter").fill("id > 1")
    press(page, "Columns and types")
    sees(page, "price")
    press(page, "Back to the editor")
    press(page, "Save")
    sees(page, "Saved")
    assert content(pipeline)["steps"]["step"]["source"] == {
        "connection": written,
        "table": "shop.products",
        "where": "id > 1",
    }


def test_a_read_only_pipeline_says_where_to_change_it(page, hub, name):
    text = json.dumps({"pipeline": name, "steps": {"a": value("1")}})
    cli("apply", "-", "--repository", "example.com/data/etl", "--read-only", stdin=text)
    page.goto(f"{hub.url}/pipelines/{name}/")
    sees(page, "Read-only here")
    expect(page.get_by_role("button", name="Edit")).to_have_count(0)


def test_a_route_is_tried_on_the_apis_page(page, hub, admin):
    page.on("request", lambda request: request.url.startswith((hub.url, "data:")) or outside.append(request.url))
    outside = []
    page.goto(f"{hub.url}/api/")
    press(page, "Authorize")
    page.locator("#auth-bearer-value").fill(tokens.create(admin, "page", "tester"))
    page.get_by_role("button", name="Apply credentials").click()
    press(page, "Close")
    page.get_by_text("List the Connections").click()
    press(page, "Try it out")
    press(page, "Execute")
    sees(page, '"mysql_default"')
    assert not outside
