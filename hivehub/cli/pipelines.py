from datetime import datetime
from pathlib import Path

import click

from connections.connectors.errors import Problem
from hivehub.cli import watching
from hivehub.cli.output import json_option
from hivehub.cli.startup import actor, in_home

DAY = click.DateTime(["%Y-%m-%d"])


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@in_home
def apply(files: list[Path]) -> None:
    """Create or update Pipelines from YAML files or folders of them: all, or none if one is at fault."""
    from pipelines import library, yaml_files

    paths = [path for given in files for path in (sorted(given.glob("*.y*ml")) if given.is_dir() else [given])]
    if not paths:
        raise Problem("There is no .yaml file in that folder. Name the files.")
    documents = []
    for path in paths:
        with click.open_file(str(path), "rb") as file:
            documents += yaml_files.read(file.read(yaml_files.LARGEST_FILE + 1), str(path), path.parent)
    for pipeline, outcome in library.apply(documents, actor()):
        click.echo(f"{pipeline}: {outcome}")


@click.command()
@click.argument("name", required=False)
@in_home
def export(name: str | None) -> None:
    """Print one Pipeline, or all, as YAML."""
    from pipelines import yaml_files
    from pipelines.models import Pipeline

    pipelines = [Pipeline.objects.named(name)] if name else Pipeline.objects.select_related("current")
    click.echo(yaml_files.write(pipeline.definition.content for pipeline in pipelines), nl=False)


@click.command()
@click.argument("name")
@click.option("--param", "params", multiple=True, metavar="K=V", help="A parameter. May be repeated.")
@click.option("--date", "day", type=DAY, metavar="YYYY-MM-DD", help="Sets ds. Default: today.")
@watching.wait_option
@json_option
@in_home
def run(name: str, params: list[str], day: datetime | None, wait: bool, as_json: bool) -> None:
    """Start a Run."""
    from pipelines.engine import commands
    from pipelines.models import Pipeline

    if not all("=" in pair for pair in params):
        raise Problem("Write each parameter as --param NAME=VALUE.")
    given = {key.strip(): value for key, _, value in (pair.partition("=") for pair in params)}
    started = commands.start(Pipeline.objects.named(name), actor(), given, day.date() if day else None)
    watching.report(started, wait, as_json)


COMMANDS = [apply, export, run]
