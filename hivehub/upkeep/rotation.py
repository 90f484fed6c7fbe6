"""Replaces the encryption key while HiveHub runs. It may be stopped at any point, and started again."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from filelock import FileLock, Timeout

from accounts.models import audit
from connections import encryption
from connections.connectors.errors import Problem
from hivehub import home
from hivehub.upkeep import private_files, sealed
from pipelines.engine import presence

# By then a process has either reported the key, or been silent for long enough to count as stopped.
PATIENCE_SECONDS = presence.SILENCE.total_seconds() + 1


def rotate(actor: str) -> int:
    """Returns how many values it encrypted anew. Keys from the environment are not HiveHub's to make."""
    with _alone():
        _refuse_wrong_keys()
        is_unfinished = bool(sealed.closed_to(encryption.cipher(encryption.keys()[:1])))
        if not settings.ENCRYPTION_KEYS and not is_unfinished:
            _add_key()
        elif is_unfinished:
            _wait_until(encryption.keys()[0], is_first=False)
        elif len(settings.ENCRYPTION_KEYS) == 1:
            raise Problem(
                "The key comes from HIVEHUB_ENCRYPTION_KEYS, so HiveHub cannot replace it. Add a new one there first, "
                "on every machine: `hivehub rotate-key --print-key` makes one."
            )
        count, cipher = 0, encryption.cipher(encryption.keys())
        # Again, for what a process had sealed before the change and stored after it.
        while outdated := sealed.closed_to(encryption.cipher(encryption.keys()[:1])):
            _refuse_wrong_keys()
            count += sum(value.reseal(cipher) for value in outdated)
        audit(actor, "rotated the encryption key", encryption.fingerprint(encryption.keys()[0]))
        return count


def forget_old(actor: str) -> int:
    """Returns how many keys are no longer needed. Those of the file are deleted."""
    with _alone():
        first, *others = encryption.keys()
        _wait_until(first, is_first=True)
        if outdated := sealed.closed_to(encryption.cipher([first])):
            raise Problem(f"An older key is still needed, by {sealed.named(outdated)}. Run `hivehub rotate-key` first.")
        if not settings.ENCRYPTION_KEYS:
            _write(home.keys() | {"encryption_keys": [first], "coming_key": None})
            audit(actor, "deleted old encryption keys", len(others))
        return len(others)


@contextmanager
def _alone() -> Iterator[None]:
    try:
        with FileLock(home.home() / "rotate.lock", blocking=False):
            yield
    except Timeout:
        raise Problem("Another `hivehub rotate-key` is running. Wait for it to end.") from None


def _refuse_wrong_keys() -> None:
    if unreadable := sealed.closed_to(encryption.cipher(encryption.keys())):
        raise Problem(
            f"This home's keys do not open {sealed.named(unreadable)}, so the rotation changed no value. Bring back "
            "the keys.json or HIVEHUB_ENCRYPTION_KEYS that they were stored with, or type those secrets again."
        )


def _add_key() -> None:
    content = home.keys()
    key = content.get("coming_key") or Fernet.generate_key().decode()
    _write(content | {"coming_key": key})
    _wait_until(key, is_first=False)
    _write(content | {"encryption_keys": [key, *content["encryption_keys"]], "coming_key": None})


def _wait_until(key: str, is_first: bool) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while behind := presence.lacking(key, is_first):
        if time.monotonic() > deadline:
            raise Problem(
                f"The new key is not {'the first one of' if is_first else 'known to'} the "
                f"{', '.join(map(str, behind))}. Give every machine this home's keys.json or "
                "HIVEHUB_ENCRYPTION_KEYS, then run this again."
            )
        time.sleep(0.2)


def _write(content: dict[str, Any]) -> None:
    with private_files.replacing(settings.KEYS_FILE) as file:
        file.write(json.dumps({name: value for name, value in content.items() if value}, indent=2).encode())
