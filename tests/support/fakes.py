"""Servers on loopback that receive what HiveHub sends, or that fail in ways a real one rarely does on cue."""

import json
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from hivehub.processes import LOOPBACK, free_port


@contextmanager
def _serving(server):
    server.daemon_threads, server.block_on_close = True, False
    server.port = server.server_address[1]
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def stranger(greeting=b""):
    """Says its greeting, if any, and then nothing. `heard` is all that was sent to it."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.sendall(greeting)
                while data := self.request.recv(65536):
                    server.heard += data

    server = socketserver.ThreadingTCPServer((LOOPBACK, 0), Handler)
    server.heard = b""
    with _serving(server):
        yield server


@contextmanager
def relay(port, on_request=lambda data: True, on_reply=lambda data: True):
    """Passes bytes to and from a real server, and cuts the connection when a callback returns False."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((LOOPBACK, port)) as real:
                routes = {self.request: (real, on_request), real: (self.request, on_reply)}
                while True:
                    for sender in select.select(list(routes), [], [])[0]:
                        receiver, may_pass = routes[sender]
                        if not (data := sender.recv(65536)) or not may_pass(data):
                            return
                        receiver.sendall(data)

    with _serving(socketserver.ThreadingTCPServer((LOOPBACK, 0), Handler)) as server:
        yield server


@contextmanager
def web_server(answer):
    """`answer(method, path, headers, body)` gives a status, headers and a body, or None to cut the connection."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not (reply := answer(self.command, self.path, self.headers, body)):
                self.close_connection = True
                return
            status, headers, content = reply
            self.send_response(status)
            for name, value in [*headers, ("Content-Length", len(content))]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_PUT = do_POST = do_DELETE = respond

        def log_message(self, *details):
            pass

    with _serving(ThreadingHTTPServer((LOOPBACK, 0), Handler)) as server:
        yield server


@contextmanager
def webhook_server(status=200):
    def answer(method, path, headers, body):
        server.posts.append(json.loads(body))
        return status, [], b""

    with web_server(answer) as server:
        server.posts = []
        yield server


class Inbox:
    def __init__(self):
        self.port, self.messages = free_port(), []

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def to(self, address):
        return [message for message in self.messages if address in message["To"]]


@contextmanager
def mail_server(**options):
    inbox = Inbox()
    controller = Controller(inbox, LOOPBACK, inbox.port, **options)
    controller.start()
    try:
        yield inbox
    finally:
        controller.stop()
