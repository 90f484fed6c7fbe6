"""A Connection found in another tool's settings, with all that did not carry over."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from connections.connectors.base import Connector
from connections.connectors.errors import Problem
from connections.connectors.registry import understand
from connections.connectors.uris import Uri
from connections.validation import describe_faults

NO_SUCH_SETTING = "HiveHub has no such setting."
NOT_WITH_THIS_LOGIN = "This kind of login does not use it."


@dataclass
class Found:
    """Only `settings` may hold a secret. The other fields name settings, and never repeat their values."""

    name: str
    connector: type[Connector] | None = None
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    # Each setting that did not carry over, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Why it could not be read at all.
    refusal: str = ""
    # The settings to ask a person for, beside those that are required.
    asks: list[str] = field(default_factory=list)
    # The name is only a suggestion, since the other tool has no names.
    is_unnamed: bool = False

    def __post_init__(self) -> None:
        if (name := re.sub(r"^[.-]|[^A-Za-z0-9_.-]", "_", self.name.strip())[:100] or "_") != self.name.strip():
            self.notes.append(f"It was “{self.name[:250]}”, which cannot be a name here.")
        self.name = name

    @property
    def unused_options(self) -> list[str]:
        return sorted(self.left_out)

    @property
    def linked_names(self) -> list[str]:
        links = self.connector.links() if self.connector else {}
        return [self.settings[setting] for setting in links if setting in self.settings]

    @property
    def missing(self) -> list[str]:
        """The settings that HiveHub needs and the other tool did not hold."""
        fields = self.connector.model_fields if self.connector else {}
        return [name for name, info in fields.items() if info.is_required() and name not in self.settings]

    @property
    def problem(self) -> str:
        """Why it cannot be used as it stands, if it cannot."""
        if self.refusal or not self.connector:
            return self.refusal
        try:
            self.connector(**self.settings)
        except ValidationError as error:
            return describe_faults(error)
        return ""

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One that cannot be read does not stop the others."""
        try:
            yield
        except Problem as problem:
            self.refusal = problem.message

    def leave(self, uri: Uri, why: str, *spellings: str) -> str:
        """Takes options out of the URI, and reports those that were there."""
        values = {spelling: value for spelling in spellings if (value := uri.take(spelling))}
        self.left_out |= dict.fromkeys(values, why)
        return next(iter(values.values()), "")

    def fill(self, uri: Uri, prefer: str = "") -> None:
        password = uri.password or uri.get("password")
        parsed = understand(uri, prefer)
        self.connector = parsed.connector
        self.settings = {k: v for k, v in parsed.settings.items() if parsed.connector.applies(k, parsed.settings)}
        self.left_out |= dict.fromkeys(parsed.unused_options, NO_SUCH_SETTING)
        self.left_out |= {name: NOT_WITH_THIS_LOGIN for name in parsed.settings if name not in self.settings}
        if password and password not in self.settings.values():
            self.left_out["password"] = NOT_WITH_THIS_LOGIN
