"""The health page, and the metrics."""

import socket
from importlib.metadata import version

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST, require_safe

from accounts import tokens
from accounts.access import needs
from accounts.models import Role, signed_in
from hivehub.upkeep import checks
from pipelines.engine import presence, restoring
from pipelines.models import Installation


@needs(Role.OPERATOR)
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    findings = list(checks.findings(checks.QUICK.items()))
    findings.sort(key=lambda finding: ("problem", "warning", "ok").index(finding.verdict))
    context = {
        "findings": findings,
        "processes": presence.alive(),
        "installation": Installation.own(),
        "may_resume": signed_in(request).has_role(Role.ADMIN),
        "version": version("hivehub"),
        "host": socket.gethostname(),
    }
    return render(request, "upkeep/live.html" if "HX-Request" in request.headers else "upkeep/health.html", context)


@needs(Role.ADMIN)
@require_POST
def resume(request: HttpRequest) -> HttpResponse:
    pipelines = restoring.resume(request.user.get_username())
    messages.success(request, f"Resumed {len(pipelines):,} Pipeline(s), the sweep and retention.")
    return redirect("health")


@login_not_required
@require_safe
@gzip_page
def metrics(request: HttpRequest) -> HttpResponse:
    """For anyone who is signed in or has a token. A scraper would take the sign-in page for an answer."""
    from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    from hivehub.upkeep.metrics import Everything

    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if not (tokens.user_of(secret) if scheme.lower() == "bearer" else request.user.is_authenticated):
        advice = "Send a personal token, as “Authorization: Bearer TOKEN”.\n"
        return HttpResponse(advice, "text/plain; charset=utf-8", status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Everything()), CONTENT_TYPE_PLAIN_0_0_4)
