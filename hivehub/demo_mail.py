"""The demo's own mail server, and the page that shows what it received."""

import mailbox
from collections.abc import Iterator
from contextlib import contextmanager
from email import message_from_bytes, policy
from pathlib import Path
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.clickjacking import xframe_options_sameorigin

from hivehub.home import home
from hivehub.processes import LOOPBACK, free_port

LISTED = 50


def folder() -> Path:
    return home() / "mail"


@contextmanager
def mail_server() -> Iterator[int]:
    from aiosmtpd.controller import Controller
    from aiosmtpd.handlers import Mailbox

    server = Controller(Mailbox(folder()), LOOPBACK, free_port())
    server.start()
    try:
        yield server.port
    finally:
        server.stop()


def received() -> dict[str, Any]:
    """Newest first."""
    if not folder().exists():
        raise Http404
    box = mailbox.Maildir(folder())
    newest = sorted(box.keys(), key=lambda key: (folder() / "new" / key).stat().st_mtime, reverse=True)
    return {key: message_from_bytes(box.get_bytes(key), policy=policy.default) for key in newest[:LISTED]}


def inbox(request: HttpRequest) -> HttpResponse:
    mails = [
        {
            "key": key,
            "headers": dict(message.items()),
            "text": body.get_content() if (body := message.get_body(["plain"])) else "",
            "has_html": bool(message.get_body(["html"])),
            "attachments": [(part.get_filename(), part.get_content()) for part in message.iter_attachments()],
        }
        for key, message in received().items()
    ]
    return render(request, "mail.html", {"mails": mails})


@xframe_options_sameorigin
def html_part(request: HttpRequest, key: str) -> HttpResponse:
    if not (message := received().get(key)) or not (body := message.get_body(["html"])):
        raise Http404
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    return HttpResponse(body.get_content(), headers={"Content-Security-Policy": policy})
