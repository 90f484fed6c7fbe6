"""Runs a script of SQL or HQL."""

import re
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors.base import Queryable, Traits, matching
from connections.connectors.errors import Problem
from connections.connectors.scripts import ScriptOptions
from connections.models import connector_named
from pipelines import results
from pipelines.schema import Template, Templated
from pipelines.steps.base import SqlConnection, Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext
    from pipelines.templating.rendering import Renderer

Key = Annotated[str, matching(r"[A-Za-z_][\w.-]{0,199}", "Use letters, digits and _ . - in the name.")]
_WRITES = re.compile(
    r"(?i)\b(insert|update|delete|merge|load|replace\s+[^(]|create|alter|drop|truncate|rename|call|execute|import"
    r"|export|msck|dfs|grant|revoke|do|into)\b"
)


class Sql(Step):
    label = "SQL or HQL"
    summary = "Run a script on Hive or MySQL."
    icon = "terminal"
    rank = 2

    connection: SqlConnection = ""
    database: Annotated[Template, Field(description="Empty: the Connection's.")] = ""
    sql: Annotated[Template, Field(title="Script", pattern=r"\S"), Traits(multiline=True)]
    settings: Annotated[
        dict[Key, str],
        Templated(),
        Field(title="Hive settings"),
        Traits(rare=True, placeholder="hive.exec.parallel=true"),
    ] = {}
    variables: Annotated[
        dict[Key, str],
        Templated(),
        Field(title="Hive variables"),
        Traits(rare=True, placeholder="day={{ ds }}"),
    ] = {}
    yarn_queue: Annotated[Template, Field(title="YARN queue"), Traits(rare=True)] = ""
    job_name: Annotated[Template, Traits(rare=True)] = ""
    proxy_user: Annotated[
        str,
        matching(r"|\w[\w.@-]{0,127}", "A user name holds only letters, digits and . @ - _"),
        Traits(rare=True),
    ] = ""

    @property
    def is_repeatable(self) -> bool:
        return not _WRITES.search(self.sql)

    @property
    def described(self) -> str:
        return " ".join(self.sql.split())

    @property
    def effect(self) -> str:
        where = self.connection or "the usual Connection"
        return "" if self.is_repeatable else f"Runs a script that writes, on {where}."

    def preview(self, renderer: Renderer) -> str:
        return renderer.sql(self.sql, connector_named(self.connection, Queryable).dialect)

    def run(self, context: StepContext) -> results.StepResult:
        connector, renderer = context.connector(self.connection, Queryable), context.renderer
        options = ScriptOptions(
            renderer.text(self.database).strip(),
            {key: renderer.text(value) for key, value in self.settings.items()},
            {key: _variable(key, value, renderer) for key, value in self.variables.items()},
            renderer.text(self.yarn_queue),
            renderer.text(self.job_name),
            self.proxy_user,
        )
        script = renderer.sql(self.sql, connector.dialect)
        context.connections(connector, 1)
        kept = results.keep(connector.run_script(script, options, results.LIMIT, context))
        context.log(f"The result has {len(kept.rows):,} row(s)." if kept.columns else "Done.")
        return kept


def _variable(name: str, template: str, renderer: Renderer) -> str:
    """Hive pastes a variable into the script as it is, so what a template put into it must be harmless anywhere."""

    def harmless(text: str) -> str:
        if not re.fullmatch(r"(?!.*--)[\w.:+-]*", text):
            raise Problem(
                f"Hive would paste “{text[:100]}” into the script as ${{{name}}}. Use {{{{ }}}} there instead."
            )
        return text

    return renderer.text(template, harmless)


STEP = Sql
