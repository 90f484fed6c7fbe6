"""Has MySQL and Hive each count and fingerprint their own rows, and narrows a difference down to columns and keys."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from connections.connectors.catalog import Column
from connections.connectors.hive import fingerprints, hql, types
from connections.connectors.hive.quoting import literal, quote
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from connections.connectors.source import Source, SourceColumn

ROWS_PER_BUCKET, MOST_BUCKETS = 200, 65_536
OPENED_BUCKETS, MOST_OPENED_ROWS = 10, 200_000
MOST_EXAMPLES = 20


@dataclass(frozen=True)
class Pair:
    source: SourceColumn
    hive: Column
    # What stands for NULL in Hive, for a partition key.
    stand_in: str = ""


@dataclass
class Comparison:
    mysql_rows: int
    hive_rows: int
    is_same: bool
    columns: list[str] = field(default_factory=list)
    # Each a key, and what is wrong with its row.
    examples: list[tuple[str, str]] = field(default_factory=list)


def text_in_hive(column: Column, source: SourceColumn, stand_in: str = "") -> str:
    value = quote(column.name)
    if stand_in:
        value = f"IF(CAST({value} AS STRING) = {literal(stand_in)}, NULL, {value})"
    if source.was_float:
        return fingerprints.as_text(f"CAST({value} AS {source.was_float})", "double")
    return fingerprints.as_text(value, column.type)


@dataclass
class _Side:
    """The same questions go to both, in SQL that both speak."""

    ask: Callable[[list[str], list[str], str], list[Any]]
    texts: list[str]
    as_string: str
    key: list[int]

    def __post_init__(self) -> None:
        self.columns = [fingerprints.of(text) for text in self.texts]
        self.row = self._joined(self.columns)

    def _joined(self, numbers: list[str]) -> str:
        return f"CRC32(CONCAT_WS(',', {', '.join(f'CAST({number} AS {self.as_string})' for number in numbers)}))"

    def bucket(self, buckets: int) -> str:
        return f"{self._joined([self.columns[index] for index in self.key])} % {buckets}"

    def totals(self) -> list[int]:
        found = self.ask(["COUNT(*)", *(f"SUM({value})" for value in (self.row, *self.columns))], [], "")
        return [sum(int(value or 0) for value in values) for values in zip(*found, strict=True)]

    def buckets(self, buckets: int) -> dict[int, tuple[int, int]]:
        found: dict[int, tuple[int, int]] = {}
        bucket = self.bucket(buckets)
        for number, rows, total in self.ask([bucket, "COUNT(*)", f"SUM({self.row})"], [], f"GROUP BY {bucket}"):
            before = found.get(int(number), (0, 0))
            found[int(number)] = (before[0] + rows, before[1] + int(total))
        return found

    def rows(self, buckets: int, opened: list[int]) -> dict[tuple[str, ...], list[tuple[int, ...]]]:
        shown = [f"HEX(CAST({self.texts[index]} AS BINARY))" for index in self.key]
        found: dict[tuple[str, ...], list[tuple[int, ...]]] = {}
        for row in self.ask(
            [*shown, *self.columns], [f"{self.bucket(buckets)} IN ({', '.join(map(str, opened))})"], ""
        ):
            found.setdefault(tuple(map(_readable, row[: len(shown)])), []).append(tuple(map(int, row[len(shown) :])))
        return found


def _readable(digits: str | None) -> str:
    if digits is None:
        return "NULL"
    text = bytes.fromhex(digits).decode(errors="replace")
    return text if text.isprintable() and "\ufffd" not in text else f"0x{digits.lower()}"


def compare(
    sources: Sequence[Callable[[], AbstractContextManager[Source]]],
    pairs: list[Pair],
    key: list[str],
    relation: str,
    conditions: list[str],
    session: Session,
    monitor: Monitor,
) -> Comparison:
    """The sources together stand against Hive's relation. `key` holds names in Hive."""

    def ask_mysql(what: list[str], where: list[str], tail: str) -> list[Any]:
        found = []
        for open_source in sources:
            with open_source() as source:
                # Each shard has its own value in the shard column.
                own = [source.as_text(p.source.name, types.arrow_type(p.hive.type) or p.source.type) for p in pairs]
                items, filters = ([sql.format(*own) for sql in part] for part in (what, where))
                found += source.ask(items, monitor, filters, tail and "GROUP BY 1")
        return found

    def ask_hive(what: list[str], where: list[str], tail: str) -> list[Any]:
        return session.execute(
            f"SELECT {', '.join(what)} FROM {relation}{hql.where([*conditions, *where])} {tail}", monitor
        )

    names, marks = [pair.hive.name for pair in pairs], [f"{{{index}}}" for index in range(len(pairs))]
    positions = [names.index(name) for name in key]
    ours = _Side(ask_mysql, marks, "CHAR", positions)
    theirs = _Side(ask_hive, [text_in_hive(p.hive, p.source, p.stand_in) for p in pairs], "STRING", positions)
    here, there = ours.totals(), theirs.totals()
    found = Comparison(here[0], there[0], here == there)
    if here[0] == there[0]:
        found.columns = [name for name, a, b in zip(names, here[2:], there[2:], strict=True) if a != b]
    if not found.is_same and key:
        _find_examples(found, ours, theirs, names)
    return found


def _find_examples(found: Comparison, ours: _Side, theirs: _Side, names: list[str]) -> None:
    buckets = min(max(found.mysql_rows, found.hive_rows) // ROWS_PER_BUCKET + 1, MOST_BUCKETS)
    here, there = ours.buckets(buckets), theirs.buckets(buckets)
    sizes = {n: max(here.get(n, (0,))[0], there.get(n, (0,))[0]) for n in here | there if here.get(n) != there.get(n)}
    opened = [n for n in sorted(sizes, key=sizes.__getitem__)[:OPENED_BUCKETS] if sizes[n] <= MOST_OPENED_ROWS]
    if not opened:
        return
    mysql, hive = ours.rows(buckets, opened), theirs.rows(buckets, opened)
    for key in sorted(mysql | hive, key=lambda key: [(len(part), part) for part in key]):
        a, b = sorted(mysql.get(key, [])), sorted(hive.get(key, []))
        if a == b:
            continue
        what = "is missing in Hive" if not b else "is only in Hive" if not a else ""
        if not what and len(a) != len(b):
            what = f"is {len(a)} time(s) in MySQL and {len(b)} in Hive"
        elif not what:
            differing = [name for i, name in enumerate(names) if sorted(r[i] for r in a) != sorted(r[i] for r in b)]
            found.columns += [name for name in differing if name not in found.columns]
            what = f"differs in {', '.join(differing)}"
        if len(found.examples) < MOST_EXAMPLES:
            found.examples.append(
                (", ".join(f"{names[i]} = {part}" for i, part in zip(ours.key, key, strict=True)), what)
            )
