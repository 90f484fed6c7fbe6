"""Loads a backup into an empty home, whole or not at all, and leaves it paused."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from cryptography.fernet import InvalidToken, MultiFernet
from django.apps import apps
from django.core.management.color import no_style
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Field, Model

from connections import encryption
from connections.connectors.errors import Problem
from hivehub import key_check
from hivehub.upkeep import backup, schema, sealed, upgrade
from hivehub.upkeep.backup import Manifest, TableEntry
from pipelines.engine import presence, restoring

# A home that has none of these holds nothing that anyone made.
_MADE_BY_PEOPLE = ("accounts.User", "connections.Connection", "pipelines.Pipeline", "pipelines.Variable")
_AS_IN_JSON = ("Auto", "Integer", "Char", "Text", "Boolean", "Float", "JSON")
_BATCH_BYTES = 1 << 20


def restore(path: Path, key_file: Path | None, despite_lost_keys: bool, actor: str) -> Manifest:
    """Secrets are encrypted anew with this home's own key, so its keys.json stays as it is."""
    with _reading(path) as archive:
        manifest, migrator = _manifest(archive, path), MigrationExecutor(connection)
        if schema.unknown(migrator.loader, manifest.migrations):
            raise Problem(f"{path} is from a newer HiveHub ({manifest.hivehub}). Upgrade this one, then restore.")
        _refuse_unless_empty()
        keys = encryption.keys() + (_keys_of(key_file) if key_file else [])
        keys += encryption.keys_in(json.loads(archive.read(backup.KEYS))) if manifest.has_keys else []
        reseal = _resealer(encryption.cipher(keys), may_fail=despite_lost_keys or manifest.has_keys)
        _migrate_to(manifest.migrations)
        models = schema.models_at(migrator.loader, manifest.migrations)
        with transaction.atomic():
            _load(archive, manifest, models, reseal)
            if is_current := not schema.is_outdated():
                restoring.pause(manifest.taken_at, actor)
            else:
                # Pausing needs today's tables. By this mark it follows the upgrade, even one that takes two tries.
                installation = next(model for model in models if model._meta.label == "pipelines.Installation")
                installation._base_manager.update(restored_from=manifest.taken_at)
    if not is_current:
        upgrade.migrate(actor)
    key_check.adopt()
    connection.close()  # which deletes SQLite's write-ahead log, as large by now as the database
    return manifest


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, IntegrityError) as error:
        raise Problem(
            f"{path} is not a HiveHub backup, or is damaged, so nothing was restored. Choose another file.", error
        ) from None


def _manifest(archive: zipfile.ZipFile, path: Path) -> Manifest:
    content = json.loads(archive.read(backup.MANIFEST))
    if isinstance(content, dict) and content["format"] != backup.FORMAT:
        raise Problem(
            f"{path} has format {content['format']}, and this HiveHub reads format {backup.FORMAT}. "
            "Restore it with the HiveHub that wrote it, or a later one."
        )
    return Manifest.model_validate(content)


def _keys_of(key_file: Path) -> list[str]:
    try:
        return encryption.keys_in(json.loads(key_file.read_bytes()))
    except ValueError, KeyError, TypeError:
        raise Problem(f"{key_file} is not a keys.json of HiveHub. Give the one from the old home.") from None


def _refuse_unless_empty() -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model.objects.exists() for model in map(apps.get_model, _MADE_BY_PEOPLE)):
        raise Problem(
            "This home's database is in use, and a restore overwrites nothing. "
            "Set HIVEHUB_HOME to a new folder, or DATABASE_URL to an empty database."
        )
    if tables and not schema.is_outdated() and (process := presence.alive().first()):
        raise Problem(f"The {process} uses this database. Stop HiveHub, wait 20 seconds, then restore.")


def _migrate_to(migrations: list[schema.Migration]) -> None:
    migrator = MigrationExecutor(connection)
    later = {app for app, name in set(schema.applied(migrator.loader)) - set(migrations)}
    if later:  # an empty home of this version, for an older backup
        migrator.migrate([(app, None) for app in sorted(later)])
        migrator = MigrationExecutor(connection)
    graph = migrator.loader.graph
    needed = dict.fromkeys(step for key in migrations if key in graph.nodes for step in graph.forwards_plan(key))
    plan = [(graph.nodes[key], False) for key in needed if key not in migrator.loader.applied_migrations]
    migrator.migrate([], plan)


def _resealer(cipher: MultiFernet, may_fail: bool) -> Callable[[str], str]:
    def reseal(token: str) -> str:
        try:
            return token and cipher.rotate(token).decode()
        except InvalidToken:
            if may_fail:
                return token
            raise Problem(
                "This backup holds no keys, and this home's do not open its secrets, so nothing was restored. Give the "
                "old keys.json with --keys, or add its keys to HIVEHUB_ENCRYPTION_KEYS. If they are lost, use "
                "--despite-lost-keys and type the secrets again."
            ) from None

    return reseal


def _load(
    archive: zipfile.ZipFile, manifest: Manifest, models: list[type[Model]], reseal: Callable[[str], str]
) -> None:
    with connection.cursor() as cursor:
        for sql in connection.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(sql)
        for model in models:
            if entry := manifest.tables.get(name := model._meta.label_lower):
                with archive.open(backup.member(name)) as lines:
                    _load_table(model, entry, lines, reseal)
        for sql in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(sql)


def _load_table(model: type[Model], entry: TableEntry, lines: IO[bytes], reseal: Callable[[str], str]) -> None:
    known, quote = {field.attname: field for field in model._meta.concrete_fields}, connection.ops.quote_name
    fields, count = [known[name] for name in entry.columns], 0
    conversions = [(index, convert) for index, field in enumerate(fields) if (convert := _conversion(field, reseal))]
    names = ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES ({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        while block := lines.read(_BATCH_BYTES) + lines.readline():
            rows = json.loads(b"[%s]" % b",".join(block.splitlines()))
            for row in rows:
                for index, convert in conversions:
                    if row[index] is not None:
                        row[index] = convert(row[index])
            cursor.executemany(insert, rows)
            count += len(rows)
    if count != entry.rows:
        raise ValueError(f"It has {count:,} rows of {model.__name__}, not {entry.rows:,}.")


def _conversion(field: Field[Any, Any], reseal: Callable[[str], str]) -> Callable[[Any], Any] | None:
    database = transaction.get_connection()
    field = getattr(field, "target_field", field)
    if field.name.startswith(sealed.PREFIX):
        return reseal
    if (kind := field.get_internal_type()) == "BinaryField":
        return bytes.fromhex
    if kind == "DateTimeField":  # most of the work, and the field's own way takes twice as long
        return lambda text: database.ops.adapt_datetimefield_value(datetime.fromisoformat(text))
    if kind.removesuffix("Field").endswith(_AS_IN_JSON):
        return None
    return lambda value: field.get_db_prep_save(field.to_python(value), database)
