"""The files that Airflow exports, and .env files: names with their values."""

import json
import re
import shlex
from collections import Counter
from typing import Any

from connections.connectors.errors import Problem
from pipelines import yaml_files
from pipelines.importers.texts import DEEPEST, LARGEST_FILE, MOST_ENTRIES

MOST_YAML_VALUES = 100_000
_ASSIGNED = (
    r"[ \t]*(?:(?:export|declare -x|ENV|-)[ \t]+)?(?![^\s=]{0,250}://)(?P<name>[^\s=#{\"'][^\s=]{0,250})[ \t]*=[ \t]*"
)
_QUOTED = r"""(?:'[^']*+'|"(?:[^"\\]|\\.)*+"|\\'){1,1000}+"""
_LINE = re.compile(rf"(?s){_ASSIGNED}(?:(?P<quoted>{_QUOTED})[ \t;]*(?:#[^\n]*)?(?=\n|\Z)|(?P<plain>[^\n]*))|[^\n]+")
_COMMENTED_URI = re.compile(r"^([\w+:-]+://\S*+)\s+#.*")
_LISTS = {"connections": ("conn_id", "connection_id"), "variables": ("key",)}


def read(text: str, prefix: str, plural: str) -> tuple[dict[str, Any], list[str]]:
    """Also returns what is none of them. Where some names have the prefix, only those count."""
    first = next((line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")), "")
    ignored: list[str] = []
    if re.match(_ASSIGNED, first):
        pairs = _assignments(text, ignored)
    else:
        pairs = _pairs(_json(text) if first.startswith(("{", "[")) else _yaml(text) if first else None, plural)
    if any(name.startswith(("AIRFLOW_CONN_", "AIRFLOW_VAR_", "AIRFLOW__")) for name, _ in pairs):
        ignored += [name for name, _ in pairs if not name.startswith(prefix)]
        pairs = [(name.removeprefix(prefix).lower(), value) for name, value in pairs if name.startswith(prefix)]
    if not pairs:
        raise Problem(f"There are no {plural} in that. Give what `airflow {plural} export` writes, or {prefix} lines.")
    if len(pairs) > MOST_ENTRIES:
        raise Problem(f"That has over {MOST_ENTRIES:,} {plural}. Split it into several files.")
    return _once_each(pairs), ignored


def _assignments(text: str, ignored: list[str]) -> list[tuple[str, Any]]:
    pairs: list[tuple[str, Any]] = []
    line, position = 1, 0
    for match in _LINE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        if match["quoted"]:
            pairs.append((match["name"], "".join(shlex.split(match["quoted"]))))
        elif match["name"]:
            pairs.append((match["name"], _COMMENTED_URI.sub(r"\1", match["plain"].rstrip())))
        elif match[0].strip() and not match[0].lstrip().startswith("#"):
            ignored.append(f"line {line}, which is no NAME=VALUE")
    return pairs


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if twice := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise Problem(f"“{twice[0][:100]}” is given twice. Remove one.")
    return dict(pairs)


def _json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_once_each)
    except json.JSONDecodeError as error:
        raise Problem(f"Line {error.lineno} is not valid JSON: {error.msg}. Export the file again.") from None
    except RecursionError, ValueError:
        raise Problem(f"That is nested over {DEEPEST} levels deep, or holds a huge number. Simplify it.") from None


def _yaml(text: str) -> Any:
    # The parser is slow, and would count them only once it had read them all.
    if sum(map(text.count, ("\n", ",", "- "))) > MOST_YAML_VALUES:
        raise Problem(f"That YAML has over {MOST_YAML_VALUES:,} lines and values. Split it, or export it as JSON.")
    try:
        documents = yaml_files.read(text, "The file")
    except Problem as problem:
        if "holds no Pipeline" in problem.message:
            return None
        # The parser's own words may quote a password.
        raise Problem(re.sub(r"(?s)valid YAML \(.*\)", "valid YAML", problem.message)) from None
    if len(documents) > 1:
        raise Problem("The file has several YAML documents. Remove the --- lines between them.")
    return documents[0].content


def _pairs(content: Any, plural: str) -> list[tuple[str, Any]]:
    _weigh(content)
    # As `airflow connections list` and Airflow's REST API write them.
    if isinstance(content, dict) and "total_entries" in content:
        content = content.get(plural)
    if isinstance(content, list) and all(isinstance(item, dict) for item in content):
        names = [next((str(item[key]) for key in _LISTS[plural] if key in item), "") for item in content]
        return list(zip(names, content, strict=True)) if all(names) else []
    return list(content.items()) if isinstance(content, dict) else []


def _weigh(content: Any) -> None:
    """A YAML alias can make a small file stand for a huge one."""
    level, size = [content], 0
    for _ in range(DEEPEST + 1):
        size += sum(len(item) for item in level if isinstance(item, str))
        nested = ([*item, *item.values()] if isinstance(item, dict) else item for item in level)
        level = [inner for item in nested if isinstance(item, list) for inner in item]
    if level or size > 2 * LARGEST_FILE:
        raise Problem(
            f"That is nested over {DEEPEST} levels deep, or its aliases come to over {LARGEST_FILE >> 19} MB. "
            "Simplify it."
        )
