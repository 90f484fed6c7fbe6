"""One's own account: its password and its tokens."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import tokens
from accounts.forms import OwnPasswordForm, TokenForm, address_of, faults_into
from accounts.models import Origin, Role, signed_in


def account(request: HttpRequest, **context: Any) -> HttpResponse:
    user = signed_in(request)
    usual = {
        "role": Role(user.role),
        "tokens": user.tokens.all(),
        "token_form": TokenForm(),
        "password_form": OwnPasswordForm(user) if user.origin == Origin.PASSWORD else None,
    }
    return render(request, "accounts/account.html", usual | context)


def change_password(request: HttpRequest) -> HttpResponse:
    if (user := signed_in(request)).origin != Origin.PASSWORD or request.method != "POST":
        return redirect("account")
    form = OwnPasswordForm(user, request.POST)
    form.address = address_of(request)
    if not form.is_valid():
        return account(request, password_form=form)
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is changed, and you are signed out everywhere else.")
    return redirect("account")


def create_token(request: HttpRequest) -> HttpResponse:
    """Shows the token without a redirect, since it must not be kept even in the session."""
    if request.method != "POST":
        return redirect("account")
    user, form = signed_in(request), TokenForm(request.POST)
    if form.is_valid():
        with faults_into(form):
            name, days = form.cleaned_data["name"], form.cleaned_data["days"]
            return account(request, secret=tokens.create(user, name, user.username, days))
    return account(request, token_form=form)


@require_POST
def revoke_token(request: HttpRequest, id: int) -> HttpResponse:
    user = signed_in(request)
    token = get_object_or_404(tokens.managed_by(user), id=id)
    tokens.revoke(token, user.username)
    messages.success(request, f"Revoked “{token}”.")
    return redirect("account" if token.user == user else token.user)
