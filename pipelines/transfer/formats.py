"""Hive may change values as it copies them into a table. This tells which values that could happen to."""

import re
from collections.abc import Iterator
from datetime import date, datetime
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.hive import hql
from pipelines.transfer.extremes import Extremes
from pipelines.transfer.plan import Plan

GREGORIAN = date(1582, 10, 15)
_LAST_SECOND_OF_1969 = datetime(1969, 12, 31, 23, 59, 59)
# No number or date holds one of these.
_USUAL_DELIMITERS = ("\x01", "\t", ",", "|", ";")
_UNUSUAL_TEXT_OPTIONS = (
    "skip.",
    "serialization.encoding",
    "timestamp.formats",
    "serialization.last",
    "textinput",
)
HINTS = {
    "ORC": "ORC needs the table property orc.proleptic.gregorian=true for October 1582, and has no place for the "
    "last second of 1969.",
    "Text": "A text table needs escape.delim, and serialization.escape.crlf for line breaks.",
}


class Fault(NamedTuple):
    column: str
    rows: pa.Array
    # With {} for the value.
    what: str
    remedy: str


class FormatCheck:
    """Finds the values that the table surely cannot hold, and asks for a rehearsal where it is in doubt."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        options = plan.table.serde_properties if plan.table else hql.text_options(plan.layout().delimiter)
        self._options = options | plan.properties
        self._is_old_hive = plan.request.version.major < 4
        self.needs_rehearsal = plan.format not in ("Parquet", "ORC", "Text") or plan.request.verifies_fully

    def faults(self, columns: dict[str, pa.Array]) -> Iterator[Fault]:
        for column in self._plan.stored:
            values = columns[column.name]
            if column.type.startswith("char"):
                yield self._cannot_hold(column.name, pc.ends_with(values, " "), "a trailing space", "Make it STRING.")
            if self._plan.format == "Text":
                yield from self._text_faults(column.name, values)
            elif pa.types.is_temporal(values.type) and self._is_doubtful(values):
                self.needs_rehearsal = True

    def settings(self, extremes: Extremes) -> dict[str, str]:
        """The Hive settings that these values need. An upsert may write any of the table's own again."""
        settings = {}
        if self._plan.format != "Parquet" or self._is_old_hive:
            return {}
        least = [extremes.least(field.name) for field in self._plan.stored_schema if pa.types.is_temporal(field.type)]
        if self._plan.request.mode == "upsert" and self._plan.table:
            least += [datetime.min for column in self._plan.table.columns if re.search("date|timestamp", column.type)]
        # Hive's default, INT96, goes through the zone of whichever machine runs the job.
        if any(isinstance(value, datetime) for value in least):
            settings["hive.parquet.write.int64.timestamp"] = "true"
        if any(value and value.toordinal() < GREGORIAN.toordinal() for value in least):
            settings["hive.parquet.date.proleptic.gregorian"] = "true"
        return settings

    def _is_doubtful(self, values: pa.Array) -> bool:
        if self._is_old_hive or self._plan.format != "ORC":
            return self._is_old_hive
        if pa.types.is_timestamp(values.type):
            seconds = pc.floor_temporal(values, unit="second")
            if _any(pc.equal(seconds, _LAST_SECOND_OF_1969)):
                return True
        return _any(pc.less(values, pa.scalar(GREGORIAN).cast(values.type)))

    def _text_faults(self, name: str, values: pa.Array) -> Iterator[Fault]:
        options = self._options
        delimiter = options.get("field.delim", options.get("serialization.format", "1"))
        delimiter = chr(int(delimiter)) if delimiter.isdigit() else delimiter
        null = options.get("serialization.null.format", "\\N")
        is_usual = delimiter in _USUAL_DELIMITERS and not any(key.startswith(_UNUSUAL_TEXT_OPTIONS) for key in options)
        is_escaped = "escape.delim" in options
        if not is_usual or null not in ("\\N", "NULL", "null") or (values.type == pa.binary() and null != "\\N"):
            self.needs_rehearsal = True
        if values.type != pa.string():
            self.needs_rehearsal |= self._is_old_hive and pa.types.is_temporal(values.type)
            return
        hazards = {
            "a line break": pc.match_substring_regex(values, r"[\r\n]"),
            "the table's marker for NULL": pc.equal(values, null),
        } | ({"the table's delimiter": pc.match_substring(values, delimiter)} if is_usual else {})
        for what, rows in hazards.items():
            if not is_escaped or (what == "a line break" and "serialization.escape.crlf" not in options):
                yield self._cannot_hold(name, rows, what, f"{HINTS['Text']} Or copy to a new table.")
            elif _any(rows):
                self.needs_rehearsal = True
        # Hadoop drops a byte-order mark at the start of a file.
        if _any(pc.starts_with(values, "\ufeff")):
            self.needs_rehearsal = True

    def _cannot_hold(self, column: str, rows: pa.Array, what: str, remedy: str) -> Fault:
        return Fault(column, rows, f"{what}, which {self._plan.request.table} cannot store", remedy)


def _any(mask: pa.Array) -> bool:
    return bool(mask.true_count)
