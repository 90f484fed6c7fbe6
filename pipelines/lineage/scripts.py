"""The tables that a script reads and writes."""

import logging
import re
from collections.abc import Iterator, Mapping

import sqlglot
from sqlglot import exp

from connections.connectors.hive.quoting import HQL
from pipelines.lineage.flows import UNKNOWN, End, Flow
from pipelines.models import Load

How = Load.How
LONGEST_PARSED = 100_000
_NAME = r"((?:`?\w+`?\.)?`?\w+`?)"
# Statements that sqlglot may not know still name their target in a fixed place.
_OTHER_WRITES = re.compile(
    r"(?is)(?:(?:(?:with|from)\b.*?\b)?insert\s+(?:overwrite\s+table|into(?:\s+table)?)|msck\s+(?:repair\s+)?table"
    r"|import\s+(?:external\s+)?table|merge\s+into|alter\s+materialized\s+view(?=\s+\S+\s+rebuild)"
    r"|alter\s+table(?=\s+\S+\s+(?:exchange|recover|add\s+(?:if\s+not\s+exists\s+)?partition)))\s+" + _NAME
)
_UNLESS_IT_EXISTS = re.compile(r"(?i)(?<=\))\s*if\s+not\s+exists\b")
_WRITES = (exp.Insert, exp.Create, exp.Alter, exp.LoadData, exp.Use)
_SETTING = re.compile(r"(?is)set\s+(?:hivevar:|hiveconf:)?([\w.-]+)\s*=(.*)")
_VARIABLE = re.compile(r"\$\{(?:hivevar:|hiveconf:)?([\w.:-]+)\}")

# Its warnings quote people's SQL.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


def _parsed(statement: str, dialect: str) -> exp.Expr | None:
    try:
        tree = sqlglot.parse_one(statement, read=dialect) if len(statement) <= LONGEST_PARSED else None
    except sqlglot.errors.SqlglotError, RecursionError:
        return None
    is_whole = tree and all(_has_target(write) for write in tree.find_all(*_WRITES))
    return tree if is_whole and not isinstance(tree, exp.Command) else None


def _has_target(write: exp.Expr) -> bool:
    """sqlglot lets a statement leave it out."""
    return isinstance(write.this, exp.Table | exp.Schema | exp.Directory)


def _tables(tree: exp.Expr) -> Iterator[exp.Table]:
    ctes = list(tree.find_all(exp.CTE))
    for table in tree.find_all(exp.Table, bfs=False):
        # Inside its own definition, a CTE's name still means the table.
        inside = table.find_ancestor(exp.CTE)
        if table.name and (table.db or all(cte is inside or cte.alias.lower() != table.name.lower() for cte in ctes)):
            yield table


def tables_in_query(query: str, dialect: str) -> list[str]:
    tree = _parsed(query, dialect if sqlglot.Dialect.get(dialect) else "")
    return list(dict.fromkeys(".".join(part.name for part in table.parts) for table in _tables(tree))) if tree else []


def flows_in_script(script: str, database: str, variables: Mapping[str, str] | None = None) -> list[Flow]:
    """One for each table that is left written, and one for what is only read."""
    reader = _Reader(database, dict(variables or {}))
    for statement in HQL.split(script):
        reader.read(statement)
    return reader.flows()


class _Reader:
    """Follows a script's statements. Rows pass through the tables that it makes and drops again."""

    def __init__(self, database: str, variables: dict[str, str]) -> None:
        self._database, self._variables = database, variables
        self._written: dict[End, Flow] = {}
        self._read: list[End] = []
        self._emptied: set[End] = set()
        self._temporary: list[End] = []

    def flows(self) -> list[Flow]:
        for table in self._temporary:
            self._drop(table)
        flows = [Flow(list(dict.fromkeys(flow.sources)), table, flow.how) for table, flow in self._written.items()]
        used = {source for flow in flows for source in flow.sources}
        only_read = [table for table in dict.fromkeys(self._read) if table not in used and table.kind == "hive"]
        return flows + [Flow(only_read)] * bool(only_read)

    def read(self, statement: str) -> None:
        statement = _VARIABLE.sub(lambda found: self._variables.get(found[1], UNKNOWN), statement)
        if setting := _SETTING.fullmatch(statement):
            self._variables[setting[1]] = setting[2].strip()
        elif tree := _parsed(_UNLESS_IT_EXISTS.sub("", statement), "hive"):
            self._follow(tree)
        elif write := _OTHER_WRITES.match(statement):
            self._write(self._named(*write[1].replace("`", "").rpartition(".")[::2]), [], How.CHANGE)

    def _follow(self, tree: exp.Expr) -> None:
        match tree:
            case exp.Use():
                self._database = tree.this.name
            case exp.MultitableInserts():
                shared = [table for table in _tables(tree) if not table.find_ancestor(exp.Insert)]
                for insert in tree.expressions:
                    own = [table for table in _tables(tree) if table.find_ancestor(exp.Insert) is insert]
                    self._insert(insert, shared + own)
            case exp.Insert():
                self._insert(tree, list(_tables(tree)))
            case exp.Merge(this=exp.Table()) | exp.Update(this=exp.Table()) | exp.Delete(this=exp.Table()):
                how = How.UPSERT if isinstance(tree, exp.Merge) else How.CHANGE
                self._write(self._end(tree.this), self._others(tree.this, list(_tables(tree))), how)
            case exp.LoadData() if tree.args.get("inpath"):
                self._write(self._end(tree.this), [End("file", "", tree.args["inpath"].name)], How.CHANGE)
            case exp.Create(kind="TABLE" | "VIEW"):
                self._create(tree)
            case exp.Alter(kind="TABLE" | "VIEW"):
                self._alter(tree)
            case exp.Drop(kind="TABLE" | "VIEW"):
                for table in map(self._end, _tables(tree)):
                    self._drop(table)
            case exp.TruncateTable():
                table = self._end(tree.expressions[0])
                self._write(table, [], How.CHANGE)
                self._emptied |= set() if tree.args.get("partition") else {table}
            case exp.Query():
                self._read += map(self._end, _tables(tree))

    def _insert(self, insert: exp.Expr, tables: list[exp.Table]) -> None:
        if isinstance(insert.this, exp.Directory):
            self._written[End("file", "", insert.this.this.name)] = Flow(list(map(self._end, tables)))
            return
        target = insert.this.find(exp.Table)
        overwriting = How.PARTITIONS if insert.this.find(exp.Partition) else How.REPLACE
        how = overwriting if insert.args.get("overwrite") else How.APPEND
        self._write(self._end(target), self._others(target, tables), how)

    def _create(self, create: exp.Create) -> None:
        target = create.this.find(exp.Table)
        table, query = self._end(target), create.expression
        if create.find(exp.TemporaryProperty):
            self._temporary.append(table)
        if not create.args.get("exists"):
            self._emptied.add(table)
        has_rows = query and (create.kind == "TABLE" or create.find(exp.MaterializedProperty))
        how = How.REPLACE if table in self._emptied else How.CHANGE
        self._write(table, self._others(target, list(_tables(create))) if query else [], how if has_rows else "")

    def _alter(self, alter: exp.Alter) -> None:
        table = self._end(alter.this)
        if rename := alter.find(exp.AlterRename):
            renamed, flow = self._end(rename.this), self._written.pop(table, None)
            self._written[renamed] = flow or Flow([table], how=How.REPLACE)
            if flow:
                self._pass_on(table, [renamed])
        elif alter.find(exp.AddPartition) or any(part.args.get("location") for part in alter.find_all(exp.AlterSet)):
            self._write(table, [], How.CHANGE)

    def _write(self, table: End, sources: list[End], how: str) -> None:
        flow = self._written.setdefault(table, Flow())
        flow.sources += sources
        self._read += sources
        if how == How.REPLACE or (how == How.APPEND and table in self._emptied):
            flow.how = How.REPLACE
        elif how:
            flow.how = how if flow.how in ("", how) else How.CHANGE

    def _drop(self, table: End) -> None:
        self._emptied.add(table)
        if flow := self._written.pop(table, None):
            self._pass_on(table, [source for source in flow.sources if source != table])

    def _pass_on(self, gone: End, heirs: list[End]) -> None:
        for sources in (self._read, *(flow.sources for flow in self._written.values())):
            sources[:] = dict.fromkeys(end for source in sources for end in (heirs if source == gone else [source]))

    def _others(self, target: exp.Expr, tables: list[exp.Table]) -> list[End]:
        return [self._end(table) for table in tables if table is not target]

    def _end(self, table: exp.Table) -> End:
        return self._named(table.db, table.name)

    def _named(self, database: str, table: str) -> End:
        return End("hive", "", f"{database or self._database}.{table}".lower())
