"""Checksums of values that Hive and a source can each compute alone, and that agree only if the values do."""

from collections.abc import Sequence

from connections.connectors.catalog import Column
from connections.connectors.hive import hql
from connections.connectors.hive.quoting import TableName, quote
from connections.connectors.source import NULL_FINGERPRINT


def as_text(value: str, type: str) -> str:
    if type in ("float", "double"):
        return _exact_double(f"CAST({value} AS DOUBLE)")
    if type == "binary":
        return value
    if type.startswith("decimal"):
        return rf"REGEXP_REPLACE({hql.printed(value, type)}, '\\.0*$|(\\.\\d*[1-9])0+$', '$1')"
    return hql.printed(f"CAST({value} AS INT)" if type == "boolean" else value, type)


def _exact_double(value: str) -> str:
    """Every bit, as a whole number and a power of two, since each server prints doubles in its own way.

    The odd offset keeps a round number from lying where two logarithms could round apart. The scaling takes two
    steps so that neither overflows.
    """
    power = f"FLOOR(LOG2(ABS({value})) + 0.3712D)"
    whole = f"{value} * POW(2D, 27 - FLOOR({power} / 2D)) * POW(2D, 27 - CEIL({power} / 2D))"
    finite = f"CONCAT(CAST(CAST({whole} AS BIGINT) AS STRING), 'p', CAST({power} AS STRING))"
    # NaN and the infinities go by their names.
    name = f"CAST({value} AS STRING)"
    return f"IF({value} = 0, '0', IF({name} IN ('NaN', 'Infinity', '-Infinity'), {name}, {finite}))"


def of(text: str) -> str:
    return f"COALESCE(CRC32({text}), {NULL_FINGERPRINT})"


def _of_column(column: Column) -> str:
    return of(as_text(quote(column.name), column.type))


def totals(relation: str, conditions: Sequence[str], columns: Sequence[Column]) -> str:
    """The number of rows, then a sum for each column."""
    sums = [f"COALESCE(SUM({_of_column(column)}), 0)" for column in columns]
    return f"SELECT {', '.join(['COUNT(*)', *sums])} FROM {relation}{hql.where(conditions)}"


def count_missing(staged: TableName, name: TableName, conditions: Sequence[str], columns: Sequence[Column]) -> str:
    """How many of the staged rows the table lacks."""
    row = f"MD5(CONCAT_WS(',', {', '.join(f'CAST({_of_column(column)} AS STRING)' for column in columns)}))"
    both = f"SELECT {row} AS h, 1 AS n FROM {staged.quoted} UNION ALL SELECT {row}, -1 FROM {name.quoted}"
    surplus = f"SELECT SUM(n) AS n FROM ({both}{hql.where(conditions)}) u GROUP BY h"
    return f"SELECT COALESCE(SUM(n), 0) FROM ({surplus}) g WHERE n > 0"
