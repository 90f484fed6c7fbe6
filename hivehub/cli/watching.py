"""Shows a Run in the terminal, and waits for it."""

import time
from typing import TYPE_CHECKING

import click

from connections.connectors.errors import Transient
from hivehub.cli.hubs import Hub
from hivehub.cli.output import harmless, mark, print_json

if TYPE_CHECKING:
    from pipelines.reports import RunFacts, StepFacts

# How long a remote HiveHub may be away, as for an upgrade, before waiting is given up.
PATIENCE_SECONDS = 300
wait_option = click.option("--wait", is_flag=True, help="Wait for the end; exit with 0 only on success.")


def report(hub: Hub, run: RunFacts, wait: bool, as_json: bool) -> None:
    for complaint in hub.get("health")["complaints"]:
        click.echo(f"{complaint} `hivehub serve` runs every part.", err=True)
    if wait:
        _wait(hub, run["id"])
        run = hub.get("runs", run["id"])
    show(run, as_json)
    if wait and run["status"] != "succeeded":
        raise SystemExit(1)


def cause(failed: RunFacts | StepFacts) -> str:
    return (failed["error"] or "").partition("\n")[0]


def show(run: RunFacts, as_json: bool) -> None:
    from pipelines.durations import in_words

    if as_json:
        print_json(run)
        return
    took = f", waiting for {run['waits_for']}" if run["waits_for"] else ""
    took = took if run["status"] in ("queued", "running", "waiting") else f" after {in_words(run['seconds'])}"
    click.echo(f"Run {run['id']} of {run['pipeline']}: {run['status'].replace('_', ' ')}{took}")
    for step in run["steps"]:
        click.echo(f"  {mark(step['status'])} {_line(step)}")
        for line in [*step["notices"], *(step["error"] or "").splitlines()]:
            click.echo(f"      {harmless(line)}")
        for item in [] if step.get("for_each") else step.get("items", []):
            click.echo(f"    {mark(item['status'])} {_line(item)}{harmless(f'. {cause(item)}') * bool(item['error'])}")


def _line(step: StepFacts) -> str:
    from pipelines.results import as_text

    counts = {"read": step["rows_read"], "written": step["rows_written"], "verified": step["rows_verified"]}
    parts = [step["phase"] or step["status"].replace("_", " ")]
    parts += [f"{rows:,} {word}" for word, rows in counts.items() if rows is not None]
    parts += [] if step["value"] is None else [f"value {as_text(step['value'])[:200]}"]
    return harmless(f"{step['name']}: {', '.join(parts)}{f'. {step["note"]}' * bool(step['note'])}", keep="")


def _wait(hub: Hub, id: int) -> None:
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console, (shortest, longest) = Console(stderr=True), hub.pauses
    started = heard = time.monotonic()
    with Live(console=console, transient=True, auto_refresh=False) as live:
        while True:
            time.sleep(min(shortest + (time.monotonic() - started) / 100, longest))
            try:
                progress, heard = hub.get("runs", id, "progress", steps=console.is_terminal), time.monotonic()
            except Transient as trouble:
                if time.monotonic() - heard > PATIENCE_SECONDS:
                    raise Transient(f"Run {id} was started, but cannot be followed.", trouble) from None
                continue
            if not progress["is_active"]:
                return
            lines = [f"Run {id}: {progress['status']}", *(f"  {_line(step)}" for step in progress["busy"])]
            live.update(Text("\n".join(lines)), refresh=console.is_terminal)
