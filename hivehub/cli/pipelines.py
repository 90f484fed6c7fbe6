import click

from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import json_option, moment, print_diff, print_json, print_table

number_argument = click.argument("number", type=click.IntRange(1))


@click.group()
def pipelines() -> None:
    """List, pause and delete Pipelines, and go back to earlier versions."""


@pipelines.command("list")
@json_option
@with_hub
def list_pipelines(hub: Hub, as_json: bool) -> None:
    """List the Pipelines."""
    found = list(hub.each("pipelines"))
    if as_json:
        print_json(found)
        return
    rows = [
        (
            one["name"],
            one["version"],
            one["definition"].get("schedule") or "-",
            "paused" if one["is_paused"] else moment(one["next_run_at"]),
            (one["repository"] or "-") + " (read-only)" * one["is_read_only"],
        )
        for one in found
    ]
    print_table(["Name", "Version", "Schedule", "Next Run", "Kept in"], rows)


@pipelines.command()
@click.argument("name")
@with_hub
def pause(hub: Hub, name: str) -> None:
    """Pause a Pipeline's schedule."""
    click.echo(f"Paused “{hub.post('pipelines', name, 'pause')['name']}”.")


@pipelines.command()
@click.argument("name")
@with_hub
def resume(hub: Hub, name: str) -> None:
    """Resume a Pipeline's schedule."""
    click.echo(f"Resumed “{hub.post('pipelines', name, 'resume')['name']}”.")


@pipelines.command()
@click.argument("name")
@click.confirmation_option(prompt="Delete it with all its versions, Runs and logs?")
@with_hub
def delete(hub: Hub, name: str) -> None:
    """Delete a Pipeline with its versions, Runs and logs. Its tables stay."""
    hub.delete("pipelines", name)
    click.echo(f"Deleted “{name}”.")


@pipelines.command()
@click.argument("name")
@json_option
@with_hub
def versions(hub: Hub, name: str, as_json: bool) -> None:
    """List a Pipeline's versions, newest first."""
    found = list(hub.each("pipelines", name, "versions"))
    if as_json:
        print_json(found)
        return
    rows = [(one["number"], moment(one["created_at"]), one["author"], one["note"] or "") for one in found]
    print_table(["Version", "Saved", "Author", "How"], rows)


@pipelines.command()
@click.argument("name")
@number_argument
@click.option("--against", type=click.IntRange(1), metavar="NUMBER", help="Default: the version before it.")
@with_hub
def diff(hub: Hub, name: str, number: int, against: int | None) -> None:
    """Show what a version changed."""
    print_diff(hub.get("pipelines", name, "versions", number, against=against)["diff"])


@pipelines.command()
@click.argument("name")
@number_argument
@with_hub
def restore(hub: Hub, name: str, number: int) -> None:
    """Save an earlier version as the next one."""
    base = hub.get("pipelines", name)["version"]
    restored = hub.post("pipelines", name, "versions", number, "restore", base_version=base)
    click.echo(f"“{restored['name']}” is at version {restored['version']}, as it was in version {number}.")


COMMANDS = [pipelines]
