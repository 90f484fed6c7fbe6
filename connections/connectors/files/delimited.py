"""CSV and its kin. Arrow parses a block whose quotes are in order; Python's reader takes any other."""

import csv
import io
import re
from collections.abc import Generator
from contextlib import closing, suppress
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from connections.connectors.files.layout import find_layout
from connections.connectors.files.options import FileOptions, folded
from connections.connectors.files.pieces import Flaw, Parsing, Piece, check_names
from connections.connectors.files.stored import Block, StoredFile, count_lines, line_ends

HEAD_BYTES, FEWEST_HEAD_LINES = 256 << 10, 5
_QUOTE = ord('"')
# DOS ends a file with Ctrl-Z.
_BLANK = " \t\x1a"


class DelimitedReader:
    unit = "line"
    is_sparse = False

    def __init__(self, file: StoredFile, options: FileOptions) -> None:
        self._file, self._null_text = file, options.null_text
        self.types: dict[str, tuple[str, Any]] = {}
        self.names, self.delimiter, self.remark = None, "", ""
        if not (layout := find_layout(file.path, self._head(), options)):
            return
        self._layout, self.delimiter = layout, layout.delimiter
        self.names = list(filter(None, layout.names))
        check_names(file.path, self.names)
        if layout.titles:
            self.remark = f"Left out what stands above the header of {file.path}: {' / '.join(layout.titles)[:200]}"
        self._is_edge = np.zeros(256, bool)
        self._is_edge[list(f'{layout.delimiter}\r\n"'.encode())] = True
        edge = rf"{re.escape(layout.delimiter)}\r\n" + " " * layout.is_padded
        field = rf'(?<![^{edge}])"(?:[^"]++|"")*+"|(?<=[^{edge}])"|[^"\r\n]++'
        self._rows = re.compile(rf"(?:(?:{field})*+(?:\n|\r(?!\Z)))*+".encode())

    def _head(self) -> str:
        with closing(self._file.blocks(lambda content: max(map(content.rfind, b"\r\n")) + 1)) as blocks:
            head = next((block.content for block in blocks), b"")
        ends = line_ends(head)
        # Some whole lines, however long they are.
        kept = max(int(ends.searchsorted(HEAD_BYTES)), FEWEST_HEAD_LINES)
        text = self._file.text_of(Block(head[: ends[kept - 1] + 1] if len(ends) > kept else head, 1))
        if "\0" in text.partition("\n")[0]:
            raise self._file.fault(1, "this is not text. Check “format”, or give its “encoding”, such as utf-16.")
        return text

    def pieces(self) -> Generator[Parsing]:
        with closing(self._file.blocks(self._whole_rows)) as blocks:
            for block in blocks:
                if (above := self._layout.start + 1 - block.first_line) > 0:
                    ends = [*line_ends(block.content)[:above], len(block.content)][:above]
                    block = Block(block.content[ends[-1] + 1 :], block.first_line + len(ends))
                if block.content:
                    yield partial(self._parse, block)

    def _regular_quotes(self, content: bytes) -> NDArray[np.intp] | None:
        """Where they are, if each opens a field, closes one or is doubled. Arrow would silently misread others."""
        data = np.frombuffer(content, np.uint8)
        quotes = np.flatnonzero(data == _QUOTE) if b'"' in content else np.empty(0, np.intp)
        # At either end of the content, the quote itself is looked at.
        neighbours = data.take(quotes[0::2] - 1, mode="clip"), data.take(quotes[1::2] + 1, mode="clip")
        return quotes if all(self._is_edge[some].all() for some in neighbours) else None

    def _whole_rows(self, content: bytes) -> int:
        if (quotes := self._regular_quotes(content)) is None:
            rows = self._rows.match(content)
            return rows.end() if rows else 0
        end = len(content)
        # A last CR may be half of a CRLF.
        while (end := max(content.rfind(b"\n", 0, end), content.rfind(b"\r", 0, min(end, len(content) - 1)))) >= 0:
            if not (before := int(quotes.searchsorted(end))) % 2:
                break
            end = int(quotes[before - 1])
        return end + 1

    def _parse(self, block: Block) -> Piece:
        quotes, flaws = None if self._layout.is_padded else self._regular_quotes(block.content), list[Flaw]()
        parsed = None
        if quotes is not None and not len(quotes) % 2:
            with suppress(pa.ArrowInvalid):
                parsed = self._by_arrow(block, quotes)
        columns, lines = parsed or self._by_python(block, flaws)
        is_empty = _are_empty(columns)
        for name, values in zip(self._layout.names, columns, strict=True):
            if not name and values.null_count < len(values):
                is_stray = ~_are_empty([values]) & ~is_empty
                flaws += [Flaw(int(line), self._too_wide(len(columns))) for line in lines[is_stray]]
                is_empty |= is_stray
        if is_empty.any():
            columns, lines = [values.filter(~is_empty) for values in columns], lines[~is_empty]
        if self._null_text:
            columns = [pc.if_else(pc.equal(values, self._null_text), None, values) for values in columns]
        return Piece({folded(n): c for n, c in zip(self._layout.names, columns, strict=True) if n}, lines, flaws)

    def _by_arrow(self, block: Block, quotes: NDArray[np.intp]) -> tuple[list[pa.Array], NDArray[np.int64]]:
        names = list(map(str, range(len(self._layout.names))))
        table = pyarrow.csv.read_csv(
            # Arrow would take U+FEFF at the start for a byte-order mark.
            pa.BufferReader(b"\n" + block.content if block.content[:1] == b"\xef" else block.content),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block.content) + 2, column_names=names),
            pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        columns = [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
        return columns, block.first_line + _row_lines(block.content, quotes, len(table))

    def _by_python(self, block: Block, flaws: list[Flaw]) -> tuple[list[pa.Array], NDArray[np.int64]]:
        layout, written = self._layout, list(io.StringIO(self._file.text_of(block), newline=""))
        padded_end = re.compile(rf'(?<=") +(?={re.escape(layout.delimiter)}|\r?$)')
        source = [padded_end.sub("", line) for line in written] if layout.is_aligned else written
        style: dict[str, Any] = {"skipinitialspace": layout.is_padded, "quoting": csv.QUOTE_NOTNULL, "strict": True}
        reader = csv.reader(source, delimiter=layout.delimiter, **style)
        rows, lines, width = [], [], len(layout.names)
        least = max(index for index, name in enumerate(layout.names, 1) if name)
        while (start := reader.line_num) < len(written):
            try:
                cells: list[Any] = next(reader)
                if len(cells) != width and not any(cell.strip(_BLANK) for cell in cells if cell):
                    continue
                what = self._too_wide(len(cells)) if len(cells) < least or any(cells[width:]) else ""
            except csv.Error:
                what = 'a quote is not closed, or stands undoubled inside quotes. Write it as "".'
            if what:
                flaws.append(Flaw(block.first_line + start, what, "".join(written[start : reader.line_num]).rstrip()))
            else:
                rows.append(cells if len(cells) == width else list(chain(cells, [None] * width))[:width])
                lines.append(block.first_line + start)
        columns = [pa.array(values, pa.string()) for values in (zip(*rows, strict=True) if rows else [()] * width)]
        return [pc.utf8_rtrim(c, " ") for c in columns] if layout.is_aligned else columns, np.array(lines, np.int64)

    def _too_wide(self, count: int) -> str:
        names = self.names or []
        fault = f"column “{names[count]}” is missing" if count < len(names) else f"more follows column “{names[-1]}”"
        remedy = f"Correct the row, or put quotes around text that holds {self.delimiter!r}."
        return f"{fault}: the row has {count} field(s), not {len(names)}. {remedy}"


def _are_empty(columns: list[pa.Array]) -> NDArray[np.bool_]:
    is_empty = np.ones(len(columns[0]), bool)
    for values in columns:
        is_empty &= pc.binary_length(values).fill_null(0).to_numpy() == 0
        if not is_empty.any():
            break
    # Alone in its row, "" is a value.
    return is_empty if len(columns) > 1 else columns[0].is_null().to_numpy(zero_copy_only=False)


def _row_lines(content: bytes, quotes: NDArray[np.intp], rows: int) -> NDArray[np.int64]:
    """For each row, how many lines come before it."""
    if count_lines(content) + (content[-1] not in b"\r\n") == rows:
        return np.arange(rows)
    starts = np.concatenate([[0], line_ends(content) + 1])
    starts = starts[starts < len(content)]
    is_blank = np.isin(np.frombuffer(content, np.uint8)[starts], list(b"\r\n"))
    return np.flatnonzero((quotes.searchsorted(starts) % 2 == 0) & ~is_blank)
