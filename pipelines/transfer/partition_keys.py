"""How `partition_by` is written: `region`, `day(placed_at)` or `ds=day(placed_at)`."""

import re
from typing import NamedTuple

_DERIVED = r"(?is)(?:(\w+)\s*[=:]\s*)?(year|month|day|hour|date)\s*\(\s*`?(.+?)`?\s*\)(?:\s+as\s+(\w+))?"


class Written(NamedTuple):
    column: str
    unit: str = ""
    name: str = ""


def parse(text: str) -> Written:
    if found := re.fullmatch(_DERIVED, text.strip()):
        return Written(found[3], found[2].lower().replace("date", "day"), (found[1] or found[4] or "").lower())
    if re.search("[(=]", text):
        raise ValueError("Give a column, or its year, month, day or hour, as in ds=day(placed_at).")
    return Written(text.strip())
