"""The `source` and `target` of a transfer."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from connections.connectors.base import Readable, Traits, Transferable, matching
from pipelines.durations import Duration
from pipelines.schema import AnyCase, Listed, Schema, Template, Templated
from pipelines.steps.base import PartitionKey, PartitionValues
from pipelines.steps.sql import Key
from pipelines.transfer import partition_keys

FORMATS = {"": "Parquet, or as the table is", "parquet": "Parquet", "orc": "ORC", "text": "Delimited text"}


@dataclass(frozen=True)
class Only:
    """Marks a key that has a meaning in one direction alone."""

    into: Literal["Hive", "MySQL"]


INTO_HIVE, INTO_MYSQL, RARE = Only("Hive"), Only("MySQL"), Traits(rare=True)
Patterns = Annotated[list[str], Listed, Templated(), INTO_HIVE]
Script = Annotated[Template, Traits(rare=True, multiline=True)]


class From(Schema):
    connection: Annotated[str, Field(title="Source"), Traits(refers_to=Transferable)]
    table: Annotated[Template, Field(title="Source table"), Traits(placeholder="shop.orders")] = ""
    query: Annotated[Template, Field(title="Or a query"), Traits(multiline=True)] = ""
    tables: Annotated[
        Patterns,
        Field(title="Or many tables", description="Each into its own."),
        Traits(rare=True, placeholder="shop.*"),
    ] = []
    shards: Annotated[
        Patterns,
        Field(title="Or shards", description="All into one table."),
        Traits(rare=True, placeholder="shop_*.order_{00..63}"),
    ] = []
    exclude: Annotated[Patterns, Field(title="Except these tables"), Traits(rare=True, placeholder="tmp_*")] = []
    more_connections: Annotated[
        list[str], Listed, INTO_HIVE, Field(title="More Connections with shards"), Traits(rare=True, refers_to=Readable)
    ] = []
    columns: Annotated[list[str], Listed, Field(description="Empty: all of them, new ones too.")] = []
    leave_out: Annotated[list[str], Listed, Field(title="Columns to leave out"), RARE] = []
    where: Annotated[Template, Field(title="Filter"), Traits(placeholder="region = 'EU'")] = ""

    @model_validator(mode="after")
    def _is_one_kind(self) -> From:
        if sum(map(bool, (self.table.strip(), self.query.strip(), self.tables, self.shards))) != 1:
            raise ValueError("Give either “table” or “query”, or else “tables” or “shards”.")
        if self.query and self.where:
            raise ValueError("“where” filters a table. Put the condition in the query itself.")
        if self.exclude and not (self.tables or self.shards):
            raise ValueError("“exclude” takes tables out of “tables” or “shards”. For columns, use “leave_out”.")
        if self.more_connections and not self.shards:
            raise ValueError("“more_connections” goes with “shards”. Remove it.")
        return self


def _as_lines(written: Any) -> Any:
    """YAML reads `ds: day(placed_at)` as a mapping."""
    items = written if isinstance(written, list) else [written] if isinstance(written, dict) else None
    if items is None:
        return written
    return [
        line for item in items for line in ([f"{k}={v}" for k, v in item.items()] if isinstance(item, dict) else [item])
    ]


def _spelled(pairs: Any) -> Any:
    """YAML reads true and false itself."""
    return (
        {k: str(v).lower() if isinstance(v, bool) else v for k, v in pairs.items()}
        if isinstance(pairs, dict)
        else pairs
    )


Spelled = BeforeValidator(_spelled)


def _are_partition_keys(lines: list[str]) -> list[str]:
    for line in lines:
        partition_keys.parse(line)
    return lines


def _is_a_delimiter(text: str) -> str:
    text = {"\\t": "\t", "tab": "\t", "\\001": "\x01", "\\x01": "\x01"}.get(text.lower(), text)
    if not re.fullmatch(r"[\x01\t,;|~^]?", text):
        raise ValueError("Give one of , ; | ~ ^ \\t or \\001.")
    return text


def _are_free_properties(properties: dict[str, str]) -> dict[str, str]:
    for key in properties:
        if re.match(r"(?i)hivehub\.|external(\.table\.purge)?$|transactional$", key):
            raise ValueError(f"HiveHub sets “{key}” itself. Remove it; for an ACID table, use “transactional”.")
    return properties


class To(Schema):
    connection: Annotated[str, Field(title="Target"), Traits(refers_to=Transferable)]
    table: Annotated[Template, Field(title="Target table", pattern=r"\S"), Traits(placeholder="raw.orders")]
    where: Annotated[Template, INTO_MYSQL, Field(title="Replace only the rows where")] = ""
    partition: Annotated[PartitionValues, INTO_HIVE, Field(title="Only this partition")] = {}
    partition_by: Annotated[
        list[str],
        Listed,
        BeforeValidator(_as_lines),
        AfterValidator(_are_partition_keys),
        INTO_HIVE,
        Field(description="Columns, or the year, month, day or hour of one."),
        Traits(placeholder="region, ds=day(placed_at)"),
    ] = []
    null_partition: Annotated[str, INTO_HIVE, Field(title="Partition value for NULL"), RARE] = ""
    keep: Annotated[Duration, INTO_HIVE, Field(title="Keep partitions for"), Traits(rare=True, placeholder="30d")] = ""
    format: Annotated[Literal["", "parquet", "orc", "text"], AnyCase, INTO_HIVE, Traits(rare=True, choices=FORMATS)] = (
        ""
    )
    delimiter: Annotated[str, AfterValidator(_is_a_delimiter), INTO_HIVE, Traits(rare=True, placeholder="\\001")] = ""
    clustered_by: Annotated[list[str], Listed, INTO_HIVE, Field(title="Bucket by"), RARE] = []
    buckets: Annotated[int | None, INTO_HIVE, Field(ge=1, le=4096), RARE] = None
    location: Annotated[
        Template,
        matching(r"|[^\x00-\x1f]*/[^\x00-\x1f]*", "Give a path or URI such as hdfs://cluster/raw/orders."),
        INTO_HIVE,
        Field(title="Fixed location"),
        RARE,
    ] = ""
    yarn_queue: Annotated[Template, INTO_HIVE, Field(title="YARN queue"), RARE] = ""
    shard_column: Annotated[PartitionKey, INTO_HIVE, RARE] = "shard"
    transactional: Annotated[bool, INTO_HIVE, Field(title="Transactional (ACID)"), RARE] = False
    properties: Annotated[
        dict[Key, str],
        Spelled,
        AfterValidator(_are_free_properties),
        INTO_HIVE,
        Field(title="Table properties"),
        Traits(rare=True, placeholder="orc.compress=ZLIB"),
    ] = {}
    settings: Annotated[dict[Key, str], Spelled, Templated(), INTO_HIVE, Field(title="Hive settings"), RARE] = {}
    sql_before: Annotated[Script, INTO_MYSQL, Field(title="SQL before")] = ""
    sql_after: Annotated[Script, Field(title="SQL after")] = ""

    @model_validator(mode="after")
    def _fits_together(self) -> To:
        if bool(self.buckets) != bool(self.clustered_by):
            raise ValueError("Give “clustered_by” and “buckets” together.")
        if self.delimiter and self.format not in ("", "text"):
            raise ValueError("Only text has a “delimiter”. Remove it, or the “format”.")
        if self.transactional and (self.format not in ("", "orc") or self.delimiter):
            raise ValueError("A transactional table is ORC. Remove “format”.")
        if self.keep and not (self.partition or self.partition_by):
            raise ValueError("“keep” drops old partitions. Give “partition” or “partition_by” too.")
        return self
