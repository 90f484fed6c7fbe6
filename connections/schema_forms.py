"""Builds a Django form from the fields of a pydantic model. The model, not the form, does the validating."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any, get_origin

from django import forms
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from connections.connectors.base import traits_of
from connections.models import Connection
from connections.validation import fault_message

NESTING = "__"


class SchemaForm(forms.Form):
    use_required_attribute = False

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.schema_fields: dict[str, FieldInfo] = {}

    def add_schema(self, schema: type[BaseModel], leave_out: Collection[str] = ()) -> None:
        for name, info in _flattened(schema):
            if name not in leave_out and name.partition(NESTING)[0] not in leave_out:
                self.schema_fields[name], self.fields[name] = info, _form_field(name, info)
                self.fields[name].traits = traits = traits_of(info)  # type: ignore[attr-defined]
                if traits.only_with:
                    self.fields[name].widget.attrs["data-only-with"] = json.dumps(traits.only_with)

    def add_fault(self, place: Sequence[str | int], message: str) -> None:
        """Beside the field nearest to the place, or above the form."""
        names = (NESTING.join(map(str, place[:depth])) for depth in range(len(place), 0, -1))
        name = next((name for name in names if name in self.fields), None)
        if name not in self.errors:
            vars(self).setdefault("cleaned_data", {})  # a form that was not posted has none
            self.add_error(name, message)

    def add_faults(self, error: ValidationError) -> None:
        for fault in error.errors():
            self.add_fault(fault["loc"], fault_message(fault))

    def _is_rare(self, name: str) -> bool:
        return name in self.schema_fields and traits_of(self.schema_fields[name]).rare

    @property
    def usual_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if not self._is_rare(field.name)]

    @property
    def rare_fields(self) -> list[forms.BoundField]:
        return [field for field in self.visible_fields() if self._is_rare(field.name)]

    @property
    def shows_rare_fields(self) -> bool:
        return any(f.errors or str(f.value() or "") != str(f.field.initial or "") for f in self.rare_fields)


class ListField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return [part.strip() for part in (value or "").split(",") if part.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return (self.prepare_value(initial) or "") != (data or "")


class PairsField(ListField):
    """A key=value on each line."""

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{key}={item}" for key, item in value.items()) if isinstance(value, dict) else value

    def to_python(self, value: Any) -> Any:
        pairs = [line.partition("=") for line in (value or "").splitlines() if line.strip()]
        if not all(equals for _, equals, _ in pairs):
            raise forms.ValidationError("Write one key=value on each line.")
        return {key.strip(): item.strip() for key, _, item in pairs}

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(initial, (data or "").replace("\r\n", "\n"))


class ScriptField(forms.CharField):
    def to_python(self, value: Any) -> Any:
        return super().to_python((value or "").replace("\r\n", "\n"))

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(str(initial or "").strip(), data)


class SecretText(forms.Textarea):
    def format_value(self, value: Any) -> None:
        """Never sent back."""


def _flattened(schema: type[BaseModel]) -> Iterator[tuple[str, FieldInfo]]:
    for name, info in schema.model_fields.items():
        if isinstance(info.annotation, type) and issubclass(info.annotation, BaseModel):
            yield from ((f"{name}{NESTING}{inner}", leaf) for inner, leaf in _flattened(info.annotation))
        else:
            yield name, info


def _form_field(name: str, info: FieldInfo) -> forms.Field:
    traits = traits_of(info)
    options: dict[str, Any] = {
        "label": info.title or name.rpartition(NESTING)[2].replace("_", " ").capitalize(),
        "help_text": info.description or "",
        "initial": None if info.is_required() else info.get_default(),
        "required": False,
    }
    attributes: dict[str, Any] = {
        "placeholder": traits.placeholder,
        "spellcheck": "false",
        "autocomplete": "off",
    }
    if info.annotation is bool:
        return forms.BooleanField(**options)
    if traits.refers_to and info.annotation is str:
        names = Connection.objects.that_are(traits.refers_to).values_list("name", flat=True)
        optional = "The usual one" if name.rpartition(NESTING)[2] == "connection" else "None"
        empty = "Choose…" if info.is_required() else optional
        return forms.ChoiceField(choices=[("", empty), *((name, name) for name in names)], **options)
    if traits.choices:
        return forms.ChoiceField(choices=list(traits.choices.items()), **options)
    if traits.upload == "base64":
        return forms.CharField(widget=forms.PasswordInput(attributes | {"hidden": True}), **options)
    if traits.secret and traits.multiline:
        return ScriptField(widget=SecretText(attributes | {"rows": 3, "class": "code secret"}), **options)
    if traits.secret:
        widget = forms.PasswordInput(attributes | {"autocomplete": "new-password"})
        return forms.CharField(strip=False, widget=widget, **options)
    if traits.multiline:
        return ScriptField(
            widget=forms.Textarea(attributes | {"rows": 3 if traits.upload else 6, "class": "code"}), **options
        )
    if get_origin(info.annotation) is dict:
        return PairsField(widget=forms.Textarea(attributes | {"rows": 2, "class": "code"}), **options)
    if get_origin(info.annotation) is list:
        return ListField(widget=forms.TextInput(attributes), **options)
    return forms.CharField(widget=forms.TextInput(attributes), **options)
