"""Keeps secrets out of text that came from a server or a traceback."""

from collections.abc import Iterable


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "•••")
    return text
