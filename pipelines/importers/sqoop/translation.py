"""What the translations of Sqoop's tools share."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from connections.connectors.errors import Problem
from pipelines.importers.sqoop import reasons
from pipelines.importers.sqoop.options import Options, parse


class Translation:
    """The Step that means what one command means. Its texts may have holes, and it names no Connections yet."""

    def __init__(self, options: Options, usual_schema: str, ask: Callable[[str, str], str]) -> None:
        self.options, self.usual_schema, self.ask = options, usual_schema, ask
        self.source: dict[str, Any] = {}
        self.target: dict[str, Any] = {}
        self.step: dict[str, Any] = {"kind": "transfer", "source": self.source, "target": self.target}
        self.name = ""
        self.notes: list[str] = []
        self.left_out: dict[str, str] = {}
        if other := next((name for name in ("hbase-table", "accumulo-table", "call") if name in options), None):
            raise Problem(f"HiveHub has nothing like --{other}. Keep this command in an ssh Step, and remove it here.")
        more = parse(options.rest)
        self.schema = more.take("schema")
        self.translate()
        self.left_out |= reasons.left_over(options) | reasons.left_over(more)

    def translate(self) -> None:
        raise NotImplementedError

    def required(self, name: str) -> str:
        if not (value := self.options.take(name).strip()):
            raise Problem(f"It has no --{name}. Add that, or the --options-file that holds it.")
        return value

    def database_table(self) -> str:
        return ".".join(filter(None, (self.schema, self.required("table"))))

    def columns(self) -> list[str]:
        columns = [column.strip('`"') for column in self.options.take_list("columns")]
        if any("(" in column for column in columns):
            raise Problem("Its --columns holds an expression. Write it as --query.")
        return columns

    def partition(self, is_hcatalog: bool) -> dict[str, str]:
        take_list = self.options.take_list
        if is_hcatalog and "hcatalog-partition-keys" in self.options:
            keys, values = take_list("hcatalog-partition-keys"), take_list("hcatalog-partition-values")
        else:
            keys, values = take_list("hive-partition-key"), [*filter(None, [self.options.take("hive-partition-value")])]
        if len(keys) != len(values):
            raise Problem("It needs a partition value for each partition key. Add what is missing.")
        return {key.lower(): value for key, value in zip(keys, values, strict=True)}


class Eval(Translation):
    def translate(self) -> None:
        self.name, self.step = "eval", {"kind": "sql", "sql": self.required("query")}


def hive_table(database: str, table: str) -> str:
    """Sqoop's tables are in `default`, whichever database the Connection prefers."""
    return table if "." in table else f"{database or 'default'}.{table}"


def split_partition(folder: str) -> tuple[str, dict[str, str]]:
    """A table's folder, and the partition that a path such as orders/ds=1 names in it."""
    parts, pairs = folder.rstrip("/").split("/"), []
    while len(parts) > 1 and (found := re.fullmatch(r"(\w+)=(.+)", parts[-1])):
        pairs.append((found[1].lower(), unquote(found[2].replace("%00", ""))))
        parts.pop()
    return "/".join(parts), dict(reversed(pairs))
