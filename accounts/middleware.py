from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import access
from accounts.models import signed_in


class SignInRequired(LoginRequiredMiddleware):
    """Lets through only those whose role a view asks for, unless it is marked `login_not_required`."""

    def process_view(self, request: HttpRequest, view_func: Callable[..., Any], *arguments: Any) -> Any:
        if not getattr(view_func, "login_required", True):
            return None
        if not request.user.is_authenticated:
            return self.handle_no_permission(request, view_func)
        user, needed = signed_in(request), access.needed_for(view_func, request.method)
        return None if user.has_role(needed) else refuse(request, access.refusal(user.role, needed))

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if "HX-Request" not in request.headers:
            return super().handle_no_permission(request, view_func)
        # HTMX would follow a redirect and swap the sign-in page into the fragment.
        page = urlsplit(request.headers.get("HX-Current-URL", "/"))._replace(scheme="", netloc="")
        return HttpResponse(status=401, headers={"HX-Redirect": redirect_to_login(page.geturl()).url})


def refuse(request: HttpRequest, message: str) -> HttpResponse:
    template = "parts/problem.html" if "HX-Request" in request.headers else "accounts/refused.html"
    return render(request, template, {"message": message}, status=403)
