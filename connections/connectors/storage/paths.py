"""The paths and wildcards by which people name their own files in a storage."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from connections.connectors.errors import Problem
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.storage.base import OWN_FOLDER, Entry, Storage

MOST_FILES = 100_000
DEEPEST = 32
_WILDCARD = re.compile(r"[*?\[]")


def inside(storage: Storage, written: str) -> str:
    """From the storage's root. The whole path or URI is understood too."""
    path = written.strip().replace("\\", "/")
    for root in (storage.address, storage.root_uri, "/" + getattr(storage, "path", "").strip("/")):
        if path.startswith(start := root.rstrip("/") + "/"):
            path = path.removeprefix(start)
            break
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if ".." in parts or "://" in path:
        raise Problem(f"“{written}” is outside {storage.address}. Give a path inside {storage.described}.")
    if len(parts) > DEEPEST or re.search(r"[\x00-\x1f]", path):
        raise Problem(f"Give a path of at most {DEEPEST} folders, with no control characters.")
    if _is_hivehubs(path := "/".join(parts)):
        raise Problem(f"{path} belongs to a Hive table. Reach its rows through Hive.")
    return path


def _is_hivehubs(path: str) -> bool:
    # A share ignores letter case.
    return bool(OWN_FOLDER.search(path.lower()))


def escaped(path: str) -> str:
    """The pattern that fits this path alone."""
    return _WILDCARD.sub(r"[\g<0>]", path)


def listing(storage: Storage, folder: str, with_hidden: bool = False) -> list[Entry]:
    """Names that start with . or _ are markers, or files in the making."""
    entries = (storage.entries(folder) or []) if folder else storage.top_entries()
    shown = (e for e in entries if (with_hidden or e.name[:1] not in "._") and not _is_hivehubs(e.path))
    return sorted(shown, key=lambda entry: (not entry.is_folder, _naturally(entry.path)))


def find(storage: Storage, pattern: str, monitor: Monitor = SILENT) -> list[Entry]:
    """The files that fit, in the order of their names. A folder stands for the files in it."""

    def search(folder: str, parts: list[str]) -> Iterator[Entry]:
        monitor.check()
        part, *rest = parts
        if rest and not _WILDCARD.search(part):
            yield from search(posixpath.join(folder, part), rest)
            return
        if part == "**":
            yield from search(folder, rest or ["*"])
        for entry in listing(storage, folder, with_hidden=part[0] in "._"):
            if part == "**":
                yield from search(entry.path, parts) if entry.is_folder and entry.path.count("/") < DEEPEST else ()
            elif entry.name != part and not fnmatchcase(entry.name, part):
                continue
            elif not entry.is_folder:
                yield from () if rest else [entry]
            elif rest or not _WILDCARD.search(part):
                yield from search(entry.path, rest or ["*"])

    found: dict[str, Entry] = {}
    for entry in search("", (inside(storage, pattern) or "*").split("/")):
        found[entry.path] = entry
        if len(found) > MOST_FILES:
            raise Problem(f"More than {MOST_FILES:,} files fit {pattern}, which is the limit. Narrow the pattern.")
    return sorted(found.values(), key=lambda entry: _naturally(entry.path))


def _naturally(path: str) -> list[int | str]:
    """So that part_9 comes before part_10."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"([0-9]+)", path))]
