"""Folders in storage of which the database has no record.

A worker that was given up for dead may write on after the sweep, a killed Test leaves its probe, and a restored
database knows nothing of what was written after its backup.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.storage.base import Storage
from connections.models import Connection, connector_named
from pipelines.engine import chores
from pipelines.models import Installation, Leftover

EVERY = timedelta(hours=6)
GRACE = timedelta(days=1)
# Where a Test writes, in place of an installation's name.
_PROBE = "probe"


def look_if_due() -> None:
    if chores.take(chores.STRAYS, EVERY):
        for connection in Connection.objects.that_are(HiveServer2):
            note_staging(connection.name)
        chores.record(chores.STRAYS)


def note_staging(hive: str) -> None:
    """No table lives in staging, so what is still there after the grace may go."""
    for owner in (Installation.own_name(), _PROBE):
        # Also where nothing has been staged yet.
        with suppress(Problem):
            if storage := connector_named(hive, HiveServer2).linked_storage:
                _note(storage, _unrecorded(storage, owner, "staging"))


def _note(storage: Storage, folders: list[str]) -> None:
    facts = {"connection": Connection.objects.named(storage.name), "keep_until": timezone.now() + GRACE}
    Leftover.objects.bulk_create(Leftover(uri=storage.uri(folder), **facts) for folder in folders)


def delete(stray: Leftover) -> None:
    storage = connector_named(stray.connection.name, Storage)
    folder = storage.own_folder(stray.uri, Installation.own_name()) or storage.own_folder(stray.uri, _PROBE)
    # A session uses the folder of its samples again and again.
    if folder and not Leftover.objects.filter(uri__endswith=folder).exclude(target=None).exists():
        storage.impatient().remove(folder)


def _unrecorded(storage: Storage, owner: str, area: str) -> list[str]:
    """A folder is recorded before it is made, so the records are read after the listing."""
    listed = storage.impatient().files(f"{owner}/{area}")
    recorded = {_name(uri) for uri in Leftover.objects.values_list("uri", flat=True)}
    return [path for path in listed if _name(path) not in recorded and storage.own_folder(storage.uri(path), owner)]


def _name(location: str) -> str:
    return location.rstrip("/").rpartition("/")[2]


def unused_table_folders(hive: HiveServer2, are_to_go: bool) -> list[str]:
    """Asks Hive about every table that the login can see, since one may have been renamed or made over a folder."""
    if not hive.linked_storage:
        raise Problem(f"{hive.described} has no storage, so HiveHub keeps no folders for it.")
    folders = _unrecorded(hive.linked_storage, Installation.own_name(), "tables")
    used = {part for location in _locations(hive) for part in location.split("/")}
    # A transfer that ended meanwhile may have switched a table that was already asked about.
    still = set(_unrecorded(hive.linked_storage, Installation.own_name(), "tables"))
    unused = [folder for folder in folders if _name(folder) not in used and folder in still]
    if are_to_go:
        _note(hive.linked_storage, unused)
    return list(map(hive.linked_storage.uri, unused))


def _locations(hive: HiveServer2) -> Iterator[str]:
    from connections.connectors.hive.catalog import HiveCatalog

    with hive.borrow() as session:
        catalog = HiveCatalog(session)
        for database in catalog.databases():
            for entry in catalog.tables(database):
                if not entry.is_view and (table := catalog.find(name := TableName(database, entry.name))):
                    yield table.location
                    places = (catalog.find(name, partition) for partition in catalog.partitions_of(table))
                    yield from (place.location for place in places if place)
