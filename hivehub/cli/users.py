"""Users, groups, tokens and the audit log."""

import sys
from itertools import islice
from typing import Any

import click

from connections.connectors.errors import Problem
from hivehub.cli.hubs import Hub, with_hub
from hivehub.cli.output import json_option, moment, print_json, print_table

ROLES = click.Choice(["viewer", "operator", "editor", "admin"], case_sensitive=False)
SIGN_INS = click.Choice(["password", "ldap", "oidc"], case_sensitive=False)


def _ask_password() -> str:
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")


@click.group()
def users() -> None:
    """The people who may sign in. A password is asked for, or read from stdin."""


@users.command("add")
@click.argument("name")
@click.option("--role", type=ROLES, help="Default: viewer, or admin while there is none.")
@click.option("--email", default="", help="Where a link to reset the password is sent.")
@click.option("--group", "groups", multiple=True, help="May be repeated.")
@click.option("--sign-in", type=SIGN_INS, default="password", show_default=True)
@click.option("--no-password", is_flag=True, help="For a user who chooses one by a link, or has only tokens.")
@with_hub
def add_user(hub: Hub, name: str, role: str | None, no_password: bool, **more: Any) -> None:
    """Add a user."""
    role = role or ("viewer" if any(user["role"] == "admin" for user in hub.each("users")) else "admin")
    password = None if no_password or more["sign_in"] != "password" else _ask_password()
    added = hub.post("users", name=name, role=role, password=password, **more)
    click.echo(f"Added “{added['name']}” with the role {role}.")


@users.command("set")
@click.argument("name")
@click.option("--role", type=ROLES)
@click.option("--email")
@click.option("--group", "groups", multiple=True, help="All of the user's groups. May be repeated.")
@click.option("--no-groups", is_flag=True, help="Take the user out of every group.")
@click.option("--sign-in", type=SIGN_INS)
@click.option("--active/--inactive", default=None, help="An inactive user cannot sign in or use a token.")
@with_hub
def set_user(hub: Hub, name: str, groups: tuple[str, ...], no_groups: bool, **more: Any) -> None:
    """Change or deactivate a user."""
    _print_users([hub.put("users", name, groups=groups if groups or no_groups else None, **more)])


@users.command("list")
@json_option
@with_hub
def list_users(hub: Hub, as_json: bool) -> None:
    """List the users."""
    (print_json if as_json else _print_users)(list(hub.each("users")))


def _print_users(found: list[dict[str, Any]]) -> None:
    rows = [
        (
            user["name"],
            user["role"] if user["active"] else f"{user['role']} (deactivated)",
            ", ".join(user["groups"]) or "-",
            user["email"] or "-",
            user["sign_in"],
            moment(user["signed_in_at"]),
        )
        for user in found
    ]
    print_table(["Name", "Role", "Groups", "E-mail", "Signs in by", "Last signed in"], rows)


@users.command()
@click.argument("name")
@with_hub
def password(hub: Hub, name: str) -> None:
    """Set a user's password, which also lifts a block after failed attempts."""
    hub.put("users", name, "password", password=_ask_password())
    click.echo(f"Set the password of “{name}”.")


@users.command()
@click.argument("name")
@with_hub
def link(hub: Hub, name: str) -> None:
    """Print a link with which a user chooses a password. It works once, for a day."""
    click.echo(made := hub.post("users", name, "link")["link"])
    if made.startswith("/"):
        click.echo("Put HiveHub's address before it, or set HIVEHUB_URL for whole links.", err=True)


@click.group()
def groups() -> None:
    """Groups, to which a Connection can be limited."""


@groups.command("add")
@click.argument("name")
@with_hub
def add_group(hub: Hub, name: str) -> None:
    """Add a group."""
    click.echo(f"Added “{hub.post('groups', name=name)['name']}”.")


@groups.command("list")
@with_hub
def list_groups(hub: Hub) -> None:
    """List the groups."""
    print_table(["Name", "Members"], [(one["name"], ", ".join(one["members"]) or "-") for one in hub.each("groups")])


@groups.command("delete")
@click.argument("name")
@with_hub
def delete_group(hub: Hub, name: str) -> None:
    """Delete a group. A Connection that is limited to it stays limited."""
    if not (group := next((one for one in hub.each("groups") if one["name"].lower() == name.strip().lower()), None)):
        raise Problem(f"There is no group “{name}”. `hivehub groups list` shows them.")
    hub.delete("groups", group["id"])
    click.echo(f"Deleted “{name}”.")


@click.group()
def tokens() -> None:
    """API tokens, with which a program acts as a user."""


@tokens.command("add")
@click.argument("user")
@click.argument("name")
@click.option("--days", type=int, default=90, show_default=True, help="With 0, it does not expire.")
@with_hub
def add_token(hub: Hub, **given: Any) -> None:
    """Create a token and print it, this once."""
    click.echo(hub.post("tokens", **given)["token"])


@tokens.command("list")
@with_hub
def list_tokens(hub: Hub) -> None:
    """List the tokens."""
    rows = [
        (token["id"], token["user"], token["name"], moment(token["used_at"]), moment(token["expires_at"]))
        for token in hub.each("tokens")
    ]
    print_table(["Id", "User", "Name", "Last used", "Expires"], rows)


@tokens.command()
@click.argument("id", type=click.IntRange(1))
@with_hub
def revoke(hub: Hub, id: int) -> None:
    """Revoke a token."""
    hub.delete("tokens", id)
    click.echo(f"Revoked token {id}.")


@click.command()
@click.option("--actor", help="Only what this user did.")
@click.option("--action", help="Such as “changed a Connection”.")
@click.option("--subject", help="Only where it was done to something with this in its name.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
@json_option
@with_hub
def audit(hub: Hub, limit: int, as_json: bool, **filters: str | None) -> None:
    """Show the audit log, newest first."""
    events = list(islice(hub.each("audit", limit=limit, **filters), limit))
    if as_json:
        print_json(events)
        return
    rows = [(moment(one["at"]), one["actor"], f"{one['action']}: {one['subject']}", _changes(one)) for one in events]
    print_table(["When", "Who", "What", "Before and after"], rows)


def _changes(event: dict[str, Any]) -> str:
    return "; ".join(f"{one['field']}: {one['before'] or '-'} → {one['after'] or '-'}" for one in event["changes"])


COMMANDS = [users, groups, tokens, audit]
