"""What every kind of Step has."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from connections.connectors.base import Queryable, Traits, matching
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from pipelines import durations
from pipelines.durations import Duration
from pipelines.results import StepResult
from pipelines.schema import AnyCase, Fault, Listed, Name, Schema, Template, Templated

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext
    from pipelines.templating.rendering import Renderer

DEFAULT_QUEUE = "default"
MOST_ITEMS = 100_000
RUN_ON = {
    "success": "When the earlier Steps succeeded",
    "failure": "When one of them failed",
    "always": "Always",
}

# YAML reads `true` and `[a, b]` itself, and Python spells them as Jinja does.
Expression = Annotated[
    str,
    BeforeValidator(lambda value: repr(value) if isinstance(value, bool | list) else value),
    Templated(is_expression=True),
]


class NamesPipeline:
    """Marks a field that holds another Pipeline's name."""


def _is_a_table_name(name: str) -> str:
    try:
        if "{" not in name:
            TableName.parse(name, "default")
    except Problem as problem:
        raise ValueError(problem.message) from None
    return name


SqlConnection = Annotated[str, Traits(refers_to=Queryable)]
HiveConnection = Annotated[str, Traits(refers_to=HiveServer2)]
HiveTableName = Annotated[Template, AfterValidator(_is_a_table_name), Traits(placeholder="raw.orders")]
PartitionKey = Annotated[str, AnyCase, matching(r"[a-z0-9_]{1,128}", "Use only letters, digits and _.")]
PartitionValues = Annotated[dict[PartitionKey, str], Templated(), Traits(placeholder="ds={{ ds }}")]
PipelineName = Annotated[Name, NamesPipeline()]
DayTemplate = Annotated[
    Template,
    Field(title="For the day", description="Empty: this Run's ds."),
    Traits(placeholder="{{ ds_add(ds, -1) }}"),
]


class NotYet(Exception):
    """Raised by a Step to give its worker back and be run again later."""

    def __init__(self, waiting_for: str, delay: timedelta) -> None:
        super().__init__(waiting_for)
        self.waiting_for, self.delay = waiting_for, delay


class StepOptions(Schema):
    """Any Step may have these, and so may the Pipeline's `defaults`."""

    after: Annotated[list[str], Listed] = []
    run_on: Annotated[
        Literal["success", "failure", "always"],
        AnyCase,
        Field(title="Runs"),
        Traits(choices=RUN_ON, rare=True),
    ] = "success"
    when: Annotated[
        Expression,
        Field(title="Only when", description="An expression. If it is false, the Step is skipped."),
        Traits(rare=True, placeholder="steps.count.value > 0"),
    ] = ""
    for_each: Annotated[
        Expression,
        Field(description="An expression that gives a list. The Step runs for each element, named item."),
        Traits(rare=True, placeholder="steps.tables.rows"),
    ] = ""
    parallel: Annotated[int, Field(title="Items at once", ge=1, le=1000), Traits(rare=True)] = 4
    retries: Annotated[int, Field(ge=0, le=100), Traits(rare=True)] = 0
    retry_delay: Annotated[Duration, Traits(rare=True)] = "1m"
    retry_backoff: Annotated[
        float,
        Field(description="Each delay is this many times the one before.", ge=1, le=10),
        Traits(rare=True),
    ] = 1
    timeout: Annotated[
        Duration,
        Field(description="For each Attempt, waiting included."),
        Traits(rare=True, placeholder="2h"),
    ] = ""
    pool: Annotated[Name, Traits(rare=True)] = ""
    queue: Annotated[Name, Field(description="Only workers on this queue run it."), Traits(rare=True)] = DEFAULT_QUEUE
    priority: Annotated[int, Field(description="Higher goes first.", ge=-1000, le=1000), Traits(rare=True)] = 0


class Step(StepOptions):
    label: ClassVar[str]
    summary: ClassVar[str]
    icon: ClassVar[str]
    # Its place in menus.
    rank: ClassVar[int]
    is_for_admins: ClassVar[bool] = False
    # Pages read the declarations off the class itself.
    do_not_call_in_templates: ClassVar[bool] = True

    kind: str

    @property
    def time_limit(self) -> timedelta | None:
        return durations.parse(self.timeout) if self.timeout else None

    @property
    def is_repeatable(self) -> bool:
        """Whether it is safe to run again after a worker died at an unknown point of it."""
        return True

    @property
    def item_rule(self) -> object:
        """All that decides what its items are, if it has any."""
        return self.for_each

    @property
    def has_items(self) -> bool:
        return bool(self.item_rule)

    def items(self, context: StepContext) -> dict[str, Any]:
        """By key, the items that it runs for."""
        items = context.renderer.value(self.for_each)
        if not isinstance(items, list | tuple):
            raise Problem(f"“for_each” must give a list, but “{self.for_each}” gave one value. Use rows, or [ ].")
        if len(items) > MOST_ITEMS:
            raise Problem(f"“for_each” gave {len(items):,} items, and {MOST_ITEMS:,} is the limit. Give fewer.")
        return {str(index): item for index, item in enumerate(items)}

    def misfits(self) -> Iterator[Fault]:
        """What is wrong given the kinds of its Connections, all of which exist."""
        yield from ()

    @property
    def misdates(self) -> bool:
        """Whether a Run for a past date would store today's rows under that date."""
        return False

    @property
    def steps_used(self) -> dict[str, list[str]]:
        """By field, the Steps whose results it needs outside templates."""
        return {}

    @property
    def described(self) -> str:
        """One line on what this Step does."""
        return self.summary

    @property
    def effect(self) -> str:
        """What running it for a past date changes or sends."""
        return ""

    def preview(self, renderer: Renderer) -> str:
        """The SQL that it would send, where it has any."""
        return ""

    def run(self, context: StepContext) -> StepResult:
        raise NotImplementedError
