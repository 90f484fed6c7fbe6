"""Short ways to use the sandbox's profiles."""

from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from connections import upkeep
from connections.connectors.errors import Problem
from connections.models import Connection
from hivehub import processes
from hivehub.sandbox import java
from hivehub.sandbox.hive import Hive
from tests.support.hub import connect

_others = []


def matrix(*values):
    return pytest.param(*values, marks=pytest.mark.matrix)


@contextmanager
def another_server(sandbox, settings):
    """One more HiveServer2 on the main Metastore."""
    server = Hive(sandbox).hiveserver2(name := f"Another {len(_others)}", settings)
    _others.append(name)
    process = replace(server.program, env=server.program.env | java.on_loopback()).start()
    try:
        server.program.wait_until(process, server.is_ready)
        yield f"127.0.0.1:{sandbox.port(name.lower())}"
    finally:
        processes.stop([process], grace_seconds=0)


def checked(name):
    """Runs a saved Connection's Test, and returns each stage's note."""
    saved = Connection.objects.named(name)
    return {stage.name: stage.note for stage in upkeep.test(saved.connector(), lambda stages: None, saved)}


def diagnosis(uri, **settings):
    """What the Test of such a Connection says is wrong."""
    with pytest.raises(Problem) as failure:
        checked(connect(uri, **settings))
    return failure.value.message


def pinned(uri, **settings):
    """An SSH or SFTP Connection that has had its first Test."""
    checked(name := connect(uri, **settings))
    return name


def text_of(path):
    return Path(path).read_text()
