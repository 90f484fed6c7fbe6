"""SASL's GSSAPI mechanism (RFC 4752), in the shape that thrift_sasl asks of a client."""

import struct

from connections.connectors.kerberos.tickets import Tickets

_AUTH, _INTEGRITY, _PRIVACY = 1, 2, 4
_LARGEST_MESSAGE = b"\xff\xff\xff"


class GssapiClient:
    def __init__(self, tickets: Tickets, service: str) -> None:
        self._context, self._first = tickets.greet(service)
        self._layer = _AUTH

    def start(self, mechanism: str) -> tuple[bool, str, bytes]:
        return True, mechanism, self._first

    def step(self, challenge: bytes) -> tuple[bool, bytes]:
        if not self._context.complete:
            return True, self._context.step(challenge) or b""
        offered = self._context.unwrap(challenge).message[0]
        self._layer = next(layer for layer in (_PRIVACY, _INTEGRITY, _AUTH) if offered & layer)
        size = bytes(3) if self._layer == _AUTH else _LARGEST_MESSAGE
        return True, self._context.wrap(bytes([self._layer]) + size, False).message

    def encode(self, message: bytes) -> tuple[bool, bytes]:
        if self._layer == _AUTH:
            return True, message
        wrapped = self._context.wrap(message, self._layer == _PRIVACY).message
        return True, struct.pack(">I", len(wrapped)) + wrapped

    def decode(self, frame: bytes) -> tuple[bool, bytes]:
        return True, self._context.unwrap(frame[4:]).message
