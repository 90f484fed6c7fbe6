"""Shows a Run in the terminal, and waits for it."""

import time
from typing import TYPE_CHECKING

import click

from hivehub.cli.output import harmless, mark, print_json

if TYPE_CHECKING:
    from pipelines.models import Run, StepRun

wait_option = click.option("--wait", is_flag=True, help="Wait for the end; exit with 0 only on success.")


def report(run: Run, wait: bool, as_json: bool) -> None:
    from pipelines.engine import health

    for complaint in health.complaints():
        click.echo(f"{complaint} `hivehub serve` runs every part.", err=True)
    if wait:
        _wait(run)
    show(run, as_json)
    if wait and run.status != "succeeded":
        raise SystemExit(1)


def show(run: Run, as_json: bool) -> None:
    from pipelines.durations import in_words
    from pipelines.reports import run_as_json

    run.refresh_from_db()
    if as_json:
        print_json(run_as_json(run))
        return
    took = f", waiting for {run.held_for}" if run.held_for else ""
    took = took if run.is_active else f" after {in_words(run.seconds or 0)}"
    click.echo(f"{run} of {run.pipeline}: {run.get_status_display().lower()}{took}")
    for step_run in run.step_runs.filter(key="").select_related("attempt"):
        click.echo(f"  {mark(step_run.status)} {_line(step_run)}")
        notices = step_run.attempt.notices if step_run.attempt else []
        for line in [*notices, *step_run.error.splitlines()]:
            click.echo(f"      {harmless(line)}")
        for item in step_run.items.select_related("attempt") if not step_run.step.for_each else []:
            click.echo(f"    {mark(item.status)} {_line(item)}{harmless(f'. {item.cause}') * bool(item.error)}")


def _line(step_run: StepRun) -> str:
    from pipelines.results import as_text

    attempt, value = step_run.attempt, step_run.result.value
    is_working = attempt and attempt.phase and step_run.status == "running"
    parts = [attempt.phase if attempt and is_working else step_run.get_status_display().lower()]
    for word in ("read", "written", "verified"):
        if (rows := getattr(attempt, f"rows_{word}", None)) is not None:
            parts.append(f"{rows:,} {word}")
    parts += [] if value is None else [f"value {as_text(value)[:200]}"]
    return harmless(f"{step_run}: {', '.join(parts)}{'. ' * bool(step_run.note)}{step_run.note}", keep="")


def _wait(run: Run) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console, started = Console(stderr=True), time.monotonic()
    with Live(console=console, transient=True, auto_refresh=False) as live:
        while run.is_active:
            time.sleep(min(0.01 + (time.monotonic() - started) / 100, 0.2))
            run.refresh_from_db(fields=["status"])
            if console.is_terminal:
                busy = run.step_runs.exclude(waits_for__in=["steps", "turn"]).filter(ended_at=None)
                lines = [
                    f"{run}: {run.status}",
                    *(f"  {_line(s)}" for s in busy.select_related("attempt")[:15]),
                ]
                live.update(Text("\n".join(lines)), refresh=True)
