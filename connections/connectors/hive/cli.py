"""The Hive CLI Connector: Beeline, or the `hive` command, on the worker or on an edge node."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from connections.connectors import network
from connections.connectors.base import Traits
from connections.connectors.catalog import Result
from connections.connectors.errors import Problem
from connections.connectors.hive import commands, hql
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.login import HiveLogin
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.scripts import Limit, ScriptOptions, gather
from connections.connectors.stages import Stages
from connections.connectors.uris import Uri, is_true

TEST_SECONDS = 60
PROGRAMS = {"beeline": "Beeline", "hive": "The hive command"}
PLACES = {"worker": "The worker", "ssh": "The SSH tunnel's machine"}
_FLAGS = {"hiveconf": "hiveconf", "hivevar": "hivevar", "d": "hivevar", "define": "hivevar"}


def _fit_a_command_line(pairs: dict[str, str]) -> dict[str, str]:
    for key, value in pairs.items():
        if not re.fullmatch(r"[A-Za-z_][\w.-]{0,199}", key):
            raise ValueError("Use letters, digits and _ . - in each name.")
        if re.search(r"(?i)password|passwd|secret|token$", key):
            raise ValueError(
                f"“{key}” would be seen on the command line. SET it in the script, from a secret variable."
            )
        # Beeline joins them into its JDBC URL.
        if not re.fullmatch(r"[^\x00-\x1f;#?]{1,2000}", value):
            raise ValueError(
                f"The value of “{key}” is empty, or holds one of ; # ? or a line break. SET it in the script."
            )
    return pairs


Pairs = Annotated[dict[str, str], AfterValidator(_fit_a_command_line), Traits(rare=True)]


class HiveCli(HiveLogin):
    kind = "hive_cli"
    label = "Hive CLI"
    summary = "Runs HQL through Beeline or the hive command."
    icon = "terminal"
    is_for_admins = True
    rank = 5
    schemes = ("hive-cli", "jdbc:hive2")
    example_uri = "jdbc:hive2://host:10000/default"

    program: Annotated[
        Literal["beeline", "hive"], Field(title="Program"), Traits(guards_secret=True, choices=PROGRAMS)
    ] = "beeline"
    runs_on: Annotated[Literal["worker", "ssh"], Field(title="Runs on"), Traits(guards_secret=True, choices=PLACES)] = (
        "worker"
    )
    hiveconf: Annotated[Pairs, Field(title="--hiveconf"), Traits(placeholder="tez.queue.name=etl")] = {}
    hivevar: Annotated[Pairs, Field(title="--hivevar"), Traits(placeholder="region=EU")] = {}
    # Given -i itself, Beeline goes on after a statement of the file has failed.
    init_script: Annotated[
        str,
        Field(title="-i", description="HQL that runs before each script.", max_length=100_000),
        Traits(rare=True, multiline=True, upload="text", placeholder="ADD JAR hdfs:///udfs/geo.jar;"),
    ] = ""

    @model_validator(mode="after")
    def _suits_the_program(self) -> Self:
        if self.runs_on == "ssh" and not self.tunnel:
            raise ValueError("To run on an edge node, choose its SSH Connection as the tunnel.")
        if self.program == "hive" and self.tunnel and self.runs_on == "worker":
            raise ValueError("The hive command cannot use a tunnel. Have it run on the tunnel's machine.")
        if self.program == "beeline" and self.tls == "unverified":
            raise ValueError("Beeline always verifies the certificate. Choose that, and give its authority.")
        return self

    @classmethod
    def settings_from(cls, uri: Uri) -> dict[str, Any]:
        use_beeline = uri.take("use_beeline") or str(bool(uri.hosts[0][0]))
        program = "beeline" if is_true(use_beeline) else "hive"
        return super().settings_from(uri) | _parameters(uri) | {"program": program}

    @property
    def needs_server(self) -> bool:
        return self.program == "beeline"

    @property
    def machine(self) -> str:
        return f"the edge node “{self.tunnel}”" if self.runs_on == "ssh" else "the worker"

    @property
    def address(self) -> str:
        return super().address if self.needs_server else f"hive on {self.machine}"

    def test(self, stages: Stages) -> None:
        from connections.connectors.hive import diagnosis, launching, transports

        def look_at(endpoint: Endpoint) -> None:
            diagnosis.check(self, endpoint, stages)
            if endpoint.tls != "off":
                transports.dial(self, endpoint, stages).close()

        # An edge node may allow commands and no tunnels, so there Beeline speaks for itself.
        if self.runs_on == "worker":
            stage = stages.begin(f"Find {self.program}")
            stage.note = launching.find(self.program)
            if self.needs_server:
                network.first_answer(self.endpoints(stages), look_at, stages)
        stage = stages.begin("Sign in and list databases")
        try:
            databases = commands.run(self, "SHOW DATABASES", SILENT, TEST_SECONDS)
        except TimeoutError:
            raise Problem(
                f"{self.program} did not finish in {TEST_SECONDS} s. Check the port and the kind of login."
            ) from None
        stage.note = f"{len(list(databases.rows))} visible from {self.machine}"

    @contextmanager
    def query(self, sql: str, monitor: Monitor = SILENT) -> Iterator[Result]:
        yield commands.run(self, sql, monitor)

    def run_script(self, script: str, options: ScriptOptions, limit: Limit, monitor: Monitor) -> Result:
        whole = ";\n".join([*hql.preamble(options), script])
        return gather(commands.run(self, whole, monitor, proxy_user=options.proxy_user), limit)


def _parameters(uri: Uri) -> dict[str, Any]:
    """Airflow's hive_cli_params. What is not understood stays among the URI's unused options."""
    try:
        words = iter(shlex.split(uri.take("hive_cli_params")))
    except ValueError:
        raise Problem("A quote in hive_cli_params is never closed. Close it.") from None
    found: dict[str, Any] = {}
    for word in words:
        flag, _, attached = word.lstrip("-").partition("=")
        if word.startswith("-") and flag in _FLAGS:
            key, _, value = (attached or next(words, "")).partition("=")
            found.setdefault(_FLAGS[flag], {})[key] = value
        elif word == "-i":
            uri.options[f"-i {next(words, '')} (upload that file as init_script)"] = ""
        else:
            uri.options[f"hive_cli_params {word.partition('=')[0]}" if word.startswith("-") else "hive_cli_params"] = ""
    return found
