"""Finds a delimited file's separator and header in its first lines."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from connections.connectors.errors import Problem
from connections.connectors.files.options import FileOptions, folded
from connections.connectors.files.stored import LONGEST_ROW

DELIMITERS = ",;\t|\x01"
SAMPLED_ROWS, MOST_TITLE_ROWS = 200, 20
_DATA = re.compile(r"[-+]?\d[\d.,:/ T-]*")

csv.field_size_limit(LONGEST_ROW)


@dataclass(frozen=True)
class Layout:
    delimiter: str
    # An empty one stands for a column with neither a name nor values, as a separator at each line's end makes.
    names: list[str]
    # How many lines come before the rows.
    start: int
    titles: list[str]
    # Whether spaces follow and precede its separators.
    is_padded: bool
    is_aligned: bool


class _Row(NamedTuple):
    cells: list[str]
    last_line: int

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def find_layout(path: str, head: str, options: FileOptions) -> Layout | None:
    """None if there is no row."""
    declared = set(map(folded, options.types)) if options.header else set()
    readings = {delimiter: _rows(head, delimiter) for delimiter in options.delimiter or DELIMITERS}
    fits = {delimiter: _fit(rows, declared) for delimiter, rows in readings.items()}
    delimiter, *others = sorted(fits, key=fits.__getitem__, reverse=True)
    if not (rows := readings[delimiter]):
        return None
    if others and fits[others[0]] == fits[delimiter] and fits[delimiter][-1] > 1:
        raise Problem(f"The columns of {path} could be parted by {delimiter!r} or by {others[0]!r}. Give “delimiter”.")
    width = _usual_width(rows)
    if not options.header:
        names = list(options.types) or [f"column_{n}" for n in range(1, width + 1)]
        return Layout(delimiter, names + [""] * (width - len(names)), 0, [], False, False)
    at = _header_at(rows, width, declared)
    header, titles = rows[at], [" ".join(filter(str.strip, row.cells)) for row in rows[:at]]
    if not declared & set(map(folded, header.cells)) and _is_data(header):
        raise Problem(
            f"{path}, line {header.last_line}: this should be the header, and looks like data. If the file has none, "
            "set “header: false”; otherwise name one of its columns under “types”."
        )
    names = [cell.strip().strip('"').strip() for cell in header.cells]
    for index, name in enumerate(names):
        if not name and any(cell.strip() for row in rows[at + 1 :] for cell in row.cells[index : index + 1]):
            names[index] = f"column_{index + 1}"
    is_padded = len(names) > 1 and all(cell[:1] == " " for cell in header.cells[1:] if cell)
    is_aligned = len(names) > 1 and is_padded and any(cell[-1:] == " " for cell in header.cells[:-1])
    return Layout(delimiter, names + [""] * (width - len(names)), header.last_line, titles, is_padded, is_aligned)


def _rows(head: str, delimiter: str) -> list[_Row]:
    def read(skips_spaces: bool) -> list[_Row]:
        reader = csv.reader(io.StringIO(head, newline=""), delimiter=delimiter, skipinitialspace=skips_spaces)
        rows: list[_Row] = []
        with suppress(csv.Error):
            rows.extend(islice((row for cells in reader if (row := _Row(cells, reader.line_num)).filled), SAMPLED_ROWS))
        return rows

    as_written = read(False)
    if f'{delimiter} "' not in head:
        return as_written
    # The header must keep its spaces, which tell of the padding.
    kept = {(row.last_line, len(row.cells)): row for row in as_written}
    return [kept.get((row.last_line, len(row.cells)), row) for row in read(True)]


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    # In a short file, titles may outnumber the rows.
    return max(widths, key=lambda width: (width > 1 and widths[width] > 1, widths[width], width), default=0)


def _known(row: _Row, declared: set[str]) -> int:
    return len(declared & {folded(cell.strip(' "')) for cell in row.cells})


def _fit(rows: list[_Row], declared: set[str]) -> tuple[int, float, int]:
    """How many declared names one line has, what share of the rows have the usual width, and that width."""
    known = max((_known(row, declared) for row in rows[:MOST_TITLE_ROWS]), default=0)
    if (width := _usual_width(rows)) < 2:
        return known, 0.5, width
    at = _header_at(rows, width, declared)
    # A separator parts the header too, as the commas of decimals or sentences do not.
    is_headed = len(rows[at].cells) > 1 and not _is_data(rows[at])
    share = sum(len(row.cells) == width for row in rows[at:]) / len(rows[at:])
    return known, share if is_headed or not at else share / 3, width


def _header_at(rows: list[_Row], width: int, declared: set[str]) -> int:
    top = rows[:MOST_TITLE_ROWS]
    known = [_known(row, declared) for row in top]
    if max(known) > (len(declared) > 1):
        return known.index(max(known))
    fullest = max(row.filled for row in top)

    def is_title(row: _Row) -> bool:
        is_short = row.filled < fullest and (row.filled == 1 or row.filled * 2 <= fullest)
        return is_short or (row.filled == 2 < width and len(row.cells) < width)

    return next((index for index, row in enumerate(top) if not is_title(row)), 0)


def _is_data(row: _Row) -> bool:
    """A header may hold years or months, but does not start with one."""
    numbers = [bool(_DATA.fullmatch(cell.strip())) for cell in row.cells if cell.strip()]
    return numbers[0] or (any(numbers) and not all(numbers[numbers.index(True) :]))
