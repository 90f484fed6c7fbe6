"""Commands for whoever deploys HiveHub."""

import socket

import click

from connections.connectors.errors import Problem
from hivehub.cli.startup import actor, opening


@click.command()
@click.option("--deploy", is_flag=True, help="Also what a site behind a TLS proxy needs.")
def check(deploy: bool) -> None:
    """Run Django's checks of the settings. Exits with 1 on any warning."""
    with opening():
        from django.core.management import CommandError, call_command

    try:
        call_command("check", deploy=deploy, fail_level="WARNING")
    except CommandError as error:
        raise Problem(
            "HIVEHUB_URL must begin with https://, and a secret key must be long and random.", error
        ) from None


@click.command()
@click.argument("part", type=click.Choice(["web", "worker", "scheduler"]))
def alive(part: str) -> None:
    """Exit with 0 if that part runs on this host, and reaches the database and Redis. For a container's probe."""
    with opening():
        from hivehub import services
        from pipelines.engine import presence

        if not presence.alive().filter(name__startswith=f"{socket.gethostname()}:", role__startswith=part).exists():
            raise Problem(f"No {part} of this host has reported lately. Start `hivehub {part}`, or read its log.")
    services.check_redis()
    click.echo("ok")


@click.command("adopt-keys")
@click.confirmation_option(prompt="Homes with the old keys will be refused. Go on?")
def adopt_keys() -> None:
    """Make this home's keys the database's, after the old ones were lost or the secret key was changed."""
    with opening():
        from accounts.models import audit
        from hivehub import key_check
        from hivehub.upkeep.upgrade import upgrade

        upgrade()
        key_check.adopt()
    audit(actor(), "adopted other keys", socket.gethostname())
    click.echo("Done. `hivehub doctor` names any secret that must be typed again.")


COMMANDS = [check, alive, adopt_keys]
