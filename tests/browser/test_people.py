from urllib.parse import unquote, urlsplit

from playwright.sync_api import expect

from accounts import tokens
from tests.browser.actions import field, follow, press, sees
from tests.support.people import PASSWORD


def test_an_admin_brings_in_a_colleague(page, hub, name, sandbox, tmp_path):
    team, login = f"finance {name}", urlsplit(sandbox.addresses()["mysql"])
    follow(page, "People")
    follow(page, "Groups")
    field(page, "Group name").fill(team)
    press(page, "Add group")
    sees(page, "Nobody yet")

    follow(page, "Users")
    follow(page, "Add user")
    field(page, "Name").fill(name)
    page.get_by_label("Editor").check()
    field(page, team).check()
    press(page, "Add user")
    link = field(page, "Password link").input_value()

    (secret := tmp_path / "password").write_text(unquote(login.password))
    page.goto(f"{hub.url}/connections/-/new/mysql/")
    for label, text in {"Name": name, "Host": login.hostname, "Port": str(login.port), "User": login.username}.items():
        field(page, label).fill(text)
    page.get_by_text("More settings").click()
    field(page, "Password from").fill(f"file:{secret}.typo")
    press(page, "Test")
    sees(page, "There is no file")
    field(page, "Password from").fill(f"file:{secret}")
    field(page, team).check()
    press(page, "Save")
    sees(page, f"Only {team}")

    follow(page, "People")
    follow(page, "Audit log")
    field(page, "Action").select_option("added a user")
    expect(page.locator("tbody")).not_to_contain_text("Added a Connection")
    sees(page, team)

    page.context.clear_cookies()
    page.goto(link)
    field(page, "New password").fill(PASSWORD)
    field(page, "New password confirmation").fill(PASSWORD)
    press(page, "Set password")
    sees(page, "Your password is set")
    expect(page.get_by_role("link", name="People")).to_have_count(0)
    page.goto(f"{hub.url}/browse/{name}/")
    sees(page, "shop")
    page.goto(f"{hub.url}/connections/storage_default/")
    sees(page, "Read-only")

    page.get_by_title("Your account").click()
    field(page, "Token name").fill("deploys")
    press(page, "Create token")
    assert tokens.user_of(field(page, "Your new token").input_value()).username == name


def test_a_session_that_has_ended_leads_to_signing_in_and_leaves_nothing_behind(page, hub, settings):
    follow(page, "Connections")
    follow(page, "People")
    page.go_back()
    page.context.clear_cookies(name=settings.SESSION_COOKIE_NAME)
    press(page, "Test")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.url == f"{hub.url}/sign-in/?next=/connections/"
    page.go_back()
    expect(page.locator("body")).not_to_contain_text("mysql_default")
