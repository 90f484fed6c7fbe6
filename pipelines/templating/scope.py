"""The names that a template sees: plain data, fetched when it is first asked for."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from typing import Any

from django.conf import settings

from pipelines import parameters
from pipelines.definition import Definition
from pipelines.models import Attempt, Run, Status, StepRun, Variable
from pipelines.templating.macros import MACROS
from pipelines.templating.rendering import Secret


class Lookup:
    """Has no attributes of its own, so that any name can be a key."""

    def __init__(self, what: str, fetch: Callable[[str], Any]) -> None:
        self._what, self._fetch = what, cache(fetch)

    def __getitem__(self, name: str) -> Any:
        return self._fetch(name)

    def __repr__(self) -> str:
        return self._what


def names_at(definition: Definition, start: datetime, end: datetime, params: dict[str, Any]) -> dict[str, Any]:
    start, end = start.astimezone(definition.zone), end.astimezone(definition.zone)
    return MACROS | {
        "macros": MACROS,
        "ds": start.date().isoformat(),
        "ds_nodash": start.date().isoformat().replace("-", ""),
        "ts": start.isoformat(),
        "data_interval_start": start,
        "data_interval_end": end,
        "params": params,
        "var": Lookup("var", _variable),
    }


def names_for(step_run: StepRun) -> dict[str, Any]:
    run = step_run.run
    names = names_at(run.version.definition, run.interval_start, run.interval_end, run.params)
    names["steps"] = Lookup("steps", lambda name: _step_facts(run, name))
    due = run.interval_end if run.is_timed else run.interval_start
    names["run"] = {
        "id": run.id,
        "pipeline": run.version.definition.pipeline,
        "day": due.astimezone(run.version.definition.zone).date().isoformat(),
        "url": settings.PUBLIC_URL + run.get_absolute_url(),
    }
    return names | ({"item": step_run.item} if step_run.parent_id else {})


def names_for_preview(definition: Definition, now: datetime) -> dict[str, Any]:
    defaulted = {name: parameter for name, parameter in definition.params.items() if parameter.default is not None}
    names = names_at(definition, now, now, parameters.settle(defaulted, {}))
    names["run"] = {"day": names["ds"]}
    # These two ask a server, which only a worker does.
    return {name: value for name, value in names.items() if not name.endswith("_partition") and name != "macros"}


def _variable(name: str) -> str | Secret:
    if not (variable := Variable.objects.filter(name=name).first()):
        raise KeyError(name)
    return Secret(name, variable.value) if variable.is_secret else variable.value


def _step_facts(run: Run, name: str) -> dict[str, Any]:
    if not (step_run := run.step_runs.select_related("attempt").filter(name=name, key="").first()):
        raise KeyError(name)
    result, attempt = step_run.result, step_run.attempt or Attempt()
    items = step_run.items.select_related("attempt") if run.version.definition.step(name).has_items else []
    return {
        "value": result.value,
        "rows": result.rows,
        "columns": result.columns,
        "values": [item.result.value for item in items if item.status == Status.SUCCEEDED],
        "status": step_run.status,
        "error": step_run.error,
        "rows_read": attempt.rows_read,
        "rows_written": attempt.rows_written,
        "rows_verified": attempt.rows_verified,
    }
