"""Rows as CSV that a spreadsheet opens as data, never as formulas."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from pipelines.results import as_text

_FORMULA = re.compile(r"(?![-+]?\d+(\.\d+)?\Z)(\s*[-+=@]|[\t\r])")


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    writer = csv.writer(file)
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value is None else as_text(value)
