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
