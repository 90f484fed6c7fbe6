"""Writes the files that nothing could bring back: keys and backups."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from connections.connectors.errors import Problem


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """It appears whole, for its owner alone, and then outlasts a power cut."""
    path = path.resolve()
    try:
        with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete_on_close=False) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(path)
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
    except OSError as error:
        raise Problem(
            f"HiveHub cannot write {path}: {error.strerror}. Check the folder, its permissions and its free space."
        ) from None
