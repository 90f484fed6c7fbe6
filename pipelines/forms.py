"""The forms of the editor and of Run now. All are built from the schemas that YAML uses too."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from connections.schema_forms import NESTING, SchemaForm
from connections.validation import NAME_PATTERN, NAME_RULE
from pipelines.definition import Definition
from pipelines.drafts import Content, Editing, put
from pipelines.parameters import Parameter
from pipelines.results import as_text
from pipelines.schema import Schema, as_list
from pipelines.steps.base import StepOptions
from pipelines.steps.transfer.ends import FORMATS
from pipelines.steps.transfer.routes import Only, Route
from pipelines.steps.transfer.step import MODES, Transfer
from pipelines.yaml_files import plain_value


class ContentForm(SchemaForm):
    """Writes back only the fields that were changed, so that the rest keeps the form it was written in."""

    def __init__(self, schema: type[Schema], content: Content, data: Any, leave_out: Collection[str]) -> None:
        super().__init__(data)
        self.add_schema(schema, leave_out)
        for name, field in self.fields.items():
            value: Any = content
            for key in name.split(NESTING):
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                is_choice = isinstance(field, forms.ChoiceField)
                if isinstance(field, forms.ChoiceField) and "{{" in str(value):
                    field.choices = [*field.choices, (value, value)]  # type: ignore[misc]
                choices = {str(choice).lower(): choice for choice, _ in getattr(field, "choices", [])}
                self.initial[name] = choices.get(str(value).strip().lower(), value) if is_choice else value

    def write_to(self, content: Content, inherited: Collection[str] = ()) -> None:
        self.is_valid()
        for name in (name for name in self.changed_data if name in self.schema_fields and name in self.cleaned_data):
            value, default = self.cleaned_data[name], self.fields[name].initial
            if isinstance(value, str) and self.schema_fields[name].annotation in (int, float, int | None):
                value = plain_value(value)
            put(content, name.split(NESTING), None if value == default and name not in inherited else value)


class PipelineForm(ContentForm):
    def __init__(self, editing: Editing, data: Any = None, only: Collection[str] = ()) -> None:
        leave_out = set(Definition.model_fields) - set(only) if only else {"params", "defaults", "steps"}
        super().__init__(Definition, editing.content, data, leave_out)
        self.fields["pipeline"].label = "Name"
        self.fields["timezone"].widget.attrs["list"] = "time-zones"


class StepForm(ContentForm):
    def __init__(self, editing: Editing, name: str, data: Any = None) -> None:
        super().__init__(editing.kind(name), editing.whole_step(name), data, ["kind", "after", "per_table"])
        self._editing, self._name = editing, name
        others = [(other, other) for other in editing.steps if other != name]
        self.fields["name"] = forms.CharField(initial=name, required=False)
        if others:
            self.fields["after"] = forms.MultipleChoiceField(
                label="Runs after",
                choices=others,
                initial=editing.after(name),
                required=False,
                widget=forms.CheckboxSelectMultiple,
            )
        own = [field for field in self.schema_fields if field not in StepOptions.model_fields]
        self.order_fields(["name", *own, "after"])

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if not re.fullmatch(NAME_PATTERN, name):
            raise forms.ValidationError(NAME_RULE)
        if name != self._name and name in self._editing.steps:
            raise forms.ValidationError("Another Step has that name.")
        return name

    def apply(self) -> str:
        """Returns the Step's name, which may be new."""
        editing = self._editing
        self.write_to(editing.steps[self._name], editing.content.get("defaults") or ())
        if "after" in self.changed_data and "after" in self.cleaned_data:
            editing.set_after(self._name, self.cleaned_data["after"])
        if (name := self.cleaned_data.get("name", self._name)) != self._name:
            editing.rename_step(self._name, name)
        return name


class TransferForm(ContentForm):
    """The keys that the wizard's other controls do not cover, as far as they apply."""

    def __init__(self, editing: Editing, name: str, route: Route, data: Any = None) -> None:
        step = editing.whole_step(name)
        source, is_many = step.get("source", {}), bool(step.get("source", {}).get("tables"))
        leave_out = {"kind", "rename", "cast", "mask", "per_table", "target__connection", *StepOptions.model_fields}
        kept = {
            "where": not source.get("query"),
            "exclude": is_many or source.get("shards"),
            "more_connections": source.get("shards"),
        }
        asked_before = ("connection", "table", "query", "files", "tables", "shards", "columns", "leave_out", "types")
        leave_out |= {f"source__{key}" for key in (*asked_before, *(key for key in kept if not kept[key]))}
        leave_out |= set() if source.get("shards") else {"target__shard_column"}
        leave_out |= set() if source.get("table") else {"chunk_rows"}
        super().__init__(Transfer, step, data, leave_out)
        for key, info in self.schema_fields.items():
            if any(isinstance(item, Only) and route not in item.routes for item in info.metadata):
                del self.fields[key]
        if route is Route.FILE_OUT:
            self.fields["target__file"].label = "File"
            self.fields["target__file"].help_text = "Its ending gives the format. {{ ds }} stands for the Run's date."
            del self.fields["mode"]
        else:
            self.fields["target__table"].label = f"{route.into} table"
            self.fields["target__table"].help_text = "{table} and {database} stand for each one's names." * is_many
            self._offer("mode", MODES, {"auto": not is_many, "replace_partitions": route.into != "Hive"})
        if route is Route.FILES_IN:
            self.fields["key"].help_text = "For an upsert: the columns that tell rows apart."
        if route is not Route.MYSQL_OUT:
            is_file = route is Route.FILE_OUT
            self._offer("target__format", FORMATS, {"csv": not is_file, "orc": is_file, "text": is_file})
        first = ["target__table", "target__file", "source__where", "mode", "watermark", "key", "source__only_new"]
        self.order_fields([*first, "deletes", "target__where"])

    def _offer(self, name: str, choices: dict[str, str], unfit: dict[str, bool]) -> None:
        self.fields[name].choices = [pair for pair in choices.items() if not unfit.get(pair[0])]  # type: ignore[attr-defined]

    def _is_rare(self, name: str) -> bool:
        return name != "source__exclude" and super()._is_rare(name)


_PARAMETER_PARTS = ("name", "type", "default", "choices", "description")


def parameter_rows(content: Content) -> list[dict[str, str]]:
    rows = []
    for name, written in (content.get("params") or {}).items():
        parts = {"default": None, "choices": None, "description": None} | Parameter.spelled_out(written)
        rows.append({"name": name, **{key: _as_typed(value) for key, value in parts.items()}})
    return rows


def _as_typed(value: Any) -> str:
    return ", ".join(map(as_text, value)) if isinstance(value, list) else "" if value is None else as_text(value)


def write_parameters(content: Content, data: QueryDict) -> None:
    before = {row["name"]: row for row in parameter_rows(content)}
    params = {}
    for cells in zip(*(data.getlist(f"param_{part}") for part in _PARAMETER_PARTS), strict=False):
        row = dict(zip(_PARAMETER_PARTS, (cell.strip() for cell in cells), strict=True))
        if row == before.get(row["name"]):
            params[row["name"]] = content["params"][row["name"]]
        elif row["name"]:
            default = row["default"] if row["type"] == "text" else plain_value(row["default"])
            parts = {**row, "name": "", "default": default, "choices": as_list(row["choices"])}
            params[row["name"]] = {key: value for key, value in parts.items() if value not in ("", None, [])}
    put(content, ["params"], params)


class RunForm(forms.Form):
    use_required_attribute = False
    day = forms.DateField(
        label="Date (ds)", required=False, help_text="Empty: today.", widget=forms.DateInput({"type": "date"})
    )

    def __init__(self, parameters: Mapping[str, Parameter], data: Any = None) -> None:
        super().__init__(data)
        self._parameters = parameters
        for name, parameter in parameters.items():
            self.fields[f"param_{name}"] = _parameter_field(name, parameter)
        self.order_fields([f"param_{name}" for name in parameters])

    def clean(self) -> None:
        self.params = {}
        for name, parameter in self._parameters.items():
            if (key := f"param_{name}") in self.cleaned_data and (
                key in self.changed_data or parameter.default is None
            ):
                try:
                    self.params[name] = parameter.convert(self.cleaned_data[key])
                except ValueError as error:
                    self.add_error(key, str(error))


def _parameter_field(name: str, parameter: Parameter) -> forms.Field:
    options: dict[str, Any] = {"label": name, "help_text": parameter.description}
    if parameter.type == "boolean":
        is_on = parameter.default is not None and parameter.convert(parameter.default)
        return forms.BooleanField(required=False, initial=is_on, **options)
    options |= {"initial": _as_typed(parameter.default), "required": parameter.default is None}
    if parameter.choices and parameter.type != "list":
        return forms.ChoiceField(choices=[(as_text(choice),) * 2 for choice in parameter.choices], **options)
    return forms.CharField(widget=forms.DateInput({"type": "date"}) if parameter.type == "date" else None, **options)
