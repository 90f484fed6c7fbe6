"""Secrets that stay in a file or an environment variable, and are read at each use."""

import base64
import os
import re
from collections.abc import Mapping
from pathlib import Path

from connections.connectors.base import Connector
from connections.connectors.errors import Problem

LARGEST_FILE = 500_000


def read_all(kind: type[Connector], sources: Mapping[str, str]) -> dict[str, str]:
    return {setting: read(kind, setting, source) for setting, source in sources.items()}


def read(kind: type[Connector], setting: str, source: str) -> str:
    """A binary secret, such as a keytab, is itself in a file and Base64 in a variable."""
    if setting not in (secrets := kind.secret_settings()):
        raise Problem(f"{kind.label} has no secret “{setting}”. It has: {', '.join(secrets) or 'none'}.")
    return text(source, is_binary=kind.traits(setting).upload == "base64")


def text(source: str, is_binary: bool = False) -> str:
    if variable := re.fullmatch(r"env:([A-Za-z_]\w*)", source, re.ASCII):
        value = os.environ.get(variable[1], "")
    elif source.startswith("file:/") and "\0" not in source:
        content = _content(Path(source.removeprefix("file:")))
        value = base64.b64encode(content).decode() if is_binary else content.decode("utf-8-sig", "replace")
    else:
        # What was given is not repeated, since it may be the secret itself.
        raise Problem("Give file: and a whole path, as in file:/run/secrets/mysql, or env: and a variable's name.")
    if not (value := value.rstrip("\r\n")):
        raise Problem(f"{source} is empty or not set. Provide it to the web server and to every worker.")
    return value


def _content(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise Problem(f"There is no file {path}. Provide it to the web server and to every worker.")
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}. Let HiveHub's user read it.") from None
    if len(content) > LARGEST_FILE:
        raise Problem(f"{path} is over {LARGEST_FILE // 1000} kB, too large for a secret. Name another file.")
    return content
