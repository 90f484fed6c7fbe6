"""Starts Beeline or the `hive` command in a private folder, on the worker or over SSH, with no secret in its argv."""

import base64
import os
import shlex
import shutil
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from connections.connectors.children import child
from connections.connectors.errors import Problem
from connections.connectors.ssh.login import SshLogin

NOT_FOUND = 127


@dataclass
class Launch:
    program: str
    arguments: list[str]
    # Put into its working folder.
    files: dict[str, bytes]
    env: dict[str, str] = field(default_factory=dict)


def find(program: str) -> str:
    """Only whoever deploys HiveHub chooses the file that is run."""
    setting = f"HIVEHUB_{program.upper()}"
    if not (path := shutil.which(os.environ.get(setting) or program)):
        raise Problem(f"The worker has no {program}. Put it on PATH or set {setting}, then restart the worker.")
    return path


def on_worker(launch: Launch, folder: Path, output: IO[bytes], log: IO[bytes], check: Callable[[], None]) -> int:
    for name, content in launch.files.items():
        (folder / name).touch(mode=0o600)
        (folder / name).write_bytes(content)
    with child([find(launch.program), *launch.arguments], launch.env, cwd=folder, stdout=output, stderr=log) as process:
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(0.2)
            check()


def on_edge(launch: Launch, edge: SshLogin, output: IO[bytes], log: IO[bytes], check: Callable[[], None]) -> int:
    from connections.connectors.ssh import commands

    settings = [f"{name}={value}" for name, value in (launch.env | {"LC_ALL": "C.UTF-8"}).items()]
    # printf is part of the shell, so the files are on no command line.
    writing = (
        f"printf %s '{base64.b64encode(data).decode()}' | base64 -d > {name}" for name, data in launch.files.items()
    )
    lines = [
        "set -e",
        "folder=$(mktemp -d)",
        """trap 'rm -rf "$folder"' EXIT""",
        "trap 'exit 143' TERM HUP PIPE",
        'cd "$folder"',
        *writing,
        shlex.join(["env", *settings, launch.program, *launch.arguments]),
    ]
    if (status := commands.run(edge, "\n".join(lines), output.write, log.write, check, shell="sh")) == NOT_FOUND:
        raise Problem(f"{edge.described} has no {launch.program} on the PATH of user “{edge.user}”. Add it there.")
    return status
