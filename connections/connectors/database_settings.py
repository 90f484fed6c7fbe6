"""The settings that every kind of database has."""

import ssl
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from connections.connectors.base import Traits, matching
from connections.connectors.tls import CERTIFICATE_START, Authority, check_certificates, context

TLS_CHOICES = {
    "preferred": "Encrypt if the server offers it",
    "required": "Always encrypt, accept any certificate",
    "verify_ca": "Always encrypt, verify the authority",
    "verify_identity": "Always encrypt, verify the authority and host name",
    "disabled": "Never encrypt",
}
# Those that always encrypt, as `tls.context` names them.
TLS_MODES = {"required": "unverified", "verify_ca": "verify_ca", "verify_identity": "verify"}


def _is_used(authority: str, info: ValidationInfo) -> str:
    if authority and not info.data.get("tls", "verify").startswith("verify"):
        raise ValueError("An authority is only used to verify. Choose a TLS mode that verifies.")
    return authority


def _fits_the_certificate(key: str, info: ValidationInfo) -> str:
    if not (pair := f"{info.data.get('tls_certificate', '')}\n{key.strip()}\n").strip():
        return ""
    if info.data.get("tls") in ("disabled", "preferred"):
        raise ValueError("A client certificate needs TLS. Choose a mode that always encrypts.")
    try:
        context("unverified", "", pair)
    except ssl.SSLError:
        raise ValueError("Give a client certificate and its own key, as PEM text with no passphrase.") from None
    return key.strip()


User = Annotated[
    str,
    Field(title="User"),
    matching(r"[^\x00-\x1f]{1,128}", "Give a user name on one line."),
    Traits(guards_secret=True),
]
TlsChoice = Annotated[
    Literal["preferred", "required", "verify_ca", "verify_identity", "disabled"],
    Field(title="TLS"),
    Traits(guards_secret=True, choices=TLS_CHOICES),
]
UsedAuthority = Annotated[Authority, AfterValidator(_is_used)]
ClientCertificate = Annotated[
    str,
    Field(title="Client certificate", max_length=100_000),
    AfterValidator(check_certificates),
    Traits(rare=True, multiline=True, upload="text", placeholder=CERTIFICATE_START),
]
ClientKey = Annotated[
    str,
    Field(title="Client key", max_length=30_000, repr=False, validate_default=True),
    AfterValidator(_fits_the_certificate),
    Traits(secret=True, rare=True, multiline=True, upload="text", placeholder="-----BEGIN PRIVATE KEY-----"),
]
MostConnections = Annotated[
    int,
    Field(title="Connections at most", description="For all Pipelines together. Others wait.", ge=1, le=10_000),
    Traits(rare=True),
]
MostRowsASecond = Annotated[
    int,
    Field(title="Rows a second at most", description="Read by all transfers together. 0: no limit.", ge=0),
    Traits(rare=True),
]
MostLag = Annotated[
    int,
    Field(
        title="Seconds that a replica may lag",
        description="Past this, a transfer waits, then fails. 0: do not check.",
        ge=0,
    ),
    Traits(rare=True),
]
