"""Storage in a folder that the workers write and Hive reads: a local disk or a shared mount."""

import errno
import os
import posixpath
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

from pydantic import Field

from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from connections.connectors.storage.base import Entry, MountedUri, RootPath, Storage
from connections.connectors.uris import Uri

if TYPE_CHECKING:
    import pyarrow as pa

_FULL = "The disk of {storage} is full. Free some space under {path}, then try again."
_DENIED = "The worker may not read or write all of {path}. Give its user that right, or choose another folder."
_FAULTS = {errno.ENOSPC: _FULL, errno.EDQUOT: _FULL, errno.EACCES: _DENIED, errno.EROFS: _DENIED}


class Folder(Storage):
    kind = "folder"
    label = "Folder storage"
    summary = "A folder of the worker: for Hive's files, or files to load."
    icon = "folder"
    rank = 3
    schemes = ("file", "fs")
    example_uri = "file:///srv/hivehub"
    is_for_admins = True
    shares_bytes = True

    path: Annotated[
        RootPath, Field(description="As the worker sees it. It must exist."), Traits(placeholder="/srv/hivehub")
    ]
    hive_uri: MountedUri = ""

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        if uri.hosts[0][0] not in ("", "localhost"):
            raise Problem("A folder's URI has three slashes and no host, as in file:///srv/hivehub.")
        return {"path": uri.take("path") or uri.path}

    @property
    def address(self) -> str:
        return self.path

    @property
    def root_uri(self) -> str:
        return self.hive_uri or f"file://{self.path}"

    def make(self, folder: str) -> None:
        with self._explaining():
            (self._mounted() / folder).mkdir(parents=True, exist_ok=True)

    def _mounted(self) -> Path:
        """A missing root may be a lost mount: making it would hide files from Hive, and nothing in it is gone."""
        if not Path(self.path).is_dir():
            raise Problem(f"The worker has no folder {self.path}. Create or mount it, or correct the path.")
        return Path(self.path)

    @contextmanager
    def create(self, path: str) -> Iterator[pa.NativeFile]:
        import pyarrow as pa

        with self._explaining(), pa.OSFile(str(Path(self.path, path)), "wb") as file:
            yield file
            os.fsync(file.fileno())

    @contextmanager
    def open(self, path: str) -> Iterator[IO[bytes]]:
        with self._explaining(), Path(self.path, path).open("rb") as file:
            yield file

    def entries(self, folder: str) -> list[Entry] | None:
        with self._explaining(), suppress(FileNotFoundError, NotADirectoryError):
            return list(filter(None, (_entry(folder, path) for path in Path(self.path, folder).iterdir())))
        return None

    def size(self, path: str) -> int:
        with self._explaining():
            return Path(self.path, path).stat().st_size

    def duplicate(self, path: str, to: str) -> None:
        try:
            Path(self.path, to).hardlink_to(Path(self.path, path))
        except OSError:  # some mounts have no links
            with self.open(path) as original, self.create(to) as file:
                shutil.copyfileobj(original, file)

    def move(self, path: str, to: str) -> None:
        with self._explaining():
            if not Path(self.path, to).exists():
                Path(self.path, path).rename(Path(self.path, to))

    def _replace(self, path: str, to: str) -> None:
        with self._explaining():
            Path(self.path, path).replace(Path(self.path, to))

    def _delete(self, path: str) -> None:
        with self._explaining():
            Path(self.path, path).unlink(missing_ok=True)

    def _remove(self, folder: str) -> None:
        with self._explaining(), suppress(FileNotFoundError):
            shutil.rmtree(self._mounted() / folder)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = _FAULTS.get(error.errno or 0, "{storage} failed. Check {path} on the worker.")
            raise Problem(message.format(storage=self.described, path=self.path), error) from error


def _entry(folder: str, path: Path) -> Entry | None:
    """None for what has just gone, and for a pipe or a device, whose reading might never end."""
    with suppress(FileNotFoundError):
        found = path.stat()
        if (is_folder := stat.S_ISDIR(found.st_mode)) or stat.S_ISREG(found.st_mode):
            return Entry(posixpath.join(folder, path.name), is_folder, found.st_size, found.st_mtime)
    return None
