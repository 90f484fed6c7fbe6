"""What storage across a network has in common: uploads that follow the writer, reads by range, and retries."""

import io
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Protocol, Self, cast

from pydantic import PrivateAttr

from connections.connectors.errors import Cancelled, Problem, Transient
from connections.connectors.stages import Stages
from connections.connectors.storage.base import Entry, Storage

if TYPE_CHECKING:
    import pyarrow as pa

PIECE_BYTES = 1 << 20
COPIED_BYTES = 8 << 20
# Together they outlast a NameNode's failover.
PAUSES = (0.2, 1, 3, 8, 15)
# Each call starts from the first byte. Every piece but the last has the given size, and there is at least one.
Pieces = Callable[[int], Iterator[bytes]]


class Driver(Protocol):
    """One try at each. All are safe to repeat, and raise Transient where that may help."""

    def greet(self, stages: Stages) -> None: ...

    def make(self, folder: str) -> None: ...

    def upload(self, path: str, pieces: Pieces) -> None: ...

    def read(self, path: str, start: int, length: int) -> bytes: ...

    def entries(self, folder: str) -> list[Entry] | None:
        """None if there is no such folder."""

    def size(self, path: str) -> int | None:
        """None if there is no such file."""

    def copy(self, path: str, to: str) -> bool:
        """False where the server cannot do it by itself."""

    def move(self, path: str, to: str) -> None: ...

    def replace(self, path: str, to: str) -> None:
        """At once, over any file of that name."""

    def delete(self, path: str) -> None: ...

    def remove(self, folder: str) -> None: ...


class Remote(Storage):
    _is_patient: bool = PrivateAttr(True)
    # A table's files never change once stored.
    _sizes: dict[str, int] = PrivateAttr(default_factory=dict)

    def driver(self) -> Driver:
        raise NotImplementedError

    def impatient(self) -> Self:
        (copy := self.model_copy())._is_patient = False
        return copy

    def test(self, stages: Stages) -> None:
        self.driver().greet(stages)
        Storage.test(self.impatient(), stages)

    def _try[T](self, work: Callable[[Driver], T], before_again: Callable[[], object] = lambda: None) -> T:
        for pause in PAUSES if self._is_patient else ():
            try:
                return work(self.driver())
            except Transient:
                before_again()
                time.sleep(pause)
        try:
            return work(self.driver())
        except Transient:
            # What follows is tidying up, which should not wait as long again.
            self._is_patient = False
            raise

    def make(self, folder: str) -> None:
        self._try(lambda driver: driver.make(folder))

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        """The bytes pass through the worker's disk, so that a slow or cut upload never holds up the source."""
        import pyarrow as pa

        try:
            with tempfile.NamedTemporaryFile(delete=False) as copy, pa.OSFile(copy.name, "wb") as file:
                Path(copy.name).unlink()
                growing = _Growing(copy.fileno())
                with ThreadPoolExecutor(1, "upload") as thread:
                    # A slow source may have let the server's patience run out, so a retry waits for the whole.
                    upload = thread.submit(self._try, lambda d: d.upload(path, growing.pieces), growing.ended.wait)
                    try:
                        yield file
                        growing.is_whole = True
                    finally:
                        growing.ended.set()
                upload.result()
        except OSError as error:
            folder = tempfile.gettempdir()
            raise Problem(
                f"The worker has no room in {folder}. Free some, or point TMPDIR elsewhere.", error
            ) from error

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        def read(driver: Driver, start: int, length: int) -> bytes:
            if len(content := driver.read(path, start, length)) != length:
                raise Transient(f"{self.described} sent only a part of {path}. Try again.")
            return content

        yield cast(IO[bytes], _Ranges(self.size(path), lambda *span: self._try(lambda driver: read(driver, *span))))

    def entries(self, folder: str) -> list[Entry] | None:
        return self._try(lambda driver: driver.entries(folder))

    def files(self, folder: str) -> list[str]:
        self._sizes |= (sizes := {entry.path: entry.size for entry in self._own_entries(folder)})
        return sorted(sizes)

    def size(self, path: str) -> int:
        if (size := self._sizes.get(path)) is None and (size := self._try(lambda driver: driver.size(path))) is None:
            raise self.lacks(path)
        return size

    def duplicate(self, path: str, to: str) -> None:
        if not self._try(lambda driver: driver.copy(path, to)):
            with self.open(path) as original, self.create(to) as file:
                shutil.copyfileobj(original, file, COPIED_BYTES)

    def move(self, path: str, to: str) -> None:
        self._try(lambda driver: driver.move(path, to))

    def _remove(self, folder: str) -> None:
        self._try(lambda driver: driver.remove(folder))

    def _replace(self, path: str, to: str) -> None:
        def replace(driver: Driver) -> None:
            # A try whose answer was lost may have done it.
            if driver.size(path) is not None:
                driver.replace(path, to)

        self._try(replace)

    def _delete(self, path: str) -> None:
        self._try(lambda driver: driver.delete(path))


class _Growing:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.ended = threading.Event()
        self.is_whole = False

    def pieces(self, size: int) -> Iterator[bytes]:
        start = 0
        while True:
            while not self.ended.is_set() and os.fstat(self._descriptor).st_size < start + size:
                self.ended.wait(0.05)
            if self.ended.is_set() and not self.is_whole:
                raise Cancelled
            if (piece := os.pread(self._descriptor, size, start)) or not start:
                yield piece
            if len(piece) < size:
                return
            start += size


class _Ranges(io.RawIOBase):
    def __init__(self, size: int, read: Callable[[int, int], bytes]) -> None:
        self._size, self._read, self._position = size, read, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> Any:
        left = self._size - self._position
        if (length := left if size < 0 else min(size, left)) <= 0:
            return b""
        content = self._read(self._position, length)
        self._position += length
        return content
