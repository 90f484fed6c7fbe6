"""What holds for every page and fragment."""

import zoneinfo
from collections.abc import Callable
from functools import cache
from urllib.parse import unquote

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers, patch_vary_headers

from accounts.middleware import refuse
from connections import acting
from connections.connectors.errors import Problem
from connections.permissions import Refused

_known_zones = cache(zoneinfo.available_timezones)


class PageConventions:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        zone = unquote(request.COOKIES.get("time_zone", ""))
        with (
            timezone.override(zone if zone and zone in _known_zones() else "UTC"),
            acting.as_user(request.user.get_username()),
        ):
            response = self.get_response(request)
        patch_vary_headers(response, ["HX-Request"])
        add_never_cache_headers(response)
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Problem):
            return None
        if request.headers.get("HX-Request"):
            return render(request, "parts/problem.html", {"problem": exception})
        if isinstance(exception, Refused):
            return refuse(request, exception.message)
        return render(request, "problem.html", {"problem": exception}, status=409)
