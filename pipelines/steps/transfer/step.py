"""Copies tables, a query or files into Hive, or rows out of it."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, model_validator

from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName, plain_name
from connections.connectors.table_names import join_table
from pipelines.results import StepResult
from pipelines.schema import AnyCase, Fault, Invalid, Listed, Template
from pipelines.steps.base import Step, StepOptions
from pipelines.steps.transfer.ends import RARE, Cast, From, To
from pipelines.steps.transfer.routes import FROM_DATABASE, INTO_HIVE, INTO_TABLE, Only, Route, route_between

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext
    from pipelines.models import StepRun

MODES = {
    "replace": "Replace the rows",
    "append": "Append to the rows",
    "upsert": "Upsert by key",
    "replace_partitions": "Replace only the partitions that get rows",
    "auto": "As suggested for each table",
}


_SET_FOR_ALL = {"kind", "per_table", "chunk_rows", *StepOptions.model_fields}


class Transfer(Step):
    label = "Transfer"
    summary = "Copy tables, a query or files into Hive, or rows out of it."
    icon = "transfer"
    rank = 1

    source: From
    target: To
    mode: Annotated[
        Literal["replace", "append", "upsert", "replace_partitions", "auto"], AnyCase, Traits(choices=MODES)
    ] = "replace"
    watermark: Annotated[
        str,
        INTO_HIVE,
        Field(description="To append or upsert only what is new: an id, date or time that rises."),
        Traits(placeholder="updated_at"),
    ] = ""
    key: Annotated[list[str], Listed, INTO_TABLE, Field(description="Empty: the primary key.")] = []
    deletes: Annotated[bool, INTO_HIVE, Field(title="In an upsert, delete the rows that are gone from the source")] = (
        False
    )
    start_after: Annotated[Template, INTO_HIVE, Field(title="First Watermark"), RARE] = ""
    rename: Annotated[dict[str, str], Traits(rare=True, placeholder="source_name=target_name")] = {}
    cast: Annotated[dict[str, Cast], INTO_HIVE, Traits(rare=True, placeholder="column=string")] = {}
    mask: Annotated[
        dict[str, Annotated[Literal["hash", "last4", "blank"], AnyCase]],
        INTO_HIVE,
        Traits(rare=True, placeholder="email=hash"),
    ] = {}
    verify: Annotated[
        Literal["counts", "full"],
        AnyCase,
        Traits(rare=True, choices={"counts": "Counts and a sample", "full": "Every value, by fingerprints"}),
    ] = "counts"
    max_rejects: Annotated[int, INTO_HIVE, Field(title="Bad rows to set aside", ge=0, le=10_000), RARE] = 0
    readers: Annotated[
        int | None, INTO_HIVE, Field(description="Empty: chosen by the table's size.", ge=1, le=16), RARE
    ] = None
    chunk_rows: Annotated[
        int | None,
        FROM_DATABASE,
        Field(title="Rows in a chunk", description="For a table too big for one snapshot.", ge=1),
        RARE,
    ] = None
    allow_empty: Annotated[bool, Field(title="Let an empty source empty the table"), RARE] = False
    per_table: Annotated[dict[str, dict[str, Any]], FROM_DATABASE] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_usual_connections(cls, written: Any) -> Any:
        """Where an end names none, that of Airflow's operator for the same work."""
        if not isinstance(written, dict) or not all(isinstance(written.get(end), dict) for end in ("source", "target")):
            return written
        source, target = written["source"], written["target"]
        hive, mysql = "hiveserver2_default", "mysql_default"
        usual = "aws_default" if source.get("files") else mysql, hive
        if target.get("file") or target.get("connection") == mysql or source.get("connection") == hive:
            usual = hive, "samba_default" if target.get("file") else mysql
        return written | {"source": {"connection": usual[0]} | source, "target": {"connection": usual[1]} | target}

    @model_validator(mode="after")
    def _fits_together(self) -> Transfer:
        source, target, is_many = self.source, self.target, bool(self.source.tables)
        rules = {
            "“watermark” makes append and upsert incremental. Choose one of those modes.": (
                self.watermark and self.mode not in ("append", "upsert")
            ),
            "“start_after” is the first value of a Watermark. Give “watermark” too.": (
                self.start_after and not self.watermark
            ),
            "“only_new” goes with append or upsert, in place of “watermark” and “deletes”. Change one of them.": (
                source.only_new and (self.mode not in ("append", "upsert") or self.watermark or self.deletes)
            ),
            "A file is written whole. Remove “mode”, and put {{ ds }} in its name to keep each day's.": (
                target.file and self.mode != "replace"
            ),
            "“update_only” belongs to an upsert. Set “mode: upsert”.": target.update_only and self.mode != "upsert",
            "“deletes” belongs to an upsert. Set “mode: upsert”.": self.deletes and self.mode != "upsert",
            "“deletes” compares all of a table's keys, so it cannot go with “where” or “query”. Remove one.": (
                self.deletes and (source.where or source.query)
            ),
            "“replace_partitions” needs partitions. Give “partition_by” or “partition”.": (
                self.mode == "replace_partitions" and not (target.partition or target.partition_by)
            ),
            "Each of the tables needs a name of its own. Put {table} in the target's, or use “shards”.": (
                is_many and "{table}" not in target.table
            ),
            "“per_table” and “mode: auto” go with “tables”. Remove them.": (
                not is_many and (self.per_table or self.mode == "auto")
            ),
            "“chunk_rows” cuts up one table. Give “table”, in a Step of its own.": self.chunk_rows and not source.table,
            "“for_each” cannot go with “tables” or “chunk_rows”. Remove one.": (
                self.for_each and (is_many or self.chunk_rows)
            ),
        }
        if broken := next((rule for rule, is_broken in rules.items() if is_broken), ""):
            raise ValueError(broken)
        for pattern, settings in self.per_table.items():
            ends = [settings[end] for end in ("source", "target") if isinstance(settings.get(end), dict)]
            if fixed := sorted(_SET_FOR_ALL & set(settings) | {"connection"} & set().union(*ends)):
                raise ValueError(
                    f"“{fixed[0]}” cannot be set for “{pattern}” alone. Give that table a Step of its own."
                )
            try:
                self.for_table("database", "table", settings)
            except Invalid as invalid:
                raise ValueError(f"In “per_table”, for “{pattern}”: {invalid.faults[0]}") from None
        return self

    def for_table(self, database: str, table: str, *layers: dict[str, Any]) -> Transfer:
        """The Step as it is for one of its `tables`, with those settings laid over its own."""
        content = self.model_dump(exclude_unset=True, exclude={"per_table"})
        content["mode"] = "replace" if self.mode == "auto" else self.mode
        for layer in layers:
            if "mode" in layer and layer["mode"] != content["mode"]:
                content = {
                    key: value for key, value in content.items() if key not in ("watermark", "deletes", "start_after")
                }
            content |= {
                k: content[k] | v if k in ("source", "target") and isinstance(v, dict) else v for k, v in layer.items()
            }
        if isinstance(content["source"], dict) and isinstance(content["target"], dict):
            # A name is no template, whatever it holds.
            name = join_table(database, table).replace("{", "{{ '{' }}")
            content["source"] = content["source"] | {"table": name, "tables": [], "exclude": []}
            named = str(content["target"]["table"]).replace("{table}", plain_name(table))
            content["target"] = content["target"] | {"table": named.replace("{database}", plain_name(database))}
        return Transfer.checked(content)

    @property
    def route(self) -> Route:
        return route_between(self.source.connection, self.target.connection)

    @property
    def into(self) -> str:
        return self.route.into

    def misfits(self) -> Iterator[Fault]:
        try:
            route = self.route
        except Problem as problem:
            yield Fault(("target", "connection"), problem.message)
            return
        into = route.into
        for place, value, only in self.marked(Only):
            part = getattr(self, str(place[0])) if len(place) > 1 else self
            if route not in only.routes and value != type(part).model_fields[str(place[-1])].default:
                goes = "from {} into {}".format(*route.value)
                yield Fault(place, f"This is for transfers {only.words}, and this one goes {goes}. Remove it.")
        if into != "Hive" and self.source.query and (self.source.columns or self.source.leave_out):
            yield Fault(("source", "columns"), "Choose the columns in the query itself.")
        if self.target.where and self.mode != "replace":
            yield Fault(("target", "where"), "This says which rows a replace deletes. Remove it, or use replace.")
        try:
            if (
                into == "Hive"
                and self.target.table
                and "{" not in (name := re.sub(r"\{(table|database)\}", "x", self.target.table))
            ):
                TableName.parse(name, "default")
        except Problem as problem:
            yield Fault(("target", "table"), problem.message)

    def is_one_table(self, step_run: StepRun) -> bool:
        return bool(step_run.parent_id or not (self.source.tables or self.for_each))

    @property
    def item_rule(self) -> object:
        if self.source.tables:
            return self.source.connection, self.source.tables, self.source.exclude
        return (self.chunk_rows, self.source, self.watermark) if self.chunk_rows else self.for_each

    @property
    def described(self) -> str:
        source = self.source
        subject = source.table or source.files or ", ".join(source.tables or source.shards) or "A query"
        return f"{subject} → {self.target.table or self.target.file}"

    @property
    def _is_dated(self) -> bool:
        source = self.source
        return "{{" in "".join([source.where, source.query, source.table, source.files, *source.tables, *source.shards])

    @property
    def misdates(self) -> bool:
        names = "".join([self.target.table, self.target.file, *self.target.partition.values()])
        return not self._is_dated and bool(re.search(r"\{\{.*\b(ds|ds_nodash|ts|data_interval_\w+)\b", names))

    @property
    def action(self) -> str:
        target = self.target
        if target.file:
            return f"Writes {target.file}, in place of any file of that name"
        place = f"a partition of {target.table}" if target.partition else target.table
        rows = f"the rows that are new by {self.watermark}" if self.watermark else "every row"
        rows = "the rows of the files that are new" if self.source.only_new else rows
        return {
            "replace": f"Replaces {'the matching rows of' if target.where else 'all rows of'} {place}",
            "replace_partitions": f"Replaces those partitions of {target.table} that get rows",
            "append": f"Appends {rows} to {place}",
            "upsert": f"Upserts {rows} into {place}{', and deletes those that are gone' * self.deletes}",
            "auto": f"Upserts into {place} where the source stamps each change, and otherwise replaces it",
        }[self.mode]

    @property
    def effect(self) -> str:
        if self.watermark or self.source.only_new:
            return f"{self.action}. Its Watermark goes on from where it is now, whatever the date."
        return self.action + ("." if self._is_dated else ", from the source as it is today.")

    def items(self, context: StepContext) -> dict[str, Any]:
        from pipelines.steps.transfer import running

        return super().items(context) if self.for_each else running.items(self, context)

    def run(self, context: StepContext) -> StepResult:
        from pipelines.steps.transfer import running

        return running.run(self, context)
