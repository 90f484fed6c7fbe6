"""Variables and pools."""

import sys

import click

from hivehub.cli.output import print_table
from hivehub.cli.startup import actor, in_home


@click.group()
def variables() -> None:
    """Values that every Pipeline can use as var.NAME."""


@variables.command("set")
@click.argument("name")
@click.argument("value")
@click.option("--secret", is_flag=True, help="Never show it again.")
@in_home
def set_variable(name: str, value: str, secret: bool) -> None:
    """Set a variable. Give - to read the value from stdin, which keeps a secret private."""
    from pipelines import shared

    shared.set_variable(name, sys.stdin.read().removesuffix("\n") if value == "-" else value, secret, actor())
    click.echo(f"Set “{name}”.")


@variables.command("list")
@in_home
def list_variables() -> None:
    """List the variables."""
    from pipelines.models import Variable

    print_table(["Name", "Value"], [(v.name, "(secret)" if v.is_secret else v.value) for v in Variable.objects.all()])


@click.group()
def pools() -> None:
    """Limits on how many Steps run at once."""


@pools.command("set")
@click.argument("name")
@click.argument("slots", type=int)
@in_home
def set_pool(name: str, slots: int) -> None:
    """Create a pool, or change its number of slots."""
    from pipelines import shared

    shared.set_pool(name, slots, actor())
    click.echo(f"Set “{name}”.")


@pools.command("list")
@in_home
def list_pools() -> None:
    """List the pools."""
    from pipelines.models import Pool

    print_table(["Name", "Slots"], Pool.objects.values_list("name", "slots"))


COMMANDS = [variables, pools]
