"""Hive may change values as it copies them into a table. This tells which values that could happen to."""

from datetime import date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.errors import Problem
from pipelines.transfer.extremes import Extremes
from pipelines.transfer.plan import Plan

_GREGORIAN = date(1582, 10, 15)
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
_HINTS = {
    "ORC": "ORC needs the table property orc.proleptic.gregorian=true for October 1582, and has no place for the "
    "last second of 1969.",
    "Text": "A text table needs escape.delim, and serialization.escape.crlf for line breaks.",
}


class FormatCheck:
    """Refuses values that the table surely cannot hold, and asks for a rehearsal where it is in doubt."""

    def __init__(self, plan: Plan, hive_version: int) -> None:
        self._plan = plan
        self._options = (plan.table.serde_properties if plan.table else {}) | plan.properties
        self._is_old_hive = hive_version < 4
        self.needs_rehearsal = plan.format not in ("Parquet", "ORC", "Text")

    @property
    def hint(self) -> str:
        return _HINTS.get(self._plan.format, "")

    def observe(self, rows: pa.Table) -> None:
        for column, values in zip(self._plan.columns, rows.columns, strict=True):
            if column.type.startswith("char") and _any(pc.ends_with(values, " ")):
                raise self._cannot_hold(column.name, "a trailing space", "Make the column STRING.")
            if self._plan.format == "Text":
                self._observe_text(column.name, values)
            elif pa.types.is_temporal(values.type):
                self.needs_rehearsal |= self._is_doubtful(values)

    def settings(self, extremes: Extremes) -> dict[str, str]:
        """The Hive settings that these values need."""
        settings = {}
        for field in self._plan.schema if self._plan.format == "Parquet" and not self._is_old_hive else []:
            least = extremes.least(field.name) if pa.types.is_temporal(field.type) else None
            # Hive's default, INT96, goes through the zone of whichever machine runs the job.
            if isinstance(least, datetime):
                settings["hive.parquet.write.int64.timestamp"] = "true"
            if least and least.toordinal() < _GREGORIAN.toordinal():
                settings["hive.parquet.date.proleptic.gregorian"] = "true"
        return settings

    def _is_doubtful(self, values: pa.ChunkedArray) -> bool:
        if self._is_old_hive or self._plan.format != "ORC":
            return self._is_old_hive
        if pa.types.is_timestamp(values.type):
            seconds = pc.floor_temporal(values, unit="second")
            if _any(pc.equal(seconds, _LAST_SECOND_OF_1969)):
                return True
        return _any(pc.less(values, pa.scalar(_GREGORIAN).cast(values.type)))

    def _observe_text(self, name: str, values: pa.ChunkedArray) -> None:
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
            "a line break": _any(pc.match_substring_regex(values, r"[\r\n]")),
            "the table's delimiter": is_usual and _any(pc.match_substring(values, delimiter)),
            f"the table's marker for NULL, “{null}”": _any(pc.equal(values, null)),
        }
        for what, is_there in hazards.items():
            can_escape = is_escaped and (what != "a line break" or "serialization.escape.crlf" in options)
            if is_there and not can_escape:
                raise self._cannot_hold(name, what, f"{self.hint} Or copy to a new table.")
        # Hadoop drops a byte-order mark at the start of a file.
        self.needs_rehearsal |= any(hazards.values()) or _any(pc.starts_with(values, "\ufeff"))

    def _cannot_hold(self, column: str, what: str, remedy: str) -> Problem:
        table = self._plan.request.table
        return Problem(f"Column “{column}” holds {what}, which {table} cannot store. Nothing was published. {remedy}")


def _any(mask: pa.ChunkedArray) -> bool:
    return bool(pc.any(mask).as_py())
