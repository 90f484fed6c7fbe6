"""The functions that templates can call. Their arguments are those of Airflow's macros of the same names."""

from contextlib import suppress
from datetime import date, timedelta

from connections.connectors.base import ListsPartitions
from connections.connectors.errors import Problem
from connections.connectors.hive.metastore import Metastore
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.partitions import NULL_VALUE, Partitions
from connections.models import Connection, connector_named


def ds_add(ds: str | date, days: int) -> str:
    return (date.fromisoformat(str(ds)[:10]) + timedelta(days=days)).isoformat()


def max_partition(
    table: str,
    schema: str = "default",
    field: str | None = None,
    filter_map: dict[str, str] | None = None,
    metastore_conn_id: str = "",
) -> str | None:
    partitions = _partitions(table, schema, metastore_conn_id)
    partitions.check_keys(filter(None, [field]))
    if not field and len(partitions.keys) > 1:
        raise Problem(f"{partitions.table} has several partition keys. Give max_partition one as field=.")
    key = next(key for key in partitions.keys if key.name == (field or key.name))
    having = partitions.having({name: str(value) for name, value in (filter_map or {}).items()})
    values = {partition[key.name] for partition in having} - {NULL_VALUE}
    return max(values, key=int if "int" in key.type else str, default=None)


def closest_ds_partition(
    table: str, ds: str, before: bool | None = True, schema: str = "default", metastore_conn_id: str = ""
) -> str | None:
    """On or before the day; with before=False on or after it; with None on either side."""
    partitions, day = _partitions(table, schema, metastore_conn_id), date.fromisoformat(str(ds))
    partitions.check_keys([])
    key = "ds" if any(key.name == "ds" for key in partitions.keys) else partitions.keys[0].name
    distances = {}
    for partition in partitions.all:
        with suppress(ValueError):
            distances[partition[key]] = (date.fromisoformat(partition[key]) - day).days
    fitting = [value for value, days in distances.items() if before is None or not days or (days < 0) == before]
    return min(fitting, key=lambda value: (abs(distances[value]), distances[value]), default=None)


def _partitions(table: str, database: str, connection: str) -> Partitions:
    usual = Metastore if Connection.objects.that_are(Metastore).exists() else HiveServer2
    connector, name = (
        connector_named(connection, ListsPartitions if connection else usual),
        TableName.parse(table, database),
    )
    if not (partitions := connector.partitions(name)):
        raise Problem(f"{connector.described} has no table {name}. Check its name.")
    return partitions


MACROS = {macro.__name__: macro for macro in (ds_add, max_partition, closest_ds_partition)}
