"""The settings that reach an SSH server."""

import base64
import hashlib
import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from connections.connectors import network
from connections.connectors.base import Connector, Host, Password, Port, Traits, Tunnel, matching
from connections.connectors.uris import Uri

_KEY_TYPES = {"ED25519": "ssh-ed25519", "RSA": "ssh-rsa", "ECDSA": "ecdsa"}


def fingerprint(key_type: str, key: bytes) -> str:
    return f"{key_type} SHA256:{base64.b64encode(hashlib.sha256(key).digest()).decode().rstrip('=')}"


class SshLogin(Connector):
    host: Host
    port: Port = 22
    user: Annotated[
        str,
        Field(title="User"),
        matching(r"[^\s\x00-\x1f]{1,128}", "Give a user name, with no spaces."),
        Traits(guards_secret=True),
    ]
    password: Annotated[Password, Field(description="With a private key, its passphrase.")] = ""
    private_key: Annotated[
        str,
        Field(title="Private key", max_length=30_000, repr=False),
        Traits(secret=True, multiline=True, upload="text", placeholder="-----BEGIN OPENSSH PRIVATE KEY-----"),
    ] = ""
    host_key: Annotated[
        str,
        Field(title="Host key", description="Left empty, the first Test shows it and keeps it.", max_length=5000),
        Traits(guards_secret=True, is_pinned=True, placeholder="ssh-ed25519 SHA256:…"),
    ] = ""
    tunnel: Annotated[Tunnel, Field(title="Jump host"), Traits(rare=True)] = ""

    @field_validator("private_key")
    @classmethod
    def _is_a_private_key(cls, text: str) -> str:
        if not text.strip():
            return ""
        if not (found := re.search(r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*-----END [A-Z ]*KEY-----", text)):
            raise ValueError(
                "Give the private key with its BEGIN and END lines, not the .pub file. "
                "PuTTYgen exports a .ppk file as an OpenSSH key."
            )
        return "".join(f"{line.strip()}\n" for line in found[0].splitlines())

    @field_validator("host_key")
    @classmethod
    def _is_a_host_key(cls, text: str) -> str:
        """As ssh-keyscan or ssh-keygen -l prints it."""
        if whole := re.search(r"(?:^|\s)(AAAA[\w+/]{40,})", text):
            key = base64.b64decode(whole[1] + "==")
            return fingerprint(key[4 : 4 + key[3]].decode("ascii", "replace"), key)
        if found := re.search(r"((?:ssh|ecdsa)\S* )?SHA256:[A-Za-z0-9+/]{43}(?=.*\((ED25519|RSA|ECDSA)\)|)", text):
            return f"{_KEY_TYPES[found[2]]} {found[0]}" if found[2] and not found[1] else found[0]
        if text.strip():
            raise ValueError("Give a fingerprint that starts with SHA256:, or a line of known_hosts.")
        return ""

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        login = uri.login()
        del login["database"]
        return login | {"password": uri.take("private_key_passphrase") or login["password"]}

    @property
    def address(self) -> str:
        return f"{self.user}@{network.address(self.host, self.port)}"
