"""The `hivehub` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from connections.connectors.errors import Problem
from hivehub.cli.output import harmless


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except Problem as problem:
            raise click.ClickException(harmless(str(problem))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option(
    "--remote",
    envvar="HIVEHUB_REMOTE",
    show_envvar=True,
    metavar="URL",
    help="Drive the HiveHub at this address, with the API token in HIVEHUB_TOKEN.",
)
@click.option(
    "--token-file",
    envvar="HIVEHUB_TOKEN_FILE",
    show_envvar=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Read the token from this file instead.",
)
@click.option("--allow-http", envvar="HIVEHUB_ALLOW_HTTP", is_flag=True, help="Send the token without TLS.")
@click.version_option(package_name="hivehub")
def main(**options: Any) -> None:
    """Copy MySQL tables into Apache Hive and run HQL, exactly and fast."""


def _keep_local(command: click.Command) -> None:
    """Whoever asks for a remote HiveHub must not get this machine's backup or server instead."""
    if isinstance(command, click.Group):
        for inner in command.commands.values():
            _keep_local(inner)
    elif (callback := command.callback) and not hasattr(callback, "takes_hub"):

        def local(**options: Any) -> Any:
            context = click.get_current_context()
            if context.find_root().params.get("remote"):
                raise Problem(
                    f"`{context.command_path}` works only on HiveHub's own machine. "
                    "Run it there, without --remote or HIVEHUB_REMOTE."
                )
            return callback(**options)

        command.callback = local


for module in pkgutil.iter_modules(__path__):
    for command in getattr(import_module(f"{__name__}.{module.name}"), "COMMANDS", []):
        main.add_command(command)
_keep_local(main)
