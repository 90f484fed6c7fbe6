"""Knows which files a table already holds. It is kept as a Watermark, so that it moves together with their rows."""

import hashlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connections.connectors.files.options import FileSelection
from connections.connectors.files.stored import StoredFile
from connections.connectors.storage import paths
from connections.connectors.storage.base import Entry, Storage
from pipelines.transfer.request import Origin
from pipelines.transfer.supervisor import Supervisor
from pipelines.transfer.window import ROW, Mark


class _Loaded(NamedTuple):
    # Of its size and time, which may change while its bytes do not.
    stamp: int
    content: int


def _digest(*facts: object) -> int:
    return int.from_bytes(hashlib.blake2b(repr(facts).encode(), digest_size=8).digest(), signed=True)


def _stamp(entry: Entry) -> int:
    return _digest(entry.size, entry.modified)


def _loaded(file: StoredFile) -> _Loaded:
    return _Loaded(_stamp(file.entry), _digest(file.entry.size, file.checksum()))


class Ledger:
    """`reloads` a file that has changed, which is right where its rows take the place of their earlier selves."""

    def __init__(self, origin: Origin, mark: Mark, reloads: bool, supervisor: Supervisor) -> None:
        storage, selection = origin.connector, origin.selection
        assert isinstance(storage, Storage) and isinstance(selection, FileSelection)
        # Each file has two rows, one after the other.
        loaded = map(_Loaded._make, mark.rows["position"].reshape(-1, 2).tolist())
        self._known = dict(zip(mark.rows["identity"][::2].tolist(), loaded, strict=True))
        self._old, self._has_changed = mark, mark.is_vouched_for
        self.unloaded: list[Entry] = []
        for entry in paths.find(storage, selection.pattern, supervisor):
            known = self._known.get(_digest(entry.path))
            if known and known.stamp == _stamp(entry):
                continue
            now = known and _loaded(StoredFile(storage, entry, selection.options.encoding))
            if not known or not now or (reloads and now.content != known.content):
                self.unloaded.append(entry)
                continue
            if now.content != known.content:
                if not mark.is_vouched_for:
                    supervisor.doubt(origin, _changed(entry.path))
                supervisor.notice(f"{entry.path} has changed since it was loaded, and is not loaded again.")
            self._known[_digest(entry.path)], self._has_changed = now, True
        self.origin = replace(origin, selection=replace(selection, only=self.unloaded))

    def next_mark(self, read: list[StoredFile]) -> Mark | None:
        """None if it would be the same."""
        if not read and not self._has_changed:
            return None
        known = self._known | {_digest(file.path): _loaded(file) for file in read}
        rows = np.array([(part, path, True) for path, parts in known.items() for part in parts], ROW)
        shown = f"{len(known):,} file(s), lately {read[-1].path}" if read else self._old.shown
        return replace(self._old, rows=rows, shown=shown, is_vouched_for=False)


def _changed(path: str) -> str:
    return (
        f"{path} has changed since it was loaded, so appending it could repeat rows (under a new name it is loaded; "
        "Keep passes over it)"
    )
