"""Drops the partitions that `keep` no longer covers, with their files."""

from datetime import datetime, time

from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.loading import Load
from connections.connectors.hive.session import Session
from connections.connectors.hive.tables import HiveTable
from connections.connectors.partitions import Partition, day_of
from pipelines.transfer import partition_keys, places
from pipelines.transfer.foreign_tables import clearing
from pipelines.transfer.partitioning import DynamicKey
from pipelines.transfer.request import Request
from pipelines.transfer.supervisor import Supervisor


def expire(request: Request, session: Session, supervisor: Supervisor) -> None:
    catalog = HiveCatalog(session)
    if not (table := catalog.find(request.table)) or not (
        old := _too_old(request, table, catalog.partitions_of(table))
    ):
        return
    # The sweep deletes HiveHub's own folders, once queries have had time to finish with them.
    if is_own := bool(request.hive.linked_storage and places.place_of(request, table).folder):
        supervisor.will_drop(session, old)
    for statement in clearing(Load(request.table, table.columns, (), {}), old, is_own or table.drops_its_files):
        session.execute(statement, supervisor)
    supervisor.log(f"Dropped {len(old):,} partition(s) from before {request.keep_from}.")


def _too_old(request: Request, table: HiveTable, partitions: list[Partition]) -> list[Partition]:
    assert request.keep_from
    static = request.partition
    key, unit = _dated_key(request, table, partitions)
    own = [p for p in partitions if all(p[name] == value for name, value in static.items() if name != key.name)]
    if unit:
        first = DynamicKey(key, "", unit).text_of(datetime.combine(request.keep_from, time()))
        dated = (p for p in own if len(p[key.name]) == len(first) and p[key.name] != request.null_partition)
        return [partition for partition in dated if partition[key.name][0].isdigit() and partition[key.name] < first]
    return [
        p
        for p in own
        if p[key.name] != request.null_partition and (day_of(p[key.name]) or request.keep_from) < request.keep_from
    ]


def _dated_key(request: Request, table: HiveTable, partitions: list[Partition]) -> tuple[Column, str]:
    derived = [written for written in map(partition_keys.parse, request.partition_by) if written.unit]
    for key in table.partition_columns:
        for written in derived:
            if key.name == written.name or (not written.name and key.name.endswith(f"_{written.unit}")):
                return key, written.unit
        if not partitions or any(day_of(partition[key.name]) for partition in partitions):
            return key, ""
    raise Problem(f"No partition key of {request.table} holds dates, so “keep” has nothing to go by. Remove it.")
