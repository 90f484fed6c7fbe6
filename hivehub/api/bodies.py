"""What a request may hold."""

from typing import Any

import pydantic_core
from django.http import HttpRequest
from ninja.errors import HttpError
from pydantic import BaseModel, ConfigDict

LARGEST = 8 << 20
MOST_VALUES = 200_000


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


def admit(request: HttpRequest) -> None:
    """Called once the caller is known, so that nobody else has a body read."""
    # Django would hold `request.body` to the smaller limit of forms.
    request._body = request.read(LARGEST + 1)
    if len(request.body) > LARGEST:
        raise HttpError(413, f"A request holds at most {LARGEST >> 20} MB. Send less at a time.")
    try:
        # Unlike the standard parser, it refuses NaN, half a surrogate pair and deep nesting.
        data = pydantic_core.from_json(request.body or b"{}", allow_inf_nan=False)
    except ValueError as error:
        raise HttpError(400, f"The body is not valid JSON in UTF-8: {error}.") from None
    if not isinstance(data, dict):
        raise HttpError(400, 'The body must be a JSON object, as in {"name": "value"}.')
    _check_values([request.path, *request.GET.values(), data])


def _check_values(values: list[Any]) -> None:
    for value in values:  # it grows meanwhile
        if isinstance(value, str) and "\0" in value:
            raise HttpError(400, "The request holds a NUL character, which cannot be stored. Remove it.")
        if isinstance(value, dict | list):
            values += [*value, *value.values()] if isinstance(value, dict) else value
        if len(values) > MOST_VALUES:
            raise HttpError(413, f"A request holds at most {MOST_VALUES:,} values. Send less at a time.")
