"""The flows of a Step. Nothing here asks a server."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import HQL, TableName
from connections.models import Connection
from pipelines.lineage.flows import UNKNOWN, End, Flow
from pipelines.lineage.hives import Hives, runs_hql
from pipelines.models import Load
from pipelines.steps.base import Step
from pipelines.steps.check import Check
from pipelines.steps.drop_partitions import DropPartitions
from pipelines.steps.sql import Sql
from pipelines.steps.table_stats import TableStats
from pipelines.steps.transfer.ends import From
from pipelines.steps.transfer.step import Transfer
from pipelines.steps.wait_for_partition import WaitForPartition
from pipelines.steps.wait_for_sql import WaitForSql
from pipelines.templating.macros import MACROS
from pipelines.templating.rendering import Renderer

_TEMPLATE_PART = re.compile(r"(?s)\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}")
_OFFLINE_MACROS = {name: (lambda *_, **__: UNKNOWN) if name.endswith("_partition") else m for name, m in MACROS.items()}
# By the kind of Connection, where sqlglot calls it otherwise.
_DIALECTS = {"postgresql": "postgres", "sqlserver": "tsql"}


class Filler:
    """Fills in as much of a template as those names allow."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self._renderer = Renderer({**names, **_OFFLINE_MACROS, "macros": _OFFLINE_MACROS})

    def text(self, template: str) -> str:
        return self._fill(template, self._renderer.text).strip()

    def shown(self, template: str) -> str:
        return template if UNKNOWN in (text := self.text(template)) else text

    def sql(self, template: str) -> str:
        return self._fill(template, partial(self._renderer.sql, dialect=HQL))

    def _fill(self, template: str, render: Callable[[str], str]) -> str:
        def one(part: re.Match[str]) -> str:
            with suppress(Problem):
                return render(part[0])
            return UNKNOWN if part[0].startswith("{{") else " "

        with suppress(Problem):
            return render(template)
        return _TEMPLATE_PART.sub(one, template)


def hive_of(step: Step, hives: Hives) -> Connection | None:
    """The Connection through which it touches Hive tables, if it does."""
    match step:
        case Transfer():
            ends = (hives.connection(end.connection) for end in (step.target, step.source))
            return next((connection for connection in ends if connection and runs_hql(connection)), None)
        case Sql() | Check() | WaitForSql():
            return connection if (connection := hives.connection(step.connection)) and runs_hql(connection) else None
        case WaitForPartition() | TableStats() | DropPartitions():
            return hives.connection(step.connection)
    return None


class Tracer:
    def __init__(self, hive: Connection, hives: Hives, filler: Filler) -> None:
        self._hive, self._hives, self._fill = hive, hives, filler
        self._database = (runs_hql(hive) and hive.settings.get("database")) or "default"

    def flows(self, step: Step) -> list[Flow]:
        try:
            return list(self._flows(step))
        except Problem:  # the Step fails on the same name or script, and says why
            return []

    def _flows(self, step: Step) -> Iterator[Flow]:
        match step:
            case Transfer() if not step.source.tables:
                yield from self._transfer(step)
            case Sql():
                variables = step.settings | step.variables
                variables = self._hive.settings.get("hivevar", {}) | {
                    k: self._fill.text(v) for k, v in variables.items()
                }
                database = self._fill.text(step.database) or self._database
                yield from self._script(step.sql, database, variables)
            case Check():
                yield Flow([*self._table(step.table), *self._read_by(step.query), *self._read_by(step.sql)])
            case WaitForSql():
                yield Flow(self._read_by(step.sql))
            case WaitForPartition():
                names = [step.table, *(self._fill.text(name).partition("/")[0] for name in step.partitions)]
                yield Flow([table for name in names for table in self._table(name)])
            case TableStats():
                yield Flow(self._table(step.table))
            case DropPartitions():
                yield from (Flow([table]) if step.dry_run else Flow([], table) for table in self._table(step.table))

    def _transfer(self, step: Transfer) -> Iterator[Flow]:
        source, target = step.source, step.target
        if self._hives.connection(target.connection) != self._hive:
            end = End(
                "file" if target.file else "table", target.connection, self._fill.shown(target.file or target.table)
            )
            yield Flow([*self._table(source.table), *self._read_by(source.query)], end)
            return
        is_partial = step.mode == "replace_partitions" or (step.mode == "replace" and target.partition)
        [table] = self._table(target.table)
        yield Flow(self._origins(source), table, Load.How.PARTITIONS if is_partial else step.mode)
        yield from self._script(target.sql_after, self._database)

    def _origins(self, source: From) -> list[End]:
        if source.files:
            return [End("file", source.connection, self._fill.shown(source.files))]
        if source.query:
            from pipelines.lineage import scripts

            kind = connection.kind if (connection := self._hives.connection(source.connection)) else ""
            names = scripts.tables_in_query(self._fill.sql(source.query), _DIALECTS.get(kind, kind))
            found = [End("table", source.connection, name.replace(UNKNOWN, "*")) for name in names]
            return found or [End("query", source.connection, "A query")]
        names = [self._fill.shown(name) for name in source.shards or [source.table]]
        return [End("table", where, name) for where in (source.connection, *source.more_connections) for name in names]

    def _table(self, template: str) -> list[End]:
        name = self._fill.text(template)
        return [End("hive", "", str(TableName.parse(name, self._database)))] if name else []

    def _read_by(self, template: str) -> list[End]:
        return [source for flow in self._script(template, self._database) for source in flow.sources]

    def _script(self, template: str, database: str, variables: dict[str, str] | None = None) -> list[Flow]:
        if not template:
            return []
        from pipelines.lineage import scripts  # the parser is large, and many Pipelines have no HQL

        return scripts.flows_in_script(self._fill.sql(template), database, variables)
