import pytest

from connections.connectors.files.options import FileOptions, FileSelection
from connections.connectors.monitor import SILENT
from connections.connectors.source import Reading
from connections.connectors.storage.folder import Folder
from tests.support.hub import connect, copy, export


@pytest.fixture
def folder(tmp_path, state):
    """A saved Connection to `tmp_path`."""
    return connect(str(tmp_path))


def read_file(root, content, name="a.csv", where=None, on_bad_row=None, mask=None, **options):
    """The types by column, and the rows."""
    if content is not None:
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    selection = FileSelection(pattern=name, where=where, mask=mask or {}, options=FileOptions(**options))
    with (
        Folder(path=str(root)).open_source(selection) as source,
        source.streams(SILENT, Reading(on_bad_row=on_bad_row)) as streams,
    ):
        rows = [tuple(row.values())[:-1] for stream in streams for batch in stream for row in batch.to_pylist()]
    return {column.name: column.source_type for column in source.columns}, rows


@pytest.fixture
def read(tmp_path):
    return lambda *arguments, **options: read_file(tmp_path, *arguments, **options)


def load(connection, files, table, source=None, **options):
    """A transfer Step from files."""
    return copy({"connection": connection, "files": files} | (source or {}), table, **options)


def save_as(source, connection, file, target=None, **options):
    """A transfer Step into a file."""
    source = {"table": source} if isinstance(source, str) else source
    return export(source, {"connection": connection, "file": file} | (target or {}), **options)
