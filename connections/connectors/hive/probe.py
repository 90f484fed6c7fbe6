"""Has Hive read a small Parquet file from storage, without a job."""

import re
import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import pyarrow as pa

from connections.connectors.errors import Problem
from connections.connectors.hive import hql, parquet, types
from connections.connectors.hive.errors import Refused
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.stages import Stages
from connections.connectors.storage.base import Storage, new_folder

_CAUSES = {
    r"Permission denied: user=([^,]+), access=\w+, inode=\"([^\"]+)": (
        "{server} may not use the files that the worker writes: HDFS denies user “{0}” at {1}. Let that user read "
        "and write {root}."
    ),
    r"\(Permission denied\)|AccessDenied|Status Code: 403": (
        "{server} may not read the files that the worker writes. Let Hive's own user or role read {root}."
    ),
    r"No FileSystem for scheme|FileSystem not found|NoAwsCredentials|NoAuthWithAWS": (
        "{server} is not set up to read {root}. Correct the folder as Hive sees it, or ask Hive's administrator."
    ),
    r"Incomplete HDFS URI|UnknownHostException": (
        "{server} cannot tell which cluster {root} is on. Give the folder as Hive sees it, with its name service."
    ),
}


def read_through_hive(
    session: Session,
    storage: Storage,
    installation: str,
    database: str,
    rows: pa.Table,
    using: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> list[tuple[Any, ...]]:
    columns = types.hive_columns(rows.schema)
    # A temporary table costs more than the read, so the session keeps it and only its file changes.
    shape = ("probe", storage.root_uri, installation, database, *columns)
    name, folder = session.memory.get(shape) or (
        hql.temporary_name(database),
        new_folder(installation, "staging"),
    )
    with using(folder):
        return _read(session, storage, shape, name, folder, rows)


def _read(
    session: Session, storage: Storage, shape: object, name: TableName, folder: str, rows: pa.Table
) -> list[tuple[Any, ...]]:
    if not storage.makes_folders_for_files:
        storage.make(folder)
    try:
        with storage.create(f"{folder}/{secrets.token_hex(8)}.parquet") as file:
            file.write(parquet.to_bytes(rows, session.version.major))
        if shape not in session.memory:
            layout = hql.Layout(location=storage.uri(folder))
            session.execute(hql.create_table(name, types.hive_columns(rows.schema), layout, is_temporary=True))
            session.memory[shape] = name, folder
        found = session.execute(hql.select(name))
    except Refused as refused:
        session.memory.pop(shape, None)
        raise _unreadable(session, storage, refused.detail) from refused
    finally:
        storage.remove(folder)
    if not found:
        raise _unreadable(session, storage, "Hive found no file there.")
    return found


def prove_hive_reads(session: Session, storage: Storage, stages: Stages) -> None:
    stages.begin("Have Hive read a probe file").note = storage.drawback or storage.root_uri
    token = secrets.token_hex(8)
    found = read_through_hive(session, storage, "probe", session.connector.database, pa.table({"token": [token]}))
    if found != [(token,)]:
        raise _unreadable(session, storage, "Hive returned other rows than were written.")


def _unreadable(session: Session, storage: Storage, detail: str) -> Problem:
    server = session.connector.described
    for pattern, cause in _CAUSES.items():
        if found := re.search(pattern, detail):
            return Problem(cause.format(*found.groups(), server=server, root=storage.root_uri), detail)
    return Problem(
        f"{session.connector.described} cannot read what the worker wrote to {storage.described}. Check that "
        f"{storage.root_uri} is that same folder on Hive's machines, that Hive's user may read it, and that "
        "this user may create temporary tables.",
        detail,
    )
