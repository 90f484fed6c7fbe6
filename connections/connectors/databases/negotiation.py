"""The request for TLS that starts a connection to PostgreSQL or Vertica, made by hand to see how it fails."""

import ssl
import struct
from contextlib import suppress

from connections.connectors import network, tls
from connections.connectors.database_settings import TLS_MODES
from connections.connectors.databases.connector import NegotiatingDatabase
from connections.connectors.errors import Problem, Transient
from connections.connectors.stages import Stages

_REQUEST = struct.pack(">IHH", 8, 1234, 5679)


def probe(connector: NegotiatingDatabase, stages: Stages) -> None:
    """Sends no name or password. Whatever answers may be another server, so its bytes are never repeated."""
    with network.dial(connector, connector.host, connector.port, stages) as connection:
        stage, answer = stages.begin("Agree on TLS"), b""
        with suppress(OSError):
            connection.sendall(_REQUEST)
            answer = connection.recv(16)
        if answer not in (b"S", b"N"):
            raise Transient(
                f"{connector.address} accepted the connection but did not answer as {connector.label} does. "
                "Check the port, and that the server is not overloaded."
            )
        if answer == b"N" and connector.tls in TLS_MODES:
            raise Problem(f"{connector.described} does not offer TLS. Turn it on there, or choose another TLS mode.")
        stage.note = "not encrypted"
        if answer == b"S" and connector.tls != "disabled":
            mode = TLS_MODES.get(connector.tls, "unverified")
            context = tls.context(mode, connector.tls_ca, connector.own_chain_and_key)
            try:
                with context.wrap_socket(connection, server_hostname=connector.host) as secured:
                    stage.note = tls.described(secured, mode)
            except ssl.SSLCertVerificationError as error:
                raise tls.untrusted(error, connector.described) from None
            except OSError as error:
                remedy = "Check its TLS settings, and any client certificate."
                raise Problem(f"TLS with {connector.described} failed. {remedy}", error) from None
