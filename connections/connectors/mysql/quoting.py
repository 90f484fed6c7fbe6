"""Names in MySQL's SQL."""

import re

from connections.connectors.dialect import Dialect
from connections.connectors.errors import Problem

_PART = r"`(?:[^`]|``)+`"
_TABLE = re.compile(rf"(?:({_PART}|[^.`]+)\s*\.\s*)?({_PART}|[^`].*)", re.DOTALL)


def _escape_name(name: str) -> str:
    return name.replace("`", "``")


def _escape_text(text: str, quote_mark: str) -> str:
    # A doubled quote stays inside the text under every sql_mode; a backslash before it would not.
    return text.replace("\\", "\\\\").replace(quote_mark, quote_mark * 2)


SQL = Dialect(r"--(?=\s|\Z)|#", _escape_text, _escape_name)


def quote(*names: str) -> str:
    return ".".join(map(SQL.quote, names))


def join_table(database: str, table: str) -> str:
    """The name as a person would write it: backticks only where `split_table` needs them."""
    return ".".join(quote(name) if re.search(r"[.`]|^\s|\s$", name) else name for name in (database, table))


def split_table(text: str, default_database: str) -> tuple[str, str]:
    match = _TABLE.fullmatch(text.strip())
    if not match:
        raise Problem(f"“{text}” is not a table name. Write database.table, with backticks around odd names.")
    database, table = (_unquote(part or "") for part in match.groups())
    if not (database or default_database):
        raise Problem(f"“{text}” names no database, and the Connection has no default. Write database.{text}.")
    return database or default_database, table


def _unquote(part: str) -> str:
    return part[1:-1].replace("``", "`") if part.startswith("`") else part.strip()
