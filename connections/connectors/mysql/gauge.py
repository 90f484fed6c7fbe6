"""A Watermark's column or expression, in MySQL's SQL."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from pymysql.constants import FIELD_TYPE as T

from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor
from connections.connectors.mysql import expressions, types
from connections.connectors.mysql.session import Session
from connections.connectors.mysql.wire import Field
from connections.connectors.positions import DAY, LATEST, not_a_value, spelled, wall_clock

if TYPE_CHECKING:
    from connections.connectors.mysql.source import MySQLSource


class MySQLGauge:
    kind: Literal["number", "date", "time"]

    def __init__(self, source: MySQLSource, session: Session, value: str, field: Field) -> None:
        self._source, self._session, self._value = source, session, value
        self._is_instant = field.code == T.TIMESTAMP
        if field.code in types.DATES:
            self.kind = "date" if field.code == T.DATE else "time"
            # The all-zero date is no date.
            self.unset = f"({value} IS NULL OR {value} < '{'1970-01-03' if self._is_instant else '0001-01-01'}')"
        elif field.code in types.INTEGERS or field.code == T.YEAR or (field.code in types.DECIMALS and not field.scale):
            self.kind, self.unset = "number", f"{value} IS NULL"
        else:
            raise Problem(
                f"The Watermark {value} is {types.type_name(field)}. Choose a whole number, a date or a time."
            )
        self.position = f"IF({self.unset}, NULL, {self._position(value)})"

    def _position(self, value: str) -> str:
        if self._is_instant:
            return f"UNIX_TIMESTAMP({value}) * 1000000 DIV 1"
        return f"{value} DIV 1" if self.kind == "number" else f"TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {value})"

    def at_least(self, position: int | None) -> str:
        if position is None:
            return f"NOT {self.unset}"
        if self.kind == "number":
            return f"{self._value} >= {position:d}"
        if self._is_instant:
            # The first half can use an index, in any zone. The second is exact, in a repeated hour too.
            return f"({self._value} >= '{wall_clock(max(position - DAY, 2 * DAY))}' AND {self._exact(position)})"
        return f"{self._value} >= '{wall_clock(position)}'" if position <= LATEST else "FALSE"

    def _exact(self, position: int) -> str:
        return f"{self._position(self._value)} >= {position:d}"

    def _text(self, columns: Sequence[str]) -> str:
        return f"CONCAT_WS(',', {', '.join(expressions.steady_text(*self._source.selected(c)) for c in columns)})"

    def identity(self, columns: Sequence[str], floor: int | None) -> str:
        text = self._text(columns)
        identity = f"CRC32({text}) << 31 | CONV(LEFT(MD5({text}), 8), 16, 10) >> 1"
        return identity if floor is None else f"IF({self.unset} OR {self.at_least(floor)}, {identity}, 0)"

    def shape(self, columns: Sequence[str]) -> list[str]:
        def shape_of(value: str, field: Field) -> str:
            is_plain = field.code in types.INTEGERS or field.code in types.TEXT
            return f"{value} {field.code in types.TEXT}" if is_plain else f"{value} {field.code} {field.scale}"

        return [shape_of(*self._source.selected(column)) for column in columns]

    def tally(self, columns: Sequence[str], among: str, newer: str, monitor: Monitor) -> tuple[int, int, int]:
        what = ["COUNT(*)", f"SUM(IF({newer}, 0, CRC32({self._text(columns)})))", f"COUNT(IF({newer}, 1, NULL))"]
        [(rows, total, newer_rows)] = self._source.ask(what, monitor, [among])
        return rows - newer_rows, int(total or 0), newer_rows

    def nth_newest(self, n: int, monitor: Monitor, *conditions: str) -> int | None:
        conditions = (f"NOT {self.unset}", *conditions)
        found = self._source.ask([self.position], monitor, conditions, f"ORDER BY {self._value} DESC LIMIT {n - 1}, 1")
        return int(found[0][0]) if found and found[0][0] is not None else None

    def latest_by_now(self, monitor: Monitor) -> int:
        found = self.nth_newest(1, monitor, f"{self._value} <= NOW(6)")
        return int(self._session.execute(f"SELECT {self._position('NOW(6)')}")[0][0]) if found is None else found

    def position_of(self, text: str) -> int:
        try:
            if self.kind == "number":
                return int(text)
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise not_a_value(text, self._value, self.kind) from None
        if moment.tzinfo:
            raise Problem(f"The Watermark “{text}” names a zone. Set it as MySQL shows the column, without one.")
        return int(self._session.execute(f"SELECT {self._position(repr(str(moment)))}")[0][0])

    def text_of(self, position: int) -> str:
        if self._is_instant:
            seconds, fraction = divmod(position, 1_000_000)
            return str(self._session.execute(f"SELECT FROM_UNIXTIME({seconds}.{fraction:06})")[0][0])
        return spelled(position, self.kind)
