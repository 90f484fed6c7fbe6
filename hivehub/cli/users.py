import sys

import click

from connections.connectors.errors import Problem
from hivehub.cli.startup import actor, in_home


def _ask_password() -> str:
    if sys.stdin.isatty():
        return click.prompt("Password", hide_input=True, confirmation_prompt=True)
    return sys.stdin.readline().rstrip("\r\n")


@click.group()
def users() -> None:
    """Add the people who may sign in. The password is asked for, or read from stdin."""


@users.command()
@click.argument("name")
@in_home
def add(name: str) -> None:
    """Add an admin."""
    from accounts.forms import AdminForm
    from accounts.models import audit

    password = _ask_password()
    form = AdminForm({"username": name, "password1": password, "password2": password})
    if not form.is_valid():
        raise Problem(" ".join(dict.fromkeys(str(error) for errors in form.errors.values() for error in errors)))
    audit(actor(), "added a user", form.save())
    click.echo(f"Added “{name}”.")


@users.command()
@click.argument("name")
@in_home
def password(name: str) -> None:
    """Set a user's password."""
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    from accounts.models import User, audit

    if not (user := User.objects.filter(username=name).first()):
        raise Problem(f"There is no user “{name}”. Add one with `hivehub users add`.")
    try:
        validate_password(new := _ask_password(), user)
    except ValidationError as error:
        raise Problem(" ".join(error.messages)) from None
    user.set_password(new)
    user.save()
    audit(actor(), "set a password", user)
    click.echo(f"Set the password of “{name}”.")


COMMANDS = [users]
