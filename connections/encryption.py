"""Encrypts what is stored. The first key encrypts; any of them decrypts."""

import hashlib
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from connections.connectors.errors import Problem


def keys() -> list[str]:
    """The file is read each time, so that a running process follows a rotation."""
    return settings.ENCRYPTION_KEYS or keys_in(json.loads(settings.KEYS_FILE.read_text()))


def keys_in(key_file: dict[str, Any]) -> list[str]:
    """A coming key is known to every process before any of them encrypts with it."""
    return [*key_file["encryption_keys"], *filter(None, [key_file.get("coming_key")])]


def fingerprint(key: str) -> str:
    return hashlib.sha256(f"fingerprint {key}".encode()).hexdigest()[:8]


def cipher(some_keys: list[str]) -> MultiFernet:
    try:
        return MultiFernet(map(Fernet, some_keys))
    except ValueError:
        raise Problem(
            "An encryption key is not 32 bytes in URL-safe base64. Correct keys.json or HIVEHUB_ENCRYPTION_KEYS."
        ) from None


def seal(content: bytes) -> str:
    return cipher(keys()).encrypt(content).decode()


def unseal(token: str) -> bytes:
    try:
        return cipher(keys()).decrypt(token)
    except InvalidToken:
        raise Problem(
            "A stored secret cannot be decrypted with this installation's key. Restore keys.json or "
            "HIVEHUB_ENCRYPTION_KEYS from a backup, or type the secret again."
        ) from None


def seal_json(value: Any) -> str:
    return seal(json.dumps(value).encode())


def unseal_json(token: str) -> Any:
    return json.loads(unseal(token))
