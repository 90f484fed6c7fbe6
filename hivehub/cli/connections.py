import sys
from typing import BinaryIO

import click

from connections.connectors.errors import Problem
from hivehub.cli.output import harmless, json_option, mark, print_json, print_table
from hivehub.cli.startup import actor, in_home


@click.group()
def connections() -> None:
    """Add, test and list Connections."""


@connections.command()
@click.argument("name")
@click.argument("uri")
@click.option("--storage", help="For HiveServer2: the storage Connection that it can read.")
@click.option(
    "--file",
    "files",
    type=(str, click.File("rb")),
    multiple=True,
    metavar="SETTING PATH",
    help="Read a setting from a file: tls_ca, keytab, private_key, tls_certificate, tls_key or init_script.",
)
@click.option("--replace", is_flag=True, help="Change the Connection of that name, if there is one.")
@in_home
def add(name: str, uri: str, storage: str | None, files: list[tuple[str, BinaryIO]], replace: bool) -> None:
    """Add a Connection from a URI or JDBC URL. Give - to read it from stdin, which keeps a password private."""
    from connections import upkeep
    from connections.models import Connection

    more = {"storage": storage} if storage else {}
    connector, unused = upkeep.from_uri(
        name, sys.stdin.read() if uri == "-" else uri, {setting: file.read(1 << 20) for setting, file in files}, **more
    )
    existing = Connection.objects.filter(name__iexact=name).first() if replace else None
    upkeep.save(existing or Connection(), connector, actor())
    click.echo(f"Saved “{name}”: {connector.label} at {connector.address}.")
    if unused:
        click.echo(f"HiveHub has no use for these options, and left them out: {', '.join(unused)}.", err=True)


@connections.command()
@click.argument("name")
@in_home
def test(name: str) -> None:
    """Test a Connection from this machine, stage by stage."""
    from connections import upkeep
    from connections.connectors.masking import mask
    from connections.connectors.stages import Stage
    from connections.models import Connection

    connection = Connection.objects.named(name)
    connector, shown = connection.connector(), 0

    def show(stages: list[Stage]) -> None:
        nonlocal shown
        for stage in (stage for stage in stages[shown:] if stage.status != "running"):
            click.echo(f"{mark(stage.status)} {stage.name:<28}{stage.seconds * 1000:6.0f} ms  {harmless(stage.note)}")
            shown += 1

    upkeep.admit_test(connector, actor())
    try:
        upkeep.test(connector, show, connection)
    except Problem as problem:
        raise Problem(problem.message, mask(problem.detail, connector.secrets())) from None
    click.echo(f"“{connection}” works.")


@connections.command("list")
@json_option
@in_home
def list_connections(as_json: bool) -> None:
    """List the Connections. Secrets are never shown."""
    from connections.models import Connection

    found = Connection.objects.all()
    if as_json:
        print_json([{"name": c.name, "kind": c.kind, "address": c.address, "settings": c.settings} for c in found])
        return
    rows = [
        (
            c.name,
            c.connector_class.label,
            c.address,
            ("failed" if c.test_error else "passed") if c.tested_at else "-",
        )
        for c in found
    ]
    print_table(["Name", "Kind", "Address", "Last test"], rows)


COMMANDS = [connections]
