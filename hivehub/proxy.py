"""What a proxy in front of HiveHub says about a request."""

import re
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest


class BehindProxy:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if settings.PROXIES:
            # Each proxy appends the address that it heard from. Whatever comes before is the client's own word.
            with suppress(IndexError, ValueError):
                client = request.headers.get("X-Forwarded-For", "").split(",")[-settings.PROXIES]
                request.META["REMOTE_ADDR"] = str(ip_address(client.strip()))
        is_exempt = any(re.search(path, request.path.lstrip("/")) for path in settings.SECURE_REDIRECT_EXEMPT)
        if settings.SECURE_SSL_REDIRECT and not is_exempt and "X-Forwarded-Proto" not in request.headers:
            # A redirect would go round in circles.
            text = f"HiveHub is at {settings.PUBLIC_URL}. If you are there, have its proxy send X-Forwarded-Proto."
            return HttpResponseBadRequest(text, content_type="text/plain")
        return self.get_response(request)
