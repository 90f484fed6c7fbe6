"""Signing in through a real LDAP server and a real OpenID provider."""

import json
import re
import ssl
import subprocess
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import ldap
import pytest
import requests
import trustme
from django.db import transaction
from django.test import Client

from accounts import people, providers
from accounts.models import Origin, Role, User
from hivehub import processes
from hivehub.home import cache
from hivehub.sandbox.profiles.ldap import BASE
from tests.support import fakes
from tests.support.hub import unique
from tests.support.people import ACTOR, PASSWORD, group, person, sign_in
from tests.support.waiting import until

PROVIDER = "oidc-provider@9.13.3"
NO_ROLES = {"viewer": [], "operator": [], "editor": [], "admin": []}


@pytest.fixture
def directory(cluster, sandbox, settings):
    """Adds an entry, and returns its DN."""
    cluster("ldap")
    settings.LDAP_URL, settings.LDAP_BASE = f"ldap://127.0.0.1:{sandbox.port('ldap')}", BASE
    settings.LDAP_STARTTLS = False
    server, added = ldap.initialize(settings.LDAP_URL), []

    def add(key, name, kind="inetOrgPerson", **attributes):
        usual = {"cn": name, "sn": name, "userPassword": PASSWORD} if key == "uid" else {}
        entry = {"objectClass": kind, key: name} | usual | attributes
        server.add_s(dn := f"{key}={name},{BASE}", [(key, [value.encode()]) for key, value in entry.items()])
        added.append(dn)
        return dn

    yield add
    for dn in added:
        server.delete_s(dn)


def test_the_directory_gives_role_and_groups(directory, settings, name):
    team, staff = group(), unique("staff")
    settings.ROLE_GROUPS = NO_ROLES | {"viewer": [staff], "editor": [f" {team.upper()}"]}
    dn = directory("uid", name, mail="etl@example.com")
    assert "has no access" in sign_in(name).text and not User.objects.filter(username=name).exists()
    for cn in (team, staff):
        directory("cn", cn, "groupOfNames", member=dn)
    for typed, password in ((name, "wrong"), (name, ""), (f"{name[:-1]}*", PASSWORD), (f"*)(uid={name}", PASSWORD)):
        assert sign_in(typed, password).status_code == 200
    web = Client()
    assert sign_in(name.upper(), client=web).status_code == 302
    assert web.get("/console/").status_code == 200
    facts = {"role": "editor", "email": "etl@example.com", "groups": [team], "sign_in": "ldap", "active": True}
    user = people.named(name)
    assert people.facts(user) == facts and not user.has_usable_password()
    settings.ROLE_GROUPS = NO_ROLES | {"viewer": ["*"]}
    assert sign_in(name).status_code == 302 and web.get("/console/").status_code == 403
    people.change(user, ACTOR, is_active=False)
    assert "has no access" in sign_in(name).text


def test_without_groups_for_roles_only_those_added_get_in(directory, settings, name):
    settings.LDAP_BIND_DN, settings.LDAP_BIND_PASSWORD = directory("uid", unique("reader")), PASSWORD
    directory("uid", name)
    assert "has no access" in sign_in(name).text
    people.add(name, Role.OPERATOR, ACTOR, origin=Origin.LDAP, groups=[own := group()])
    assert sign_in(name).status_code == 302
    assert people.facts(people.named(name)).items() >= {"role": "operator", "groups": [own]}.items()


def test_the_directory_cannot_take_over_a_user_with_a_password(directory, settings):
    settings.ROLE_GROUPS = NO_ROLES | {"viewer": ["*"]}
    directory("uid", (local := person(Role.ADMIN, password="the local password")).username)
    assert "do not match" in sign_in(local.username).text
    assert sign_in(local.username, "the local password").status_code == 302


@pytest.mark.parametrize("fault", ["offers no TLS", "is down", "refuses the reader"])
def test_a_directory_that_cannot_be_asked_is_no_wrong_password(directory, settings, name, fault):
    settings.ROLE_GROUPS = NO_ROLES | {"viewer": ["*"]}
    directory("uid", name)
    match fault:
        case "offers no TLS":
            settings.LDAP_STARTTLS = True
        case "is down":
            settings.LDAP_URL = f"ldap://127.0.0.1:{processes.free_port()}"
        case _:
            settings.LDAP_BIND_DN, settings.LDAP_BIND_PASSWORD = f"uid={name},{BASE}", "wrong"
    assert "could not ask the LDAP directory" in sign_in(name).text


def test_a_directory_behind_tls_must_be_the_right_one(directory, sandbox, settings, name, tmp_path):
    settings.ROLE_GROUPS = NO_ROLES | {"viewer": ["*"]}
    directory("uid", name)
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with fakes.relay(sandbox.port("ldap")) as server:
        server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], server_side=True), None)
        settings.LDAP_URL, settings.LDAP_STARTTLS = f"ldaps://127.0.0.1:{server.port}", True
        assert "could not ask" in sign_in(name).text
        settings.LDAP_AUTHORITY = str(tmp_path / "ca.pem")
        assert sign_in(name).status_code == 302


@transaction.atomic
def test_a_provider_does_not_demote_the_last_admin(state, settings):
    settings.ROLE_GROUPS = NO_ROLES | {"viewer": ["*"]}
    last = person(Role.ADMIN, origin=Origin.LDAP)
    User.objects.exclude(id=last.id).update(is_active=False)
    assert providers.admit(providers.Identity(Origin.LDAP, last.username, "", [])).is_admin
    transaction.set_rollback(True)


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    folder, accounts, port = cache() / PROVIDER, tmp_path_factory.mktemp("accounts"), processes.free_port()
    if not (folder / "node_modules/.package-lock.json").exists():
        subprocess.run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", PROVIDER], check=True)
    script, back = Path(__file__).with_name("provider.mjs"), "http://testserver/sign-in/oidc/return/"
    argv = ["node", str(script), str(folder), str(port), back]
    process = processes.Program("provider", argv, accounts / "log", {"ACCOUNTS": str(accounts)}).start()
    try:
        until(lambda: processes.is_listening(port))
        yield f"http://127.0.0.1:{port}", accounts
    finally:
        processes.stop([process])


@pytest.fixture
def provider(state, issuer, settings):
    """Signs in there as an account with these claims, and returns the path that it sends the browser back to."""
    settings.OIDC_ISSUER, accounts = issuer
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "hivehub", "the client's secret"
    settings.ROLE_GROUPS = NO_ROLES | {"viewer": ["*"], "editor": ["data"]}

    def visit(web, subject, then="", **claims):
        (accounts / f"{subject}.json").write_text(json.dumps(claims))
        url = web.get("/sign-in/oidc/", {"next": then})["Location"]
        with requests.Session() as browser:
            browser.trust_env = False
            while urlsplit(url).hostname != "testserver":
                answer = browser.get(url, allow_redirects=False)
                if prompt := re.search(r'name="prompt" value="(\w+)"', answer.text):
                    typed = {"prompt": prompt[1], "login": subject, "password": "any"}
                    answer = browser.post(url, typed, allow_redirects=False)
                url = urljoin(url, answer.headers["Location"])
        return url.removeprefix("http://testserver")

    return visit


def test_single_sign_on_makes_a_user_and_knows_them_again(provider, name):
    web, subject, team = Client(), unique("s"), group()
    back = provider(web, subject, "/runs/", preferred_username=name, email="a@example.com", groups=["data", team])
    assert web.get(back)["Location"] == "/runs/"
    facts = {"role": "editor", "email": "a@example.com", "groups": [team], "sign_in": "oidc", "active": True}
    assert people.facts(people.named(name)) == facts
    web = Client()
    assert web.get(provider(web, subject, "//example.com", preferred_username="new"))["Location"] == "/"
    assert people.facts(people.named(name)) == facts | {"role": "viewer", "groups": []}
    assert f"<dd>{name}</dd>" in web.get("/account/").text


def test_having_the_same_name_takes_over_nobody(provider, admin, name):
    (web := Client()).get(provider(web, unique("s"), preferred_username=name))
    for taken in (admin.username.upper(), name):
        page = (web := Client()).get(provider(web, unique("s"), preferred_username=taken), follow=True)
        assert "belongs to another user" in page.text and web.get("/account/").status_code == 302


def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider, name):
    back = provider(web := Client(), unique("s"), preferred_username=name)
    assert "did not succeed" in Client().get(back, follow=True).text
    assert web.get(back)["Location"] == "/"
    web.post("/sign-out/")
    assert "did not succeed" in web.get(back, follow=True).text


def test_what_is_wrong_with_a_provider_is_explained(provider, settings, name):
    def outcome(**claims):
        return (web := Client()).get(provider(web, unique("s"), **claims), follow=True).text

    assert "no spaces" in outcome(preferred_username="root (command line)")
    settings.OIDC_NAME_CLAIM = "email"
    assert "has not verified it" in outcome(email=f"{name}@example.com", email_verified=False)
    settings.ROLE_GROUPS = NO_ROLES
    assert "has no access" in outcome(email=f"{name}@example.com", email_verified=True)
    settings.OIDC_CLIENT_SECRET = "wrong"
    assert "did not succeed" in outcome(email=f"{name}@example.com")
    settings.OIDC_ISSUER = f"http://127.0.0.1:{processes.free_port()}"
    assert "did not succeed" in Client().get("/sign-in/oidc/", follow=True).text
