"""Fails the Run when an assertion about a table or a query is false."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Annotated, Any

from django.utils import timezone
from pydantic import Field, model_validator

from connections.connectors.base import Queryable, Traits
from connections.connectors.dialect import Dialect
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import HQL
from pipelines import durations, results
from pipelines.durations import Duration
from pipelines.schema import Listed, Template
from pipelines.steps.base import SqlConnection, Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext

Ask = Callable[[str], Sequence[Any]]
# What was asserted, what was found, and whether that is as it should be.
Finding = tuple[str, str, bool]


class Check(Step):
    label = "Check"
    summary = "Fail the Run unless the data is as expected."
    icon = "shield"
    rank = 4

    connection: SqlConnection = ""
    table: Annotated[Template, Traits(placeholder="raw.orders")] = ""
    where: Annotated[Template, Field(title="Filter"), Traits(placeholder="ds = '{{ ds }}'")] = ""
    min_rows: Annotated[int | None, Field(title="At least this many rows", ge=0)] = None
    max_rows: Annotated[int | None, Field(title="At most this many rows", ge=0)] = None
    unique: Annotated[list[str], Listed, Field(description="Columns that together identify a row.")] = []
    not_null: Annotated[list[str], Listed, Field(title="Never NULL")] = []
    fresh: Annotated[str, Field(title="Freshness column", description="Read in the Pipeline's time zone.")] = ""
    max_age: Annotated[Duration, Field(title="Its newest value is within"), Traits(placeholder="26h")] = ""
    query: Annotated[
        Template, Field(title="Check a query's rows instead of a table's"), Traits(multiline=True, rare=True)
    ] = ""
    sql: Annotated[
        Template,
        Field(title="Your own SQL", description="It must return rows in which every value is true."),
        Traits(multiline=True),
    ] = ""

    @property
    def _asserts_about_rows(self) -> bool:
        return bool(self.unique or self.not_null or self.fresh) or (self.min_rows, self.max_rows) != (
            None,
            None,
        )

    @model_validator(mode="after")
    def _asserts_something(self) -> Check:
        if not (self._asserts_about_rows or self.sql):
            raise ValueError("Assert something: min_rows, max_rows, unique, not_null, fresh or sql.")
        if self._asserts_about_rows and bool(self.table) == bool(self.query):
            raise ValueError("Give either “table” or “query”.")
        if bool(self.fresh) != bool(self.max_age):
            raise ValueError("“fresh” names a column and “max_age” its limit. Give both.")
        return self

    @property
    def described(self) -> str:
        return self.table or " ".join((self.query or self.sql).split())

    def run(self, context: StepContext) -> results.StepResult:
        connector = context.connector(self.connection, Queryable)
        findings: list[Finding] = []
        if self._asserts_about_rows:
            findings += self._about_rows(context, connector.dialect, lambda sql: context.ask(connector, sql).rows[0])
        if self.sql:
            rows = context.ask(connector, context.renderer.sql(self.sql, connector.dialect)).rows
            wrong = next((row for row in rows if not all(map(results.is_true, row))), None)
            found = ", ".join(map(results.as_text, wrong))[:200] if wrong else f"{len(rows):,} row(s)"
            findings.append(("the SQL returns only true values", found, bool(rows) and not wrong))
        for asserted, found, holds in findings:
            context.log(f"{'Passed' if holds else 'FAILED'}: {asserted}; found {found}.")
        if failed := [f"expected {asserted}, but found {found}" for asserted, found, holds in findings if not holds]:
            raise Problem(f"The check of {self.table or 'the query'} failed: {'; '.join(failed)}.")
        return results.StepResult(True, ["assertion", "found"], [finding[:2] for finding in findings])

    def _about_rows(self, context: StepContext, dialect: Dialect, ask: Ask) -> Iterator[Finding]:
        renderer, quote = context.renderer, dialect.quote
        rows_of = ".".join(quote(part.strip().strip("`")) for part in renderer.text(self.table).split("."))
        if self.query:
            rows_of = f"({dialect.one_statement(renderer.sql(self.query, dialect))}\n) checked"
        if self.where:
            rows_of += f" WHERE ({renderer.sql(self.where, dialect)}\n)"
        newest = f"MAX({quote(self.fresh)})" if self.fresh else "0"
        # A sum, since Hive may answer a bare COUNT(*) from stale statistics.
        counted = "SUM(IF(RAND() < 2, 1, 0))" if dialect is HQL else "COUNT(*)"
        wanted = [counted, newest, *(f"COUNT({quote(name)})" for name in self.not_null)]
        count, latest, *filled = ask(f"SELECT {', '.join(wanted)} FROM {rows_of}")
        count = int(count or 0)
        if self.min_rows is not None:
            yield f"at least {self.min_rows:,} rows", f"{count:,}", count >= self.min_rows
        if self.max_rows is not None:
            yield f"at most {self.max_rows:,} rows", f"{count:,}", count <= self.max_rows
        for name, present in zip(self.not_null, filled, strict=True):
            yield f"no NULL in “{name}”", f"{count - present:,}", present == count
        if self.fresh:
            yield self._freshness(latest, context)
        if self.unique:
            keys = ", ".join(map(quote, self.unique))
            [repeated] = ask(
                f"SELECT COUNT(*) FROM (SELECT 1 AS one FROM {rows_of} GROUP BY {keys} HAVING COUNT(*) > 1) t"
            )
            yield f"unique {', '.join(self.unique)}", f"{repeated:,} repeated value(s)", not repeated

    def _freshness(self, latest: Any, context: StepContext) -> Finding:
        asserted = f"“{self.fresh}” within {self.max_age}"
        if latest is None:
            return asserted, "no value", False
        try:
            moment = datetime.combine(latest, time()) if type(latest) is date else datetime.fromisoformat(str(latest))
        except ValueError:
            raise Problem(
                f"“{self.fresh}” holds “{latest}”, which is not a date or time. Name another column."
            ) from None
        moment = moment if moment.tzinfo else moment.replace(tzinfo=context.run.version.definition.zone)
        return asserted, f"{latest} as the newest", timezone.now() - moment <= durations.parse(self.max_age)


STEP = Check
