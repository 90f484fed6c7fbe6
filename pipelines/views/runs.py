"""The Run page."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Case, Count, When
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.models import signed_in
from connections import jobs
from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem
from pipelines import logs
from pipelines.csv_files import write_csv
from pipelines.drawing.bars import Bar, Window
from pipelines.engine import commands, flow, health, rows
from pipelines.lineage.views import loads_of
from pipelines.models import Attempt, Run, Status, StepRun
from pipelines.permissions import may_run
from pipelines.steps.transfer.step import Transfer
from pipelines.views.polling import paced, shared

LISTED_ITEMS = 100
SHOWN_ROWS = 100


@dataclass
class StepRow:
    step_run: StepRun
    bars: list[Bar]
    counts: dict[str, int]


def find_run(id: int) -> Run:
    return get_object_or_404(Run.objects.select_related("pipeline", "version"), id=id)


def chosen_step(request: HttpRequest, run: Run) -> StepRun | None:
    id = _whole_number(request.GET.get("step", ""))
    return run.step_runs.filter(id=id).first() if id else None


def _whole_number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 18 else 0


@paced
def run_page(request: HttpRequest, id: int) -> HttpResponse:
    if "HX-Request" not in request.headers:
        return render(
            request, "runs/run.html", _page(request, run := find_run(id), may_run(signed_in(request), run.pipeline))
        )
    if not (found := rows.fetch(Run, "id = %s", id)):
        raise Http404
    run, user = found[0], signed_in(request)
    # Only which buttons show rests on this; pressing one is checked afresh.
    can_run = shared((user.id, user.role, run.pipeline_id), lambda: may_run(user, run.pipeline), seconds=60)

    def draw() -> str:
        return render_to_string("runs/live.html", _page(request, find_run(id), can_run), request)

    # All that makes one person's view of it differ from another's, and the changes that must show at once.
    looks = request.get_full_path(), timezone.get_current_timezone_name(), user.role, can_run
    return HttpResponse(shared((*looks, run.status, run.cancel_requested), draw) if run.is_active else draw())


def _page(request: HttpRequest, run: Run, can_run: bool) -> dict[str, Any]:
    chosen = chosen_step(request, run)
    step_runs = list(run.step_runs.filter(key="").select_related("attempt").defer("attempt__packed_result"))
    focus = chosen or _most_telling(step_runs)
    page = _items_page(request, focus.parent or focus)
    return loads_of(run) | {
        "run": run,
        "chosen": chosen,
        "focus": focus,
        "attempts": focus.attempts.defer("packed_result").order_by("-number")[:20],
        "result": _shown_result(focus),
        "rows": list(_step_rows(run, step_runs, list(page))),
        "page": page,
        "has_counts": any(step_run.step.kind == "transfer" for step_run in step_runs),
        "parameters": list(run.params.items()),
        "target": _published_table(focus),
        "can_run": can_run,
        "can_compare": isinstance(focus.step, Transfer) and focus.step.is_one_table(focus) and not run.is_active,
        "outbound_into": _outbound_into(focus),
        "can_undo": not run.is_active and commands.can_undo(focus),
        "can_mark": focus.status in (*flow.TROUBLE, Status.WAITING) and len(step_runs) + bool(focus.step.has_items) > 1,
        "called": Run.objects.filter(caller__step_run=focus).select_related("pipeline"),
        "complaints": health.complaints() if run.is_active else [],
        "log_ends": logs.ends(run),
        "log_kept_days": logs.outlived_days(run),
    }


def _most_telling(step_runs: list[StepRun]) -> StepRun:
    for wanted in ([Status.RUNNING], flow.TROUBLE):
        if found := next((step_run for step_run in step_runs if step_run.status in wanted), None):
            return found
    started = [step_run for step_run in step_runs if step_run.attempt_id and step_run.status != Status.SKIPPED]
    return ([s for s in started if s.is_active] or started or step_runs[:1])[-1]


def _outbound_into(step_run: StepRun) -> str:
    with suppress(Problem):  # the Connection of an old Run may be gone
        if isinstance(step_run.step, Transfer) and (into := step_run.step.into) != "Hive":
            return into
    return ""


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


def _items_page(request: HttpRequest, opened: StepRun) -> Page[int]:
    """The ids of its items: those in trouble first, then those that run."""
    urgency = Case(When(status__in=flow.TROUBLE, then=0), When(status=Status.RUNNING, then=1), default=2)
    ids = opened.items.order_by(urgency, "id").values_list("id", flat=True)
    return Paginator(ids if opened.step.has_items else ids.none(), LISTED_ITEMS).get_page(request.GET.get("page"))


def _step_rows(run: Run, step_runs: list[StepRun], item_ids: list[int]) -> Iterator[StepRow]:
    window = Window(run.created_at, run.ended_at or timezone.now())
    items = StepRun.objects.filter(id__in=item_ids).select_related("attempt").defer("attempt__packed_result")
    shown = [*step_runs, *items]
    for step_run in shown:
        step_run.run = run
    attempts: dict[int, list[Attempt]] = {}
    for attempt in Attempt.objects.filter(step_run__in=shown).defer("packed_result"):
        attempts.setdefault(attempt.step_run_id, []).append(attempt)
    counts: dict[int, dict[str, int]] = {}
    families = StepRun.objects.filter(parent__in=[step_run for step_run in step_runs if step_run.step.has_items])
    for parent, status, count in families.order_by().values_list("parent", "status").annotate(Count("id")):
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


@paced
def log(request: HttpRequest, id: int) -> HttpResponse:
    """The newest lines between two chunks, or those of them that hold `q`."""
    run, asked = find_run(id), request.GET
    after, before, last_attempt = (_whole_number(asked.get(key, "")) for key in ("after", "before", "attempt"))
    chunks = logs.chunks_of(run, chosen_step(request, run))
    tail = logs.tail(chunks, "statements" in asked, after, before, asked.get("q", ""))
    context = {
        "run": run,
        "tail": tail,
        "search": asked.get("q", ""),
        "last_attempt": 0 if tail.has_earlier else last_attempt,
    }
    return render(request, "runs/log.html", context)


def download_log(request: HttpRequest, id: int) -> StreamingHttpResponse:
    pieces = logs.whole(run := find_run(id), chosen_step(request, run))
    headers = {"Content-Disposition": f'attachment; filename="run-{id}.log"'}
    return StreamingHttpResponse(pieces, "text/plain; charset=utf-8", headers=headers)


def download_result(request: HttpRequest, id: int) -> HttpResponse:
    if not (step_run := chosen_step(request, find_run(id))):
        raise Http404
    return csv_response(f"{step_run.name}.csv", step_run.result.columns, step_run.result.rows)


def csv_response(name: str, columns: list[str], records: Any) -> HttpResponse:
    response = HttpResponse("\ufeff", "text/csv; charset=utf-8")  # without the mark, Excel misreads UTF-8
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    write_csv(response, columns, records)  # type: ignore[arg-type]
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
