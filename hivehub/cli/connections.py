import base64
import sys
from typing import Any, BinaryIO

import click

from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import harmless, json_option, mark, print_json, print_table


@click.group()
def connections() -> None:
    """Add, test, list and delete Connections."""


@connections.command()
@click.argument("name")
@click.argument("uri")
@click.option("--storage", default="", help="For HiveServer2: the storage Connection that it can read.")
@click.option(
    "--file",
    "files",
    type=(str, click.File("rb")),
    multiple=True,
    metavar="SETTING PATH",
    help="Read a setting from a file: tls_ca, keytab, private_key, tls_certificate, tls_key or init_script.",
)
@click.option("--group", "groups", multiple=True, metavar="NAME", help="Limit it to this group. May be repeated.")
@click.option(
    "--secret-from",
    "secrets_from",
    type=(str, str),
    multiple=True,
    metavar="SETTING SOURCE",
    help="Read a secret at each use from file:/path or env:NAME.",
)
@click.option("--replace", is_flag=True, help="Change the Connection of that name, if there is one.")
@with_hub
def add(hub: Hub, name: str, uri: str, files: list[tuple[str, BinaryIO]], **options: Any) -> None:
    """Add a Connection from a URI or JDBC URL. Give - to read it from stdin, which keeps a password private."""
    encoded = {setting: base64.b64encode(file.read(1 << 20)).decode() for setting, file in files}
    options |= {"groups": options["groups"] or None, "secrets_from": dict(options["secrets_from"])}
    saved = hub.post("connections", name=name, uri=sys.stdin.read() if uri == "-" else uri, files=encoded, **options)
    click.echo(f"Saved “{name}”: {saved['label']} at {saved['address']}.")
    if unused := saved["unused_options"]:
        click.echo(f"HiveHub has no use for these options, and left them out: {', '.join(unused)}.", err=True)


@connections.command()
@click.argument("name")
@with_hub
def test(hub: Hub, name: str) -> None:
    """Test a Connection stage by stage: from this machine, or from a remote HiveHub's worker."""
    shown = 0

    def show(stages: list[dict[str, Any]]) -> None:
        nonlocal shown
        for stage in (stage for stage in stages[shown:] if stage["status"] != "running"):
            took = f"{stage['seconds'] * 1000:6.0f} ms"
            click.echo(f"{mark(stage['status'])} {stage['name']:<28}{took}  {harmless(stage['note'])}")
            shown += 1

    hub.job("connections", name, "test", watch=show)
    click.echo(f"“{name}” works.")


@connections.command("list")
@json_option
@with_hub
def list_connections(hub: Hub, as_json: bool) -> None:
    """List the Connections. Secrets are never shown."""
    found = list(hub.each("connections"))
    if as_json:
        print_json(found)
        return
    rows = [
        (c["name"], c["label"], c["address"], ("failed" if c["test_error"] else "passed") if c["tested_at"] else "-")
        for c in found
    ]
    print_table(["Name", "Kind", "Address", "Last test"], rows)


@connections.command()
@click.argument("name")
@click.argument("groups", nargs=-1)
@with_hub
def limit(hub: Hub, name: str, groups: list[str]) -> None:
    """Let only these groups use a Connection. With none, open it to all."""
    limits = hub.put("connections", name, "groups", groups=groups)["groups"]
    click.echo(f"“{name}” is limited to {', '.join(limits)}." if limits else f"“{name}” is open to all.")


@connections.command()
@click.argument("name")
@with_hub
def delete(hub: Hub, name: str) -> None:
    """Delete a Connection that nothing uses."""
    hub.delete("connections", name)
    click.echo(f"Deleted “{name}”.")


COMMANDS = [connections]
