"""Names and values in HQL."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from connections.connectors.dialect import Dialect
from connections.connectors.errors import Problem

LONGEST_NAME = 128
_PLAIN_NAME = re.compile(rf"[a-z0-9_]{{1,{LONGEST_NAME}}}")


def _escape_name(name: str) -> str:
    if "${" in name:
        raise Problem(f"Hive would expand the ${{…}} in the name “{name}” as a variable. Use another name.")
    return name.replace("`", "``")


def _escape_text(text: str, quote_mark: str) -> str:
    escaped = re.sub(rf"[\\{quote_mark}]", r"\\\g<0>", text)
    # Even inside quotes, Hive expands ${...} and Beeline may split at a semicolon.
    return re.sub(r"[\x00-\x1f\x7f;]|\$(?=\{|\Z)|\A\{", lambda found: f"\\{ord(found[0]):03o}", escaped)


HQL = Dialect("--", _escape_text, _escape_name)


quote = HQL.quote


def literal(text: str) -> str:
    return "'" + _escape_text(text, "'") + "'"


def assignments(values: Mapping[str, str], joiner: str = ", ") -> str:
    return joiner.join(f"{quote(name)} = {literal(value)}" for name, value in values.items())


def is_plain(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name))


def plain_name(name: str) -> str:
    """The name in [a-z0-9_]. One that loses letters on the way gets a checksum, which keeps it distinct."""
    unaccented = "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
    plain = re.sub("[^a-z0-9_]", "_", unaccented)
    if unaccented.isascii() and len(plain) <= LONGEST_NAME and plain.strip("_"):
        return plain
    checksum = hashlib.sha256(name.casefold().encode()).hexdigest()[:8]
    return f"{plain.strip('_')[: LONGEST_NAME - 9] or 'c'}_{checksum}"


@dataclass(frozen=True)
class TableName:
    database: str
    table: str

    @classmethod
    def parse(cls, text: str, default_database: str) -> TableName:
        parts = [part.strip().strip("`").lower() for part in text.split(".")]
        if len(parts) > 2 or not all(map(is_plain, parts)):
            raise Problem(
                f"“{text}” is not a Hive table name. Write database.table, in letters, digits and _, "
                f"each at most {LONGEST_NAME} long."
            )
        return cls(parts[0] if len(parts) == 2 else default_database.lower(), parts[-1])

    @property
    def quoted(self) -> str:
        return f"{quote(self.database)}.{quote(self.table)}"

    def __str__(self) -> str:
        return f"{self.database}.{self.table}"
