"""What the parts of a Pipeline's definition share: strictness, field types, and faults that know their place."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from connections.connectors.base import matching
from connections.connectors.errors import Problem
from connections.validation import NAME_PATTERN, NAME_RULE, fault_message

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Fault:
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.place))}: {self.message}" if self.place else self.message


class Invalid(Problem):
    def __init__(self, faults: list[Fault]) -> None:
        super().__init__("\n".join(map(str, faults)))
        self.faults = faults


@dataclass(frozen=True)
class Templated:
    """Marks a field whose text is a Jinja template, or a bare expression."""

    is_expression: bool = False


def as_list(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


# One value, or several with commas, stand for a list.
Listed = BeforeValidator(as_list)
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Name = Annotated[str, matching(NAME_PATTERN, NAME_RULE)]
Template = Annotated[str, Templated()]


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    @classmethod
    def checked(cls, data: Any, place: Place = ()) -> Self:
        if isinstance(data, dict):
            data = {key: value for key, value in data.items() if value is not None}
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            faults = error.errors()
        # A misspelt key also shows as a missing one, and the first says more.
        faults = [fault for fault in faults if fault["type"] == "extra_forbidden"] or faults
        raise Invalid(
            [
                Fault(
                    (*place, *(part for part in fault["loc"] if part != "[key]")),
                    _unknown_key(cls, fault["loc"]) if fault["type"] == "extra_forbidden" else fault_message(fault),
                )
                for fault in faults
            ]
        )

    def marked(self, marker: type) -> Iterator[tuple[Place, Any, Any]]:
        """Each field that carries such a marker, here or further in: its place, its value and the marker."""
        for name, info in type(self).model_fields.items():
            value = getattr(self, name)
            if isinstance(value, Schema):
                yield from (((name, *place), *rest) for place, *rest in value.marked(marker))  # type: ignore[misc]
            else:
                yield from (((name,), value, item) for item in info.metadata if isinstance(item, marker))


def did_you_mean(word: str, known: list[str], otherwise: str) -> str:
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower(), by_lower, n=1)
    return f"Did you mean “{by_lower[nearest[0]]}”?" if nearest else otherwise


def _unknown_key(schema: type[BaseModel], place: Place) -> str:
    for part in place[:-1]:
        if part in schema.model_fields:
            schema = next(_schemas_in(schema.model_fields[part].annotation), schema)
    known = list(schema.model_fields)
    remedy = did_you_mean(str(place[-1]), known, f"The keys here are {', '.join(known)}.")
    return f"Unknown key “{place[-1]}”. {remedy}"


def _schemas_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _schemas_in(argument)
