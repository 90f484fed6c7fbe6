"""The form of a Connection of any kind."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from django import forms
from pydantic import ValidationError

from connections import upkeep
from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.models import Connection, build_connector
from connections.schema_forms import SchemaForm


class ConnectionForm(SchemaForm):
    name = forms.CharField(
        required=False,
        help_text="Pipelines refer to the Connection by this name.",
        widget=forms.TextInput({"spellcheck": "false", "autocomplete": "off"}),
    )
    connector: Connector

    def __init__(self, connection: Connection, data: Any = None, is_test: bool = False, **options: Any) -> None:
        options["initial"] = {"name": connection.name, **connection.settings, **options.get("initial", {})}
        super().__init__(data, **options)
        self.connection, self._is_test = connection, is_test
        self.add_schema(connection.connector_class)

    @cached_property
    def saved_secrets(self) -> list[str]:
        """Their names. One that can no longer be decrypted must be typed again."""
        with suppress(Problem):
            return list(self.connection.secrets)
        return []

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
        values = {name: value for name, value in self.cleaned_data.items() if value != "" and name != "name"}
        values = {name: value for name, value in values.items() if connector_class.applies(name, values)}
        try:
            values |= self._kept_secrets(values)
            connector_class(**values)
            self.connector = build_connector(connector_class, self.cleaned_data.get("name", ""), values)
        except ValidationError as error:
            self.add_faults(error)
        except Problem as problem:
            self.add_error(None, problem.message)

    def _kept_secrets(self, typed: dict[str, Any]) -> dict[str, str]:
        """A saved secret goes only to the server that it was typed for."""
        kind = self.connection.connector_class
        # A secret that cannot be decrypted is an error, unless it is being given anew.
        saved = self.saved_secrets if set(typed) & set(kind.secret_settings()) else self.connection.secrets
        untouched = [
            name
            for name in saved
            if name not in typed and not self.data.get(f"new_{name}") and kind.applies(name, typed)
        ]
        if not untouched:
            return {}
        kept = {name: value for name, value in self.connection.secrets.items() if name in untouched}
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
