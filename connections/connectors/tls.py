"""TLS for every Connector: its settings, its contexts, and what its failures mean."""

import socket
import ssl
import tempfile
import warnings
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from connections.connectors.base import Traits
from connections.connectors.errors import Problem

# Java insists on one, though the store holds only public certificates.
JAVA_STORE_PASSWORD = "public"
MODES = {
    "off": "Not encrypted",
    "verify": "Encrypted and verified",
    "unverified": "Encrypted, not verified",
}
CERTIFICATE_START = "-----BEGIN CERTIFICATE-----"


def check_certificates(text: str) -> str:
    text = text.lstrip("\ufeff").strip().replace("\r\n", "\n")
    # Tools write a description, in any script, around the certificates.
    text = text.encode("ascii", "ignore").decode()
    try:
        if text:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except ssl.SSLError as error:
        raise ValueError(
            "Give the certificate as PEM text, with its BEGIN and END lines. `keytool -list -rfc` prints a Java "
            "trust store that way."
        ) from error
    return text


TlsMode = Annotated[
    Literal["off", "verify", "unverified"], Field(title="TLS"), Traits(guards_secret=True, choices=MODES)
]
Authority = Annotated[
    str,
    Field(
        title="Certificate authority",
        description="PEM text, for a server whose authority the worker does not already trust.",
        max_length=500_000,
    ),
    AfterValidator(check_certificates),
    Traits(
        guards_secret=True,
        multiline=True,
        upload="text",
        placeholder=CERTIFICATE_START,
        only_with={"tls": ("verify", "verify_ca", "verify_identity")},
    ),
]


@lru_cache(maxsize=32)
def context(mode: str, authority: str = "", own_chain_and_key: str = "") -> ssl.SSLContext:
    """`mode` is one of MODES, or verify_ca to leave the host name unchecked."""
    made = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    made.check_hostname = mode == "verify"
    if mode == "unverified":
        made.verify_mode = ssl.CERT_NONE
    elif authority:
        made.load_verify_locations(cadata=authority)
        # An intermediate authority, or the server's own certificate, may be all that a person has.
        made.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    else:
        made.load_default_certs()
    if own_chain_and_key:
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(own_chain_and_key)
            file.flush()
            made.load_cert_chain(file.name, password="")
    return made


def secure(connection: socket.socket, host: str, mode: str, authority: str, server: str) -> ssl.SSLSocket:
    try:
        return context(mode, authority).wrap_socket(connection, server_hostname=host)
    except ssl.SSLCertVerificationError as error:
        raise untrusted(error, server) from None


def untrusted(error: ssl.SSLCertVerificationError, server: str) -> Problem:
    remedy = "Paste or upload its authority in the Connection."
    if "mismatch" in error.verify_message:
        remedy = "Use the host name that it was issued for."
    elif "expired" in error.verify_message:
        remedy = "It has expired, so ask the server's administrator to renew it."
    return Problem(f"The certificate of {server} is not trusted. {remedy}", error.verify_message)


def java_trust_store(authorities: str) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, pkcs12

    with warnings.catch_warnings(action="ignore"):  # some old roots have a serial number of zero
        found = x509.load_pem_x509_certificates(authorities.encode())
        entries = [pkcs12.PKCS12Certificate(entry, str(number).encode()) for number, entry in enumerate(found)]
    return pkcs12.serialize_java_truststore(entries, BestAvailableEncryption(JAVA_STORE_PASSWORD.encode()))


def described(connection: ssl.SSLSocket, mode: str) -> str:
    return f"{connection.version()}, {'not verified' if mode == 'unverified' else 'verified'}"
