"""A filter in SQL, worked out by Arrow."""

from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import exp

from connections.connectors.errors import Problem
from connections.connectors.files.spelling import Habits, Unreadable
from connections.connectors.files.values import value_of

Columns = Callable[[str], pa.Array]
_COMPARISONS = {exp.EQ: "equal", exp.NEQ: "not_equal", exp.LT: "less", exp.LTE: "less_equal"}
_COMPARISONS |= {exp.GT: "greater", exp.GTE: "greater_equal"}
_FUNCTIONS: dict[type, str] = {exp.Lower: "utf8_lower", exp.Upper: "utf8_upper", exp.Length: "utf8_length"}
_FUNCTIONS |= {exp.Year: "year", exp.Month: "month", exp.Day: "day", exp.Not: "invert"}
_WHAT_WORKS = (
    "Use comparisons, AND, OR, NOT, IN, BETWEEN, LIKE, IS NULL, lower, upper, trim, length, year, month or day."
)


class Condition:
    def __init__(self, sql: str) -> None:
        try:
            self._tree = sqlglot.parse_one(sql, read="hive")
        except (sqlglot.errors.SqlglotError, RecursionError) as error:
            raise Problem("The filter is not valid SQL. Correct it.", str(error).partition("\n")[0]) from None

    def __call__(self, columns: Columns, rows: int) -> pa.Array:
        try:
            verdict = _value(self._tree, columns)
            verdict = verdict if isinstance(verdict, pa.Array) else pa.repeat(verdict, rows)
        except (pa.ArrowException, TypeError, RecursionError) as error:
            raise Problem("The filter does not fit the columns' types. Correct it, or “types”.", error) from None
        if verdict.type != pa.bool_():
            raise Problem("The filter must be true or false for a row, as in region = 'EU'. Correct it.")
        return verdict.fill_null(False)


def _value(node: Any, columns: Columns) -> Any:
    """An array, or for a literal a Python value."""

    def of(part: Any) -> Any:
        return _value(part, columns)

    match node:
        case exp.Column(table=""):
            return columns(node.name)
        case exp.Literal():
            return node.this if node.is_string else Decimal(node.this)
        case exp.Boolean() | exp.Null():
            return node.to_py()
        case exp.Neg(this=exp.Literal(is_string=False)):
            return of(node.this).copy_negate()
        case exp.Paren() | exp.TsOrDsToDate() | exp.Cast(this=exp.Literal()):
            return of(node.this)
        case exp.And() | exp.Or():
            return reduce(pc.and_kleene if isinstance(node, exp.And) else pc.or_kleene, map(of, node.flatten()))
        case exp.Is(expression=exp.Null()):
            verdict = pc.is_null(of(node.this))
        case exp.Between():
            low, high = (_compare(how, of(node.this), of(node.args[end])) for how, end in _ENDS)
            verdict = pc.and_kleene(low, high)
        case exp.In() if node.expressions:
            verdict = reduce(pc.or_kleene, (_compare("equal", of(node.this), of(one)) for one in node.expressions))
        case exp.Like(expression=exp.Literal(is_string=True)):
            verdict = pc.match_like(of(node.this), node.expression.this)
        case exp.Trim() if not node.expression and not node.args.get("position"):
            return pc.utf8_trim(of(node.this), " ")
        case _ if type(node) in _COMPARISONS:
            return _compare(_COMPARISONS[type(node)], of(node.this), of(node.expression))
        case _ if type(node) in _FUNCTIONS:
            return getattr(pc, _FUNCTIONS[type(node)])(of(node.this))
        case _:
            raise Problem(f"A filter on files cannot work out {node.sql('hive')[:100]}. {_WHAT_WORKS}")
    return pc.invert(verdict) if node.args.get("negate") else verdict


_ENDS = (("greater_equal", "low"), ("less_equal", "high"))


def _compare(how: str, left: Any, right: Any) -> Any:
    return getattr(pc, how)(_beside(left, right), _beside(right, left))


def _beside(value: Any, other: Any) -> Any:
    """A literal takes the type of the column that it is compared with."""
    if isinstance(value, pa.Array) and isinstance(other, Decimal) and pa.types.is_decimal(value.type):
        # Room for any scale that the literal has.
        return value.cast(pa.decimal256(value.type.precision, value.type.scale))
    if isinstance(value, pa.Array) or not isinstance(other, pa.Array):
        return value
    if isinstance(value, Decimal) and pa.types.is_floating(other.type):
        return pa.scalar(float(value), other.type)
    if isinstance(value, Decimal) and other.type == pa.string():
        raise Problem(f"The filter compares text with the number {value}. Put the number in quotes.")
    if not isinstance(value, str) or other.type == pa.string():
        return value
    try:
        return pa.scalar(value_of(value, other.type, Habits()), other.type)
    except Unreadable:
        raise Problem(f"The filter compares “{value}” with a column of another type. Correct it.") from None
