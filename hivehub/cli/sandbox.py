from typing import TYPE_CHECKING

import click

from hivehub.cli.output import announce, json_option, print_json, print_table

if TYPE_CHECKING:
    from hivehub.sandbox.control import Sandbox


def own_sandbox() -> Sandbox:
    from hivehub.home import home
    from hivehub.sandbox.control import Sandbox

    return Sandbox(home() / "sandbox")


@click.group()
def sandbox() -> None:
    """Real MySQL and Hive on this machine, for trying things out."""


@sandbox.command()
def up() -> None:
    """Install and start the servers. They run until `sandbox down`."""
    own_sandbox().up(announce)
    click.echo("The sandbox is up. `hivehub sandbox status` shows its addresses.")


@sandbox.command()
def down() -> None:
    """Stop the servers. Their data stays."""
    own_sandbox().down()
    click.echo("The sandbox is down.")


@sandbox.command()
@json_option
def status(as_json: bool) -> None:
    """Show how to reach the servers with full rights. Exits with 1 unless all are up."""
    box = own_sandbox()
    running = box.running()
    is_up = all(running.values())
    addresses = box.layout.addresses() if is_up else {}
    if as_json:
        print_json({"running": is_up, **addresses})
    elif is_up:
        print_table(["Server", "Address"], addresses.items())
    else:
        down = ", ".join(name for name, is_running in running.items() if not is_running)
        click.echo(f"Not running: {down}. Start with `hivehub sandbox up`.")
    raise SystemExit(not is_up)


COMMANDS = [sandbox]
