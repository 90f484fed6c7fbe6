"""A Pipeline's definition, checked as far as can be without the database."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, PrivateAttr, field_validator

from connections.connectors.base import Traits, matching
from pipelines.alert_rules import AlertRules
from pipelines.name_variables import Filler
from pipelines.parameters import Parameter
from pipelines.schedules import Interval, Schedule
from pipelines.schema import Fault, Invalid, Listed, Name, Schema, did_you_mean
from pipelines.steps import step_kinds
from pipelines.steps.base import Step, StepOptions

MOST_STEPS = 1000
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(3000, 1, 1))]
ParameterName = Annotated[str, matching(r"[A-Za-z_]\w{0,99}", "Use letters, digits and _, starting with a letter.")]


@cache
def time_zones() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones())}


class Definition(Schema):
    pipeline: Name
    description: Annotated[str, Field(max_length=2000)] = ""
    schedule: Annotated[
        str,
        Field(description="Cron, @daily or “every 10m”. Empty: only by hand.", max_length=200),
        Traits(placeholder="0 2 * * *"),
    ] = ""
    timezone: Annotated[str, Field(title="Time zone")] = "UTC"
    start_date: Annotated[Day | None, Field(description="The first ds."), Traits(rare=True)] = None
    end_date: Annotated[Day | None, Field(description="The last ds."), Traits(rare=True)] = None
    catchup: Annotated[
        bool,
        Field(title="Catch up", description="Run every missed interval, not only the latest."),
        Traits(rare=True),
    ] = False
    depends_on_past: Annotated[
        bool,
        Field(description="A scheduled Run waits until the one before it has succeeded."),
        Traits(rare=True),
    ] = False
    max_active_runs: Annotated[int, Field(title="Runs at once", ge=1, le=1000), Traits(rare=True)] = 1
    owner: Annotated[str, Field(max_length=200)] = ""
    tags: Annotated[list[Annotated[str, Field(max_length=50)]], Listed, Traits(placeholder="finance, daily")] = []
    alerts: AlertRules = AlertRules()
    params: dict[ParameterName, Parameter] = {}
    defaults: dict[str, Any] = {}
    steps: Annotated[dict[Name, dict[str, Any]], Field(max_length=MOST_STEPS)]

    _steps: dict[str, Step] = PrivateAttr()
    _content: dict[str, Any] = PrivateAttr()
    _variables: dict[str, str] = PrivateAttr()

    @field_validator("schedule")
    @classmethod
    def _is_a_schedule(cls, text: str) -> str:
        if text.strip():
            Schedule(text, ZoneInfo("UTC"))
        return text.strip()

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        if zone := time_zones().get(name.strip().lower().replace(" ", "_")):
            return zone
        remedy = did_you_mean(name, list(time_zones().values()), "Give a name such as Europe/Berlin.")
        raise ValueError(f"There is no such time zone. {remedy}")

    @classmethod
    def parse(cls, content: Any, variables: Mapping[str, str] | None = None) -> Definition:
        filler = Filler(variables or {})
        definition = cls.checked(filler.fill(cls, content))
        if not definition.steps:
            raise Invalid([Fault(("steps",), "Add at least one Step.")])
        StepOptions.checked(definition.defaults, ("defaults",))
        definition._content, definition._steps, faults = content, {}, []
        for name, step in definition.steps.items():
            try:
                definition._steps[name] = parse_step(name, definition.defaults | step, filler)
            except Invalid as invalid:
                faults += invalid.faults
        if faults := faults or [*definition._link_faults(), *definition._schedule_faults()]:
            raise Invalid(faults)
        definition._variables = dict(sorted(filler.used.items()))
        return definition

    @property
    def content(self) -> dict[str, Any]:
        """As it was written."""
        return self._content

    @property
    def variables(self) -> dict[str, str]:
        """Those that were filled into the names of Connections and tables."""
        return self._variables

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @cached_property
    def timetable(self) -> Schedule | None:
        return Schedule(self.schedule, self.zone, self.start_date, self.end_date) if self.schedule.strip() else None

    @property
    def timing(self) -> tuple[object, ...]:
        """All that decides when the next Run is due."""
        return self.schedule, self.timezone, self.start_date, self.end_date, self.catchup

    def interval_on(self, day: date) -> Interval:
        """The schedule's first interval of that day, or else the day itself."""
        whole = next(Schedule("@daily", self.zone).intervals_from(datetime.combine(day, time(), self.zone)))
        first = next(self.timetable.intervals_from(whole.start)) if self.timetable else whole
        return first if first.start < whole.end else whole

    def step(self, name: str) -> Step:
        return self._steps[name]

    @cached_property
    def upstream(self) -> dict[str, list[str]]:
        """A Step for failure or for always that names no others comes after all the ordinary ones."""
        steps = self._steps
        handlers = {name for name, step in steps.items() if step.run_on != "success" and not step.after}
        while followers := {n for n, step in steps.items() if n not in handlers and handlers & set(step.after)}:
            handlers |= followers
        ordinary = [name for name in steps if name not in handlers]
        return {name: step.after or (ordinary if name in handlers else []) for name, step in steps.items()}

    @cached_property
    def order(self) -> list[str]:
        """Each Step after those it waits for, and otherwise as written."""
        position = {name: index for index, name in enumerate(self.steps)}
        sorter, order = TopologicalSorter(self.upstream), []
        sorter.prepare()
        while ready := sorted(sorter.get_ready(), key=position.__getitem__):
            order += ready
            sorter.done(*ready)
        return order

    @cached_property
    def ancestors(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name in self.order:
            found[name] = set(self.upstream[name]).union(*(found[earlier] for earlier in self.upstream[name]))
        return found

    def downstream(self, names: set[str]) -> set[str]:
        return {name for name, earlier in self.ancestors.items() if earlier & names}

    def _schedule_faults(self) -> Iterator[Fault]:
        if self.start_date and self.end_date and self.end_date < self.start_date:
            yield Fault(("end_date",), "The end date is before the start date. Swap them.")
        for name, parameter in self.params.items():
            if self.schedule and parameter.default is None:
                yield Fault(("params", name), "A scheduled Run has nobody to ask. Give the parameter a default.")

    def _link_faults(self) -> Iterator[Fault]:
        for name, step in self._steps.items():
            for other in (other for other in step.after if other not in self._steps):
                remedy = did_you_mean(other, list(self._steps), "Remove it.")
                yield Fault(("steps", name, "after"), f"There is no Step “{other}”. {remedy}")
        try:
            TopologicalSorter(self.upstream).prepare()
        except CycleError as error:
            cycle = error.args[1]
            message = f"These Steps wait for each other: {' → '.join(cycle)}. Remove one link."
            yield Fault(("steps", cycle[0], "after"), message)


def in_usual_order(content: dict[str, Any]) -> dict[str, Any]:
    return {key: content[key] for key in Definition.model_fields if key in content} | content


def parse_step(name: str, content: dict[str, Any], filler: Filler) -> Step:
    kinds = step_kinds()
    kind = str(content.get("kind") or "").strip().lower()
    if kind not in kinds:
        remedy = did_you_mean(kind, list(kinds), f"Choose from {', '.join(kinds)}.")
        problem = f"There is no kind of Step “{kind}”." if kind else "The Step needs a “kind”."
        raise Invalid([Fault(("steps", name, "kind"), f"{problem} {remedy}")])
    return kinds[kind].checked(filler.fill(kinds[kind], content) | {"kind": kind}, ("steps", name))
