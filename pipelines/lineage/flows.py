"""Rows going from some places to another."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

# Stands in a name for a part that is not known.
UNKNOWN = "_unknown_"
_TABLE_NAME = re.compile(r"[a-z0-9_]{1,128}\.[a-z0-9_]{1,128}")


class End(NamedTuple):
    kind: Literal["hive", "table", "file", "query"]
    # Empty for what lies on the Hive in question.
    connection: str
    name: str

    @property
    def is_known_table(self) -> bool:
        return self.kind == "hive" and UNKNOWN not in self.name and bool(_TABLE_NAME.fullmatch(self.name))


@dataclass
class Flow:
    sources: list[End] = field(default_factory=list)
    # None where the rows are only looked at.
    target: End | None = None
    # One of Load.How, or empty where the target is only defined or pruned.
    how: str = ""
