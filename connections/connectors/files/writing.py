"""Writes batches as one CSV or Parquet file, and counts the rows in what was written."""

import base64
import bz2
import codecs
import gzip
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from connections.connectors.errors import Problem
from connections.connectors.files.options import format_of, split_name
from connections.connectors.hive import parquet
from connections.connectors.hive.versions import LATEST

# What a spreadsheet would run, and the wider kind that it might misread, such as a phone number.
_FORMULA = r"^\s*(=\s*\S|[-+@].*([A-Za-z]\(|\|.*!))"
_LIKE_A_FORMULA = r"^(\s*[-+=@]|[\t\r])"


@dataclass(frozen=True)
class Style:
    format: str = ""
    delimiter: str = ""
    header: bool = True
    null_text: str = ""
    byte_order_mark: bool = False
    formulas: str = ""

    def format_for(self, path: str) -> str:
        format = format_of(path, self.format)
        if format == "jsonl" or (format == "parquet" and split_name(path)[2]):
            raise Problem(f"HiveHub writes CSV, which may be .gz or .bz2, and Parquet. Give {path} such an ending.")
        return format

    def delimiter_for(self, path: str) -> str:
        return self.delimiter or ("\t" if split_name(path)[1] in ("tsv", "tab") else ",")


def write_parquet(file: pa.NativeFile, schema: pa.Schema, groups: Iterable[pa.Table]) -> int:
    with parquet.open_writer(file, schema, LATEST.major, schema.names) as writer:
        for group in groups:
            writer.write_table(group, row_group_size=len(group))
    return writer.writer.metadata.num_rows


def write_csv(
    file: pa.NativeFile, path: str, style: Style, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> int:
    """A column may come as the text of its type."""
    delimiter, rows = style.delimiter_for(path), 0
    with ExitStack() as stack:
        output: Any = file
        if packing := split_name(path)[2]:
            output = stack.enter_context(
                bz2.BZ2File(file, "w") if packing == "bz2" else gzip.GzipFile("", "w", 4, file)
            )
        output.write(codecs.BOM_UTF8 * style.byte_order_mark)
        if style.header:
            names = [_cells(pa.array([name]), pa.field(name, pa.string()), delimiter, style) for name in schema.names]
            output.write(_lines(names, delimiter))
        for batch in batches:
            columns = [
                _cells(values, field, delimiter, style) for values, field in zip(batch.columns, schema, strict=True)
            ]
            output.write(lines := _lines(columns, delimiter))
            rows += _count(lines, delimiter, len(columns))
    return rows


def _cells(values: pa.Array, field: pa.Field, delimiter: str, style: Style) -> pa.Array:
    """Arrow's own writer quotes all text, and prints small decimals with an exponent."""
    if field.type == pa.binary():
        values = pa.array([v if v is None else base64.b64encode(v) for v in values.to_pylist()], pa.string())
    if field.type == pa.string():
        values = _guarded(values, field.name, style)
    values = values.cast(pa.string())
    if field.type in (pa.string(), pa.binary()):
        is_odd = pc.match_substring_regex(values, rf'^[ \x{{feff}}]|["\r\n\x{ord(delimiter):02x}]')
        if (needs_quotes := pc.or_(is_odd, pc.is_in(values, pa.array(["", style.null_text])))).true_count:
            quoted = pc.binary_join_element_wise('"', pc.replace_substring(values, '"', '""'), '"', "")
            values = pc.if_else(needs_quotes, quoted, values)
    return values.fill_null(style.null_text)


def _lines(columns: list[pa.Array], delimiter: str) -> pa.Buffer:
    last = pc.binary_join_element_wise(columns[-1], "\r\n", "")
    lines = pc.binary_join_element_wise(*columns[:-1], last, delimiter)
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _count(lines: pa.Buffer, delimiter: str, columns: int) -> int:
    """As a reader finds them."""
    names = list(map(str, range(columns)))
    return pyarrow.csv.read_csv(
        pa.BufferReader(lines),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(lines) + 1, column_names=names),
        pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(include_columns=["0"], column_types={"0": pa.binary()}),
    ).num_rows


def _guarded(values: pa.Array, name: str, style: Style) -> pa.Array:
    if style.formulas == "escape":
        return pc.replace_substring_regex(values, _LIKE_A_FORMULA, r"'\0", max_replacements=1)
    if not style.formulas and len(formulas := values.filter(pc.match_substring_regex(values, _FORMULA))):
        raise Problem(
            f"Column “{name}” holds “{formulas[0].as_py()[:100]}”, which a spreadsheet would run as a formula. No file "
            "was written. Set “formulas: escape” if people open the file, or “formulas: keep” if programs read it."
        )
    return values
