"""Pipelines from files, and back."""

from pathlib import Path
from typing import Any

import click

from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import harmless, json_option, print_diff, print_json


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Check everything and show a diff, but change nothing.")
@click.option("--paused", is_flag=True, help="Create new Pipelines paused.")
@click.option("--prune", is_flag=True, help="Delete Pipelines that these files or folders no longer define.")
@click.option("--read-only/--editable", default=None, help="Whether only this repository may change them.")
@click.option("--repository", default="", metavar="NAME", help="Where they are kept. Default: Git's origin.")
@click.option("--take-over", is_flag=True, help="Take Pipelines that another repository keeps.")
@click.option("--overwrite", is_flag=True, help="Replace changes that were made by hand.")
@json_option
@with_hub
def apply(hub: Hub, files: list[Path], repository: str, as_json: bool, **options: Any) -> None:
    """Create or update Pipelines from YAML files or folders of them: all, or none if one is at fault."""
    from hivehub.cli.checkouts import Checkout

    checkout = Checkout.of(files, repository)
    if options["prune"] and checkout.repository:
        recorded = {pipeline["file"] for pipeline in hub.each("pipelines", repository=checkout.repository)}
        options["prune_files"] = checkout.prunable(recorded)
    changes = hub.post("apply", files=checkout.files(), repository=checkout.repository, **options)["changes"]
    if as_json:
        print_json(changes)
        return
    for change in changes:
        notes = f" ({'; '.join(change['notes'])})" if change["notes"] else ""
        would = "would be " if options["dry_run"] and change["outcome"] != "unchanged" else ""
        click.secho(harmless(f"{change['pipeline']}: {would}{change['outcome']}{notes}"), bold=bool(would) or None)
        if options["dry_run"]:
            print_diff(change["diff"])


@click.command()
@click.argument("name", required=False)
@with_hub
def export(hub: Hub, name: str | None) -> None:
    """Print one Pipeline, or all, as YAML."""
    from pipelines import yaml_files

    pipelines = [hub.get("pipelines", name)] if name else hub.each("pipelines")
    click.echo(yaml_files.write(pipeline["definition"] for pipeline in pipelines), nl=False)


COMMANDS = [apply, export]
