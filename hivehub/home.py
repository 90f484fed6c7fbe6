"""Where HiveHub keeps its state, and the keys that it generates there."""

import hashlib
import json
import os
import secrets
import tempfile
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

LONGEST_SOCKET_PATH = 100


def home() -> Path:
    path = Path(os.environ.get("HIVEHUB_HOME") or platformdirs.user_data_dir("hivehub")).expanduser()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path.resolve()


def cache() -> Path:
    path = Path(os.environ.get("HIVEHUB_CACHE") or platformdirs.user_cache_dir("hivehub")).expanduser()
    path.mkdir(parents=True, exist_ok=True)
    return path.resolve()


def write_private(path: Path, text: str) -> None:
    """Replace a file whole, readable by its owner alone."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
    Path(file.name).replace(path)


def keep(path: Path, generate: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Read a private JSON file, generating it first if it is missing. It is never overwritten."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file:
            json.dump(generate(), file, indent=2)
            file.flush()
            os.fsync(file.fileno())
            # Linking fails if another process got there first, so all of them agree on one content.
            with suppress(FileExistsError):
                path.hardlink_to(file.name)
    return json.loads(path.read_text())


def keys() -> dict[str, Any]:
    return keep(
        home() / "keys.json",
        lambda: {
            "secret_key": secrets.token_urlsafe(50),
            "encryption_keys": [urlsafe_b64encode(secrets.token_bytes(32)).decode()],
        },
    )


def socket_path(folder: Path, name: str) -> Path:
    """A Unix socket in the folder, or in a private one where that path is too long for the kernel."""
    if len(bytes(folder / name)) <= LONGEST_SOCKET_PATH:
        return folder / name
    return short_folder(folder) / name


def short_folder(folder: Path) -> Path:
    """A private folder with a short, plain path, always the same one for the given folder."""
    short = Path("/tmp") / f"hivehub-{hashlib.sha256(bytes(folder)).hexdigest()[:16]}"
    short.mkdir(mode=0o700, exist_ok=True)
    if short.lstat().st_uid != os.getuid():
        raise PermissionError(f"{short} belongs to another user. Remove it, or choose another HIVEHUB_HOME.")
    return short
