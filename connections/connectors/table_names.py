"""A source's table as a Step names it: its database or schema, a dot, and its own name."""

import re

from connections.connectors.errors import Problem

_PART = r'`(?:[^`]|``)+`|"(?:[^"]|"")+"|\[(?:[^]]|]])+]'
_TABLE = re.compile(rf"(?:({_PART}|[^.`\"[][^.`]*)\s*\.\s*)?({_PART}|[^`].*)", re.DOTALL)


def join_table(database: str, table: str) -> str:
    """The name as a person would write it: backticks only where `split_table` needs them."""
    return ".".join(
        f"`{name.replace('`', '``')}`" if re.search(r'[.`]|^[\s"[]|\s$', name) else name for name in (database, table)
    )


def split_table(text: str, default_database: str) -> tuple[str, str]:
    """Each part may stand in backticks, double quotes or square brackets, whatever the source."""
    match = _TABLE.fullmatch(text.strip())
    if not match:
        raise Problem(f"“{text}” is not a table name. Write database.table, with backticks around odd names.")
    database, table = (_unquote(part or "") for part in match.groups())
    if not (database or default_database):
        raise Problem(f"“{text}” names no database, and the Connection has no default. Write database.{text}.")
    return database or default_database, table


def _unquote(part: str) -> str:
    return part[1:-1].replace(part[-1] * 2, part[-1]) if re.fullmatch(_PART, part) else part.strip()
