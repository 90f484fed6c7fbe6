"""Opening a TCP connection, directly or through a tunnel, with errors that say which part of the way failed."""

import re
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol

from pydantic import AfterValidator

from connections.connectors.base import HOST_PATTERN, Connector, Gateway
from connections.connectors.errors import Problem, Transient
from connections.connectors.stages import Stages
from connections.connectors.uris import split_hosts

CONNECT_SECONDS = 10


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def host_list(usual_port: int) -> AfterValidator:
    def check(text: str) -> str:
        try:
            hosts = split_hosts(re.sub(r"(?i)\b[a-z]+://|/(?=,|\s|$)", "", text))
        except Problem:
            hosts = [("", None)]
        if text.strip() and not all(re.fullmatch(HOST_PATTERN, host) and (port or 1) < 65536 for host, port in hosts):
            raise ValueError("Give hosts as host:port, separated by commas.")
        return ", ".join(address(host, port or usual_port) for host, port in hosts if host)

    return AfterValidator(check)


def hosts_in(checked: str) -> list[tuple[str, int]]:
    return [(host, port or 0) for host, port in split_hosts(checked)]


def dial(connector: Connector, host: str, port: int, stages: Stages, server: str = "") -> socket.socket:
    server, where = server or connector.described, address(host, port)
    if stages.has_reached == where:
        stages = Stages()
    stages.has_reached = where
    if gateway := connector.linked("tunnel", Gateway):
        stages.begin("Connect").note = f"{where}, through {gateway.name}"
        connection = gateway.open_stream(host, port, server)
        connection.settimeout(CONNECT_SECONDS)
        return connection
    stage = stages.begin("Resolve the host name")
    try:
        stage.note = str(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][4][0])
    except (OSError, UnicodeError) as error:
        raise Transient(
            f"The host name “{host}” of {server} is unknown on this machine. Check its spelling.", error
        ) from error
    stages.begin("Connect").note = where
    try:
        connection = socket.create_connection((host, port), CONNECT_SECONDS)
    except ConnectionRefusedError as error:
        raise Transient(f"Nothing is listening at {where}. Check the port, and that {server} is running.") from error
    except OSError as error:
        raise Transient(
            f"Could not reach {server} at {where}. Check the host, and any firewall in between.", error
        ) from error
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return connection


def first_answer[C, T](candidates: Sequence[C], attempt: Callable[[C], T], stages: Stages) -> T:
    """A refusal is final, since a wrong password tried on every host could lock its account."""
    failures: list[str] = []
    for candidate in candidates[:-1]:
        try:
            return attempt(candidate)
        except Transient as problem:
            failures.append(problem.message)
            stages.skip(problem.message)
    try:
        return attempt(candidates[-1])
    except Transient as problem:
        problem.detail = "\n".join([problem.detail, *(f"Before that: {failure}" for failure in failures)]).strip()
        raise


class Stream(Protocol):
    def recv(self, size: int, /) -> bytes: ...

    def sendall(self, data: bytes, /) -> None: ...

    def shutdown(self, how: int, /) -> None: ...

    def close(self) -> None: ...


def splice(near: socket.socket, far: Stream) -> None:
    """Passes bytes both ways until either side ends."""

    def pass_on(source: Stream, sink: Stream) -> None:
        with suppress(OSError, EOFError):
            while data := source.recv(1 << 20):
                sink.sendall(data)
        with suppress(OSError, EOFError):
            sink.shutdown(socket.SHUT_RDWR)

    inward = threading.Thread(target=pass_on, args=(far, near), daemon=True)
    inward.start()
    pass_on(near, far)
    with suppress(OSError, EOFError):
        far.close()
    inward.join()
    near.close()


@contextmanager
def forwarded(open_stream: Callable[[], socket.socket]) -> Iterator[int]:
    """A port on loopback, for a program that must connect by itself."""

    def serve(near: socket.socket) -> None:
        with near, suppress(Problem, OSError):
            (far := open_stream()).settimeout(None)
            splice(near, far)

    def accept() -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield listener.getsockname()[1]
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
