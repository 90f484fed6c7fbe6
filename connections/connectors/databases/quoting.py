"""Quotes and comments in each database's SQL, and a person's SQL made safe to stand in parentheses."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connections.connectors.dialect import Dialect
from connections.connectors.errors import Problem

_TEXT, _NAME = r"'(?:[^']++|'')*+'", r'"(?:[^"]++|"")*+"'
_ESCAPED = r"'(?:[^'\\]++|''|\\.)*+'"
_CONTINUED = rf"(?:[ \t]*+[\r\n]\s*+{_ESCAPED})*+"
_ALONE, _TAG = r"(?<![\w$])", r"\$(?:[^\W\d]\w*)?\$"


def _doubled(text: str, mark: str) -> str:
    if "\0" in text:
        raise Problem("A value in the SQL holds a NUL character, where the statement would be cut off. Remove it.")
    return text.replace(mark, mark * 2)


def _without_backslash(text: str, mark: str) -> str:
    if "\\" in text:
        raise Problem("A value in the SQL holds a backslash, which databases read in different ways. Remove it.")
    return _doubled(text, mark)


STANDARD = Dialect("--", _without_backslash, lambda name: _doubled(name, '"'), '""', f"{_TEXT}|{_NAME}", "['\"]")
# Vertica's too.
POSTGRESQL = replace(
    STANDARD,
    escape_text=_doubled,
    quoted=rf"{_TEXT}|{_NAME}|{_ALONE}[eE]{_ESCAPED}{_CONTINUED}|{_ALONE}(?P<tag>{_TAG}).*?(?P=tag)",
    opening=rf"""['"]|{_ALONE}(?:[eE]'|{_TAG})""",
    nests_comments=True,
)
TRANSACT = Dialect(
    "--",
    _doubled,
    lambda name: _doubled(name, "]"),
    "[]",
    rf"{_TEXT}|{_NAME}|\[(?:[^]]++|]])*+]",
    "['\"[]",
    nests_comments=True,
)


def literal(text: str) -> str:
    """For PostgreSQL and Vertica. With an E, its meaning depends on no setting."""
    return "E'" + _doubled(text, "'").replace("\\", "\\\\") + "'"


def enclosable(sql: str, dialect: Dialect) -> str:
    """One statement or condition, without comments, that cannot end the parentheses around it."""
    sql = dialect.one_statement(sql)
    depths = [depth for _, depth in _words(sql, dialect)]
    if depths and (min(depths) < 0 or depths[-1]):
        raise Problem("The parentheses of the source's SQL do not match. Correct them.")
    return sql


def split_with(query: str, dialect: Dialect) -> tuple[str, str]:
    """Its WITH clause, if any, and the rest."""
    if not re.match(r"(?i)with\b", query):
        return "", query
    selects = (start for start, depth in _words(query, dialect) if not depth and query[start] not in "()")
    start = next(selects, 0)
    return query[:start], query[start:]


def _words(sql: str, dialect: Dialect) -> Iterator[tuple[int, int]]:
    """Where each parenthesis and each SELECT is, and how many parentheses are open after it."""
    start = depth = 0
    for token in dialect.tokens(sql):
        if not dialect.is_quoted(token) and not dialect.is_comment(token):
            for word in re.finditer(r"(?i)[()]|\bselect\b", token):
                depth += {"(": 1, ")": -1}.get(word[0], 0)
                yield start + word.start(), depth
        start += len(token)
