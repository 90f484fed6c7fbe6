from playwright.sync_api import expect

from pipelines.models import Pipeline
from pipelines.views import files
from tests.browser.actions import add_connection, check_and_save, field, follow, press, run_is, sees
from tests.support.hub import connect

REPORT = "Orders of March\n\nId;Zip;Price;Day\n1;01067;1.234,50;04.03.2026\n2;10115;-0,25;31.03.2026\n"


def test_an_upload_is_loaded_with_the_types_that_were_approved(page, hive, database, name, tmp_path):
    storage = connect(str(tmp_path))
    follow(page, "New transfer")
    field(page, "Source").select_option(storage)
    sees(page, "This folder has no files.")
    upload = {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": REPORT.encode()}
    page.get_by_label("Upload a file").set_input_files(upload | {"name": "book.xlsx"})
    sees(page, "Use CSV, JSON lines or Parquet")
    page.get_by_label("Upload a file").set_input_files(upload)
    expect(field(page, f"{name}.csv")).to_be_checked()
    field(page, "Target").select_option("hiveserver2_default")
    field(page, "Hive database").fill(database)
    press(page, "Next: columns")
    sees(page, "since these look like codes")
    field(page, "Type of Id").fill("int")
    page.keyboard.press("Tab")
    sees(page, "`id` INT")
    press(page, "Save and run")
    run_is(page, "Succeeded")
    approved = {"Id": "int", "Zip": "string", "Price": "decimal(18,2)", "Day": "date"}
    assert Pipeline.objects.named(name).definition.step(name).source.types == approved
    assert [row[:3] for row in hive.rows(name)] == [(1, "01067", 1234.5), (2, "10115", -0.25)]


def test_a_query_goes_to_a_new_share_where_its_file_is_browsed(page, hub, cluster, name):
    add_connection(page, "Samba share", name, cluster("samba").samba)
    check_and_save(page)
    page.goto(f"{hub.url}/transfers/new/")
    field(page, "Source").select_option("hiveserver2_default")
    field(page, "Target").select_option(name)
    field(page, "Folder").fill(name)
    page.get_by_text("Copy the rows of a query").click()
    field(page, "Query").fill("SELECT '007' AS code, 1.50 AS price")
    field(page, "Its name in the target").fill("prices")
    press(page, "Next: columns")
    sees(page, f"Writes {name}/prices.csv")
    press(page, "Save and run")
    run_is(page, "Succeeded")
    page.goto(f"{hub.url}/files/{name}/")
    page.locator("#entries").get_by_role("button", name=name).click()
    follow(page, "prices.csv")
    expect(page.get_by_role("cell", name="007")).to_be_visible()
    press(page, "Transfer this file")
    expect(field(page, "Type of code")).to_have_value("string")


def test_an_upload_stays_in_its_folder_replaces_nothing_and_has_a_limit(web, tmp_path, monkeypatch):
    url = f"/files/{connect(str(tmp_path))}/upload/"

    def put(name, content=b"a\n1\n"):
        return web.put(url, content, query_params={"name": name}).json()

    assert [put("../../a.csv.gz")["path"] for _ in range(2)] == ["uploads/a.csv.gz", "uploads/a_2.csv.gz"]
    monkeypatch.setattr(files, "LARGEST_UPLOAD", 3)
    assert "An upload may have up to" in put("b.csv")["problem"]
    assert len(list((tmp_path / "uploads").iterdir())) == 2
