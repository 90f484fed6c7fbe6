"""A link with a delay, which counts the round trips made over it."""

import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from hivehub.processes import LOOPBACK


class SlowLink:
    def __init__(self, port: int, rewrite: Callable[[bytes], bytes] = bytes) -> None:
        self.one_way_seconds, self.round_trips = 0.0, 0
        self._real_port, self._rewrite = port, rewrite
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        _in_thread(self._accept)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                _in_thread(self._serve, self._listener.accept()[0])

    def _serve(self, client: socket.socket) -> None:
        # TCP's own handshake is a round trip.
        self.round_trips += 1
        time.sleep(2 * self.one_way_seconds)
        server, is_awaited = socket.create_connection((LOOPBACK, self._real_port)), threading.Event()

        def on_request(data: bytes) -> bytes:
            is_awaited.set()
            return data

        def on_reply(data: bytes) -> bytes:
            self.round_trips += is_awaited.is_set()
            is_awaited.clear()
            return self._rewrite(data)

        _in_thread(self._carry, client, server, on_request)
        self._carry(server, client, on_reply)

    def _carry(self, source: socket.socket, sink: socket.socket, on_data: Callable[[bytes], bytes]) -> None:
        on_the_way = queue.SimpleQueue[tuple[float, bytes]]()

        def deliver() -> None:
            with suppress(OSError):
                while (parcel := on_the_way.get())[1]:
                    time.sleep(max(parcel[0] - time.monotonic(), 0))
                    sink.sendall(parcel[1])
                sink.shutdown(socket.SHUT_WR)

        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _in_thread(deliver)
        with suppress(OSError):
            while data := source.recv(1 << 20):
                on_the_way.put((time.monotonic() + self.one_way_seconds, on_data(data)))
        on_the_way.put((0, b""))


def _in_thread(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()
