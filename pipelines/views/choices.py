"""What the wizard's first page asks, and the Steps that it makes of the answers."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.http import QueryDict

from connections.connectors.files.options import split_name
from connections.connectors.hive.quoting import is_plain, plain_name
from connections.connectors.storage import paths
from connections.connectors.table_names import join_table, split_table
from pipelines.drafts import Content, Editing, unused_name
from pipelines.models import Pipeline
from pipelines.schema import as_list
from pipelines.steps.transfer.routes import Route

USUAL_DATABASE = "raw"
ENDINGS = {"csv": "CSV", "csv.gz": "CSV, packed with gzip", "tsv": "TSV", "parquet": "Parquet"}


@dataclass
class Choice:
    source: str = ""
    target: str = ""
    # The target's database, or its folder.
    place: str = USUAL_DATABASE
    ending: str = "csv"
    tables: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    query: str = ""
    query_table: str = ""
    pattern: str = ""
    pattern_kind: str = ""

    @classmethod
    def asked(cls, asked: QueryDict) -> Choice:
        keys = ("source", "target", "place", "ending", "query", "query_table", "pattern", "pattern_kind")
        choice, database = cls(**{key: asked[key].strip() for key in keys if key in asked}), asked.get("database", "")  # type: ignore[arg-type, union-attr]
        if "whole" in asked:
            choice.pattern, choice.pattern_kind = join_table(database, "*"), "tables"
            return choice
        tables = asked.getlist("tables") + [join_table(database, name) for name in asked.getlist("table")]
        choice.tables, choice.files = list(dict.fromkeys(tables)), list(dict.fromkeys(asked.getlist("files")))
        return choice

    @classmethod
    def made_in(cls, editing: Editing) -> Choice:
        choice = cls()
        for step in (step for step in map(editing.filled_step, editing.steps) if step["kind"] == "transfer"):
            source, target = step.get("source", {}), step.get("target", {})
            place, name, ending = _parts(target)
            if not choice.source:
                choice = cls(source.get("connection", ""), target.get("connection", ""), place, ending or cls.ending)
            choice.tables += filter(None, [source.get("table")])
            if source.get("query"):
                choice.query, choice.query_table = source["query"], name
            if files := source.get("files"):
                is_pattern = bool(re.search(r"[*?{]", files))
                choice.files += [] if is_pattern else [re.sub(r"\[(.)\]", r"\1", files)]
                choice.pattern = files if is_pattern else choice.pattern
            for kind in (kind for kind in ("tables", "shards") if source.get(kind)):
                choice.pattern, choice.pattern_kind = ", ".join(as_list(source[kind])), kind
        return choice

    def fault(self, route: Route) -> str:
        if route is Route.FILES_IN and not (self.files or self.pattern):
            return "Tick or upload at least one file, or write a pattern."
        if route is not Route.FILES_IN and not (self.tables or self.query or self.pattern):
            return "Tick at least one table, or write a query."
        if self.query and not self.query_table:
            return f"Name the {'file' if route is Route.FILE_OUT else f'{route.into} table'} for the query's rows."
        if route.into != "Hive" and self.pattern:
            return "Patterns are for copying into Hive. Tick the tables instead."
        if route is Route.MYSQL_OUT and not self.place:
            return "Name the MySQL database."
        if route.into == "Hive" and not is_plain(self.place.lower()):
            return "A Hive database's name holds only letters, digits and _."
        return ""

    def _wanted(self, route: Route) -> Iterator[tuple[str, str | list[str], str]]:
        """For each Step: the source's key and its value, and a name."""
        if route is Route.FILES_IN:
            # A name is no template, whatever it holds.
            yield from (("files", paths.escaped(f).replace("{", "[{]"), split_name(f)[0]) for f in self.files)
            yield from [("files", self.pattern, _subject_of_files(self.pattern))] if self.pattern else []
            return
        yield from (("table", table, split_table(table, "-")[1]) for table in self.tables)
        if self.query:
            name = split_name(self.query_table)[0] if route is Route.FILE_OUT else self.query_table
            yield "query", self.query.replace("\r\n", "\n"), name
        if patterns := as_list(self.pattern):
            is_sharded = self.pattern_kind == "shards"
            subject = re.match(r"[^*?{]*", split_table(patterns[0], "all")[is_sharded])
            yield "shards" if is_sharded else "tables", patterns, (subject and subject[0].strip("_")) or "all"

    def write_to(self, editing: Editing, route: Route) -> None:
        """What was already set for a table or file that is still ticked stays as it is."""
        before, place = Choice.made_in(editing), self.place.lower() if route.into == "Hive" else self.place
        same_way = (
            step
            for step in editing.steps.values()
            if step.get("source", {}).get("connection") == self.source
            and ("file" in step.get("target", {})) == (route is Route.FILE_OUT)
        )
        kept = {_subject(step["source"]): step for step in same_way}
        editing.steps.clear()
        for key, value, name in (wanted := list(self._wanted(route))):
            step = kept.get(_subject({key: value})) or {"kind": "transfer", "source": {}, "target": {}}
            name = editing.add_step(plain_name(name), step)
            own_place, own_name, own_ending = _parts(step["target"])
            own_place = place if not own_name or own_place == before.place else own_place
            own_name = "{table}" if key == "tables" and not own_name else name if key == "query" else own_name or name
            step["source"] |= {"connection": self.source, key: value}
            step["target"]["connection"] = self.target
            if route is Route.FILE_OUT:
                ending = self.ending if own_ending in ("", before.ending) else own_ending
                step["target"]["file"] = posixpath.join(own_place, f"{own_name}.{ending}")
            else:
                step["target"]["table"] = f"{own_place}.{own_name}".removeprefix(".")
        if not editing.content.get("pipeline"):
            is_of_tables = len(wanted) > 1 and wanted[0][0] == "table"
            name = plain_name(split_table(str(wanted[0][1]), "copy")[0]) if is_of_tables else next(iter(editing.steps))
            editing.content["pipeline"] = unused_name(name, Pipeline.objects.values_list("name", flat=True))
        editing.store()


def _subject(source: Content) -> str:
    named = source.get("table") or source.get("files")
    return named or next((key for key in ("query", "tables", "shards") if key in source), "")


def _subject_of_files(pattern: str) -> str:
    """The last part that is no wildcard: orders, for in/orders_*.csv and for orders/*.csv."""
    folder, name = posixpath.split(re.split(r"[*?{\[]", pattern)[0])
    return split_name(name)[0].strip("_-. ") or posixpath.basename(folder) or "files"


def _parts(target: Content) -> tuple[str, str, str]:
    """Its database or folder, its name, and a file's ending."""
    if file := target.get("file"):
        name, *endings = split_name(file)
        return posixpath.dirname(file), name, ".".join(filter(None, endings))
    database, _, table = target.get("table", "").rpartition(".")
    return database or USUAL_DATABASE, table, ""
