"""From an empty home to rows in Hive, by clicking alone."""

import re

from playwright.sync_api import expect

from hivehub.processes import free_port
from tests.browser.actions import add_connection, check_and_save, field, follow, press, run_is, sees
from tests.support.hub import background
from tests.support.waiting import until

PASSWORD = "a long passphrase"


def test_a_newcomer_connects_and_copies_a_table(visitor, sandbox, mysql, hive, database, name, tmp_path):
    page, log, addresses = visitor, tmp_path / "log", sandbox.addresses()
    with background("serve", "--port", free_port(), log=log, env={"HIVEHUB_HOME": str(tmp_path / "home")}):
        page.goto(link := until(lambda: re.search(r"http\S+/first-admin/\S+", log.read_text()), 120)[0])
        expect(page.locator("main")).not_to_contain_text("<ul>")
        field(page, "Username").fill("owner")
        field(page, "Password").fill(PASSWORD)
        field(page, "Password confirmation").fill(PASSWORD)
        press(page, "Create admin")
        sees(page, "Add a MySQL Connection")

        add_connection(page, "MySQL", "shop", addresses["mysql"])
        field(page, "Password").fill("wrong")
        press(page, "Test")
        sees(page, "Check the user, the password")
        field(page, "Password").fill(sandbox.password)
        check_and_save(page)
        add_connection(page, "Folder storage", "files", addresses["storage"])
        check_and_save(page)
        add_connection(page, "HiveServer2", "warehouse", addresses["hiveserver2"].replace("hiveserver2", "jdbc:hive2"))
        field(page, "Storage").select_option("files")
        check_and_save(page)

        follow(page, "Overview")
        follow(page, "New transfer")
        field(page, "Database").select_option("shop")
        field(page, "customers").check()
        field(page, "Hive database").fill(database)
        press(page, "Next: columns")
        expect(page.get_by_role("row", name="Copy id").first).to_contain_text("bigint")
        field(page, "Hive table").fill(f"{database}.{name}")
        field(page, "Copy email").uncheck()
        press(page, "Save and run")
        run_is(page, "Succeeded")
        expect(page.locator("[data-count]")).to_have_text(["2,000"] * 3)
        sees(page, "STORED AS PARQUET")
        follow(page, "See the rows in Hive")
        sees(page, "東京")
        copied = "id, company, region, city, is_active, CAST(signed_up AS CHAR)"
        assert hive.rows(name) == mysql(f"SELECT {copied} FROM shop.customers ORDER BY id")

        press(page, "Sign out")
        page.goto(link)
        sees(page, "This link no longer works")
        follow(page, "Sign in")
        field(page, "Username").fill("owner")
        field(page, "Password").fill(PASSWORD)
        press(page, "Sign in")
        sees(page, "Succeeded in 24 h")
