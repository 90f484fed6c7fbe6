import json

from accounts import tokens
from accounts.models import Role
from tests.support.hub import cli
from tests.support.people import ACTOR, PASSWORD, person, sign_in


def test_people_are_managed_from_the_command_line(hub, admin, name):
    remote = {"HIVEHUB_TOKEN": tokens.create(admin, name, ACTOR)}

    def run(*arguments, **options):
        answer = cli("--remote", hub.url, *arguments, env=remote, **options)
        return answer.stdout + answer.stderr

    team = f"/teams/{name}"
    assert "Added" in run("groups", "add", team)
    assert "too common" in run("users", "add", name, stdin="password123\n")
    assert "with the role viewer" in cli("users", "add", name, "--group", team.upper(), stdin=f"{PASSWORD}\r\n").stdout
    assert sign_in(name).status_code == 302
    secret = run("tokens", "add", name, "ci")
    assert tokens.user_of(secret).group_names == [team]
    assert "editor (deactivated)" in run("users", "set", name.upper(), "--role", "Editor", "--inactive")
    assert tokens.user_of(secret) is None and "is deactivated" in run("users", "link", name)
    (event,) = json.loads(run("audit", "--subject", name, "--action", "changed a user", "--json"))
    assert (event["actor"], event["changes"][0]) == ("tester", {"field": "role", "before": "viewer", "after": "editor"})
    assert "Deleted" in run("groups", "delete", team)


def test_a_token_reaches_only_its_own_users_tokens(web):
    own, other = person(Role.EDITOR), person(Role.EDITOR)
    tokens.create(other, "theirs", ACTOR)
    headers = {"Authorization": f"Bearer {tokens.create(own, 'mine', ACTOR)}"}
    assert [token["name"] for token in web.get("/api/v1/tokens", headers=headers).json()["items"]] == ["mine"]
    assert web.delete(f"/api/v1/tokens/{other.tokens.get().id}", headers=headers).status_code == 404
    assert web.delete(f"/api/v1/tokens/{own.tokens.get().id}", headers=headers).status_code == 204
    assert web.get("/api/v1/tokens", headers=headers).status_code == 401
