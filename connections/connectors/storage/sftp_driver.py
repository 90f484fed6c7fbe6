"""SFTP's calls."""

import errno
import posixpath
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import paramiko
from paramiko.sftp import CMD_EXTENDED

from connections.connectors.errors import Problem
from connections.connectors.keeping import Shelf
from connections.connectors.ssh import sessions
from connections.connectors.stages import Stages
from connections.connectors.storage.base import Entry
from connections.connectors.storage.remote import PIECE_BYTES, Pieces

if TYPE_CHECKING:
    from connections.connectors.storage.sftp import Sftp

CALL_SECONDS = 60
# The most that every server takes in one request.
BLOCK_BYTES = 32 << 10


def _close(client: paramiko.SFTPClient) -> None:
    client.sock.get_transport().close()


_idle = Shelf(_close)


class SftpDriver:
    def __init__(self, storage: Sftp) -> None:
        self._storage = storage

    def greet(self, stages: Stages) -> None:
        stages.begin("Find the folder").note = self._storage.path
        with self._client() as client:
            self._check_root(client)

    def make(self, folder: str) -> None:
        with self._client() as client:
            self._make(client, folder)

    def _make(self, client: paramiko.SFTPClient, folder: str) -> None:
        try:
            client.mkdir(self._absolute(folder))
        except FileNotFoundError:
            if not (parent := folder.rpartition("/")[0]):
                self._check_root(client)
                raise
            self._make(client, parent)
            self._make(client, folder)
        except OSError:
            # SFTP has no code for a folder that is there already.
            if self._size(client, folder) is None:
                raise

    def _check_root(self, client: paramiko.SFTPClient) -> None:
        storage = self._storage
        if self._size(client, "") is None:
            raise Problem(f"{storage.described} has no folder {storage.path}. Create it, or correct the path.")

    def upload(self, path: str, pieces: Pieces) -> None:
        with self._client() as client:
            with client.open(self._absolute(path), "wb", bufsize=0) as file:
                for piece in pieces(PIECE_BYTES):
                    self._write(file, memoryview(piece))
                # Not every server has it.
                with suppress(OSError):
                    client._request(CMD_EXTENDED, "fsync@openssh.com", file.handle)  # type: ignore[attr-defined]
                size = file.tell()
            if self._size(client, path) != size:
                raise OSError("Only a part was written.")

    def _write(self, file: paramiko.SFTPFile, piece: memoryview) -> None:
        for start in range(0, len(piece), BLOCK_BYTES):
            # The last block waits for every answer, whose errors paramiko would otherwise drop.
            file.set_pipelined(start + BLOCK_BYTES < len(piece))
            file.write(bytes(piece[start : start + BLOCK_BYTES]))

    def read(self, path: str, start: int, length: int) -> bytes:
        with self._client() as client, client.open(self._absolute(path), "rb") as file:
            end = start + length
            return b"".join(file.readv([(at, min(BLOCK_BYTES, end - at)) for at in range(start, end, BLOCK_BYTES)]))

    def entries(self, folder: str) -> list[Entry] | None:
        with self._client() as client, suppress(FileNotFoundError):
            listed = client.listdir_attr(self._absolute(folder))
            return [self._entry(client, posixpath.join(folder, found.filename), found) for found in listed]
        return None

    def _entry(self, client: paramiko.SFTPClient, path: str, found: paramiko.SFTPAttributes) -> Entry:
        if stat.S_ISLNK(found.st_mode or 0):
            with suppress(FileNotFoundError):
                found = client.stat(self._absolute(path))
        return Entry(path, stat.S_ISDIR(found.st_mode or 0), found.st_size or 0, found.st_mtime or 0)

    def size(self, path: str) -> int | None:
        with self._client() as client:
            return self._size(client, path)

    def _size(self, client: paramiko.SFTPClient, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return client.stat(self._absolute(path)).st_size or 0
        return None

    def copy(self, path: str, to: str) -> bool:
        with self._client() as client:
            # Not every server has it, and a try that was cut short may have made it already.
            with suppress(OSError):
                client._request(CMD_EXTENDED, "hardlink@openssh.com", self._absolute(path), self._absolute(to))  # type: ignore[attr-defined]
                return True
            return (size := self._size(client, to)) is not None and size == self._size(client, path)

    def move(self, path: str, to: str) -> None:
        with self._client() as client:
            if self._size(client, to) is None:
                client.rename(self._absolute(path), self._absolute(to))

    def replace(self, path: str, to: str) -> None:
        with self._client() as client:
            # Plain SFTP never renames over a file. OpenSSH's extension does.
            rename = client.rename if self._size(client, to) is None else client.posix_rename
            rename(self._absolute(path), self._absolute(to))

    def delete(self, path: str) -> None:
        with self._client() as client, suppress(FileNotFoundError):
            client.remove(self._absolute(path))

    def remove(self, folder: str) -> None:
        with self._client() as client, suppress(FileNotFoundError):
            self._remove(client, self._absolute(folder))

    def _remove(self, client: paramiko.SFTPClient, folder: str) -> None:
        for entry in client.listdir_attr(folder):
            if stat.S_ISDIR(entry.st_mode or 0):
                self._remove(client, f"{folder}/{entry.filename}")
            else:
                client.remove(f"{folder}/{entry.filename}")
        client.rmdir(folder)

    def _absolute(self, path: str) -> str:
        return f"{self._storage.path.rstrip('/')}/{path}"

    @contextmanager
    def _client(self) -> Iterator[paramiko.SFTPClient]:
        storage = self._storage
        while (client := _idle.take(storage.identity)) and client.sock.closed:
            _close(client)
        client = client or self._open()
        try:
            yield client
        except BaseException as error:
            is_lost = client.sock.closed or isinstance(error, TimeoutError | EOFError | paramiko.SSHException)
            _close(client)
            if is_lost and isinstance(error, sessions.LOST):
                raise sessions.lost(storage) from None
            if isinstance(error, OSError):
                raise self._explain(error) from None
            raise
        _idle.put(storage.identity, client)

    def _open(self) -> paramiko.SFTPClient:
        transport = sessions.sign_in(self._storage, Stages())
        try:
            channel = transport.open_session(timeout=CALL_SECONDS)
            channel.settimeout(CALL_SECONDS)
            channel.invoke_subsystem("sftp")
            return paramiko.SFTPClient(channel)
        except (*sessions.LOST, paramiko.SFTPError):
            was_active = transport.is_active()
            transport.close()
            if was_active:
                raise Problem(
                    f"{self._storage.described} does not offer SFTP. Turn it on in its sshd_config."
                ) from None
            raise sessions.lost(self._storage) from None

    def _explain(self, error: OSError) -> Problem:
        storage = self._storage
        if error.errno == errno.ENOENT:
            return storage.lacks("such file or folder")
        if error.errno == errno.EACCES:
            return Problem(
                f"User “{storage.user}” may not read or write {storage.path} on {storage.host}. Grant that right."
            )
        return Problem(
            f"{storage.described} failed, as it does when its disk is full. Check {storage.path} there.", error
        )
