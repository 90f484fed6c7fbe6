"""Finds the tables that patterns such as `shop.*` and `shop_*.order_{00..63}` stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from connections.connectors.base import Readable
from connections.connectors.catalog import Table
from connections.connectors.errors import Problem
from connections.connectors.mysql.writer import LEDGER
from connections.connectors.table_names import join_table, split_table

MOST_TABLES = 10_000
_RANGE = re.compile(r"\{(\d{1,9})\.\.(\d{1,9})\}")


@dataclass(frozen=True)
class Found:
    connector: Readable
    database: str
    table: str
    estimated_rows: int | None

    @property
    def name(self) -> str:
        return join_table(self.database, self.table)


def matches(pattern: str, database: str, table: str) -> bool:
    """A pattern with no database fits a table in any."""
    return any(_fits(split_table(one, "*"), database, table) for one in _spelled_out(pattern))


def _fits(pattern: tuple[str, str], *names: str) -> bool:
    expressions = (re.escape(part).replace(r"\*", ".*").replace(r"\?", ".") for part in pattern)
    return all(
        re.fullmatch(expression, name, re.I | re.S) for expression, name in zip(expressions, names, strict=False)
    )


def _spelled_out(pattern: str) -> list[str]:
    if not (found := _RANGE.search(pattern)):
        return [pattern]
    numbers, rest = range(int(found[1]), int(found[2]) + 1), _spelled_out(pattern[found.end() :])
    if not 0 < len(numbers) * len(rest) <= MOST_TABLES:
        raise Problem(f"“{pattern}” must stand for 1 to {MOST_TABLES:,} tables. Correct its range.")
    return [f"{pattern[: found.start()]}{number:0{len(found[1])}}{end}" for number in numbers for end in rest]


def find(
    connectors: Sequence[Readable], patterns: Sequence[str], exclude: Sequence[str]
) -> tuple[list[Found], list[str]]:
    """Returns the tables, and the names that fit none. A wildcard takes no views."""
    if len(labels := sorted({connector.label for connector in connectors})) > 1:
        raise Problem(f"The shards are in {' and '.join(labels)}, and a filter is in one SQL. Give each kind its Step.")
    wanted = [split_table(one, connectors[0].default_namespace) for p in patterns for one in _spelled_out(p)]
    unmet, found = dict.fromkeys(wanted), []
    for connector in connectors:
        with connector.browse() as catalog:
            for database in catalog.databases():
                candidates = [pattern for pattern in wanted if _fits(pattern, database)]
                for entry in catalog.tables(database) if candidates else []:
                    is_plain = not entry.is_view and entry.name != LEDGER
                    fitting = [
                        p for p in candidates if (is_plain or p[1] == entry.name) and _fits(p, database, entry.name)
                    ]
                    for pattern in fitting:
                        unmet.pop(pattern, None)
                    if fitting and not any(matches(pattern, database, entry.name) for pattern in exclude):
                        found.append(Found(connector, database, entry.name, entry.estimated_rows))
    if len(found) > MOST_TABLES:
        raise Problem(f"The patterns fit {len(found):,} tables, and {MOST_TABLES:,} is the limit. Narrow them.")
    return found, [join_table(*name) for name in unmet if not any(matches(pattern, *name) for pattern in exclude)]


def suggestion(table: Table) -> dict[str, object]:
    """Only a time that the server itself sets at each change is sure to show every change."""
    if table.key and table.update_stamps:
        return {"mode": "upsert", "watermark": table.update_stamps[0], "deletes": True}
    return {"mode": "replace"}
