"""WebHDFS's REST calls."""

import json
import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode, urljoin

from urllib3 import BaseHTTPResponse

from connections.connectors import network, sniffing, web
from connections.connectors.errors import Problem, Transient, Unanswered
from connections.connectors.kerberos.connector import service_at, tickets_for
from connections.connectors.stages import Stages
from connections.connectors.storage.base import Entry
from connections.connectors.storage.remote import PIECE_BYTES, Pieces

if TYPE_CHECKING:
    from connections.connectors.storage.webhdfs import WebHdfs

Host = tuple[str, int]
Body = Callable[[], bytes | Iterable[bytes]]
_PASSING = (
    "StandbyException",
    "ObserverRetry",
    "RetriableException",
    "SafeModeException",
    "RecoveryInProgressException",
)
_REDIRECTS = (302, 303, 307)


class _NotFound(Problem):
    pass


class WebHdfsDriver:
    def __init__(self, storage: WebHdfs) -> None:
        self._storage, self._web = storage, web.Web(storage, storage.tls, storage.tls_ca)
        self._scheme = "http" if storage.tls == "off" else "https"
        # The one that last answered comes first.
        self._hosts = network.hosts_in(storage.hosts)

    def greet(self, stages: Stages) -> None:
        storage = self._storage

        def attempt(host: Host) -> None:
            self._web.dial((self._scheme, *host), stages, storage.described).close()
            if storage.tls == "off" and sniffing.sniff(lambda: network.dial(storage, *host, Stages()), True).is_tls:
                raise Problem(f"{storage.described} speaks TLS at port {host[1]}. Turn TLS on in the Connection.")
            if storage.auth == "kerberos":
                tickets_for(storage).report(stages)
            stages.begin("Ask the NameNode").note = network.address(*host)
            with suppress(_NotFound):
                self._call_at(host, "GET", "GETFILESTATUS", "", None, {})

        network.first_answer(self._hosts, attempt, stages)

    def make(self, folder: str) -> None:
        """Without the unmasked permission, a default ACL could grant nobody more than reading."""
        if not self._json("PUT", "MKDIRS", folder, permission=755, unmaskedpermission=777)["boolean"]:
            raise Problem(f"{self._storage.described} did not make the folder {folder}. Check the NameNode's log.")

    def upload(self, path: str, pieces: Pieces) -> None:
        def body() -> bytes | Iterable[bytes]:
            first = next(rest := pieces(PIECE_BYTES))
            return first if len(first) < PIECE_BYTES else chain([first], rest)

        self._call("PUT", "CREATE", path, body, overwrite="true", permission=644, unmaskedpermission=666)

    def read(self, path: str, start: int, length: int) -> bytes:
        return self._call("GET", "OPEN", path, offset=start, length=length).data

    def entries(self, folder: str) -> list[Entry] | None:
        with suppress(_NotFound):
            return [
                Entry(posixpath.join(folder, name), e["type"] == "DIRECTORY", e["length"], e["modificationTime"] / 1000)
                for e in self._json("GET", "LISTSTATUS", folder)["FileStatuses"]["FileStatus"]
                # A file lists itself, without a name.
                if (name := e["pathSuffix"])
            ]
        return None

    def size(self, path: str) -> int | None:
        with suppress(_NotFound):
            return self._json("GET", "GETFILESTATUS", path)["FileStatus"]["length"]
        return None

    def copy(self, path: str, to: str) -> bool:
        return False

    def move(self, path: str, to: str) -> None:
        # A rename that fails answers 200 with false, as does one that was done before.
        if not self._json("PUT", "RENAME", path, destination=self._absolute(to))["boolean"] and self.size(to) is None:
            raise Problem(f"{self._storage.described} did not move {path} to {to}. Check that both folders are there.")

    def replace(self, path: str, to: str) -> None:
        if self.size(to) is None:
            self.move(path, to)
            return
        answer = self._call("PUT", "RENAME", path, destination=self._absolute(to), renameoptions="OVERWRITE")
        # HttpFS ignores the option.
        if answer.data and not answer.json()["boolean"]:
            raise Problem(f"{self._storage.described} cannot replace {to} at once. Delete it, or use a new name.")

    def delete(self, path: str) -> None:
        self._call("DELETE", "DELETE", path)

    def remove(self, folder: str) -> None:
        self._call("DELETE", "DELETE", folder, recursive="true")

    def _absolute(self, path: str) -> str:
        return f"{self._storage.path.rstrip('/')}/{path}"

    def _json(self, method: str, operation: str, path: str, **parameters: Any) -> Any:
        return self._call(method, operation, path, **parameters).json()

    def _call(self, method: str, operation: str, path: str, body: Body | None = None, **more: Any) -> BaseHTTPResponse:
        """A standby may say so at either step, so both are repeated on the next host."""

        def attempt(host: Host) -> BaseHTTPResponse:
            response = self._call_at(host, method, operation, path, body, more)
            self._hosts = sorted(self._hosts, key=lambda other: other != host)
            return response

        hosts = self._hosts
        failures: list[Transient] = []
        for host in hosts:
            try:
                return attempt(host)
            except Transient as problem:
                failures.append(problem)
        # That the others stand by explains nothing.
        raise next((failure for failure in failures if "Standby" not in failure.detail), failures[0])

    def _call_at(
        self, host: Host, method: str, operation: str, path: str, body: Body | None, parameters: dict[str, Any]
    ) -> BaseHTTPResponse:
        storage = self._storage
        query = {"op": operation, **parameters} | ({"user.name": storage.user} if storage.auth == "simple" else {})
        url = f"{self._scheme}://{network.address(*host)}{storage.api_path}{quote(self._absolute(path))}?{urlencode(query)}"
        content = body() if body else None
        response = self._web.request(method, url, headers=self._headers(host))
        if response.status in _REDIRECTS and operation in ("CREATE", "OPEN"):
            response = self._follow(method, url, urljoin(url, response.headers["Location"]), content, host)
        elif response.status < 300 and operation == "CREATE":
            raise Problem(f"{storage.described} named no DataNode for the file. Check the path of the API.")
        is_json = operation not in ("CREATE", "OPEN") and "renameoptions" not in parameters
        if response.status >= 300 or (is_json and not response.data.startswith(b"{")):
            raise self._explain(response, host)
        return response

    def _follow(self, method: str, first: str, url: str, content: Any, host: Host) -> BaseHTTPResponse:
        storage = self._storage
        if not url.startswith((f"{self._scheme}://", "https://")):
            raise Problem(f"{storage.described} sends files without TLS. Set its dfs.http.policy to HTTPS_ONLY.")
        # HttpFS and Knox send us back to themselves. A DataNode gets a token in its URL, and no password.
        if (origin := web.origin_of(url)) == web.origin_of(first):
            return self._web.request(method, url, content, self._headers(host))
        datanode = network.address(*origin[1:])
        try:
            return self._web.request(method, url, content, self._headers(None), server=f"DataNode {datanode}")
        except Transient as problem:
            what = "stopped answering" if isinstance(problem, Unanswered) else "cannot be reached from the worker"
            raise Transient(
                f"{storage.described} sent the worker on to DataNode {datanode}, which {what}. Open the way to "
                "every DataNode, or use HttpFS or an SSH tunnel.",
                problem.message,
            ) from None

    def _headers(self, host: Host | None) -> dict[str, str]:
        storage, headers = self._storage, {"Content-Type": "application/octet-stream", "X-XSRF-Header": "true"}
        if host and storage.auth == "kerberos":
            headers["Authorization"] = tickets_for(storage).negotiate(service_at(storage.principal or "HTTP", host[0]))
        elif host and storage.auth == "password":
            headers["Authorization"] = web.basic(storage.user, storage.password)
        return headers

    def _explain(self, response: BaseHTTPResponse, host: Host) -> Problem:
        storage, status = self._storage, response.status
        server, where = storage.described, network.address(*host)
        try:
            remote = json.loads(response.data)["RemoteException"]
            detail = f"{remote['exception']}: {remote['message']}".partition("\n")[0][:500]
        except ValueError, KeyError, TypeError:
            detail = ""
        if any(name in detail for name in _PASSING):
            return Transient(f"The NameNode at {where} is not active. List every NameNode, or try again soon.", detail)
        if "FileNotFoundException" in detail:
            return _NotFound(f"{server} lacks a file or folder. Check that nobody else deletes there.", detail)
        if "QuotaExceeded" in detail:
            return Problem(f"{storage.path} is over its quota in {server}. Raise it, or free some space.", detail)
        if "AccessControlException" in detail:
            return Problem(f"{server} denied this user the right. Let it read and write {storage.path}.", detail)
        if status == 401 and storage.auth != "kerberos" and "Negotiate" in response.headers.get("WWW-Authenticate", ""):
            return Problem(f"{server} asks for Kerberos. Choose that login.")
        if status == 401 or (status == 403 and not detail):
            return Problem(
                f"{server} refused the login. Check its kind, the user and any password or principal.", detail
            )
        if status in (502, 503, 504) or "IOException" in detail or status == 500:
            return Transient(f"{server} failed with status {status}. Check its health, then try again.", detail)
        if detail:
            return Problem(f"{server} refused the request. Its reason follows.", detail)
        return Problem(
            f"{where} did not answer as WebHDFS does. Give the NameNode's web port (9870, or 50070 in Hadoop 2) or "
            "that of HttpFS (14000), and check the path of the API."
        )
