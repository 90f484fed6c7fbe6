"""The Hive CLI Connector: Beeline, or the `hive` command, run on the worker."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from connections.connectors import network
from connections.connectors.base import HOST_PATTERN, Traits, matching
from connections.connectors.catalog import Result
from connections.connectors.errors import Problem
from connections.connectors.hive import commands, hql
from connections.connectors.hive.login import HiveLogin
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.scripts import Limit, ScriptOptions, gather
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri, is_true

TEST_SECONDS = 60
PROGRAMS = {"beeline": "Beeline", "hive": "The hive command, with the worker's own hive-site.xml"}


class HiveCli(HiveLogin):
    kind = "hive_cli"
    label = "Hive CLI"
    summary = "Runs HQL through Beeline or the hive command."
    icon = "terminal"
    rank = 5
    schemes = ("hive-cli", "jdbc:hive2")
    example_uri = "jdbc:hive2://host:10000/default"

    host: Annotated[
        str,
        Field(title="Host", description="Of HiveServer2. The hive command needs none."),
        matching(f"|{HOST_PATTERN}", "Give a host name or an IP address alone, with no port or scheme."),
        Traits(guards_secret=True),
    ] = ""
    program: Annotated[
        Literal["beeline", "hive"], Field(title="Program"), Traits(guards_secret=True, choices=PROGRAMS)
    ] = "beeline"

    @model_validator(mode="after")
    def _beeline_has_a_host(self) -> HiveCli:
        if self.program == "beeline" and not self.host:
            raise ValueError("Beeline needs the host of HiveServer2. Fill in Host.")
        return self

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        use_beeline = uri.take("use_beeline") or str(bool(uri.hosts[0][0]))
        return super().settings_from(uri) | {"program": "beeline" if is_true(use_beeline) else "hive"}

    @property
    def address(self) -> str:
        return super().address if self.program == "beeline" else "hive on the worker"

    def test(self, stages: Stages) -> None:
        stage = stages.begin(f"Find {self.program}")
        stage.note = commands.find(self.program)
        if self.program == "beeline":
            network.dial(self.host, self.port, self.described, stages).close()
        stage = stages.begin("Sign in and list databases")
        try:
            databases = commands.run(self, "SHOW DATABASES", SILENT, TEST_SECONDS)
        except TimeoutError:
            raise Problem(
                f"{self.program} did not finish in {TEST_SECONDS} s. Check the port and the kind of login."
            ) from None
        stage.note = f"{len(list(databases.rows))} visible"

    @contextmanager
    def query(self, sql: str, monitor: Monitor = SILENT) -> Iterator[Result]:
        yield commands.run(self, sql, monitor)

    def run_script(self, script: str, options: ScriptOptions, limit: Limit, monitor: Monitor) -> Result:
        if options.proxy_user and self.program == "hive":
            raise Problem("The hive command cannot act as a proxy user. Use Beeline, or remove “proxy_user”.")
        whole = ";\n".join([*hql.preamble(options), script])
        return gather(commands.run(self, whole, monitor, proxy_user=options.proxy_user), limit)
