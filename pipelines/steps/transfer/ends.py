"""The `source` and `target` of a transfer."""

import codecs
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from connections.connectors.base import Readable, Traits, Transferable, matching
from pipelines.durations import Duration
from pipelines.schema import AnyCase, Listed, Schema, Template, Templated
from pipelines.steps.base import PartitionKey, PartitionValues
from pipelines.steps.sql import Key
from pipelines.steps.transfer.routes import (
    FROM_DATABASE,
    FROM_FILES,
    FROM_TABLE,
    INTO_FILE,
    INTO_HIVE,
    INTO_MYSQL,
    INTO_STORAGE,
    INTO_TABLE,
)
from pipelines.transfer import partition_keys

FORMATS = {"": "As it is, or by its name", "parquet": "Parquet", "orc": "ORC", "text": "Delimited text", "csv": "CSV"}
FILE_FORMATS = {"": "By the name's ending", "csv": "CSV or TSV", "jsonl": "JSON lines", "parquet": "Parquet"}
DECIMAL_MARKS = {"": "As the file shows", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
DATE_ORDERS = {"": "As the file shows", "dmy": "Day first: 31/12/2026", "mdy": "Month first: 12/31/2026"}
FORMULAS = {"": "Fail the Run", "escape": "Put ' before it, for people", "keep": "Keep it, for programs"}

RARE = Traits(rare=True)
Patterns = Annotated[list[str], Listed, Templated(), FROM_DATABASE]
Script = Annotated[Template, Traits(rare=True, multiline=True)]


def _has_room_for_its_scale(type: str) -> str:
    sizes = list(map(int, re.findall(r"\d+", type)))
    if sizes != sorted(sizes, reverse=True):
        raise ValueError("Give a Hive type whose scale is at most its precision.")
    return type


Cast = Annotated[
    str,
    BeforeValidator(lambda text: re.sub(r"\s", "", text).lower() if isinstance(text, str) else text),
    matching(
        r"string|binary|boolean|(tiny|small|big)?int|float|double|date|timestamp|varchar\([1-9]\d{0,3}\)"
        r"|decimal\(([1-9]|[12]\d|3[0-8]),\d\d?\)",
        "Give a Hive type: string, binary, boolean, an integer, double, date, timestamp, varchar(n) or decimal(p,s).",
    ),
    AfterValidator(_has_room_for_its_scale),
]


def _is_a_delimiter(text: str) -> str:
    text = {"\\t": "\t", "tab": "\t", "\\001": "\x01", "\\x01": "\x01"}.get(text.lower(), text)
    if not re.fullmatch(r"[\x01\t,;|~^]?", text):
        raise ValueError("Give one of , ; | ~ ^ \\t or \\001.")
    return text


def _is_an_encoding(name: str) -> str:
    try:
        "text".encode(name.strip())
        return codecs.lookup(name.strip()).name
    except LookupError, ValueError:
        raise ValueError("Give an encoding such as utf-8, utf-16, windows-1252 or gb18030.") from None


Delimiter = Annotated[str, AfterValidator(_is_a_delimiter)]
NullText = Annotated[
    str,
    Field(title="Text for NULL"),
    matching(r'[^"\r\n,;|~^\t\x01]{0,100}', "Give a word with no quote or separator."),
    Traits(rare=True, placeholder="\\N"),
]


class From(Schema):
    connection: Annotated[str, Field(title="Source"), Traits(refers_to=Transferable)]
    table: Annotated[Template, FROM_TABLE, Field(title="Source table"), Traits(placeholder="shop.orders")] = ""
    query: Annotated[Template, FROM_TABLE, Field(title="Or a query"), Traits(multiline=True)] = ""
    files: Annotated[Template, FROM_FILES, Field(title="Or files"), Traits(placeholder="in/orders_*.csv.gz")] = ""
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
        list[str],
        Listed,
        FROM_DATABASE,
        Field(title="More Connections with shards"),
        Traits(rare=True, refers_to=Readable),
    ] = []
    columns: Annotated[list[str], Listed, Field(description="Empty: all of them, new ones too.")] = []
    leave_out: Annotated[list[str], Listed, Field(title="Columns to leave out"), RARE] = []
    where: Annotated[Template, Field(title="Filter"), Traits(placeholder="region = 'EU'")] = ""
    only_new: Annotated[bool, FROM_FILES, Field(title="Load only the files that were not loaded yet")] = False
    types: Annotated[
        dict[str, Cast],
        FROM_FILES,
        Field(title="Types of the files' columns"),
        Traits(rare=True, placeholder="zip=string"),
    ] = {}
    format: Annotated[
        Literal["", "csv", "jsonl", "parquet"],
        AnyCase,
        FROM_FILES,
        Field(title="Files' format"),
        Traits(rare=True, choices=FILE_FORMATS),
    ] = ""
    delimiter: Annotated[
        Delimiter, FROM_FILES, Field(title="Files' separator", description="Empty: as the file shows."), RARE
    ] = ""
    encoding: Annotated[str, AfterValidator(_is_an_encoding), FROM_FILES, Field(title="Files' encoding"), RARE] = (
        "utf-8"
    )
    null_text: Annotated[NullText, FROM_FILES, Field(title="Files' text for NULL")] = ""
    decimal_mark: Annotated[Literal["", ".", ","], FROM_FILES, Traits(rare=True, choices=DECIMAL_MARKS)] = ""
    date_order: Annotated[Literal["", "dmy", "mdy"], AnyCase, FROM_FILES, Traits(rare=True, choices=DATE_ORDERS)] = ""
    header: Annotated[bool, FROM_FILES, Field(title="The files have a header"), RARE] = True
    check_header: Annotated[bool, FROM_FILES, Field(title="Refuse a file with further columns"), RARE] = False

    @model_validator(mode="after")
    def _is_one_kind(self) -> From:
        if sum(map(bool, (self.table.strip(), self.query.strip(), self.files.strip(), self.tables, self.shards))) != 1:
            raise ValueError("Give either “table” or “query”, or else “files”, “tables” or “shards”.")
        if self.check_header and not (self.types and self.header):
            raise ValueError("“check_header” holds a header against “types”. Declare the columns there.")
        if limited := next((name for name, type in self.types.items() if type.startswith("varchar")), ""):
            raise ValueError(f"A file's text has no length. Declare “{limited}” as string, and “cast” it to varchar.")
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


def _are_free_properties(properties: dict[str, str]) -> dict[str, str]:
    for key in properties:
        if re.match(r"(?i)hivehub\.|external(\.table\.purge)?$|transactional$", key):
            raise ValueError(f"HiveHub sets “{key}” itself. Remove it; for an ACID table, use “transactional”.")
    return properties


class To(Schema):
    connection: Annotated[str, Field(title="Target"), Traits(refers_to=Transferable)]
    table: Annotated[Template, INTO_TABLE, Field(title="Target table"), Traits(placeholder="raw.orders")] = ""
    file: Annotated[Template, INTO_FILE, Field(title="Or a file"), Traits(placeholder="out/orders_{{ ds }}.csv")] = ""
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
    format: Annotated[
        Literal["", "parquet", "orc", "text", "csv"], AnyCase, INTO_STORAGE, Traits(rare=True, choices=FORMATS)
    ] = ""
    delimiter: Annotated[Delimiter, INTO_STORAGE, RARE] = ""
    null_text: Annotated[NullText, INTO_FILE] = ""
    formulas: Annotated[
        Literal["", "escape", "keep"], AnyCase, INTO_FILE, Field(title="Text like a formula"), Traits(choices=FORMULAS)
    ] = ""
    header: Annotated[bool, INTO_FILE, Field(title="Write a header"), RARE] = True
    byte_order_mark: Annotated[
        bool, INTO_FILE, Field(title="Write a byte-order mark, by which Excel knows UTF-8"), RARE
    ] = False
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
    sql_after: Annotated[Script, INTO_TABLE, Field(title="SQL after")] = ""
    update_only: Annotated[bool, INTO_MYSQL, Field(title="In an upsert, skip the rows that match none"), RARE] = False

    @model_validator(mode="after")
    def _fits_together(self) -> To:
        if bool(self.table.strip()) == bool(self.file.strip()):
            raise ValueError("Give either “table” or “file”.")
        if self.format in (("orc", "text") if self.file else ("csv",)):
            raise ValueError("A file is csv or parquet, and a table parquet, orc or text. Correct “format”.")
        if bool(self.buckets) != bool(self.clustered_by):
            raise ValueError("Give “clustered_by” and “buckets” together.")
        if self.delimiter and self.format not in ("", "text", "csv"):
            raise ValueError("Only text has a “delimiter”. Remove it, or the “format”.")
        if self.transactional and (self.format not in ("", "orc") or self.delimiter):
            raise ValueError("A transactional table is ORC. Remove “format”.")
        if self.keep and not (self.partition or self.partition_by):
            raise ValueError("“keep” drops old partitions. Give “partition” or “partition_by” too.")
        return self
