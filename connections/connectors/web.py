"""HTTP for a Connector: through its tunnel, under its TLS settings, and never sent twice."""

import base64
import socket
import ssl
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

import urllib3

from connections.connectors import network, tls
from connections.connectors.base import Connector
from connections.connectors.errors import Problem, Transient, Unanswered
from connections.connectors.stages import Stages

USUAL_PORTS = {"http": 80, "https": 443}
Origin = tuple[str, str, int]


def basic(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def origin_of(url: str) -> Origin:
    try:
        parts = urlsplit(url)
        return parts.scheme, parts.hostname or "", parts.port or USUAL_PORTS[parts.scheme]
    except ValueError:
        raise Problem("The URL's host or port is not valid. Correct it.") from None


class _Connection(urllib3.connection.HTTPConnection):
    def __init__(self, *arguments: Any, dial: Callable[[], socket.socket], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._new_conn = dial  # type: ignore[method-assign]


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class Web:
    """May be used from any thread. Each server gets back every cookie that it set."""

    def __init__(self, connector: Connector, tls_mode: str = "verify", authority: str = "") -> None:
        self._connector, self._tls = connector, (tls_mode.replace("off", "verify"), authority)
        self._pools: dict[Origin, _Pool] = {}
        self._prepared: dict[Origin, socket.socket] = {}
        self._cookies: dict[Origin, dict[str, str]] = {}

    def request(
        self,
        method: str,
        url: str,
        body: bytes | Iterable[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
        seconds: float = 60,
        server: str = "",
        reads_body: bool = True,
    ) -> urllib3.BaseHTTPResponse:
        """No error repeats the URL, which may hold a token."""
        parts, server = urlsplit(url), server or self._connector.described
        scheme, host, port = origin = origin_of(url)
        if not (pool := self._pools.get(origin)):
            pool = self._pools[origin] = _Pool(
                host,
                port,
                maxsize=8,
                dial=lambda: self._prepared.pop(origin, None) or self.dial(origin, Stages(), server),
            )
        cookies = self._cookies.setdefault(origin, {})
        own = {"Host": parts.netloc.removesuffix(f":{USUAL_PORTS[scheme]}")}
        own |= {"Cookie": "; ".join(list(cookies.values()))} if cookies else {}
        try:
            response = pool.urlopen(
                method,
                (parts.path or "/") + (parts.query and f"?{parts.query}"),
                body,
                own | dict(headers or {}),
                retries=False,
                redirect=False,
                timeout=seconds,
                preload_content=reads_body,
                decode_content=False,
            )
        except urllib3.exceptions.HTTPError as error:
            reason = "It took too long." if isinstance(error, urllib3.exceptions.TimeoutError) else ""
            where = network.address(host, port)
            raise Unanswered(f"{server} did not answer at {where}. Check it and the network.", reason) from None
        for cookie in response.headers.getlist("Set-Cookie"):
            pair = cookie.partition(";")[0].strip()
            cookies[pair.partition("=")[0]] = pair
        return response

    def prepare(self, url: str, stages: Stages) -> None:
        """Connects, stage by stage, for the request that follows at once."""
        self._prepared[origin_of(url)] = self.dial(origin_of(url), stages, self._connector.described)

    def dial(self, origin: Origin, stages: Stages, server: str) -> socket.socket:
        scheme, host, port = origin
        connection = network.dial(self._connector, host, port, stages, server)
        if scheme == "http":
            return connection
        stage = stages.begin("Agree on TLS")
        try:
            connection = tls.secure(connection, host, *self._tls, server)
        except OSError as error:
            if isinstance(error, ssl.SSLError) and error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
                raise Problem(f"{server} does not speak TLS at port {port}. Turn TLS off, or check the port.") from None
            raise Transient(f"TLS with {server} failed. Check the port, and the server's TLS settings.") from None
        stage.note = tls.described(connection, self._tls[0])
        return connection

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()
        while self._prepared:
            self._prepared.popitem()[1].close()
