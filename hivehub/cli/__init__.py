"""The `hivehub` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

from typing import Any

import click

from connections.connectors.errors import Problem
from hivehub.cli import connections, pipelines, query, runs, sandbox, services, settings, users, watermarks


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


for module in (services, sandbox, connections, pipelines, runs, query, settings, users, watermarks):
    for command in module.COMMANDS:
        main.add_command(command)
