"""Counts and fingerprints a source's rows and Hive's, and narrows a difference down to columns and keys."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from connections.connectors.catalog import Column
from connections.connectors.hive import fingerprints, hql, types
from connections.connectors.hive.quoting import literal, quote
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from connections.connectors.source import SourceColumn, Summing
from pipelines.transfer.compared_sides import AskedSide, Opener, Side, StreamedSide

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
    # The kind of Connection at the other end from Hive.
    source: str
    source_rows: int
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


def compare(
    sources: Sequence[Opener],
    label: str,
    pairs: list[Pair],
    key: list[str],
    relation: str,
    conditions: list[str],
    session: Session,
    monitor: Monitor,
) -> Comparison:
    """The sources together stand against Hive's relation. `key` holds names in Hive."""

    def ask_sources(what: list[str], where: list[str], tail: str) -> list[Any]:
        found = []
        for open_source in sources:
            with open_source() as source:
                assert isinstance(source, Summing)
                # Each shard has its own value in the shard column.
                own = [source.as_text(column.name, type) for column, type in arrivals]
                items, filters = ([sql.format(*own) for sql in part] for part in (what, where))
                found += source.ask(items, monitor, filters, tail and "GROUP BY 1")
        return found

    def ask_hive(what: list[str], where: list[str], tail: str) -> list[Any]:
        return session.execute(
            f"SELECT {', '.join(what)} FROM {relation}{hql.where([*conditions, *where])} {tail}", monitor
        )

    names, marks = [pair.hive.name for pair in pairs], [f"{{{index}}}" for index in range(len(pairs))]
    positions = [names.index(name) for name in key]
    arrivals = [(pair.source, types.arrow_type(pair.hive.type) or pair.source.type) for pair in pairs]
    with sources[0]() as first:
        ours: Side = (
            AskedSide(ask_sources, marks, "CHAR", positions)
            if isinstance(first, Summing)
            else StreamedSide(sources, arrivals, positions, monitor)
        )
    theirs = AskedSide(ask_hive, [text_in_hive(p.hive, p.source, p.stand_in) for p in pairs], "STRING", positions)
    here, there = ours.totals(), theirs.totals()
    found = Comparison(label, here[0], there[0], here == there)
    if here[0] == there[0]:
        found.columns = [name for name, a, b in zip(names, here[2:], there[2:], strict=True) if a != b]
    if not found.is_same and key:
        _find_examples(found, ours, theirs, names)
    return found


def _find_examples(found: Comparison, ours: Side, theirs: Side, names: list[str]) -> None:
    buckets = min(max(found.source_rows, found.hive_rows) // ROWS_PER_BUCKET + 1, MOST_BUCKETS)
    here, there = ours.buckets(buckets), theirs.buckets(buckets)
    sizes = {n: max(here.get(n, (0,))[0], there.get(n, (0,))[0]) for n in here | there if here.get(n) != there.get(n)}
    opened = [n for n in sorted(sizes, key=sizes.__getitem__)[:OPENED_BUCKETS] if sizes[n] <= MOST_OPENED_ROWS]
    if not opened:
        return
    source, hive = ours.rows(buckets, opened), theirs.rows(buckets, opened)
    for key in sorted(source | hive, key=lambda key: [(len(part), part) for part in key]):
        a, b = sorted(source.get(key, [])), sorted(hive.get(key, []))
        if a == b:
            continue
        what = "is missing in Hive" if not b else "is only in Hive" if not a else ""
        if not what and len(a) != len(b):
            what = f"is {len(a)} time(s) in {found.source} and {len(b)} in Hive"
        elif not what:
            differing = [name for i, name in enumerate(names) if sorted(r[i] for r in a) != sorted(r[i] for r in b)]
            found.columns += [name for name in differing if name not in found.columns]
            what = f"differs in {', '.join(differing)}"
        if len(found.examples) < MOST_EXAMPLES:
            found.examples.append(
                (", ".join(f"{names[i]} = {part}" for i, part in zip(ours.key, key, strict=True)), what)
            )
