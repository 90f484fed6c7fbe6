"""What is pasted or uploaded: its limits, and which of its names are secrets."""

import re

from connections.connectors.errors import Problem

LARGEST_FILE = 2 << 20
DEEPEST = 30
MOST_ENTRIES = 5000
TOO_LARGE = f"That is over {LARGEST_FILE >> 20} MB. Split it into several files."
# Airflow hides a value whose name has one of these words in it, but for the last two.
SENSITIVE = (
    "access.?key|api.?key|auth_header|authorization|bearer|connection_string|dsn|keyfile_dict|passphrase|passw(or)?d"
    "|private.?key|prox(y|ies)|secret|service_(account|key)|token|webhook|pwd|credential"
)


def sounds_secret(name: str) -> bool:
    return bool(re.search(SENSITIVE, name, re.IGNORECASE))


def decode(source: bytes | str) -> str:
    """However its lines end."""
    return as_written(source).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def as_written(source: bytes | str) -> str:
    if len(source) > LARGEST_FILE:
        raise Problem(TOO_LARGE)
    try:
        text = source.decode() if isinstance(source, bytes) else source
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Problem("That is not UTF-8 text. Unpack it if it is compressed, and save it as UTF-8.")
    return text
