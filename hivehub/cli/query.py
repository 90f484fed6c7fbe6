import itertools
import json
import sys
from collections import Counter
from typing import TYPE_CHECKING

import click

from connections.connectors.errors import Problem
from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import json_option, print_table

if TYPE_CHECKING:
    from connections.connectors.catalog import Result

TABLE_ROWS = 10_000


@click.command()
@click.argument("connection")
@click.argument("sql")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@with_hub
def query(hub: Hub, connection: str, sql: str, as_csv: bool, as_json: bool) -> None:
    """Run one statement, and print its rows. Give - to read it from stdin."""
    from pipelines.csv_files import write_csv

    if as_csv and as_json:
        raise click.UsageError("Choose --csv or --json, not both.")
    with hub.query(connection, sys.stdin.read() if sql == "-" else sql) as result:
        if as_json:
            _print_json(result)
        elif not result.columns:
            click.echo("Done.", err=True)
        elif as_csv:
            write_csv(sys.stdout, [column.name for column in result.columns], result.rows)
        else:
            _print_table(result)


def _print_json(result: Result) -> None:
    from pipelines.results import as_json

    names = [column.name for column in result.columns]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise Problem(f"Two columns are named “{twice[0]}”, and JSON would keep one. Give each its own name with AS.")
    sys.stdout.write("[")
    for index, row in enumerate(result.rows):
        sys.stdout.write(("," if index else "") + "\n" + json.dumps(dict(zip(names, as_json(row), strict=True))))
    sys.stdout.write("\n]\n")


def _print_table(result: Result) -> None:
    from pipelines.results import as_text

    rows = (["NULL" if cell is None else as_text(cell) for cell in row] for row in result.rows)
    page = list(itertools.islice(rows, TABLE_ROWS))
    while True:
        print_table([column.name for column in result.columns], page)
        if not (page := list(itertools.islice(rows, TABLE_ROWS))):
            return


COMMANDS = [query]
