"""Fills in templates. In SQL, each value is escaped for the place where it lands."""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from typing import Any

from jinja2 import TemplateError, Undefined

from connections.connectors.dialect import Dialect
from connections.connectors.errors import Cancelled, Problem
from connections.connectors.masking import DOTS
from connections.connectors.ssh import quoting as ssh_quoting
from pipelines.results import as_text
from pipelines.templating import sandbox

_BARE = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?|[A-Za-z0-9_]+(\.[A-Za-z0-9_]+)*")


class Secret:
    """Stands for a secret variable. A template can place it in SQL, but not look inside."""

    def __init__(self, name: str, value: str) -> None:
        self._name, self._value = name, value

    def __repr__(self) -> str:
        raise Problem(f"Variable “{self._name}” is secret, so it can only be written as it is, into SQL.")


class Renderer:
    def __init__(self, names: Mapping[str, Any], hide: Callable[[str], None] | None = None) -> None:
        """Without `hide`, which is told each secret that it fills in, secrets are shown as dots."""
        self.names, self._hide = names, hide

    def text(self, template: str, escape: Callable[[str], str] = str) -> str:
        return self._render(template, lambda value: escape(_printed(value)))

    def day(self, template: str) -> date:
        try:
            return date.fromisoformat(text := self.text(template).strip())
        except ValueError:
            raise Problem(f"“{text[:100]}” is not a date. Give one such as 2026-03-04.") from None

    def html(self, template: str) -> str:
        return self._render(template, lambda value: value if isinstance(value, str) else _printed(value), is_html=True)

    def value(self, expression: str) -> Any:
        found: list[Any] = []
        self._render(expression, lambda value: found.append(value) or "", is_expression=True)  # type: ignore[func-returns-value]
        with _explaining(expression):
            return _settled(found[0])

    def native(self, value: Any) -> Any:
        """Text that is one {{ expression }} gives that expression's own type."""
        if isinstance(value, list):
            return list(map(self.native, value))
        if isinstance(value, dict):
            return {key: self.native(item) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        return self.value(value) if re.fullmatch(r"(?s)\{\{((?!\}\}).)*\}\}", value) else self.text(value)

    def sql(self, template: str, dialect: Dialect) -> str:
        values: list[Any] = []
        # No value can hold this, so none can pass for another.
        mark = f"\ue000{secrets.token_hex(8)}"

        def hold(value: Any) -> str:
            values.append(value)
            return f"{mark}{len(values) - 1}\ue000"

        skeleton = self._render(template, hold)
        if not values:
            return skeleton

        def fill(token: str) -> str:
            def one(found: re.Match[str]) -> str:
                if len(found[1]) % 2 and token[0] in "'\"":
                    raise Problem("A backslash stands right before a {{ value }} in the SQL. Double it or remove it.")
                return found[1] + self._placed(values[int(found[2])], token, dialect)

            return re.sub(rf"(?<!\\)(\\*){mark}(\d+)\ue000", one, token)

        return "".join(map(fill, dialect.tokens(skeleton)))

    def shell(self, template: str) -> str:
        values: list[str] = []
        mark = f"\ue000{secrets.token_hex(8)}"

        def hold(value: Any) -> str:
            values.append(_printed(value))
            return f"{mark}{len(values) - 1}{mark}"

        script = ""
        for index, piece in enumerate(self._render(template, hold).split(mark)):
            script += ssh_quoting.escaped(values[int(piece)], script) if index % 2 else piece
        return script

    def _placed(self, value: Any, token: str, dialect: Dialect) -> str:
        if not isinstance(value, Secret):
            with _explaining(""):
                return _escaped(_settled(value), token, dialect)
        if not self._hide:
            return DOTS
        self._hide(value._value)
        if token[0] not in "'\"":
            raise Problem(f"Variable “{value._name}” is secret, so it must stand inside quotes in the SQL.")
        self._hide(escaped := dialect.escape_text(value._value, token[0]))
        return escaped

    def _render(
        self, source: str, on_value: Callable[[Any], Any], is_expression: bool = False, is_html: bool = False
    ) -> str:
        if not is_expression and "{" not in source:
            return source
        reset = sandbox.current.set(sandbox.Rendering(on_value))
        pieces, size = [], 0
        try:
            with _explaining(source):
                for piece in sandbox.compiled(source, is_expression, is_html).generate(self.names):
                    pieces.append(piece)
                    if (size := size + len(piece)) > sandbox.LARGEST_VALUE:
                        raise TemplateError(f"its output is over {sandbox.LARGEST_VALUE:,} characters")
        finally:
            sandbox.current.reset(reset)
        return "".join(pieces)


@contextmanager
def _explaining(source: str) -> Iterator[None]:
    """A template is a person's own code, so whatever it raises is theirs to correct."""
    try:
        yield
    except Problem, Cancelled:
        raise
    except Exception as error:
        raise Problem(f"A template failed: {str(error).removesuffix('.')}. Correct it.", source[:300]) from None


def _settled(value: Any) -> Any:
    """Lazy and undefined parts are worked out now, while their faults can still be explained."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, Secret):
        repr(value)
    if isinstance(value, list | range | Iterator | type({}.keys()) | type({}.values()) | type({}.items())):
        return list(map(_settled, value))
    return {key: _settled(item) for key, item in value.items()} if isinstance(value, dict) else value


def _printed(value: Any) -> str:
    return "" if value is None else as_text(value)


def _escaped(value: Any, token: str, dialect: Dialect) -> str:
    if (token[0] in "'\"`" or dialect.is_quoted(token)) and (value is None or isinstance(value, list | tuple | dict)):
        what = "empty (NULL)" if value is None else "a list or a row"
        raise Problem(f"A {{{{ value }}}} inside quotes in the SQL is {what}. Give it one value.")
    if token[0] == "`":
        return dialect.escape_name(as_text(value))
    if token[0] in "'\"":
        return dialect.escape_text(as_text(value), token[0])
    if dialect.is_comment(token):
        return re.sub(r"[^\w.:-]", "_", as_text(value))
    if isinstance(value, list | tuple):
        return ", ".join(_literal(element, dialect) for element in value) or "NULL"
    text = "NULL" if value is None else as_text(value)
    if not _BARE.fullmatch(text):
        raise Problem(
            f"“{text[:100]}” is neither a number nor a plain name, so it cannot stand bare in the SQL. "
            "Put quotes around its {{ }} for text, or backticks for a name."
        )
    # After a minus, another would start a comment.
    return f" {text}" if text.startswith("-") else text


def _literal(element: Any, dialect: Dialect) -> str:
    if isinstance(element, tuple) and len(element) == 1:
        element = element[0]
    if isinstance(element, str | date):
        return "'" + dialect.escape_text(as_text(element), "'") + "'"
    if isinstance(element, int | float | Decimal | None):
        return _escaped(element, " ", dialect)
    raise Problem("A list in the SQL may hold only text, numbers and dates. Pick one column of each row.")
