"""Decides the columns of a set of files from the first that has any, and holds the others to them."""

from contextlib import closing
from functools import cached_property

import numpy as np
import pyarrow as pa

from connections.connectors.casting import can_convert
from connections.connectors.errors import Problem
from connections.connectors.files import proposals, spelling
from connections.connectors.files.options import FileOptions, folded
from connections.connectors.files.pieces import Piece, Reader
from connections.connectors.hive import types
from connections.connectors.source import SourceColumn

HABIT_ROWS = 1000


class Sampled:
    """A file, and its first rows."""

    def __init__(self, path: str, reader: Reader, options: FileOptions) -> None:
        self.path, self.reader, self._options = path, reader, options

    @cached_property
    def piece(self) -> Piece:
        with closing(self.reader.pieces()) as pieces:
            return next((piece for parse in pieces if len((piece := parse()).lines)), Piece({}, np.empty(0, np.int64)))

    @cached_property
    def habits(self) -> spelling.Habits:
        if self.reader.types:
            return spelling.Habits(self._options.decimal_mark or ".", self._options.date_order)
        columns = (proposals.distinct(values[:HABIT_ROWS]) for values in self.piece.columns.values())
        seen = spelling.habits_in(columns, self.reader.delimiter)
        return spelling.Habits(
            self._options.decimal_mark or seen.decimal_mark, self._options.date_order or seen.date_order
        )

    def column(self, name: str, wanted: pa.DataType | None) -> SourceColumn:
        if own := self.reader.types.get(folded(name)):
            if wanted and wanted != pa.string() and not can_convert(own[1], wanted):
                type = types.hive_type(wanted)
                raise Problem(f"Column “{name}” of {self.path} is {own[0]}, which cannot be {type}. Correct “types”.")
            remark = "Arrives in UTC." * ("tz=" in own[0] and pa.types.is_timestamp(own[1]))
            return SourceColumn(name, own[0], own[1] if own[1] == pa.binary() else wanted or own[1], remark=remark)
        if wanted:
            return column_of(name, wanted)
        values = self.piece.columns.get(folded(name)) or pa.nulls(0, pa.string())
        type, remark = proposals.propose(values, self.habits, may_be_number=folded(name) not in self.piece.texts)
        return column_of(name, type, remark)


def column_of(name: str, type: pa.DataType, remark: str = "") -> SourceColumn:
    return SourceColumn(name, types.hive_type(type), type, remark=remark)


def check_header(path: str, reader: Reader, needed: list[str], known: list[str] | None, source: str) -> None:
    """`source` says where the names come from. With `known`, the file may have no others."""
    names = {folded(name): name for name in reader.names or []}
    missing = [] if reader.is_sparse else [name for name in needed if folded(name) not in names]
    extra = [] if known is None else [names[key] for key in names.keys() - set(map(folded, known))]
    if missing or extra:
        faults = [
            f"{verb} “{'”, “'.join(sorted(some)[:10])}”" for verb, some in (("lacks", missing), ("has", extra)) if some
        ]
        raise Problem(
            f"The header of {path} {' and '.join(faults)}, unlike {source}. Nothing was published. Correct the file, "
            "or the Step's “types”, “columns” or pattern."
        )
