import itertools
import secrets
from collections import defaultdict
from datetime import datetime
from typing import Any

import click

from connections.connectors.errors import Problem
from hivehub.cli import watching
from hivehub.cli.hubs import Call, Hub, with_hub
from hivehub.cli.output import harmless, json_option, moment, print_json, print_table

STATUSES = ["queued", "running", "waiting", "succeeded", "failed", "cancelled", "needs_attention"]
DAY = click.DateTime(["%Y-%m-%d"])
id_argument = click.argument("id", type=click.IntRange(1))


@click.command()
@click.argument("name")
@click.option("--param", "params", multiple=True, metavar="K=V", help="A parameter. May be repeated.")
@click.option("--date", "day", type=DAY, metavar="YYYY-MM-DD", help="Sets ds. Default: today.")
@click.option("--key", default="", help="If a Run was started with this key, show it and start no other.")
@watching.wait_option
@json_option
@with_hub
def run(hub: Hub, name: str, params: list[str], day: datetime | None, key: str, wait: bool, as_json: bool) -> None:
    """Start a Run."""
    if not all("=" in pair for pair in params):
        raise Problem("Write each parameter as --param NAME=VALUE.")
    if not (key.isascii() and key.isprintable()):
        raise Problem("A key holds only ASCII letters, digits and punctuation. Give another.")
    given = {label.strip(): value for label, _, value in (pair.partition("=") for pair in params)}
    body = {"pipeline": name, "params": given, "date": day and day.date().isoformat()}
    # With a key of its own, a request whose answer was lost can be sent again.
    started = hub.send(Call("POST", ("runs",), body=body, key=key.strip() or secrets.token_hex(16)))
    watching.report(hub, started, wait, as_json)


@click.group()
def runs() -> None:
    """Look at Runs, and cancel or retry them."""


@runs.command("list")
@click.option("--pipeline", help="Only this Pipeline's.")
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False))
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
@json_option
@with_hub
def list_runs(hub: Hub, pipeline: str | None, status: str | None, limit: int, as_json: bool) -> None:
    """List Runs, newest first."""
    from pipelines.durations import in_words

    found = list(itertools.islice(hub.each("runs", pipeline=pipeline, status=status, limit=limit), limit))
    if as_json:
        print_json(found)
        return
    rows = [
        (
            one["id"],
            one["pipeline"],
            one["status"],
            one["ds"],
            moment(one["created_at"]),
            in_words(one["seconds"]),
            watching.cause(one),
        )
        for one in found
    ]
    print_table(["Run", "Pipeline", "Status", "ds", "Started", "Took", "Error"], rows)


@runs.command()
@id_argument
@json_option
@with_hub
def show(hub: Hub, id: int, as_json: bool) -> None:
    """Show a Run and its Steps."""
    watching.show(hub.get("runs", id), as_json)


@runs.command()
@id_argument
@json_option
@with_hub
def logs(hub: Hub, id: int, as_json: bool) -> None:
    """Print each Attempt's log and statements."""
    texts = defaultdict(list)
    for piece in hub.each("runs", id, "logs"):
        texts[piece["attempt_id"]].append(piece["text"])
    attempts = [attempt | {"log": "".join(texts[attempt["id"]])} for attempt in hub.each("runs", id, "attempts")]
    if as_json:
        print_json(attempts)
        return
    for attempt in attempts:
        click.secho(harmless(f"{attempt['step']}, Attempt {attempt['attempt']}: {attempt['status']}"), bold=True)
        click.echo(harmless(attempt["log"]))


@runs.command()
@id_argument
@json_option
@with_hub
def cancel(hub: Hub, id: int, as_json: bool) -> None:
    """Stop a Run, and its queries on the servers."""
    watching.show(hub.post("runs", id, "cancel"), as_json)


@runs.command()
@id_argument
@click.option("--all", is_flag=True, help="Every Step, not only those that did not succeed.")
@click.option("--from", "from_step", default="", metavar="STEP", help="This Step and all that come after it.")
@click.option("--latest", is_flag=True, help="Use the Pipeline's definition as it is now.")
@watching.wait_option
@json_option
@with_hub
def retry(hub: Hub, id: int, wait: bool, as_json: bool, **options: Any) -> None:
    """Run again the Steps that did not succeed. Earlier Attempts are kept."""
    watching.report(hub, hub.post("runs", id, "retry", **options), wait, as_json)


@runs.command()
@id_argument
@json_option
@with_hub
def resolve(hub: Hub, id: int, as_json: bool) -> None:
    """Close a Run that needs attention, leaving its tables as they are."""
    watching.show(hub.post("runs", id, "resolve"), as_json)


@runs.command("mark")
@id_argument
@click.argument("step")
@click.argument("status", type=click.Choice(["succeeded", "skipped"], case_sensitive=False))
@watching.wait_option
@json_option
@with_hub
def mark_step(hub: Hub, id: int, step: str, status: str, wait: bool, as_json: bool) -> None:
    """Count a Step, or an item such as copy[3], as succeeded or skipped, and go on from there."""
    watching.report(hub, hub.post("runs", id, "mark", step=step, status=status), wait, as_json)


@runs.command()
@id_argument
@click.argument("step", default="")
@watching.wait_option
@json_option
@with_hub
def undo(hub: Hub, id: int, step: str, wait: bool, as_json: bool) -> None:
    """Give a table back the rows that this Run replaced."""
    watching.report(hub, hub.post("runs", id, "undo", step=step), wait, as_json)


@runs.command()
@id_argument
@click.argument("step", default="")
@json_option
@with_hub
def compare(hub: Hub, id: int, step: str, as_json: bool) -> None:
    """Compare a transfer's source and target as they are now. Exits with 0 only if they are the same."""
    found = hub.job("runs", id, "compare", step=step)
    if as_json:
        print_json(found)
    else:
        columns = f" in {', '.join(found['columns'])}" * bool(found["columns"])
        counts = f"{found['source_rows']:,} rows in {found['source']}, {found['hive_rows']:,} in Hive"
        click.echo(harmless(f"{'The same' if found['is_same'] else f'Different{columns}'}: {counts}."))
        for key, what in found["examples"]:
            click.echo(harmless(f"  {key} {what}"))
    raise SystemExit(not found["is_same"])


COMMANDS = [run, runs]
