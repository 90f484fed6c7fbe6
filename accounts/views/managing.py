"""Users and groups, for admins."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts import people, providers, resets
from accounts.forms import UserForm, faults_into
from accounts.models import Origin, User, signed_in


def user_list(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/users.html", {"people": User.objects.prefetch_related("groups")})


def add_user(request: HttpRequest) -> HttpResponse:
    form, actor = UserForm(None, request.POST or None), signed_in(request).username
    if form.is_valid():
        with faults_into(form):
            person = people.add(**form.cleaned_data, actor=actor)
            messages.success(request, f"Added “{person}”.")
            return _with_link(request, person) if person.origin == Origin.PASSWORD else redirect("users")
    return render(request, "accounts/user.html", {"form": form})


def edit_user(request: HttpRequest, id: int) -> HttpResponse:
    person, actor = get_object_or_404(User, id=id), signed_in(request).username
    action = request.POST.get("action", "save")
    form = UserForm(person, request.POST if request.method == "POST" and action == "save" else None)
    try:
        if action == "link":
            return _with_link(request, person)
        if action in ("activate", "deactivate"):
            people.change(person, actor, is_active=action == "activate")
        elif form.is_valid():
            people.change(person, actor, **form.cleaned_data)
        else:
            return _user_page(request, person, form)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return redirect(person)
    messages.success(request, f"{action.capitalize()}d “{person}”.")
    return redirect("users" if User.objects.get(username=actor).is_admin else "overview")


def _with_link(request: HttpRequest, person: User) -> HttpResponse:
    path = resets.link(person, signed_in(request).username)
    link = settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)
    return _user_page(request, person, UserForm(person), link=link)


def _user_page(request: HttpRequest, person: User, form: UserForm, **context: Any) -> HttpResponse:
    return render(
        request, "accounts/user.html", context | {"person": person, "form": form, "tokens": person.tokens.all()}
    )


def groups(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        listed = sorted(Group.objects.prefetch_related("user_set"), key=lambda group: group.name.lower())
        return render(request, "accounts/groups.html", {"groups": listed, "follow_provider": providers.decide_roles()})
    name, actor = request.POST.get("name", ""), signed_in(request).username
    try:
        if "delete" in request.POST:
            people.delete_group(people.group_named(name), actor)
            messages.success(request, f"Deleted “{name}”.")
        else:
            messages.success(request, f"Added “{people.add_group(name, actor)}”.")
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    return redirect("groups")
