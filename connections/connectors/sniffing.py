"""Finds out what a port speaks, without sending any name or password."""

import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from connections.connectors import tls

# A Thrift call that only the Metastore knows. Its blank line also makes any HTTP server answer.
_QUESTION = b"\x80\x01\x00\x01" + b"\0\0\0\x0agetVersion" + b"\0\0\0\0" + b"\x0b\x00\x63\0\0\0\x04\r\n\r\n\0"
_BEGINNINGS = {
    b"\x80\x01\x00\x02": "metastore",
    b"\x80\x01\x00\x03": "thrift",
    b"\x03\x00": "sasl",
    b"\x04\x00": "sasl",
    b"HTTP/": "http",
}
Dial = Callable[[], socket.socket]


@dataclass(frozen=True)
class Speech:
    # "metastore" and "thrift" take calls with no login.
    protocol: Literal["metastore", "thrift", "sasl", "http", ""]
    is_tls: bool
    dial: Dial

    def offers(self, mechanism: str) -> bool:
        """A SASL server turns down an unknown mechanism by name. An empty first message then ends the talk."""
        return b"Unsupported mechanism" not in (_ask(self.dial, _sasl_start(mechanism), 64) or b"")


def _sasl_start(mechanism: str) -> bytes:
    return struct.pack(">BI", 1, len(mechanism)) + mechanism.encode() + struct.pack(">BI", 2, 0)


def sniff(dial: Dial, expects_tls: bool) -> Speech:
    def securely() -> socket.socket:
        return tls.context("unverified").wrap_socket(dial())

    # The plain question goes first where it can: bare Thrift takes a TLS greeting for a huge message.
    speech = _listen(dial, False)
    if speech and (not speech.protocol or (speech.protocol == "http" and expects_tls)):
        # A web server may turn down plain HTTP on its TLS port in plain HTTP.
        secured = _listen(securely, True)
        speech = secured if secured and secured.protocol else speech
    return speech or Speech("", False, dial)


def _listen(dial: Dial, is_tls: bool) -> Speech | None:
    if (answer := _ask(dial, _QUESTION, 5)) is None:
        return None
    # Newer SASL servers hang up on anything else without a word.
    answer = answer or _ask(dial, _sasl_start("NONE"), 5) or b""
    protocol = next((name for start, name in _BEGINNINGS.items() if answer.startswith(start)), "")
    return Speech(protocol, is_tls, dial)  # type: ignore[arg-type]


def _ask(dial: Dial, question: bytes, wanted: int) -> bytes | None:
    """None where the server stays silent."""
    answer = b""
    with suppress(OSError):
        try:
            with dial() as connection:
                connection.sendall(question)
                while len(answer) < wanted and (more := connection.recv(wanted)):
                    answer += more
        except TimeoutError:
            return answer or None
    return answer
