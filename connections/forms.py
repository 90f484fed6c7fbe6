"""The form of a Connection of any kind."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib.auth.models import Group
from pydantic import ValidationError

from accounts.models import User
from connections import permissions, secret_sources, upkeep
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.models import Connection, build_connector
from connections.schema_forms import SchemaForm

_INHERITED = ("spellcheck", "data-only-with")


class LimitsForm(forms.Form):
    """Has no field where this user has no groups to choose from."""

    def __init__(self, connection: Connection, user: User, data: Any = None) -> None:
        super().__init__(data)
        if user.is_admin:
            names = sorted({*Group.objects.values_list("name", flat=True), *connection.groups}, key=str.lower)
        else:
            names = connection.groups if connection.pk else user.group_names
        if names:
            self.fields["groups"] = forms.MultipleChoiceField(
                label="Limit to groups",
                help_text="With none ticked, anyone whose role allows it may use it. Only admins change this later.",
                choices=[(name, name) for name in names],
                initial=connection.groups,
                required=False,
                disabled=bool(connection.pk) and not user.is_admin,
                widget=forms.CheckboxSelectMultiple,
            )

    @property
    def groups(self) -> list[str]:
        if not self.is_valid():
            raise Problem("One of those groups no longer exists. Reload the page.")
        return self.cleaned_data.get("groups", [])


class ConnectionForm(SchemaForm):
    name = forms.CharField(
        required=False,
        help_text="Pipelines refer to the Connection by this name.",
        widget=forms.TextInput({"spellcheck": "false", "autocomplete": "off"}),
    )
    connector: Connector

    def __init__(self, connection: Connection, user: User, data: Any = None, is_test: bool = False) -> None:
        sources = {f"{name}_from": source for name, source in connection.secret_sources.items()}
        super().__init__(data, initial={"name": connection.name, **connection.settings, **sources})
        self.connection, self._user, self._is_test = connection, user, is_test
        self.limits = LimitsForm(connection, user, data)
        self.secret_sources: dict[str, str] = {}
        self.add_schema(connection.connector_class)
        self._source_fields = {f"{name}_from": name for name in connection.connector_class.secret_settings()}
        for field, name in self._source_fields.items() if user.is_admin else ():
            attributes = {key: value for key, value in self.fields[name].widget.attrs.items() if key in _INHERITED}
            self.fields[field] = forms.CharField(
                label=f"{self.fields[name].label} from",
                help_text="Read at each use, and never stored.",
                required=False,
                widget=forms.TextInput(
                    attributes | {"placeholder": "file:/run/secrets/name or env:NAME", "autocomplete": "off"}
                ),
            )

    def _is_rare(self, name: str) -> bool:
        return name in self._source_fields or super()._is_rare(name)

    @cached_property
    def saved_secrets(self) -> list[str]:
        """Their names. One that can no longer be decrypted must be typed again."""
        # An admin sees where these come from, in fields of their own.
        pointed = [] if self._user.is_admin else self.connection.secret_sources
        return [*self.connection.readable_secrets, *pointed]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        try:
            if not self._is_test:
                upkeep.check_name(name, self.connection)
        except Problem as problem:
            raise forms.ValidationError(problem.message if name else "Give the Connection a name.") from None
        return name

    def clean(self) -> None:
        connector_class = self.connection.connector_class
        given = {name: value for name, value in self.cleaned_data.items() if value != "" and name != "name"}
        sources = {name: given.pop(field) for field, name in self._source_fields.items() if field in given}
        values = {name: value for name, value in given.items() if connector_class.applies(name, given)}
        try:
            values |= self._pointed_secrets(sources, values)
            if self.errors.keys() & self._source_fields.keys():
                return
            values |= self._kept_secrets(values)
            connector_class(**values)
            permissions.check_settings(self._user, connector_class, values)
            self.connector = build_connector(connector_class, self.cleaned_data.get("name", ""), values)
        except ValidationError as error:
            self.add_faults(error)
        except Problem as problem:
            self.add_error(None, problem.message)

    def _pointed_secrets(self, sources: dict[str, str], typed: dict[str, Any]) -> dict[str, str]:
        kind, secrets = self.connection.connector_class, {}
        for name in (name for name in sources if kind.applies(name, typed)):
            try:
                if name in typed:
                    raise Problem("The secret is also typed in. Empty this, or that.")
                secrets[name], self.secret_sources[name] = secret_sources.read(kind, name, sources[name]), sources[name]
            except Problem as problem:
                self.add_error(f"{name}_from", problem.message)
        return secrets

    def _kept_secrets(self, typed: dict[str, Any]) -> dict[str, str]:
        """A saved secret goes only to the server that it was typed for."""
        kind = self.connection.connector_class
        # A secret that cannot be decrypted is an error, unless it is being given anew.
        is_given_anew = set(typed) & set(kind.secret_settings())
        stored = self.connection.readable_secrets if is_given_anew else self.connection.secrets
        untouched = [
            name
            for name in self.saved_secrets
            if name not in typed and not self.data.get(f"new_{name}") and kind.applies(name, typed)
        ]
        if not untouched:
            return {}
        sources = {name: source for name, source in self.connection.secret_sources.items() if name in untouched}
        self.secret_sources |= sources
        kept = {name: value for name, value in stored.items() if name in untouched}
        kept |= secret_sources.read_all(kind, sources)
        edited = kind(**typed | kept)
        changed = [
            str(self.fields[name].label)
            for name, value in self.connection.settings.items()
            if kind.traits(name).guards_secret
            and getattr(edited, name) != value
            and (value or not kind.traits(name).is_pinned)
        ]
        for name in untouched if changed else []:
            self.add_error(name, f"{' and '.join(changed)} changed, so type this again.")
        return {} if changed else kept
