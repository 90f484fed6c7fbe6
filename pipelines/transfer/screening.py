"""Gives rows the target's names and types, and stops or sets aside those that it could not hold."""

import json
import threading
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.casting import convert
from connections.connectors.errors import Problem
from connections.connectors.files.options import LINE, PLACE
from connections.connectors.hive import types
from connections.connectors.source import EXTRA
from pipelines import results
from pipelines.transfer import hive2, partitioning
from pipelines.transfer.formats import Fault, FormatCheck
from pipelines.transfer.plan import Mapping, Plan

MOST_REJECTED_BYTES = 8 << 20


class Rejects:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.rows: list[tuple[str, str]] = []
        self._size = 0
        self._lock = threading.Lock()

    def add(self, reason: str, row: dict[str, Any]) -> None:
        values = {name: results.as_json(value) for name, value in row.items() if not name.startswith(EXTRA)}
        self.keep(reason, json.dumps(values, ensure_ascii=False))

    def keep(self, reason: str, text: str) -> None:
        with self._lock:
            self.rows.append((reason, text))
            self._size += len(text)
        if len(self.rows) > self.limit or self._size > MOST_REJECTED_BYTES:
            most = (
                f"{self.limit:,} row(s)" if len(self.rows) > self.limit else f"{MOST_REJECTED_BYTES >> 20} MB of rows"
            )
            raise Problem(
                f"More than {most} could not be copied, so none were. Correct them, or raise “max_rejects”.",
                "\n".join(f"{reason}: {row[:300]}" for reason, row in self.rows[:3]),
            )


class Screen:
    def __init__(self, plan: Plan, format: FormatCheck, rejects: Rejects) -> None:
        self._plan, self._format, self._rejects = plan, format, rejects
        self._names = [mapping.target.name for mapping in plan.mappings]
        self._originals = {m.target.name: m.source.name for m in plan.mappings}
        self._originals |= {key.column.name: self._originals[key.source] for key in plan.dynamic}

    def __call__(self, read: pa.RecordBatch) -> pa.RecordBatch:
        """The plan's columns come first, then the extras."""
        count, faults = len(self._names), []
        columns = dict(zip(self._names, read.columns, strict=False))
        for mapping in self._plan.converted:
            columns[mapping.target.name], found = conform(mapping, columns[mapping.target.name])
            faults += found
        columns |= {key.column.name: key.derive(columns[key.source]) for key in self._plan.dynamic if key.unit}
        faults += self._partition_faults(columns)
        if self._plan.request.mode == "upsert":
            remedy = "An upsert finds rows by their key, so choose one that is never NULL."
            faults += [Fault(name, columns[name].is_null(), "NULL", remedy) for name in self._plan.key]
        if self._plan.request.version.major < 3:
            faults += hive2.faults(self._plan, columns)
        if not self._plan.moves:
            faults += self._format.faults(columns)
        columns |= {name: read[name] for name in read.schema.names[count:]}
        return self._without(faults, pa.record_batch(columns), read)

    def _partition_faults(self, columns: dict[str, pa.Array]) -> Iterator[Fault]:
        stand_in = self._plan.request.null_partition
        for key in self._plan.dynamic:
            name = key.column.name
            if stand_in:
                columns[name] = columns[name].fill_null(pa.scalar(stand_in).cast(columns[name].type))
            values = columns[name]
            yield Fault(name, values.is_null(), "NULL, which names no partition", "Give “null_partition” a stand-in.")
            if values.type == pa.string() and not key.unit:
                odd = pa.array(filter(_is_odd, values.unique().drop_null().to_pylist()), pa.string())
                what, remedy = "“{}”, which Hive cannot keep as a partition value", f"Use {partitioning.VALUE_RULE}."
                yield Fault(name, pc.is_in(values, odd), what, remedy)

    def _without(self, faults: list[Fault], rows: pa.RecordBatch, read: pa.RecordBatch) -> pa.RecordBatch:
        for fault in faults:
            if not fault.rows.true_count:
                continue
            original = self._originals[fault.column]
            for row in read.filter(fault.rows).slice(0, self._rejects.limit + 1).to_pylist():
                reason = f"Column “{fault.column}” holds {fault.what.format(str(row[original])[:300])}"
                if LINE in row:
                    reason = f"{read.schema.metadata[PLACE].decode()} {row[LINE]:,}: c{reason[1:]}"
                if not self._rejects.limit:
                    key = ", ".join(f"{name} = {row[name]}" for name in self._plan.source_key)
                    raise Problem(f"{reason}{key and ', in the row with '}{key}. Nothing was published. {fault.remedy}")
                self._rejects.add(reason, row)
            good = pc.invert(fault.rows.fill_null(False))
            others = [other._replace(rows=other.rows.filter(good)) for other in faults]
            return self._without(others, rows.filter(good), read.filter(good))
        return rows


def conform(mapping: Mapping, values: pa.Array) -> tuple[pa.Array, list[Fault]]:
    name, type = mapping.target.name, mapping.target.type
    if not mapping.is_cast:
        return values.cast(types.arrow_type(type)), []
    values, changed = convert(values, types.arrow_type(type))
    if limit := types.longest_text(type):
        changed = pc.greater(pc.utf8_length(values), limit)
    return values, [Fault(name, changed, f"“{{}}”, which {type} cannot hold", "Correct the row, or the “cast”.")]


@lru_cache(maxsize=partitioning.MOST_PARTITIONS)
def _is_odd(value: str) -> bool:
    return not partitioning.VALUE.fullmatch(value)
