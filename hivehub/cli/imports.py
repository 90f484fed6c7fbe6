"""Moving in from Airflow and Sqoop."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click

from connections.connectors.errors import Problem
from hivehub.cli.connections import connections
from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import harmless, json_option, mark, print_json
from hivehub.cli.settings import variables
from pipelines.importers import texts
from pipelines.importers.report import by_reason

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
        click.option("--dry-run", is_flag=True, help="Only say what would happen."),
        click.option("--replace", is_flag=True, help="Overwrite what has the same name."),
        click.argument("file", type=click.File("rb")),
    ):
        command = option(command)
    return command


@connections.command("import")
@importing
@only_option
@set_option
@with_hub
def import_connections(
    hub: Hub, file: BinaryIO, only: list[str], pairs: list[str], as_json: bool, **options: Any
) -> None:
    """Import Airflow's connections, JDBC URLs or hive-site.xml. FILE may be - for stdin."""
    report = hub.post("imports", "connections", text=_read(file), only=only or None, answers=_answers(pairs), **options)
    _tell(report, as_json, options["dry_run"])


@variables.command("import")
@importing
@only_option
@with_hub
def import_variables(hub: Hub, file: BinaryIO, only: list[str], as_json: bool, **options: Any) -> None:
    """Import Airflow's variables. FILE may be - for stdin."""
    _tell(hub.post("imports", "variables", text=_read(file), only=only or None, **options), as_json, options["dry_run"])


@click.group("import")
def import_() -> None:
    """Turn another tool's jobs into Pipelines."""


@import_.command()
@importing
@click.option("--hive", default="", metavar="NAME", help="The HiveServer2 Connection. Default: hiveserver2_default.")
@click.option("--name", default="", help="The Pipeline's name. Default: its table's, or its database's.")
@click.option("--apply", is_flag=True, help="Save the Pipeline too.")
@set_option
@with_hub
def sqoop(hub: Hub, file: BinaryIO, pairs: list[str], as_json: bool, **options: Any) -> None:
    """Make the Connections and print the Pipeline for a Sqoop command, script or options file. Nothing is run."""
    from pipelines.importers.sqoop.commands import files_named

    text, answers = texts.decode(_read(file)), _answers(pairs)
    files = files_named(text, answers, partial(_read_beside, Path(getattr(file, "name", "")).parent))
    report = hub.post("imports", "sqoop", text=text, answers=answers, files=files, **options)
    # The Pipeline has stdout to itself, so that it can be piped into `hivehub apply -`.
    _tell(report, as_json, options["dry_run"], to_stderr=True)


def _read(file: BinaryIO) -> str:
    return texts.as_written(file.read(texts.LARGEST_FILE + 1))


def _read_beside(folder: Path, path: str) -> str | None:
    """A script that was copied here still names the paths of its old machine."""
    for place in (folder / path, Path(path), folder / Path(path).name):
        try:
            if place.is_file():
                with place.open("rb") as file:
                    return _read(file)
        except OSError as error:
            raise Problem(f"{place} cannot be read: {error.strerror}. Check its rights.") from None
    return None


def _answers(pairs: list[str]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise Problem("Write each one as --set KEY=VALUE.")
    given = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    return {
        key: click.prompt(key, hide_input=True, err=True) if value == "-" else value for key, value in given.items()
    }


def _tell(report: dict[str, Any], as_json: bool, is_dry_run: bool, to_stderr: bool = False) -> None:
    if as_json:
        print_json(report)
    else:
        remarks = report["notes"] + ["This was a dry run, so nothing was saved."] * is_dry_run
        if report["ignored"]:
            remarks.insert(0, f"Also in the file, and not imported: {', '.join(report['ignored'])}.")
        for line in [*(line for entry in report["entries"] for line in _lines(entry)), *map(harmless, remarks)]:
            click.echo(line, err=to_stderr)
        if report["has_saved"]:
            click.echo(report["pipeline_yaml"], nl=False)
    if not report["has_saved"]:
        raise Problem("Nothing was imported.")


def _lines(entry: dict[str, Any]) -> list[str]:
    heading = f"{entry['what']} {entry['name']}: {entry['outcome']}" + (
        entry["described"] and f" ({entry['described']})"
    )
    details = [
        *entry["problem"].splitlines(),
        *entry["notes"],
        *(f"Not carried over: {', '.join(settings)}. {why}" for why, settings in by_reason(entry["left_out"]).items()),
        *(f"{one['label']}: --set {one['key']}={'-' if one['is_secret'] else 'VALUE'}" for one in entry["questions"]),
    ]
    sign = mark("failed" if entry["outcome"] == "skipped" else "succeeded")
    return [f"{sign} {harmless(heading)}", *(f"    {harmless(detail, keep='')}" for detail in details)]


COMMANDS = [import_]
