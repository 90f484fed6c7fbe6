from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if "HX-Request" not in request.headers:
            return super().handle_no_permission(request, view_func)
        # HTMX would follow a redirect and swap the sign-in page into the fragment.
        page = urlsplit(request.headers.get("HX-Current-URL", "/"))._replace(scheme="", netloc="")
        return HttpResponse(status=401, headers={"HX-Redirect": redirect_to_login(page.geturl()).url})
