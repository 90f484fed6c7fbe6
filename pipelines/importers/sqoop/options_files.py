"""The files that a Sqoop command names."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import PurePosixPath

from connections.connectors.errors import Problem
from pipelines.importers import texts
from pipelines.importers.shell.holes import without_holes
from pipelines.importers.sqoop.options import TOOLS, unquoted

# Given a path that a script names, its content, or None if it is not to be had.
type ReadFile = Callable[[str], str | None]


def among(files: Mapping[str, str]) -> ReadFile:
    """Finds files that came along with the script, whatever folder it looks for them in."""
    return lambda path: files.get(path, files.get(PurePosixPath(path).name))


def local_path(uri: str) -> str:
    return uri.removeprefix("file://").removeprefix("file:")


def is_one(text: str) -> bool:
    first = next((line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")), "")
    return first in TOOLS or bool(re.fullmatch(r"-[\w.=-]+", first))


def read(text: str) -> Iterator[str]:
    """As Sqoop reads it: a word to a line, and no variables."""
    pending: list[str] = []
    for line in (line for line in map(str.strip, text.split("\n")) if line and not line.startswith("#")):
        pending.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            word, pending = "".join(pending), []
            # Sqoop would refuse an option and its value on one line, but the meaning is plain.
            option = re.fullmatch(r"(--?[A-Za-z][A-Za-z-]*)\s+(.+)", word)
            yield from (unquoted(one, "'\"") for one in (option.groups() if option else [word]))
    if pending:
        raise Problem("The options file ends in a backslash. Remove it, or give the rest.")


def expand(words: list[str], read_file: ReadFile, spend: Callable[[int], None]) -> list[str]:
    """As in Sqoop, one options file cannot name another."""
    expanded: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word != "--options-file":
            expanded.append(word)
            continue
        path = next(remaining, "")
        if (content := read_file(path)) is None:
            name = without_holes(PurePosixPath(path).name)[:100]
            raise Problem(f"It needs the options file “{name}”. Upload it too, or put it beside the script.")
        spend(len(content) + 20 * len(content.splitlines()))
        inner = list(read(texts.decode(content)))
        if "--options-file" in inner:
            raise Problem("Its options file names another, which Sqoop does not allow either. Join the two.")
        expanded += inner
    return expanded
