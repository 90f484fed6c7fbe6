"""A Pipeline's typed parameters."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AllowInfNan, TypeAdapter, ValidationError, model_validator

from connections.connectors.errors import Problem
from pipelines.results import as_text
from pipelines.schema import AnyCase, Listed, Schema, did_you_mean

TYPES: dict[str, tuple[TypeAdapter[Any], str]] = {
    "text": (TypeAdapter(str), "text"),
    "integer": (TypeAdapter(int), "a whole number"),
    "number": (TypeAdapter(Annotated[float, AllowInfNan(False)]), "a number"),
    "boolean": (TypeAdapter(bool), "true or false"),
    "date": (TypeAdapter(date), "a date such as 2026-03-04"),
    "list": (TypeAdapter(Annotated[list[Any], Listed]), "a list, separated by commas"),
}
_BY_DEFAULT = {bool: "boolean", int: "integer", float: "number", list: "list"}


class Parameter(Schema):
    """Written in full, or as just its default."""

    type: Annotated[Literal["text", "integer", "number", "boolean", "date", "list"], AnyCase] = "text"
    default: Any = None
    description: str = ""
    choices: Annotated[list[Any], Listed] = []

    @model_validator(mode="before")
    @classmethod
    def _from_short_form(cls, data: Any) -> Any:
        return cls.spelled_out(data)

    @staticmethod
    def spelled_out(data: Any) -> dict[str, Any]:
        data = data if isinstance(data, dict) else {"default": data}
        return {"type": _BY_DEFAULT.get(type(data.get("default")), "text")} | data

    @model_validator(mode="after")
    def _default_is_valid(self) -> Parameter:
        if self.default is not None:
            self.convert(self.default)
        return self

    def convert(self, value: Any) -> Any:
        """The value in this type, in a form that JSON holds."""
        adapter, wanted = TYPES[self.type]
        if self.type == "text":
            value = value if isinstance(value, list | dict) else as_text(value)
        elif isinstance(value, str):
            value = value.strip()
        try:
            converted = adapter.dump_python(adapter.validate_python(value), mode="json")
        except ValidationError:
            raise ValueError(f"Give {wanted}.") from None
        allowed = list(map(as_text, self.choices))
        if allowed and any(as_text(one) not in allowed for one in (converted if self.type == "list" else [converted])):
            raise ValueError(f"Choose from {', '.join(allowed)}.")
        return converted


def settle(declared: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    for name in given.keys() - declared.keys():
        remedy = did_you_mean(name, list(declared), "Declare it under “params”.")
        raise Problem(f"The Pipeline has no parameter “{name}”. {remedy}")
    settled = {}
    for name, parameter in declared.items():
        if (value := given.get(name, parameter.default)) is None:
            raise Problem(f"Parameter “{name}” has no default. Give it a value.")
        try:
            settled[name] = parameter.convert(value)
        except ValueError as error:
            raise Problem(f"Parameter “{name}”: {error}") from None
    return settled
