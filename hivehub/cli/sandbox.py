from typing import TYPE_CHECKING

import click

from hivehub.cli.output import announce, json_option, print_json, print_table
from hivehub.sandbox import profiles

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
@click.argument("more", metavar="[PROFILE]...", nargs=-1, type=click.Choice(profiles.NAMES, case_sensitive=False))
def up(more: tuple[str, ...]) -> None:
    """Install and start the servers. They run until `sandbox down`.

    Each PROFILE adds the servers of a real cluster: ldap, kerberos, lake (HDFS and S3), ssh, hive3, hive2, mysql57.
    """
    box = own_sandbox()
    box.up(announce)
    for profile in more:
        box.add(profile, announce)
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
    for profile in box.running_profiles() if is_up else []:
        addresses |= {f"{profile}.{name}": uri for name, uri in profiles.named(profile).addresses(box.layout).items()}
    if as_json:
        print_json({"running": is_up, **addresses})
    elif is_up:
        print_table(["Server", "Address"], addresses.items())
    else:
        down = ", ".join(name for name, is_running in running.items() if not is_running)
        click.echo(f"Not running: {down}. Start with `hivehub sandbox up`.")
    raise SystemExit(not is_up)


COMMANDS = [sandbox]
