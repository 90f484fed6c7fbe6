from typing import TYPE_CHECKING

import click

from connections.connectors.errors import Problem
from hivehub.cli import watching
from hivehub.cli.output import harmless, json_option, print_json, print_table
from hivehub.cli.startup import actor, in_home

if TYPE_CHECKING:
    from pipelines.models import Run, StepRun

STATUSES = ["queued", "running", "waiting", "succeeded", "failed", "cancelled", "needs_attention"]
id_argument = click.argument("id", type=click.IntRange(1))


def _run(id: int) -> Run:
    from pipelines.models import Run

    if not (run := Run.objects.filter(id=id).first()):
        raise Problem(f"There is no Run {id}. `hivehub runs list` shows the latest.")
    return run


def _step(run: Run, name: str | None) -> StepRun:
    """Without a name, the Run's only transfer."""
    if not name:
        transfers = [step_run for step_run in run.step_runs.filter(key="") if step_run.step.kind == "transfer"]
        if len(transfers) != 1:
            raise Problem(f"{run} has {len(transfers)} transfers. Name the Step.")
        name = f"{transfers[0]}[publish]" if transfers[0].items.filter(key="publish").exists() else str(transfers[0])
    step, _, key = name.removesuffix("]").partition("[")
    if not (step_run := run.step_runs.filter(name=step, key=key).first()):
        raise Problem(f"{run} has no Step “{name}”. `hivehub runs show {run.id}` lists them.")
    return step_run


@click.group()
def runs() -> None:
    """Look at Runs, and cancel or retry them."""


@runs.command("list")
@click.option("--pipeline", help="Only this Pipeline's.")
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False))
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@json_option
@in_home
def list_runs(pipeline: str | None, status: str | None, limit: int, as_json: bool) -> None:
    """List Runs, newest first."""
    from pipelines.durations import in_words
    from pipelines.models import Pipeline, Run
    from pipelines.reports import run_as_json

    found = (Pipeline.objects.named(pipeline).runs if pipeline else Run.objects).select_related("pipeline", "version")
    found = (found.filter(status=status) if status else found)[:limit]
    if as_json:
        print_json(list(map(run_as_json, found)))
        return
    rows = [
        (
            r.id,
            r.pipeline,
            r.status,
            r.ds,
            f"{r.created_at:%Y-%m-%d %H:%M:%S} UTC",
            in_words(r.seconds or 0),
            r.cause,
        )
        for r in found
    ]
    print_table(["Run", "Pipeline", "Status", "ds", "Started", "Took", "Error"], rows)


@runs.command()
@id_argument
@json_option
@in_home
def show(id: int, as_json: bool) -> None:
    """Show a Run and its Steps."""
    watching.show(_run(id), as_json)


@runs.command()
@id_argument
@json_option
@in_home
def logs(id: int, as_json: bool) -> None:
    """Print each Attempt's log and statements."""
    from pipelines.models import Attempt
    from pipelines.reports import log_of

    attempts = Attempt.objects.filter(step_run__run=_run(id)).select_related("step_run").order_by("id")
    if as_json:
        print_json([{"step": str(a.step_run), "attempt": a.number, "log": log_of(a)} for a in attempts])
        return
    for attempt in attempts:
        click.secho(f"{attempt.step_run}, Attempt {attempt.number}: {attempt.status}", bold=True)
        click.echo(harmless(log_of(attempt)))


@runs.command()
@id_argument
@json_option
@in_home
def cancel(id: int, as_json: bool) -> None:
    """Stop a Run, and its queries on the servers."""
    from pipelines.engine import commands

    commands.cancel(run := _run(id), actor())
    watching.show(run, as_json)


@runs.command()
@id_argument
@click.option("--all", "everything", is_flag=True, help="Every Step, not only those that did not succeed.")
@click.option("--from", "from_step", default="", metavar="STEP", help="This Step and all that come after it.")
@click.option("--latest", is_flag=True, help="Use the Pipeline's definition as it is now.")
@watching.wait_option
@json_option
@in_home
def retry(id: int, everything: bool, from_step: str, latest: bool, wait: bool, as_json: bool) -> None:
    """Run again the Steps that did not succeed. Earlier Attempts are kept."""
    from pipelines.engine import commands

    commands.retry(run := _run(id), actor(), everything, from_step, latest)
    run.refresh_from_db()
    watching.report(run, wait, as_json)


@runs.command()
@id_argument
@json_option
@in_home
def resolve(id: int, as_json: bool) -> None:
    """Close a Run that needs attention, leaving its tables as they are."""
    from pipelines.engine import commands

    commands.resolve(run := _run(id), actor())
    watching.show(run, as_json)


@runs.command("mark")
@id_argument
@click.argument("step")
@click.argument("status", type=click.Choice(["succeeded", "skipped"], case_sensitive=False))
@watching.wait_option
@json_option
@in_home
def mark_step(id: int, step: str, status: str, wait: bool, as_json: bool) -> None:
    """Count a Step, or an item such as copy[3], as succeeded or skipped, and go on from there."""
    from pipelines.engine import commands
    from pipelines.models import Status

    commands.mark(_step(run := _run(id), step), Status(status), actor())
    run.refresh_from_db()
    watching.report(run, wait, as_json)


@runs.command()
@id_argument
@click.argument("step", required=False)
@watching.wait_option
@json_option
@in_home
def undo(id: int, step: str | None, wait: bool, as_json: bool) -> None:
    """Give a table back the rows that this Run replaced."""
    from pipelines.engine import commands

    commands.undo(_step(run := _run(id), step), actor())
    run.refresh_from_db()
    watching.report(run, wait, as_json)


@runs.command()
@id_argument
@click.argument("step", required=False)
@json_option
@in_home
def compare(id: int, step: str | None, as_json: bool) -> None:
    """Compare a transfer's source and target as they are now. Exits with 0 only if they are the same."""
    from connections.connectors.monitor import SILENT
    from pipelines.steps.transfer import comparison

    found = comparison.compare(SILENT, comparison.subject_of(_step(_run(id), step)))
    if as_json:
        print_json(vars(found))
    else:
        verdict = "The same" if found.is_same else "Different" + f" in {', '.join(found.columns)}" * bool(found.columns)
        click.echo(f"{verdict}: {found.mysql_rows:,} rows in MySQL, {found.hive_rows:,} in Hive.")
        for key, what in found.examples:
            click.echo(harmless(f"  {key} {what}"))
    raise SystemExit(not found.is_same)


COMMANDS = [runs]
