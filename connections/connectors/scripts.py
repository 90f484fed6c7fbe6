"""Running a person's script: one session, statement by statement, stopping at the first that fails."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from connections.connectors.catalog import Result
from connections.connectors.errors import Problem

QUERY = re.compile(r"(?i)[\s(]*(select|show|desc|describe|explain|values|table)\b|\s*with\b(?!.*\binsert\b)", re.S)


@dataclass(frozen=True)
class ScriptOptions:
    database: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    yarn_queue: str = ""
    job_name: str = ""
    proxy_user: str = ""

    def refuse_hives(self, server: str) -> None:
        if self != ScriptOptions(self.database):
            raise Problem(
                f"Settings, variables, YARN queue, job name and proxy user are Hive's. Remove them for {server}."
            )


@dataclass(frozen=True)
class Limit:
    rows: int
    bytes: int


def gather(result: Result, limit: Limit) -> Result:
    """The rows that fit the limit. The rest are left unread."""
    rows: list[Sequence[Any]] = []
    size = 0
    for row in result.rows:
        size += sum(len(cell) if isinstance(cell, str | bytes) else 8 for cell in row)
        if len(rows) == limit.rows or size > limit.bytes:
            return Result(result.columns, rows, is_cut=True)
        rows.append(row)
    return Result(result.columns, rows)


def run_each(statements: list[str], run: Callable[[str, bool], AbstractContextManager[Result]], limit: Limit) -> Result:
    """Returns the last query's result. `run` is also told whether the statement is the last."""
    if not statements:
        raise Problem("The script holds no statement. Write one.")
    last = Result([], [])
    for number, statement in enumerate(statements, 1):
        try:
            with run(statement, number == len(statements)) as result:
                kept = gather(result, limit)
        except Problem as problem:
            if len(statements) > 1:
                where = f"Statement {number} of {len(statements)} failed: {statement.splitlines()[0][:100]}"
                problem.detail = f"{where}\n{problem.detail}".strip()
            raise
        # Hive gives an INSERT columns too.
        if kept.rows or QUERY.match(statement):
            last = kept
    return last
