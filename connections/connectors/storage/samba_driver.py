"""SMB's calls."""

import posixpath
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

import smbclient
import smbclient.shutil
from smbprotocol import exceptions
from smbprotocol.header import NtStatus

from connections.connectors import network
from connections.connectors.base import Gateway
from connections.connectors.errors import Problem, Transient
from connections.connectors.keeping import Shelf
from connections.connectors.stages import Stages
from connections.connectors.storage.base import Entry
from connections.connectors.storage.remote import PIECE_BYTES, Pieces

if TYPE_CHECKING:
    from connections.connectors.storage.samba import Samba

# After so long a silence the server is asked for an echo, and after as long again it is given up.
SILENT_SECONDS = 30
_MISSING = (
    NtStatus.STATUS_OBJECT_NAME_NOT_FOUND,
    NtStatus.STATUS_OBJECT_PATH_NOT_FOUND,
    NtStatus.STATUS_NOT_A_DIRECTORY,
)
_NO_SHARE = "{server} has no share “{share}”. Check its name."
_ADVICE = {
    NtStatus.STATUS_LOGON_FAILURE: "{server} refused user “{user}”. Check the password, and any domain.",
    NtStatus.STATUS_PASSWORD_EXPIRED: "The password of “{user}” on {server} has expired. Set a new one.",
    NtStatus.STATUS_BAD_NETWORK_NAME: _NO_SHARE,
    # After the client has looked for the share in DFS too.
    NtStatus.STATUS_NOT_FOUND: _NO_SHARE,
    NtStatus.STATUS_ACCESS_DENIED: "User “{user}” may not read or write all of {address}. Grant that right.",
    NtStatus.STATUS_DISK_FULL: "The disk of {server} is full. Free some space under {address}, then try again.",
    NtStatus.STATUS_OBJECT_NAME_INVALID: '{server} refused a name. Use none of " * : < > ? | in it.',
}
_LOST = (NtStatus.STATUS_NETWORK_NAME_DELETED, NtStatus.STATUS_USER_SESSION_DELETED, NtStatus.STATUS_FILE_CLOSED)


class _Link(ExitStack):
    """One signed-in connection."""

    def __init__(self, storage: Samba, stages: Stages) -> None:
        super().__init__()
        self._storage, self._stages = storage, stages

    def sign_in(self) -> None:
        storage = self._storage
        self._dial(self._stages).close()
        host, port = storage.host, storage.port
        if storage.linked("tunnel", Gateway):
            host, port = "127.0.0.1", self.enter_context(network.forwarded(lambda: self._dial(Stages())))
        self._root, connections = rf"\\{host}\{storage.share}", dict[str, Any]()
        self.callback(lambda: [connection.disconnect(close=False) for connection in connections.values()])
        self.login: dict[str, Any] = {
            "username": storage.user,
            "password": storage.password,
            "port": port,
            "encrypt": storage.encrypt or None,
            "auth_protocol": "ntlm",
            "connection_timeout": network.CONNECT_SECONDS,
            "connection_cache": connections,
        }
        self._stages.begin("Sign in").note = storage.user + ", encrypted" * storage.encrypt
        try:
            self.connection = smbclient.register_session(host, **self.login).connection
        except exceptions.SMBResponseException:
            raise
        except (exceptions.SMBException, ValueError, OSError) as error:
            if not connections:
                raise Transient(f"{storage.address} did not answer as SMB 2 or 3 does. Check the port.") from None
            remedy = "Check the user, and that the server can encrypt."
            raise Problem(f"{storage.described} let nobody sign in that way. {remedy}", error) from None
        self.connection._receive_timeout = SILENT_SECONDS

    def _dial(self, stages: Stages) -> socket.socket:
        return network.dial(self._storage, self._storage.host, self._storage.port, stages)

    def name(self, path: str) -> str:
        return "\\".join(filter(None, [self._root, *self._storage.path.split("/"), *path.split("/")]))

    def size(self, path: str) -> int | None:
        with _unless_missing():
            return smbclient.stat(self.name(path), **self.login).st_size
        return None


_idle = Shelf[_Link](_Link.close)


@contextmanager
def _unless_missing() -> Iterator[None]:
    try:
        yield
    except exceptions.SMBOSError as error:
        if error.ntstatus not in _MISSING:
            raise


class SambaDriver:
    def __init__(self, storage: Samba) -> None:
        self._storage = storage

    def greet(self, stages: Stages) -> None:
        with self._link(stages) as link:
            stages.begin("Find the folder").note = self._storage.address
            self._check_root(link)

    def _check_root(self, link: _Link) -> None:
        if link.size("") is None:
            storage = self._storage
            raise Problem(f"{storage.described} has no folder {storage.path}. Create it, or correct the path.")

    def make(self, folder: str) -> None:
        with self._link() as link:
            self._check_root(link)
            smbclient.makedirs(link.name(folder), exist_ok=True, **link.login)

    def upload(self, path: str, pieces: Pieces) -> None:
        with self._link() as link, smbclient.open_file(link.name(path), "wb", **link.login) as file:
            for piece in pieces(PIECE_BYTES):
                file.write(piece)
            file.flush()
            file.raw.fd.flush()

    def read(self, path: str, start: int, length: int) -> bytes:
        with self._link() as link, smbclient.open_file(link.name(path), "rb", share_access="rwd", **link.login) as file:
            file.seek(start)
            return file.read(length)

    def entries(self, folder: str) -> list[Entry] | None:
        with self._link() as link, _unless_missing():
            return [
                Entry(
                    posixpath.join(folder, found.name),
                    found.is_dir(),
                    found.smb_info.end_of_file,
                    found.smb_info.last_write_time.timestamp(),
                )
                for found in smbclient.scandir(link.name(folder), **link.login)
            ]
        return None

    def size(self, path: str) -> int | None:
        with self._link() as link:
            return link.size(path)

    def copy(self, path: str, to: str) -> bool:
        return False

    def move(self, path: str, to: str) -> None:
        if self.size(to) is None:
            self.replace(path, to)

    def replace(self, path: str, to: str) -> None:
        with self._link() as link:
            try:
                smbclient.replace(link.name(path), link.name(to), **link.login)
            except exceptions.SMBOSError as error:
                if error.ntstatus not in (NtStatus.STATUS_ACCESS_DENIED, NtStatus.STATUS_SHARING_VIOLATION):
                    raise
                raise Problem(
                    f"{to} on {self._storage.described} is open in a program, or read-only. Close it, then retry."
                ) from None

    def delete(self, path: str) -> None:
        with self._link() as link, _unless_missing():
            smbclient.remove(link.name(path), **link.login)

    def remove(self, folder: str) -> None:
        with self._link() as link, _unless_missing():
            smbclient.shutil.rmtree(link.name(folder), **link.login)

    @contextmanager
    def _link(self, stages: Stages | None = None) -> Iterator[_Link]:
        """With `stages` it is a Test, which signs in afresh."""
        storage = self._storage
        while (kept := None if stages else _idle.take(storage.identity)) and not kept.connection.transport.connected:
            kept.close()
        link = kept or _Link(storage, stages or Stages())
        try:
            if not kept:
                link.sign_in()
            yield link
        except BaseException as error:
            with suppress(exceptions.SMBException, OSError):
                link.close()
            if isinstance(error, exceptions.SMBException | OSError):
                raise self._explain(error) from None
            raise
        _idle.put(storage.identity, link)

    def _explain(self, error: Exception) -> Problem:
        storage, status = self._storage, getattr(error, "ntstatus", None) or getattr(error, "status", None)
        if advice := _ADVICE.get(status):
            names = {"user": storage.user, "share": storage.share, "address": storage.address}
            return Problem(advice.format(server=storage.described, **names))
        if status in _MISSING:
            return storage.lacks("such file or folder")
        if status == NtStatus.STATUS_SHARING_VIOLATION:
            return Transient(f"A program holds a file on {storage.described} for itself. Close it there.", error)
        if status is None or status in _LOST:
            return Transient(f"The connection to {storage.described} was lost. Check it and the network.")
        return Problem(f"{storage.described} refused the request. Its reason follows.", error)
