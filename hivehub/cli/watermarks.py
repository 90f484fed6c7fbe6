import click

from hivehub.cli.output import json_option, print_json, print_table
from hivehub.cli.startup import actor, in_home

id_argument = click.argument("id", type=click.IntRange(1, 2**62))


@click.group()
def watermarks() -> None:
    """How far incremental transfers have got."""


@watermarks.command("list")
@click.argument("pipeline", required=False)
@json_option
@in_home
def list_watermarks(pipeline: str | None, as_json: bool) -> None:
    """List the Watermarks, of one Pipeline or of all."""
    from pipelines.engine.watermarks import of
    from pipelines.models import Pipeline

    keys = ["id", "pipeline", "source", "target", "column", "value", "doubt"]
    rows = [
        [row.id, str(row.pipeline or ""), row.source, str(row.target), row.column, row.value, row.doubt]
        for row in of(Pipeline.objects.named(pipeline) if pipeline else None)
    ]
    if as_json:
        print_json([dict(zip(keys, row, strict=True)) for row in rows])
    else:
        print_table([key.capitalize() for key in keys], rows)


def _decide(id: int, choice: str, value: str = "") -> None:
    from pipelines.engine.watermarks import decide, outlook

    click.echo(outlook(decide(id, choice, value, actor())))


@watermarks.command("set")
@id_argument
@click.argument("value")
@in_home
def set_watermark(id: int, value: str) -> None:
    """Have the next Run copy the rows after this value."""
    _decide(id, "set", value)


@watermarks.command()
@id_argument
@in_home
def reset(id: int) -> None:
    """Have the next Run copy every row. Before an append, empty the table."""
    _decide(id, "reset")


@watermarks.command()
@id_argument
@in_home
def keep(id: int) -> None:
    """Go on from a Watermark that is in doubt."""
    _decide(id, "keep")


COMMANDS = [watermarks]
