from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import authenticate
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from accounts import attempts, people, providers, tokens
from accounts.models import Origin, Role, User, audit

_NAME = {"autocomplete": "off", "spellcheck": "false", "autocapitalize": "none"}


def address_of(request: HttpRequest) -> str:
    return request.META.get("REMOTE_ADDR", "")


@contextmanager
def faults_into(form: forms.BaseForm) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        form.add_error(None, error)


class AdminForm(auth_forms.UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def save(self, commit: bool = True) -> User:
        self.instance.role = Role.ADMIN
        return super().save(commit)


class SignInForm(auth_forms.AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        name, password = self.cleaned_data.get("username"), self.cleaned_data.get("password")
        if not name or not password:
            return self.cleaned_data
        assert self.request
        attempts.count(name, address := address_of(self.request))
        known = User.objects.filter(username__iexact=name).first()
        # A password that HiveHub keeps is never sent to the directory.
        if settings.LDAP_URL and (not known or known.origin == Origin.LDAP):
            self.user_cache = _ask_directory(self.request, name, password)
        else:
            self.user_cache = authenticate(self.request, username=name, password=password)
        if not self.user_cache:
            audit(str(known or "an unknown name"), "failed to sign in", f"from {address}")
            raise ValidationError("That name and password do not match. Check both, and try again.")
        attempts.forgive(name, address)
        return self.cleaned_data


def _ask_directory(request: HttpRequest, name: str, password: str) -> User | None:
    if not find_spec("django_auth_ldap"):
        raise ValidationError("Signing in by LDAP needs `pip install 'hivehub[ldap]'`. Ask an admin to install it.")
    from accounts.directory import Directory

    return Directory().authenticate(request, name, password)


class NewPasswordForm(auth_forms.SetPasswordForm):
    def save(self, commit: bool = True) -> User:
        people.set_password(self.user, self.cleaned_data["new_password1"], self.user.get_username())
        return self.user


class OwnPasswordForm(NewPasswordForm):
    password = forms.CharField(
        label="Current password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    field_order = ["password"]
    address = ""

    def clean_password(self) -> None:
        attempts.count(self.user.get_username(), self.address)
        if not self.user.check_password(self.cleaned_data["password"]):
            raise ValidationError("That is not your current password. Type it again.")
        attempts.forgive(self.user.get_username(), self.address)


class TokenForm(forms.Form):
    name = forms.CharField(
        label="Token name", max_length=tokens.LONGEST_NAME, widget=forms.TextInput(_NAME | {"placeholder": "deploys"})
    )
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[*((days, f"In {days} days") for days in (7, 30, 90, 365)), (0, "Never")],
        coerce=int,
        initial=tokens.USUAL_DAYS,
    )


class UserForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput(_NAME))
    email = forms.EmailField(label="E-mail", required=False, help_text="Where a link to reset the password is sent.")
    origin = forms.TypedChoiceField(label="Signs in by", coerce=Origin)
    role = forms.TypedChoiceField(choices=Role, coerce=lambda value: Role(int(value)), initial=Role.VIEWER)
    groups = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, person: User | None, data: Any = None) -> None:
        initial = {**people.facts(person), "role": person.role, "origin": person.origin} if person else {}
        super().__init__(data, initial=initial)
        names = sorted(Group.objects.values_list("name", flat=True), key=str.lower)
        offered = {Origin.PASSWORD, *providers.in_use(), initial.get("origin")}
        origins = [(origin.value, origin.label) for origin in Origin if origin in offered]
        self.fields["groups"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        self.fields["origin"].choices = origins  # type: ignore[attr-defined]
        self.follows_provider = bool(person and person.origin != Origin.PASSWORD and providers.decide_roles())
        for name in ("role", "groups"):
            self.fields[name].disabled = self.follows_provider
        for name, is_idle in {"name": person, "origin": len(origins) == 1, "groups": not names}.items():
            if is_idle:
                del self.fields[name]

    def clean_name(self) -> str:
        people.check_name(self.cleaned_data["name"])
        return self.cleaned_data["name"]

    def roles(self) -> list[tuple[Role, bool]]:
        return [(role, str(role.value) == str(self["role"].value())) for role in Role]
