"""Peers are installed apart: beside HiveHub, pandas for one would be loaded by Arrow into every worker."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def installed(*packages: str, without: str = "") -> Iterator[Path]:
    """The Python of a temporary environment. `without` names a dependency to leave out."""
    uv = [str(Path(sys.executable).with_name("uv")), "--system-certs", "--quiet"]
    with tempfile.TemporaryDirectory() as folder:
        python, overrides = Path(folder, "venv/bin/python"), Path(folder, "overrides.txt")
        overrides.write_text(without and f'{without}; sys_platform == "none"')
        subprocess.run([*uv, "venv", "--python", sys.executable, python.parents[1]], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, "--overrides", overrides, *packages], check=True)
        yield python


def ask(python: Path, script: str, *arguments: str, env: dict[str, str]) -> list[str]:
    """The words that a script of this folder prints."""
    argv = [str(python), "-P", str(Path(__file__).with_name(script)), *arguments]
    return subprocess.check_output(argv, env=os.environ | env, text=True).split()
