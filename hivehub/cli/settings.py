"""Variables and pools."""

import sys

import click

from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import print_table


@click.group()
def variables() -> None:
    """Values that every Pipeline can use as var.NAME."""


@variables.command("set")
@click.argument("name")
@click.argument("value")
@click.option("--secret", "is_secret", is_flag=True, help="Never show it again.")
@click.option("--source", "is_source", is_flag=True, help="VALUE is file:/path or env:NAME, to read a secret from.")
@with_hub
def set_variable(hub: Hub, name: str, value: str, **options: bool) -> None:
    """Set a variable. Give - to read the value from stdin, which keeps a secret private."""
    hub.put("variables", name, value=sys.stdin.read().removesuffix("\n") if value == "-" else value, **options)
    click.echo(f"Set “{name}”.")


@variables.command("list")
@with_hub
def list_variables(hub: Hub) -> None:
    """List the variables."""
    rows = [(one["name"], "(secret)" if one["is_secret"] else one["value"]) for one in hub.each("variables")]
    print_table(["Name", "Value"], rows)


@variables.command("delete")
@click.argument("name")
@with_hub
def delete_variable(hub: Hub, name: str) -> None:
    """Delete a variable that no Pipeline uses."""
    hub.delete("variables", name)
    click.echo(f"Deleted “{name}”.")


@click.group()
def pools() -> None:
    """Limits on how many Steps run at once."""


@pools.command("set")
@click.argument("name")
@click.argument("slots", type=int)
@with_hub
def set_pool(hub: Hub, name: str, slots: int) -> None:
    """Create a pool, or change its number of slots."""
    hub.put("pools", name, slots=slots)
    click.echo(f"Set “{name}”.")


@pools.command("list")
@with_hub
def list_pools(hub: Hub) -> None:
    """List the pools."""
    print_table(["Name", "Slots"], [(pool["name"], pool["slots"]) for pool in hub.each("pools")])


@pools.command("delete")
@click.argument("name")
@with_hub
def delete_pool(hub: Hub, name: str) -> None:
    """Delete a pool that no Pipeline uses."""
    hub.delete("pools", name)
    click.echo(f"Deleted “{name}”.")


COMMANDS = [variables, pools]
