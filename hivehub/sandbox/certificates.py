"""The sandbox's own authority, and a certificate for localhost from it."""

from pathlib import Path

import trustme
from cryptography import x509
from cryptography.hazmat.primitives.serialization import BestAvailableEncryption, load_pem_private_key, pkcs12

from connections.connectors.tls import JAVA_STORE_PASSWORD, java_trust_store
from hivehub.sandbox.layout import Layout


def folder(layout: Layout) -> Path:
    """Holds ca.pem, and for Java keys.p12 and trust.p12."""
    path = layout.subfolder("tls")
    if not (path / "ca.pem").exists():
        authority = trustme.CA()
        own, pem = authority.issue_cert("localhost", common_name="localhost"), authority.cert_pem.bytes()
        keys = pkcs12.serialize_key_and_certificates(
            b"localhost",
            load_pem_private_key(own.private_key_pem.bytes(), None),  # type: ignore[arg-type]
            x509.load_pem_x509_certificate(own.cert_chain_pems[0].bytes()),
            None,
            BestAvailableEncryption(JAVA_STORE_PASSWORD.encode()),
        )
        (path / "keys.p12").write_bytes(keys)
        (path / "trust.p12").write_bytes(java_trust_store(pem.decode()))
        (path / "ca.pem").write_bytes(pem)
    return path


def for_hive(layout: Layout) -> dict[str, object]:
    """Used by a server once its use.SSL is on."""
    store = {"path": folder(layout) / "keys.p12", "password": JAVA_STORE_PASSWORD, "type": "PKCS12"}
    return {
        f"{server}.keystore.{key}": value for server in ("hive.server2", "metastore") for key, value in store.items()
    }
