"""A TCP connection made from an SSH server, as a real socket, which TLS and the drivers need."""

import socket
import threading

import paramiko
from paramiko.common import OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED

from connections.connectors import network
from connections.connectors.errors import Problem, Transient
from connections.connectors.ssh import sessions
from connections.connectors.ssh.login import SshLogin

BUFFER_BYTES = 4 << 20


def open_stream(login: SshLogin, host: str, port: int, server: str) -> socket.socket:
    def opener(transport: paramiko.Transport) -> paramiko.Channel:
        return transport.open_channel("direct-tcpip", (host, port), ("127.0.0.1", 0), timeout=network.CONNECT_SECONDS)

    where = network.address(host, port)
    try:
        channel = sessions.open_channel(login, opener)
    except (paramiko.ChannelException, TimeoutError) as error:
        if getattr(error, "code", None) == OPEN_FAILED_ADMINISTRATIVELY_PROHIBITED:
            raise Problem(
                f"{login.described} forbids a tunnel to {where}. Ask for AllowTcpForwarding and PermitOpen there."
            ) from None
        raise Transient(
            f"{login.described} could not reach {server} at {where}. Check the host and port, as seen from there."
        ) from None
    ours, theirs = socket.socketpair()
    theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)

    def carry() -> None:
        network.splice(theirs, channel)
        sessions.release(login, channel)

    threading.Thread(target=carry, daemon=True).start()
    return ours
