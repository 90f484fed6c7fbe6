"""Compare, for a transfer in either direction: which rows and columns of each side belong together."""

from functools import partial

from connections.connectors.errors import Problem
from connections.connectors.hive import types
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.monitor import Monitor
from connections.connectors.source import Selection
from connections.connectors.table_names import join_table
from pipelines.transfer.comparing import Comparison, Pair, compare
from pipelines.transfer.outbound import Export, plan_export
from pipelines.transfer.planning import make_plan
from pipelines.transfer.request import Request


def audit(monitor: Monitor, request: Request | Export) -> Comparison:
    return _inbound(request, monitor) if isinstance(request, Request) else _outbound(request, monitor)


def _inbound(request: Request, monitor: Monitor) -> Comparison:
    with request.session() as session:
        if not (table := HiveCatalog(session).find(request.table)):
            raise Problem(f"Hive has no table {request.table} to compare. Run the transfer first.")
        with request.origins[0].open() as source:
            plan = make_plan(request, source, table)
        stand_ins = dict.fromkeys(plan.dynamic_names, request.null_partition)
        pairs = [Pair(m.source, m.target, stand_ins.get(m.target.name, "")) for m in plan.mappings if m.existing_type]
        sources = [origin.open for origin in request.origins]
        key = plan.key if set(plan.key) <= {pair.hive.name for pair in pairs} else []
        scope, label = plan.load.scope(), request.origins[0].connector.label
        found = compare(sources, label, pairs, key, request.table.quoted, scope, session, monitor)
    if plan.added:
        found.is_same, found.columns = False, [*found.columns, *(column.name for column in plan.added)]
    return found


def _outbound(request: Export, monitor: Monitor) -> Comparison:
    with request.hive.borrow() as session:
        with (
            session.stream(query := request.query(session), monitor) as (columns, _),
            request.mysql.connect() as target,
        ):
            plan = plan_export(request, columns, target)
        if not plan.table:
            raise Problem(f"MySQL has no table {request.database}.{request.table} to compare. Run the transfer first.")
        in_hive = {slot.target.name: columns[i] for i, slot in plan.slots.items() if types.arrow_type(columns[i].type)}
        selection = Selection(join_table(request.database, request.table), columns=list(in_hive), where=request.where)
        with request.mysql.open_source(selection) as source:
            pairs = [Pair(column, in_hive[column.name]) for column in source.columns]
        by_lower = {name.lower(): column.name for name, column in in_hive.items()}
        key = [by_lower.get(name.lower(), "") for name in plan.key or plan.table.key]
        opener = partial(request.mysql.open_source, selection)
        return compare([opener], "MySQL", pairs, key if all(key) else [], f"({query}\n) h", [], session, monitor)
