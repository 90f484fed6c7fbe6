"""The Run page."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import Case, Count, QuerySet, When
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from connections import jobs
from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem
from pipelines.csv_files import write_csv
from pipelines.drawing.bars import Bar, Window
from pipelines.engine import commands, flow, health
from pipelines.models import Attempt, LogChunk, Run, Status, StepRun
from pipelines.steps.transfer.step import Transfer

# Fewer while the page is redrawn several times a second.
LISTED_ITEMS, LISTED_TABLES = 100, 1000
SHOWN_ROWS = 100
CHUNKS_AT_ONCE = 500


@dataclass
class StepRow:
    step_run: StepRun
    bars: list[Bar]
    counts: dict[str, int]


def find_run(id: int) -> Run:
    return get_object_or_404(Run.objects.select_related("pipeline", "version"), id=id)


def chosen_step(request: HttpRequest, run: Run) -> StepRun | None:
    id = request.GET.get("step", "")
    return run.step_runs.filter(id=id).first() if id.isdecimal() and len(id) < 18 else None


def run_page(request: HttpRequest, id: int) -> HttpResponse:
    run = find_run(id)
    chosen = chosen_step(request, run)
    step_runs = list(run.step_runs.filter(key="").select_related("attempt").defer("attempt__packed_result"))
    focus = chosen or _most_telling(step_runs)
    family = focus.parent or focus
    context = {
        "run": run,
        "chosen": chosen,
        "focus": focus,
        "attempts": focus.attempts.defer("packed_result").order_by("-number")[:20],
        "result": _shown_result(focus),
        "rows": list(_step_rows(run, step_runs, family)),
        "has_counts": any(step_run.step.kind == "transfer" for step_run in step_runs),
        "parameters": list(run.params.items()),
        "target": _published_table(focus),
        "can_compare": isinstance(focus.step, Transfer) and focus.step.is_one_table(focus) and not run.is_active,
        "is_outbound": _is_outbound(focus),
        "can_undo": not run.is_active and commands.can_undo(focus),
        "can_mark": focus.status in (*flow.TROUBLE, Status.WAITING) and len(step_runs) + bool(focus.step.has_items) > 1,
        "called": Run.objects.filter(caller__step_run=focus).select_related("pipeline"),
        "complaints": health.complaints() if run.is_active else [],
    }
    return render(request, "runs/live.html" if "HX-Request" in request.headers else "runs/run.html", context)


def _most_telling(step_runs: list[StepRun]) -> StepRun:
    for wanted in ([Status.RUNNING], flow.TROUBLE):
        if found := next((step_run for step_run in step_runs if step_run.status in wanted), None):
            return found
    started = [step_run for step_run in step_runs if step_run.attempt_id and step_run.status != Status.SKIPPED]
    return ([s for s in started if s.is_active] or started or step_runs[:1])[-1]


def _is_outbound(step_run: StepRun) -> bool:
    with suppress(Problem):  # the Connection of an old Run may be gone
        return isinstance(step_run.step, Transfer) and step_run.step.into == "MySQL"
    return False


def _published_table(step_run: StepRun) -> dict[str, str] | None:
    table = step_run.attempt.published_table if step_run.attempt else ""
    if not isinstance(step := step_run.step, Transfer) or not table:
        return None
    database, _, name = table.partition(".")
    return {"connection": step.target.connection, "database": database, "table": name}


def _shown_result(step_run: StepRun) -> dict[str, Any]:
    result = step_run.result
    table = jobs.for_showing(Result([Column(name, "") for name in result.columns], result.rows[:SHOWN_ROWS]))
    return {
        "value": result.value,
        "table": table,
        "count": len(result.rows),
        "is_of_rejects": isinstance(step_run.step, Transfer),
        "is_cut": len(result.rows) > SHOWN_ROWS,
    }


def _step_rows(run: Run, step_runs: list[StepRun], opened: StepRun) -> Iterator[StepRow]:
    window = Window(run.created_at, run.ended_at or timezone.now())
    urgency = Case(When(status__in=flow.TROUBLE, then=0), When(status=Status.RUNNING, then=1), default=2)
    items = run.step_runs.filter(parent=opened).select_related("attempt").defer("attempt__packed_result")
    most = LISTED_ITEMS if run.is_active or opened.step.for_each else LISTED_TABLES
    shown = [*step_runs, *sorted(items.order_by(urgency, "id")[:most], key=lambda item: item.id)]
    attempts: dict[int, list[Attempt]] = {}
    for attempt in Attempt.objects.filter(step_run__in=shown).defer("packed_result"):
        attempts.setdefault(attempt.step_run_id, []).append(attempt)
    counts: dict[int, dict[str, int]] = {}
    for parent, status, count in (
        run.step_runs.exclude(key="").order_by().values_list("parent", "status").annotate(Count("id"))
    ):
        counts.setdefault(parent, {})[status] = count
    position = {name: index for index, name in enumerate(run.version.definition.order)}
    for step_run in sorted(shown, key=lambda step_run: position[step_run.name]):
        yield StepRow(step_run, _bars(step_run, attempts.get(step_run.id, []), window), counts.get(step_run.id, {}))


def _bars(step_run: StepRun, attempts: list[Attempt], window: Window) -> list[Bar]:
    if not attempts and not step_run.is_active:
        return []
    bars = [window.bar(window.start, step_run.ended_at, "idle", "Waiting")]
    if step_run.step.has_items and not step_run.key and step_run.started_at:
        return [*bars, window.bar(step_run.started_at, step_run.ended_at, step_run.status, "Its items")]
    for attempt in attempts:
        title = f"{attempt}: {attempt.get_status_display()}"
        end = attempt.heartbeat_at if attempt.status == Status.WAITING else attempt.ended_at
        bars.append(window.bar(attempt.resumed_at, end, attempt.status, title))
    return bars


def _chunks(request: HttpRequest, run: Run) -> QuerySet[LogChunk]:
    chunks = LogChunk.objects.filter(attempt__step_run__run=run).select_related("attempt__step_run")
    if chosen := chosen_step(request, run):
        chunks = chunks.filter(attempt__step_run__name=chosen.name)
        chunks = chunks.filter(attempt__step_run=chosen) if chosen.key else chunks
    return chunks.defer("attempt__packed_result")


def log(request: HttpRequest, id: int) -> HttpResponse:
    """Only what is new since the chunk that the page has."""
    run = find_run(id)  # read first: a Run that has ended by now has written all its chunks
    after, last_attempt = (int(value) if (value := request.GET.get(key, "")).isdecimal() else 0 for key in "ab")
    chunks = list(_chunks(request, run).filter(id__gt=after)[:CHUNKS_AT_ONCE])
    lines = [chunk for chunk in chunks if not chunk.is_statement]
    before = [last_attempt, *(chunk.attempt_id for chunk in lines)]
    context = {
        "run": run,
        "lines": [(chunk, chunk.attempt_id != previous) for chunk, previous in zip(lines, before, strict=False)],
        "statements": [chunk for chunk in chunks if chunk.is_statement],
        "after": chunks[-1].id if chunks else after,
        "last_attempt": before[-1],
        "has_more": run.is_active or len(chunks) == CHUNKS_AT_ONCE,
    }
    return render(request, "runs/log.html", context)


def download_log(request: HttpRequest, id: int) -> StreamingHttpResponse:
    def pieces(chunks: QuerySet[LogChunk]) -> Iterator[str]:
        last = None
        for chunk in chunks.order_by("attempt", "id").iterator():
            if chunk.attempt_id != last:
                yield f"\n== {chunk.attempt.step_run}, {chunk.attempt}\n"
            yield chunk.text
            last = chunk.attempt_id

    headers = {"Content-Disposition": f'attachment; filename="run-{id}.log"'}
    return StreamingHttpResponse(pieces(_chunks(request, find_run(id))), "text/plain; charset=utf-8", headers=headers)


def download_result(request: HttpRequest, id: int) -> HttpResponse:
    if not (step_run := chosen_step(request, find_run(id))):
        raise Http404
    return csv_response(f"{step_run.name}.csv", step_run.result.columns, step_run.result.rows)


def csv_response(name: str, columns: list[str], rows: Any) -> HttpResponse:
    response = HttpResponse("\ufeff", "text/csv; charset=utf-8")  # without the mark, Excel misreads UTF-8
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    write_csv(response, columns, rows)  # type: ignore[arg-type]
    return response


@require_POST
def act(request: HttpRequest, id: int) -> HttpResponse:
    run, actor, action = find_run(id), request.user.get_username(), request.POST.get("action")
    latest, step_run = "latest" in request.POST, chosen_step(request, run)
    try:
        match action:
            case "cancel":
                commands.cancel(run, actor)
            case "retry" | "retry_all":
                commands.retry(run, actor, everything=action == "retry_all", latest=latest)
            case "resolve":
                commands.resolve(run, actor)
            case "undo" if step_run:
                commands.undo(step_run, actor)
                return redirect(step_run)
            case "rerun" if step_run:
                commands.retry(run, actor, from_step=step_run.name, latest=latest)
            case Status.SUCCEEDED | Status.SKIPPED if step_run:
                commands.mark(step_run, Status(action), actor)
    except Problem as problem:
        messages.error(request, problem.message)
    return redirect(run)
