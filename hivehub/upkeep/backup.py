"""Writes a backup: a ZIP file with a manifest, and each table's rows as lines of JSON.

It holds values rather than one database's pages, so either kind of database can restore it.
"""

import socket
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import JSONField, Model, TextField
from django.db.models.functions import Cast
from django.utils import timezone
from pydantic import BaseModel
from pydantic_core import to_json

from accounts.models import audit
from connections import encryption
from connections.connectors.errors import Problem
from hivehub import key_check
from hivehub.home import home
from hivehub.upkeep import private_files, schema
from pipelines.engine import chores

FORMAT = 1
MANIFEST, KEYS = "manifest.json", "keys.json"
# What is true only of running processes and open browsers.
_PASSING = {"sessions.session", "connections.errand", "pipelines.heartbeat", "pipelines.process", "pipelines.seat"}


class TableEntry(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    hivehub: str
    host: str
    taken_at: datetime
    migrations: list[schema.Migration]
    tables: dict[str, TableEntry]
    has_keys: bool


def own_folder() -> Path:
    (folder := home() / "backups").mkdir(mode=0o700, exist_ok=True)
    return folder


def member(table: str) -> str:
    return f"tables/{table}.jsonl"


def take(destination: Path | None, with_keys: bool, actor: str) -> tuple[Path, Manifest]:
    """The database is left at its version, so that this can come before an upgrade."""
    schema.refuse_newer(loader := MigrationLoader(connection))
    if not schema.applied(loader):
        raise Problem("The database is empty, so there is nothing to back up. Check HIVEHUB_HOME and DATABASE_URL.")
    if is_current := not schema.is_outdated():
        key_check.refuse_other_encryption_keys()
    if (path := destination or own_folder()).is_dir():
        path /= f"hivehub-{timezone.now():%Y-%m-%d-%H%M%S}.zip"
    if path.exists():
        raise Problem(f"{path} already exists. Give another name, or a folder.")
    manifest = write(path, with_keys)
    if is_current:
        chores.record(chores.BACKUP)
        audit(actor, "took a backup", path.resolve())
    return path, manifest


def write(path: Path, with_keys: bool) -> Manifest:
    """Keys from the environment have a keeper of their own, and are never copied."""
    with (
        private_files.replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        _one_moment(),
    ):
        loader, taken_at, tables = MigrationLoader(connection), timezone.now(), {}
        for model in schema.models_at(loader, migrations := schema.applied(loader)):
            if (name := model._meta.label_lower) not in _PASSING:
                with archive.open(member(name), "w", force_zip64=True) as lines:
                    tables[name] = _write_table(model, lines)
        # Read last, so that they open every row even if a rotation has begun.
        if has_keys := with_keys and not settings.ENCRYPTION_KEYS:
            archive.writestr(KEYS, to_json({"encryption_keys": encryption.keys()}))
        manifest = Manifest(
            format=FORMAT,
            hivehub=version("hivehub"),
            host=socket.gethostname(),
            taken_at=taken_at,
            migrations=migrations,
            tables=tables,
            has_keys=has_keys,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


@contextmanager
def _one_moment() -> Iterator[None]:
    """A snapshot that holds up no writer, as HiveHub's usual transactions would."""
    database: Any = connection
    database.ensure_connection()
    if database.vendor == "sqlite":
        usual, database.transaction_mode = database.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            database.transaction_mode = usual
    else:
        with transaction.atomic(), database.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


def _write_table(model: type[Model], lines: IO[bytes]) -> TableEntry:
    fields, count, pending = model._meta.concrete_fields, 0, bytearray()
    # JSON stays the text that it is stored as.
    columns = [Cast(field.name, TextField()) if isinstance(field, JSONField) else field.attname for field in fields]
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(chunk_size=200):
        pending += to_json(row, bytes_mode="hex", fallback=bytes) + b"\n"
        count += 1
        if len(pending) > 1 << 20:
            lines.write(pending)
            pending.clear()
    lines.write(pending)
    return TableEntry(columns=[field.attname for field in fields], rows=count)
