"""The API itself is imported at its first request, since every worker loads the URLs."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from accounts.access import viewers

PREFIX = "api/v1/"


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "api/page.html")


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    from hivehub.api import spec

    return JsonResponse(spec.document(f"/{PREFIX}"))


# Each route asks for a token, and none heeds a cookie.
@csrf_exempt
@login_not_required
def api(request: HttpRequest, rest: str) -> HttpResponse:
    from hivehub.api import routing

    return routing.dispatch(request, rest)


urlpatterns = [
    path("api/", viewers(page), name="api"),
    # Open, so that a client can be generated from it. It is the same for every installation.
    path(f"{PREFIX}openapi.json", login_not_required(openapi), name="openapi"),
    path(f"{PREFIX}<path:rest>", api, name="api-route"),
]
