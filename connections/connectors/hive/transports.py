"""Thrift to HiveServer2 or the Metastore: over a socket or HTTP, with or without TLS, under each kind of login."""

import io
import socket
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from pyhive import hive
from thrift.transport.TTransport import TBufferedTransport, TTransportBase
from thrift_sasl import TSaslClientTransport

from connections.connectors import network, tls, web
from connections.connectors.errors import Problem, Unanswered
from connections.connectors.kerberos.connector import service_at, tickets_for
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.hive.endpoints import Endpoint
    from connections.connectors.hive.login import HiveLogin
    from connections.connectors.hive.metastore import Metastore

type Login = HiveLogin | Metastore
READ_BYTES = 1 << 20


class Timed(Protocol):
    def wait_at_most(self, seconds: float) -> None: ...

    def close(self) -> None: ...


@dataclass
class Link:
    transport: Any
    wire: Timed


def connect(login: Login, endpoint: Endpoint, stages: Stages) -> Link:
    """What goes wrong past the network and TLS is raised as it is, for `diagnosis` to look into."""
    if endpoint.transport == "http":
        return Link(TBufferedTransport(http := _Http(login, endpoint, stages), READ_BYTES), http)
    wire = _Socket(dial(login, endpoint, stages))
    try:
        return Link(_signed_in(wire, login, endpoint, stages), wire)
    except BaseException:
        wire.close()
        raise


def dial(login: Login, endpoint: Endpoint, stages: Stages) -> socket.socket:
    connection = network.dial(login, endpoint.host, endpoint.port, stages)
    if endpoint.tls != "off":
        stage = stages.begin("Agree on TLS")
        connection = tls.secure(connection, endpoint.host, endpoint.tls, login.tls_ca, login.described)
        stage.note = tls.described(connection, endpoint.tls)
    return connection


def _signed_in(wire: _Socket, login: Login, endpoint: Endpoint, stages: Stages) -> Any:
    if endpoint.auth == "kerberos":
        (tickets := tickets_for(login)).report(stages)
    stages.begin("Sign in")
    if endpoint.auth == "nosasl":
        return TBufferedTransport(wire, READ_BYTES)
    if endpoint.auth == "kerberos":
        from connections.connectors.kerberos.sasl import GssapiClient

        mechanism, client = "GSSAPI", GssapiClient(tickets, service_at(endpoint.principal, endpoint.host))
    else:
        mechanism, client = (
            "PLAIN",
            hive.get_pure_sasl_client(endpoint.host, "PLAIN", None, login.user, password_of(login)),
        )
    (transport := TSaslClientTransport(lambda: client, mechanism, wire)).open()
    return transport


def password_of(login: Login) -> str:
    # A server that checks no password still refuses an empty one.
    return login.password or "x"


class _Socket(TTransportBase):
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.write, self.close, self.wait_at_most = connection.sendall, connection.close, connection.settimeout

    def isOpen(self) -> bool:
        return True

    def read(self, size: int) -> bytes:
        if not (received := self._connection.recv(min(size, READ_BYTES))):
            raise EOFError("The server closed the connection.")
        return received

    def readAll(self, size: int) -> bytes:
        # Thrift's own loop joins bytes again for each piece, which is quadratic in a large reply.
        received = bytearray()
        while len(received) < size:
            received += self.read(size - len(received))
        return bytes(received)


class _Http(TTransportBase):
    def __init__(self, login: Login, endpoint: Endpoint, stages: Stages) -> None:
        self._login, self._endpoint = login, endpoint
        self._web = web.Web(login, endpoint.tls, login.tls_ca)
        self._url = f"{'http' if endpoint.tls == 'off' else 'https'}://{endpoint.address}/{endpoint.http_path}"
        self._request, self._reply = b"", io.BytesIO()
        self._seconds: float = network.CONNECT_SECONDS
        self._web.prepare(self._url, stages)
        if endpoint.auth == "kerberos":
            tickets_for(login).report(stages)
        stages.begin("Sign in")

    def wait_at_most(self, seconds: float) -> None:
        self._seconds = seconds

    def write(self, data: bytes) -> None:
        self._request += data

    def flush(self) -> None:
        login, endpoint = self._login, self._endpoint
        headers = {
            "Content-Type": "application/x-thrift",
            "Accept": "application/x-thrift",
            "X-XSRF-Header": "true",
            "X-CSRF-Token": "true",
        }
        if endpoint.auth == "kerberos":
            headers["Authorization"] = tickets_for(login).negotiate(service_at(endpoint.principal, endpoint.host))
        else:
            headers["Authorization"] = web.basic(login.user, password_of(login))
        request, self._request = self._request, b""
        response = self._web.request("POST", self._url, request, headers, self._seconds)
        if response.status != 200:
            raise self._explain(response.status)
        self._reply = io.BytesIO(self._reply.read() + response.data)

    def read(self, size: int) -> bytes:
        if not (received := self._reply.read(size)):
            raise EOFError("The answer ended early.")
        return received

    def close(self) -> None:
        self._web.close()

    def _explain(self, status: int) -> Problem:
        login, endpoint = self._login, self._endpoint
        server = login.described
        if status in (401, 403):
            # Hive names the login that it wants only to a request that has none.
            challenge = self._web.request("POST", self._url, b"").headers.get("WWW-Authenticate", "")
            if "Negotiate" in challenge and "Basic" not in challenge and endpoint.auth != "kerberos":
                return Problem(f"{server} asks for Kerberos. Choose that login.")
            if "Negotiate" not in challenge and endpoint.auth == "kerberos":
                return Problem(f"{server} does not ask for Kerberos. Check the kind of login, and its principal.")
            return Problem(refusal(login, endpoint))
        if status >= 500:
            # A gateway may have passed the request on before it gave up.
            return Unanswered(
                f"{server}, or a gateway before it, failed with status {status}. Check it, then try again."
            )
        return Problem(
            f"{endpoint.address} has no HiveServer2 at /{endpoint.http_path} (status {status}). Correct the HTTP "
            "path: usually cliservice, or gateway/default/hive for Knox."
        )


def refusal(login: Login, endpoint: Endpoint) -> str:
    if endpoint.auth == "kerberos":
        return f"{login.described} refused the Kerberos ticket. Check that its own principal is {endpoint.principal}."
    return f"{login.described} refused user “{login.user}”. Check the user and the password, then test again."
