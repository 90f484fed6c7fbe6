"""Hive's own counts of rows, since HQL reports none. No table is scanned for them."""

import re
from collections import defaultdict
from contextlib import suppress

from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.models import Connection
from pipelines.models import Attempt

_LOGGED = re.compile(
    r"Loading data to table (?P<loading>\w+\.\w+)"
    r"|(?:Table (?P<table>\w+\.\w+)|Partition (?:\w+\.\w+)?(?P<partition>\{.*?\})) stats: \[.*?numRows=(?P<rows>\d+)"
)


def logged_rows(attempt: Attempt) -> dict[str, dict[str, int]]:
    """By table and partition, the rows that Hive logged as it wrote them. A whole table's partition is empty."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    loading = ""
    for text in attempt.chunks.filter(is_statement=False).values_list("text", flat=True).iterator(100):
        for line in _LOGGED.finditer(text):
            if line["loading"]:
                loading = line["loading"]
            else:
                found[(line["table"] or loading).lower()][line["partition"] or ""] = int(line["rows"])
    return found


def rows_now(hive: Connection, name: str, is_after_transfer: bool) -> int | None:
    """None unless Hive vouches for its statistics, or a transfer has just set those of its own table."""
    from connections.connectors.hive.catalog import HiveCatalog
    from pipelines.transfer.plan import MARKER

    with suppress(Problem):
        if isinstance(connector := hive.connector(), HiveServer2):
            with connector.borrow() as session:
                table = HiveCatalog(session).find(TableName.parse(name, ""))
            facts = table.properties if table else {}
            is_accurate = "BASIC_STATS" in facts.get("COLUMN_STATS_ACCURATE", "")
            if table and (is_accurate or (is_after_transfer and MARKER in facts)):
                return table.estimated_rows
    return None
