"""Signing in with a password, links to reset it, tokens, users and the audit log."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django import db
from django.core.exceptions import ValidationError
from django.db import transaction
from django.test import Client
from django.utils import timezone

from accounts import attempts, people, resets, tokens
from accounts.models import AuditEvent, Origin, Role, SignInAttempt, Token, User
from tests.support.hub import unique
from tests.support.pages import HTMX
from tests.support.people import ACTOR, PASSWORD, group, person, sign_in, signed_in
from tests.support.waiting import until

NEW = "another long passphrase"


@pytest.fixture(autouse=True)
def quick_hashes(state, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def user():
    return person(Role.VIEWER, password=PASSWORD, email=f"{unique('m')}@example.com")


def choose(link, password=NEW):
    client = Client()
    page = client.get(link, follow=True)
    return client.post(page.request["PATH_INFO"], {"new_password1": password, "new_password2": password})


def test_a_name_signs_in_however_it_is_typed(user):
    assert sign_in(f" {user.username.upper()} ").status_code == 302
    with pytest.raises(ValidationError, match="already a user"):
        people.add(user.username.upper(), Role.VIEWER, ACTOR)


def test_guessing_is_stopped_for_a_while_and_only_at_that_address(user):
    for _ in range(5):
        assert "do not match" in sign_in(user.username, "guess", "a").text
    assert "Try again in 15 min" in sign_in(user.username.upper(), address="a").text
    assert sign_in(user.username, address="b").status_code == 302
    assert "too many attempts" in sign_in(user.username, address="a").text
    SignInAttempt.objects.update(at=timezone.now() - attempts.WINDOW)
    assert sign_in(user.username, address="a").status_code == 302


def test_guesses_made_all_at_once_are_limited_too(user):
    def guess(number):
        try:
            return "do not match" in sign_in(user.username, f"guess {number}", "a").text
        finally:
            db.connections.close_all()

    with ThreadPoolExecutor(8) as pool:
        assert 1 <= sum(pool.map(guess, range(16))) <= 5


def test_many_addresses_or_many_names_do_not_get_round_the_limit(user, monkeypatch, name):
    monkeypatch.setattr(attempts, "MOST_FOR_A_NAME", 3)
    monkeypatch.setattr(attempts, "MOST_FOR_AN_ADDRESS", 3)
    assert ["too many" in sign_in(user.username, "guess").text for _ in range(4)] == [False] * 3 + [True]
    assert ["too many" in sign_in(unique("u"), address=name).text for _ in range(4)] == [False] * 3 + [True]
    people.set_password(user, NEW, ACTOR)
    assert sign_in(user.username, NEW).status_code == 302


def test_a_password_typed_as_the_name_is_kept_nowhere():
    sign_in("hunter2hunter2", "x")
    assert "hunter2" not in str([*AuditEvent.objects.values(), *SignInAttempt.objects.values()])


def test_a_link_sets_a_password_once_and_ends_other_sessions(user):
    before, link = signed_in(user), resets.link(user, ACTOR)
    assert "too short" in choose(link, "short").text
    assert choose(link)["Location"] == "/"
    assert "no longer works" in Client().get(link, follow=True).text
    assert before.get("/account/").status_code == 302
    assert (sign_in(user.username).status_code, sign_in(user.username, NEW).status_code) == (200, 302)


def test_a_link_expires_and_is_of_no_use_to_a_deactivated_user(user, settings):
    link = resets.link(user, ACTOR)
    people.change(user, ACTOR, is_active=False)
    assert "no longer works" in Client().get(link, follow=True).text
    people.change(user, ACTOR, is_active=True)
    assert "Choose a password for" in Client().get(link, follow=True).text
    settings.PASSWORD_RESET_TIMEOUT = -1
    assert "no longer works" in Client().get(link, follow=True).text
    with pytest.raises(ValidationError, match="Change the password there"):
        resets.link(person(origin=Origin.LDAP), ACTOR)


def test_a_forgotten_password_is_reset_by_mail(user, mail, settings):
    assert "Ask an admin" in Client().get("/password/").text
    settings.RESET_MAIL_URI, settings.PUBLIC_URL = f"smtp://127.0.0.1:{mail.port}", "https://hub.example.com"
    for who in ("nobody@example.com", user.email.upper()):
        assert "a link is on its way" in Client().post("/password/", {"who": who}).text
    (message,) = until(lambda: mail.to(user.email))
    assert choose(re.search(r"https://hub.example.com(\S+)", message.get_content())[1])["Location"] == "/"


def test_changing_ones_password_takes_the_old_one(user):
    here, elsewhere, new = signed_in(user), signed_in(user), {"new_password1": NEW, "new_password2": NEW}
    assert "not your current password" in here.post("/account/password/", new | {"password": "guess"}).text
    assert "Your password is changed" in here.post("/account/password/", new | {"password": PASSWORD}, follow=True).text
    assert elsewhere.get("/account/").status_code == 302


def test_a_token_is_shown_once_and_kept_as_a_digest(user):
    web = signed_in(user)
    secret = re.search(r'value="(hivehub_[\w-]{43})"', web.post("/account/tokens/", {"name": "ci", "days": 7}).text)[1]
    assert secret not in web.get("/account/").text + str([*Token.objects.values(), *AuditEvent.objects.values()])
    assert tokens.user_of(secret) == user and user.tokens.get().used_at
    assert tokens.user_of(user.tokens.get().digest) is None
    assert "already has a token" in web.post("/account/tokens/", {"name": "CI", "days": 7}).text
    revoking = f"/account/tokens/{user.tokens.get().id}/revoke/"
    assert signed_in(person()).post(revoking).status_code == 404
    web.post(revoking)
    assert tokens.user_of(secret) is None


def test_a_token_ends_with_its_time_or_its_user(user):
    web, lasting, brief = signed_in(user), tokens.create(user, "a", ACTOR), tokens.create(user, "b", ACTOR, days=1)
    user.tokens.filter(name="b").update(expires_at=timezone.now() - timedelta(seconds=1))
    assert (tokens.user_of(lasting), tokens.user_of(brief)) == (user, None)
    people.change(user, ACTOR, is_active=False)
    assert tokens.user_of(lasting) is None and web.get("/account/").status_code == 302
    assert "do not match" in sign_in(user.username).text


@transaction.atomic
def test_the_last_admin_cannot_be_lost():
    last = person(Role.ADMIN)
    User.objects.exclude(id=last.id).update(is_active=False)
    for change in ({"role": Role.EDITOR}, {"is_active": False}, {"origin": Origin.LDAP}):
        with pytest.raises(ValidationError, match="is the last admin"):
            people.change(last, ACTOR, **change)
    assert "is the last admin" in signed_in(last).post(f"/people/{last.id}/", {"role": 1}, follow=True).text
    person(Role.ADMIN)
    assert people.change(last, ACTOR, role=Role.EDITOR).role == Role.EDITOR
    transaction.set_rollback(True)


def test_the_audit_log_shows_before_and_after_but_no_secret(web, user, name):
    own = group()
    web.post(f"/people/{user.id}/", {"role": Role.EDITOR.value, "email": user.email, "groups": own})
    fields = {"name": name, "host": "127.0.0.1", "port": 1, "user": "<b>etl", "tls": "preferred", "password": "hunter2"}
    web.post("/connections/-/new/mysql/", fields, headers=HTMX)
    web.post(f"/connections/{name}/", fields | {"port": 2, "password": "hunter3"}, headers=HTMX)
    changed_user, _, changed = AuditEvent.objects.order_by("-id")[:3][::-1]
    assert changed_user.changes == [["role", "viewer", "editor"], ["groups", "", own]]
    assert changed.changes == [["port", "1", "2"], ["password", "", "changed"]]
    page = web.get("/people/audit/", {"subject": name.upper(), "actor": "tester", "since": "2020-01-01"}).text
    assert "<del>1</del> → <ins>2</ins>" in page and page.count("<time") == 2
    assert "hunter" not in page and "<b>etl" not in page
    assert "Nothing matches" in web.get("/people/audit/", {"subject": name, "until": "2020-01-01"}).text
