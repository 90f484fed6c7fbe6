"""{{ var.NAME }} in the names of Connections and tables.

These are filled in once, as a definition is parsed, so all that reads a Step sees real names.
"""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from connections.connectors.base import traits_of
from pipelines.schema import Schema

_VARIABLE = re.compile(r"\{\{\s*var\.(\w+)\s*\}\}")
_TABLE_KEYS = ("database", "table", "tables", "shards", "exclude")


def mentioned_in(text: str) -> set[str]:
    return set(_VARIABLE.findall(text))


class Filler:
    def __init__(self, values: Mapping[str, str]) -> None:
        # A value with a brace would itself be read as a template. It is left for the Run, which takes it as text.
        self._values = {name: value.strip() for name, value in values.items() if "{" not in value}
        self.used: dict[str, str] = {}

    def fill(self, schema: type[BaseModel], content: Any) -> Any:
        if not self._values or not isinstance(content, dict):
            return content
        filled = dict(content)
        for key in content.keys() & schema.model_fields.keys():
            info = schema.model_fields[key]
            if isinstance(info.annotation, type) and issubclass(info.annotation, Schema):
                filled[key] = self.fill(info.annotation, content[key])
            elif key in _TABLE_KEYS or traits_of(info).refers_to:
                filled[key] = self._name(content[key])
        return filled

    def _name(self, written: Any) -> Any:
        if isinstance(written, list):
            return list(map(self._name, written))
        if not isinstance(written, str):
            return written
        known = {name: self._values[name] for name in mentioned_in(written) & self._values.keys()}
        self.used |= known
        # An empty name would stand for the usual Connection.
        return _VARIABLE.sub(lambda found: known.get(found[1], found[0]), written) or written
