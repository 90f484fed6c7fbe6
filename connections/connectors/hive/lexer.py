"""Cuts HQL into statements, knowing its quotes and comments."""

import re

from connections.connectors.errors import Problem

_TOKEN = re.compile(
    r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|`[^`]*+`|--[^\n]*|/\*.*?\*/|/\*|[^'"`;/-]++|.""", re.DOTALL
)


def statements(script: str) -> list[list[str]]:
    """Each statement as its tokens. A comment becomes a space; a hint stays."""
    found: list[list[str]] = [[]]
    for match in _TOKEN.finditer(script):
        token = match[0]
        if token in ("'", '"', "`", "/*"):
            line = script.count("\n", 0, match.start()) + 1
            raise Problem(f"The {token} on line {line} of the HQL is never closed. Close it.")
        if token == ";":
            found.append([])
        else:
            is_comment = token.startswith(("--", "/*")) and not token.startswith("/*+")
            found[-1].append(" " if is_comment else token)
    return [tokens for tokens in found if "".join(tokens).strip()]


def one_statement(script: str) -> str:
    found = statements(script)
    if len(found) != 1:
        raise Problem(f"The HQL holds {len(found)} statements. Give exactly one.")
    return "".join(found[0]).strip()
