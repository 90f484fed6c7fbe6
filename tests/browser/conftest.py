import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def browser():
    """The machine's Chromium, or else Playwright's own."""
    if not (path := shutil.which("chromium")):
        subprocess.run([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"], check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visitor(browser):
    """A page that fails its test on a script error, a breach of the content policy or a server error."""
    page, troubles = browser.new_page(), []
    page.on("pageerror", troubles.append)
    page.on("console", lambda message: "Content Security" in message.text and troubles.append(message.text))
    page.on("response", lambda response: response.status >= 500 and troubles.append(response.url))
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    page.close()
    assert not troubles


@pytest.fixture
def page(visitor, hub, web):
    """Signed in, on the Overview."""
    cookies = [{"name": name, "value": cookie.value, "url": hub.url} for name, cookie in web.cookies.items()]
    visitor.context.add_cookies(cookies)
    visitor.goto(hub.url)
    return visitor
