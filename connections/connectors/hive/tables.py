"""A Hive table, as DESCRIBE FORMATTED tells it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from connections.connectors.catalog import Column, Table

_FORMATS = {
    "ParquetHiveSerDe": "Parquet",
    "OrcSerde": "ORC",
    "AvroSerDe": "Avro",
    "JsonSerDe": "JSON",
    "OpenCSVSerde": "CSV",
}


@dataclass
class HiveTable(Table):
    is_external: bool = False
    serde_properties: dict[str, str] = field(default_factory=dict)
    buckets: int = 0
    bucket_columns: list[str] = field(default_factory=list)
    created: str = ""
    server_purges: bool = True

    @property
    def is_transactional(self) -> bool:
        return self.properties.get("transactional", "").lower() == "true"

    @property
    def is_insert_only(self) -> bool:
        return self.properties.get("transactional_properties", "").lower() == "insert_only"

    @property
    def drops_its_files(self) -> bool:
        asks = self.properties.get("external.table.purge", "").lower() == "true"
        return not self.is_external or (asks and self.server_purges)


def format_name(serde: str, input_format: str) -> str:
    serde, input_format = serde.rpartition(".")[2], input_format.rpartition(".")[2]
    if serde == "LazySimpleSerDe":
        return input_format.removesuffix("InputFormat")
    return _FORMATS.get(serde, "" if serde == "null" else serde)


def row_estimate(properties: dict[str, str]) -> int | None:
    return int(rows) if (rows := properties.get("numRows", "")).isdigit() else None


def parse_description(database: str, name: str, rows: Iterable[Sequence[str | None]]) -> HiveTable:
    columns: dict[str, list[Column]] = defaultdict(list)
    facts: dict[str, str] = {}
    lists: dict[str, dict[str, str]] = defaultdict(dict)
    section = heading = ""
    for row in rows:
        first, second, third = ((cell or "").strip() for cell in row)
        if first.startswith("# ") and not third and not second:
            section = first
        elif section in ("", "# Partition Information"):
            if first and second and first != "# col_name":
                columns[section].append(Column(first, second, third))
        elif first:
            heading = first
            facts.setdefault(first, second)
        elif second:
            lists[heading][second] = third.encode("ascii", "backslashreplace").decode("unicode_escape")
    properties, kind = lists["Table Parameters:"], facts.get("Table Type:", "")
    return HiveTable(
        database,
        name,
        columns[""],
        is_view="VIEW" in kind,
        format=format_name(facts.get("SerDe Library:", ""), facts.get("InputFormat:", "")),
        location=facts.get("Location:", ""),
        comment=properties.get("comment", ""),
        estimated_rows=row_estimate(properties),
        partition_columns=columns["# Partition Information"],
        properties=properties,
        is_external=kind == "EXTERNAL_TABLE",
        serde_properties=lists["Storage Desc Params:"],
        buckets=max(int(facts.get("Num Buckets:") or 0), 0),
        bucket_columns=re.findall(r"\w+", facts.get("Bucket Columns:", "")),
        created=facts.get("CreateTime:", ""),
    )
