import click

from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import harmless, json_option, print_json, print_table

id_argument = click.argument("id", type=click.IntRange(1, 2**62))


@click.group()
def watermarks() -> None:
    """How far incremental transfers have got."""


@watermarks.command("list")
@click.argument("pipeline", required=False)
@json_option
@with_hub
def list_watermarks(hub: Hub, pipeline: str | None, as_json: bool) -> None:
    """List the Watermarks, of one Pipeline or of all."""
    found = list(hub.each("watermarks", pipeline=pipeline))
    if as_json:
        print_json(found)
    else:
        keys = ["id", "pipeline", "source", "target", "column", "value", "doubt"]
        print_table([key.capitalize() for key in keys], [[row[key] for key in keys] for row in found])


def _decide(hub: Hub, id: int, choice: str, value: str = "") -> None:
    click.echo(harmless(hub.post("watermarks", id, choice=choice, value=value)["outlook"]))


@watermarks.command("set")
@id_argument
@click.argument("value")
@with_hub
def set_watermark(hub: Hub, id: int, value: str) -> None:
    """Have the next Run copy the rows after this value."""
    _decide(hub, id, "set", value)


@watermarks.command()
@id_argument
@with_hub
def reset(hub: Hub, id: int) -> None:
    """Have the next Run copy every row. Before an append, empty the table."""
    _decide(hub, id, "reset")


@watermarks.command()
@id_argument
@with_hub
def keep(hub: Hub, id: int) -> None:
    """Go on from a Watermark that is in doubt."""
    _decide(hub, id, "keep")


COMMANDS = [watermarks]
