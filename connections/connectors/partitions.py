"""A Hive table's partitions, and choosing among them in the same way whichever server listed them."""

import re
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from urllib.parse import unquote

from connections.connectors.catalog import Column
from connections.connectors.dialect import Dialect
from connections.connectors.errors import Problem

FILTER_SECONDS = 10
NULL_VALUE = "__HIVE_DEFAULT_PARTITION__"
FILTER = Dialect("--", lambda text, mark: text.replace(mark, mark * 2), lambda name: name.replace("`", "``"))
Partition = dict[str, str]


def parse_name(name: str) -> Partition:
    pairs = (part.partition("=") for part in name.split("/") if part)
    return {unquote(key).strip().lower(): unquote(value) for key, _, value in pairs}


def name_of(partition: Partition) -> str:
    return "/".join(f"{key}={value}" for key, value in partition.items())


def day_of(value: str) -> date | None:
    try:
        return datetime.fromisoformat(value).date()
    except ValueError:
        return None


@dataclass(frozen=True)
class Partitions:
    table: str
    keys: list[Column]
    all: list[Partition]

    def check_keys(self, wanted: Iterable[str]) -> None:
        keys = [key.name for key in self.keys]
        if not keys:
            raise Problem(f"{self.table} is not partitioned. Name a table that is.")
        if unknown := [key for key in wanted if key not in keys]:
            raise Problem(f"{self.table} has no partition key “{unknown[0]}”. Its keys are {', '.join(keys)}.")

    def having(self, values: Partition) -> list[Partition]:
        self.check_keys(values)
        return [partition for partition in self.all if values.items() <= partition.items()]

    def matching(self, condition: str) -> list[Partition]:
        """SQLite evaluates the condition, since each kind of server has other filters, or none."""
        self.check_keys([])
        names = ", ".join(key.name for key in self.keys)
        code = " ".join(token for token in FILTER.tokens(condition) if token[0] not in "'\"")
        if not any(re.search(rf"(?i)\b{re.escape(key.name)}\b", code) for key in self.keys):
            raise Problem(f"The filter names no partition key of {self.table}. Compare {names} with values.")
        deadline = time.monotonic() + FILTER_SECONDS
        affinities = {FILTER.quote(key.name): _affinity(key, condition) for key in self.keys}
        columns = ", ".join(f"{name} {affinity}" for name, affinity in affinities.items())
        rows = ([partition[key.name] for key in self.keys] for partition in self.all)
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(f"PRAGMA case_sensitive_like = ON; CREATE TABLE p ({columns})")
            database.executemany(f"INSERT INTO p VALUES ({', '.join('?' * len(self.keys))})", rows)
            for name, affinity in affinities.items():
                # To Hive these are NULL. SQLite would take any text for greater than any number.
                is_null = f"TYPEOF({name}) = 'text'" if affinity == "NUMERIC" else f"{name} = '{NULL_VALUE}'"
                database.execute(f"UPDATE p SET {name} = NULL WHERE {is_null}")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1_000_000)
            database.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
            try:
                found = database.execute(f"SELECT rowid FROM p WHERE ({condition}\n)").fetchall()
            except sqlite3.Error as error:
                raise Problem(f"The filter is not valid. Compare the keys ({names}) with values.", error) from None
        return [self.all[row - 1] for (row,) in found]


def _affinity(key: Column, condition: str) -> str:
    """As in Hive, a text key that is compared with a number is read as one."""
    name, sign = rf"`?\b{re.escape(key.name)}\b`?", r"\s*(?:[<>=!]+|(?:not\s+)?(?:between|in\s*\())\s*"
    is_numeric = re.search(rf"(?i){name}{sign}-?\d|(?<!['\"\w-])\d+{sign}{name}", condition)
    return "NUMERIC" if is_numeric or re.search("int|decimal|float|double", key.type) else "TEXT"
