"""Opening a TCP connection, with errors that say which part of the way failed."""

import socket

from connections.connectors.errors import Problem, Transient
from connections.connectors.stages import Stages

CONNECT_SECONDS = 10


def address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def dial(host: str, port: int, server: str, stages: Stages) -> socket.socket:
    stage = stages.begin("Resolve the host name")
    try:
        stage.note = str(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][4][0])
    except (OSError, UnicodeError) as error:
        raise Problem(
            f"The host name “{host}” of {server} is unknown on this machine. Check its spelling.", error
        ) from error
    stages.begin("Connect").note = where = address(host, port)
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
