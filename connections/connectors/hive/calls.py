"""Calls to HiveServer2. None is sent twice: a repeated statement writes again, and a repeated fetch skips rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TException

from connections.connectors.errors import Problem, Unanswered
from connections.connectors.hive import errors, paging
from connections.connectors.hive.transports import Link

# For one call, such as compiling a statement. A job may run for as long as Hive keeps answering.
CALL_SECONDS = 120
OPEN_SECONDS = 30
_SUCCESS = (ttypes.TStatusCode.SUCCESS_STATUS, ttypes.TStatusCode.SUCCESS_WITH_INFO_STATUS)
# A method's name, and its request.
type Call = tuple[str, Any]


class Caller:
    def __init__(self, link: Link, server: str) -> None:
        self._wire, self._server, self._protocol = link.wire, server, TBinaryProtocol(link.transport)
        self._client = TCLIService.Client(self._protocol)
        self._client.recv_FetchResults = partial(paging.receive_page, link.transport)
        self._unanswered: list[str] = []
        self.is_broken = False

    def open_session(self, request: Any) -> Any:
        """Thrift's own errors pass, since what answers may not be HiveServer2."""
        self._wire.wait_at_most(OPEN_SECONDS)
        handle = self._checked(self._client.OpenSession(request)).sessionHandle
        self._protocol.string_length_limit = None
        return handle

    def ask(self, method: str, request: Any, seconds: float = CALL_SECONDS) -> Any:
        return self.ask_together([(method, request)], seconds)[0]

    def ask_together(self, calls: list[Call], seconds: float = CALL_SECONDS) -> list[Any]:
        """In one round trip."""
        with self._talking(seconds):
            for call in calls:
                self._send(*call)
            responses = [getattr(self._client, f"recv_{method}")() for method in self._unanswered]
            self._unanswered.clear()
        return list(map(self._checked, responses[-len(calls) :]))

    def ask_on_and_on(self, method: str, request: Any) -> Iterator[Any]:
        """From the second answer on, the next is asked for first, so that Hive works while this one is decoded."""
        yield self.ask(method, request)
        self.tell(method, request, CALL_SECONDS)
        while True:
            assert self._unanswered == [method], "Another call has passed over an answer."
            with self._talking(CALL_SECONDS):
                self._send(method, request)
                response = getattr(self._client, f"recv_{self._unanswered.pop()}")()
            yield self._checked(response)

    def tell(self, method: str, request: Any, seconds: float) -> None:
        """Its answer is passed over at the next call."""
        with self._talking(seconds):
            self._send(method, request)

    def close(self) -> None:
        self.is_broken = True
        self._wire.close()

    def _send(self, method: str, request: Any) -> None:
        getattr(self._client, f"send_{method}")(request)
        self._unanswered.append(method)

    def _checked(self, response: Any) -> Any:
        if response.status.statusCode not in _SUCCESS:
            raise errors.explain(response.status.errorMessage, self._server)
        return response

    @contextmanager
    def _talking(self, seconds: float) -> Iterator[None]:
        lost = f"The connection to {self._server} was lost, or it stopped answering. Check it, then try again."
        if self.is_broken:
            raise Unanswered(lost)
        self.is_broken = True
        try:
            self._wire.wait_at_most(seconds)
            yield
        except (TException, OSError, EOFError) as error:
            raise Unanswered(lost, error) from None
        except UnicodeDecodeError:
            raise Problem("Hive returned text that is not UTF-8. Select that column as BINARY.") from None
        self.is_broken = False
