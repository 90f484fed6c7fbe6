"""The figures of a Pipeline's recent Runs: rows copied, numbers that Steps gave, and table statistics."""

import math
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from connections.connectors.hive.hql import WHOLE_ROWS
from pipelines.drawing.lines import Line, Reading, line
from pipelines.models import Pipeline, Status, StepRun

RUNS = 60
MOST_CHARTS = 200


def charts(pipeline: Pipeline) -> list[Line]:
    definition = pipeline.definition
    runs = list(pipeline.runs.values_list("id", flat=True)[:RUNS])
    found = StepRun.objects.filter(run__in=runs, key="", status=Status.SUCCEEDED, name__in=definition.order)
    series: dict[str, list[Reading]] = defaultdict(list)
    for step_run in found.select_related("attempt").order_by("run", "id").iterator(50):
        for title, value in _figures(step_run, definition.step(step_run.name).kind):
            if isinstance(value, int | float | Decimal) and not isinstance(value, bool) and math.isfinite(value):
                readings, url = series[f"{step_run.name}: {title}"], step_run.get_absolute_url()
                readings.append(Reading(len(readings), value, f"Run {step_run.run_id}", url))
    return [line(title, values) for title, values in list(series.items())[:MOST_CHARTS]]


def _figures(step_run: StepRun, kind: str) -> Iterator[tuple[str, Any]]:
    result = step_run.result
    if kind == "table_stats" and len(result.columns) == 3:
        for column, metric, value in result.rows:
            yield metric if column == WHOLE_ROWS else f"{metric} of {column}", value
    else:
        yield "rows", step_run.attempt and step_run.attempt.rows_verified
        yield "value", result.value
