"""The `hivehub` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from connections.connectors.errors import Problem


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except Problem as problem:
            raise click.ClickException(str(problem)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="hivehub")
def main() -> None:
    """Copy MySQL tables into Apache Hive and run HQL, exactly and fast."""


for module in pkgutil.iter_modules(__path__):
    for command in getattr(import_module(f"{__name__}.{module.name}"), "COMMANDS", []):
        main.add_command(command)
