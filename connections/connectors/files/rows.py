"""One piece of a file on its way to a batch: typed, filtered and masked, with its bad rows picked out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from connections.connectors import column_masks
from connections.connectors.errors import Problem
from connections.connectors.files.options import folded
from connections.connectors.files.pieces import Piece
from connections.connectors.files.spelling import Habits
from connections.connectors.files.values import typed
from connections.connectors.hive.types import hive_type
from connections.connectors.source import BadRow, find_column

LONGEST_SHOWN = 100


@dataclass(frozen=True)
class Shape:
    """What is to be made of every file's columns, by the first file's names for them."""

    types: Mapping[str, pa.DataType]
    masks: Mapping[str, str]
    habits: Habits


class Rows:
    def __init__(self, piece: Piece, shape: Shape, place: str, file_number: int) -> None:
        """`place` and a row's number say where the row is."""
        self.place, self.file_number, self.lines = place, file_number, piece.lines
        self._piece, self._shape = piece, shape
        self._prepared: dict[str, pa.Array] = {}
        self._typed: dict[str, pa.Array] = {}
        self._faults: dict[int, str] = {}
        self._is_kept: NDArray[np.bool_] = np.ones(len(self.lines), bool)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def is_flawed(self) -> bool:
        return bool(self._piece.flaws)

    def _written(self, name: str) -> pa.Array:
        if (values := self._piece.columns.get(folded(name))) is None:
            return pa.nulls(len(self), pa.string())
        if name not in self._prepared:
            try:
                self._prepared[name] = self._piece.prepare(values)
            except (pa.ArrowException, KeyError) as error:
                place = f"{self.place} {self.lines[0]:,} or later"
                raise Problem(
                    f"{place}: column “{name}” cannot be read as {values.type}. Leave it out.", error
                ) from None
        return self._prepared[name]

    def unmasked(self, name: str) -> pa.Array:
        if (name := find_column(name, self._shape.types)) not in self._typed:
            written, type = self._written(name), self._shape.types[name]
            self._typed[name], faults = typed(written, type, self._shape.habits)
            for row, why in faults.items():
                if self._is_kept[row] and row not in self._faults:
                    shown = "a value" if name in self._shape.masks else f"“{_one(written, row)[:LONGEST_SHOWN]}”"
                    why = f", {why}" if why else ". Correct the file, or the column's type"
                    self._faults[row] = f"column “{name}” holds {shown}, which is no {hive_type(type)}{why}."
        return self._typed[name]

    def column(self, name: str) -> pa.Array:
        if (mask := self._shape.masks.get(name)) == "blank":
            return pa.nulls(len(self), self._shape.types[name])
        if not mask:
            return self.unmasked(name)
        written = self._written(name)
        return column_masks.apply(mask, written if written.type == pa.binary() else written.cast(pa.string()))

    def keep(self, wanted: pa.Array) -> None:
        """What is wrong in the other rows, and is not yet known, no longer matters."""
        self._is_kept &= wanted.to_numpy(zero_copy_only=False)

    def batch(self, columns: Mapping[str, pa.Array], on_bad_row: BadRow | None) -> pa.RecordBatch:
        bad = [(int(self.lines[row]), what, row) for row, what in self._faults.items()]
        bad += [(flaw.line, flaw.what, -1 - index) for index, flaw in enumerate(self._piece.flaws)]
        for line, what, row in sorted(bad):
            if not on_bad_row:
                raise Problem(f"{self.place} {line:,}: {what} Nothing was published.")
            on_bad_row(f"{self.place} {line:,}: {what}", self._for_showing(row))
        self._is_kept[list(self._faults)] = False
        batch = pa.record_batch(dict(columns))
        return batch if self._is_kept.all() else batch.filter(self._is_kept)

    def _for_showing(self, row: int) -> dict[str, Any]:
        masks = self._shape.masks
        if row < 0:
            return {} if masks else {"text": self._piece.flaws[-1 - row].text}
        return {name: _one(self._written(name), row) for name in self._shape.types if name not in masks}


def _one(values: pa.Array, row: int) -> Any:
    value = values[row : row + 1]
    return (value if values.type == pa.binary() else value.cast(pa.string()))[0].as_py()
