"""The pages for someone who is not signed in."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.http import url_has_allowed_host_and_scheme

from accounts import first_admin
from accounts.forms import AdminForm, NewPasswordForm, SignInForm, address_of
from accounts.models import Origin, audit, signed_in


def _record(request: HttpRequest) -> None:
    audit(signed_in(request).username, "signed in", f"from {address_of(request)}")


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm
    redirect_authenticated_user = True

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        provider = settings.OIDC_ISSUER and settings.OIDC_LABEL
        return super().get_context_data(**context, provider=provider, lacks_admin=first_admin.is_missing())

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        _record(self.request)
        return response


@login_not_required
def by_provider(request: HttpRequest, is_back: bool = False) -> HttpResponse:
    if not settings.OIDC_ISSUER:
        raise Http404
    from accounts import oidc

    try:
        if not is_back:
            request.session["after_sign_in"] = request.GET.get("next", "")
            return oidc.leave(request)
        user = oidc.returning_user(request)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect("sign-in")
    wanted = request.session.pop("after_sign_in", "")
    login(request, user)
    _record(request)
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return redirect(wanted if is_ours else "overview")


class ChoosePassword(PasswordResetConfirmView):
    template_name = "accounts/choose_password.html"
    form_class = NewPasswordForm
    post_reset_login = True
    success_url = reverse_lazy("overview")

    def get_user(self, uidb64: str) -> Any:
        user: Any = super().get_user(uidb64)
        return user if user and user.is_active and user.origin == Origin.PASSWORD else None

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password is set.")
        return super().form_valid(form)


@login_not_required
@transaction.atomic
def create_first_admin(request: HttpRequest, token: str) -> HttpResponse:
    if not first_admin.is_valid(token):
        return render(request, "accounts/link_used.html", status=403)
    form = AdminForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/first_admin.html", {"form": form})
    user = form.save()
    audit(user.username, "created the first admin", user)
    login(request, user)
    return redirect("overview")
