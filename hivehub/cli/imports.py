"""Moving in from Airflow and Sqoop."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from connections.connectors.errors import Problem
from hivehub.cli.connections import connections
from hivehub.cli.output import harmless, json_option, mark, print_json
from hivehub.cli.settings import variables
from hivehub.cli.startup import actor, in_home

if TYPE_CHECKING:
    from pipelines.importers.report import Report

only_option = click.option("--only", multiple=True, metavar="NAME", help="Import just this one. May be repeated.")
set_option = click.option(
    "--set",
    "pairs",
    multiple=True,
    metavar="KEY=VALUE",
    help="Give what the file lacks, as in aws_default.bucket=lake. The value - asks for it, which keeps it private.",
)


def importing(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        json_option,
        click.option("--dry-run", "is_preview", is_flag=True, help="Only say what would happen."),
        click.option("--replace", is_flag=True, help="Overwrite what has the same name."),
        click.argument("file", type=click.File("rb")),
    ):
        command = option(command)
    return command


@connections.command("import")
@importing
@only_option
@set_option
@in_home
def import_connections(file: BinaryIO, only: list[str], pairs: list[str], as_json: bool, **options: Any) -> None:
    """Import Airflow's connections, JDBC URLs or hive-site.xml. FILE may be - for stdin."""
    from pipelines.importers.connections import import_connections

    report = import_connections(_read(file), actor(), only=only or None, answers=_answers(pairs), **options)
    _tell(report, as_json, options["is_preview"])


@variables.command("import")
@importing
@only_option
@in_home
def import_variables(file: BinaryIO, only: list[str], as_json: bool, **options: Any) -> None:
    """Import Airflow's variables. FILE may be - for stdin."""
    from pipelines.importers.variables import import_variables

    _tell(import_variables(_read(file), actor(), only=only or None, **options), as_json, options["is_preview"])


@click.group("import")
def import_() -> None:
    """Turn another tool's jobs into Pipelines."""


@import_.command()
@importing
@click.option("--hive", default="", metavar="NAME", help="The HiveServer2 Connection. Default: hiveserver2_default.")
@click.option("--name", default="", help="The Pipeline's name. Default: its table's, or its database's.")
@click.option("--apply", "saves_pipeline", is_flag=True, help="Save the Pipeline too.")
@set_option
@in_home
def sqoop(file: BinaryIO, pairs: list[str], as_json: bool, **options: Any) -> None:
    """Make the Connections and print the Pipeline for a Sqoop command, script or options file. Nothing is run."""
    from pipelines.importers.sqoop import import_sqoop

    folder = Path(getattr(file, "name", "")).parent

    def read_file(path: str) -> bytes | None:
        # A script that was copied here still names the paths of its old machine.
        for place in (Path(path), folder / path, folder / Path(path).name):
            try:
                if place.is_file():
                    with place.open("rb") as named:
                        return _read(named)
            except OSError as error:
                raise Problem(f"{place} cannot be read: {error.strerror}. Check its rights.") from None
        return None

    report = import_sqoop(_read(file), actor(), answers=_answers(pairs), read_file=read_file, **options)
    _tell(report, as_json, options["is_preview"], to_stderr=True)


def _read(file: BinaryIO) -> bytes:
    from pipelines.importers.texts import LARGEST_FILE

    return file.read(LARGEST_FILE + 1)


def _answers(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise Problem("Write each one as --set KEY=VALUE.")
    given = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    return {
        key: click.prompt(key, hide_input=True, err=True) if value == "-" else value for key, value in given.items()
    }


def _tell(report: Report, as_json: bool, is_preview: bool, to_stderr: bool = False) -> None:
    """A Pipeline has stdout to itself, so that it can be piped into `hivehub apply -`."""
    if as_json:
        print_json(asdict(report))
    else:
        for line in _lines(report):
            click.echo(line, err=to_stderr)
        if is_preview:
            click.echo("This was a dry run, so nothing was saved.", err=to_stderr)
        if report.has_saved:
            click.echo(report.pipeline_yaml, nl=False)
    if not report.has_saved:
        raise Problem("Nothing was imported.")


def _lines(report: Report) -> list[str]:
    lines = []
    for entry in report.entries:
        heading = f"{entry.what} {entry.name}: {entry.outcome}" + (entry.described and f" ({entry.described})")
        details = [
            *entry.problem.splitlines(),
            *entry.notes,
            *(f"Not carried over: {', '.join(settings)}. {why}" for why, settings in entry.reasons.items()),
            *(f"{q.label}: --set {q.key}={'-' if q.is_secret else 'VALUE'}" for q in entry.questions),
        ]
        lines += [f"{mark('failed' if entry.outcome == 'skipped' else 'succeeded')} {harmless(heading)}"]
        lines += [f"    {harmless(detail, keep='')}" for detail in details]
    if report.ignored:
        lines.append(harmless(f"Also in the file, and not imported: {', '.join(report.ignored)}."))
    return lines + [harmless(note) for note in report.notes]


COMMANDS = [import_]
