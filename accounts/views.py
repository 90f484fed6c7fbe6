from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import first_admin
from accounts.forms import AdminForm
from accounts.models import User, audit


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    redirect_authenticated_user = True

    def has_users(self) -> bool:
        return User.objects.exists()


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
