"""What a person says of files, where their names and content do not tell."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from connections.connectors.errors import Problem
from connections.connectors.source import EXTRA, Selection
from connections.connectors.storage.base import Entry

MOST_COLUMNS = 4096
# A batch from a file has a last column of this name, and under that key what its numbers count: "a.csv, line".
LINE, PLACE = f"{EXTRA}line", b"place"
_FORMATS = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "jsonl", "parquet": "parquet", "parq": "parquet"}
_NOT_READ = {"xlsx", "xls", "ods", "zip", "7z", "tar", "tgz", "orc", "avro", "pdf"}


@dataclass(frozen=True)
class FileOptions:
    format: str = ""
    delimiter: str = ""
    header: bool = True
    check_header: bool = False
    encoding: str = "utf-8"
    null_text: str = ""
    decimal_mark: str = ""
    date_order: str = ""
    # By column, a Hive type.
    types: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class FileSelection(Selection):
    pattern: str = ""
    options: FileOptions = field(default_factory=FileOptions)
    # Those to read, where they are only some of the files that fit.
    only: list[Entry] | None = None


def split_name(path: str) -> tuple[str, str, str]:
    """A file's name without its endings, the ending of its format, and that of its compression."""
    name = path.rpartition("/")[2]
    parts = re.fullmatch(r"(?is)(.*?)(?:\.(?!gz$|gzip$|bz2$)([a-z0-9]{1,7}))?(?:\.(gz|gzip|bz2))?", name)
    assert parts
    return parts[1], (parts[2] or "").lower(), (parts[3] or "").lower()


def format_of(path: str, given: str = "") -> str:
    ending = split_name(path)[1]
    if ending in _NOT_READ and not given:
        raise Problem(f"{path} is a .{ending} file. Use CSV, JSON lines or Parquet, which may be .gz or .bz2.")
    return given or _FORMATS.get(ending, "csv")


def folded(name: str) -> str:
    """The same for a column's name however it is typed."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())
