"""Decodes HiveServer2's pages of rows with Thrift's C decoder, which is some twenty times faster than PyHive's."""

from functools import cache
from typing import Any

from TCLIService import TCLIService
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TApplicationException, TMessageType, TType


def receive_page(transport: Any) -> Any:
    protocol = TBinaryProtocolAccelerated(transport, fallback=False)
    protocol.string_length_limit = None
    if protocol.readMessageBegin()[1] == TMessageType.EXCEPTION:
        (error := TApplicationException()).read(protocol)
        raise error
    reply = TCLIService.FetchResults_result()
    protocol._fast_decode(reply, protocol, _described(TCLIService.FetchResults_result))
    return reply.success


@cache
def _described(struct: Any) -> list[Any]:
    """PyHive's classes were generated when a struct was described by a tuple. The decoder wants a list."""
    fields = (field and (*field[:3], _arguments(field[1], field[3]), field[4]) for field in struct.thrift_spec)
    return [struct, tuple(fields)]


def _arguments(type: int, arguments: Any) -> Any:
    if type == TType.STRUCT:
        return _described(arguments[0])
    if type == TType.LIST:
        return arguments[0], _arguments(*arguments[:2]), *arguments[2:]
    return arguments
