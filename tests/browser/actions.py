import re

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def sees(page, text):
    expect(page.locator("main")).to_contain_text(text)


def run_is(page, status):
    expect(page.locator("#run-status")).to_have_text(status)


def add_connection(page, kind, name, uri=""):
    follow(page, "Connections")
    follow(page, "Add Connection")
    page.get_by_role("link", name=re.compile(f"^{kind}")).click()
    field(page, "Name").fill(name)
    if uri:
        page.get_by_label("Paste a URI").fill(uri)
        page.keyboard.press("Enter")
        sees(page, "Filled in.")


def check_and_save(page):
    press(page, "Test")
    sees(page, "The Connection works.")
    press(page, "Save")
    sees(page, "Saved")
