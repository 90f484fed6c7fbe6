"""Keeps secrets out of text that came from a server or a traceback."""

import re
from collections.abc import Iterable

DOTS = "•••"
# Hive shortens a statement with dots to name its job, and MySQL quotes only the start of one that it cannot parse.
_CUT = re.compile(r"(\.{3,}|' at line \d)")
_PIECE_LENGTHS = range(80, 2, -1)


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        parts = _CUT.split(text.replace(secret, DOTS))
        for cut in range(1, len(parts), 2):
            before, after = parts[cut - 1], parts[cut + 1]
            if start := next((secret[:n] for n in _PIECE_LENGTHS if before.endswith(secret[:n])), ""):
                parts[cut - 1] = before.removesuffix(start) + DOTS
            if end := next((secret[-n:] for n in _PIECE_LENGTHS if after.startswith(secret[-n:])), ""):
                parts[cut + 1] = DOTS + after.removeprefix(end)
        text = "".join(parts)
    return text
