"""Encrypts what is stored. The first key encrypts; any of them decrypts."""

import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from connections.connectors.errors import Problem


def _keys() -> MultiFernet:
    return MultiFernet(map(Fernet, settings.ENCRYPTION_KEYS))


def seal(content: bytes) -> str:
    return _keys().encrypt(content).decode()


def unseal(token: str) -> bytes:
    try:
        return _keys().decrypt(token)
    except InvalidToken:
        raise Problem(
            "A stored secret cannot be decrypted with this installation's key. Restore keys.json or "
            "HIVEHUB_ENCRYPTION_KEYS from a backup, or type the secret again."
        ) from None


def seal_json(value: Any) -> str:
    return seal(json.dumps(value).encode())


def unseal_json(token: str) -> Any:
    return json.loads(unseal(token))
