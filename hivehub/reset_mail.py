"""Mails a password link to whoever has forgotten theirs.

The mail server is a setting and no Connection, since whoever could edit that would receive an admin's link.
"""

import logging
import threading
from email.message import EmailMessage

from django import db, forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import attempts, resets
from accounts.forms import address_of, faults_into
from accounts.models import Origin, User
from connections import upkeep
from connections.connectors.errors import Problem
from connections.connectors.notify.smtp import Smtp

logger = logging.getLogger(__name__)


class WhoForm(forms.Form):
    who = forms.CharField(label="Username or e-mail", max_length=254, widget=forms.TextInput({"autofocus": True}))


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    # The link's address never comes from the request, whose Host is the asker's to choose.
    form = WhoForm(request.POST or None) if settings.RESET_MAIL_URI and settings.PUBLIC_URL else None
    if form and form.is_valid():
        with faults_into(form):
            attempts.count(f"reset {form.cleaned_data['who']}", address_of(request))
            # Apart, so that the time that the answer takes does not tell who is a user.
            threading.Thread(target=_mail_links, args=[form.cleaned_data["who"]]).start()
            return render(request, "accounts/forgotten.html", {"is_sent": True})
    return render(request, "accounts/forgotten.html", {"form": form})


def _mail_links(who: str) -> None:
    users = User.objects.filter(Q(username__iexact=who) | Q(email__iexact=who), is_active=True, origin=Origin.PASSWORD)
    try:
        server, _ = upkeep.from_uri("HIVEHUB_RESET_MAIL", settings.RESET_MAIL_URI)
        if not isinstance(server, Smtp):
            raise Problem("HIVEHUB_RESET_MAIL must start with smtp:// or smtps://.")
        for user in users.exclude(email=""):
            server.send(_message(user), [user.email])
    except Problem as problem:
        logger.error("Could not mail a password link: %s", problem.message)
    finally:
        db.connections.close_all()


def _message(user: User) -> EmailMessage:
    message = EmailMessage()
    message["Subject"] = "HiveHub: choose a new password"
    message.set_content(
        f"Choose a new password for {user} with this link. It works once, for a day.\n\n"
        f"{settings.PUBLIC_URL}{resets.link(user, 'the sign-in page')}\n\n"
        "If you did not ask for it, do nothing. Your password stays as it is.\n"
    )
    return message
