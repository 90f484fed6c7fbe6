"""Runs Beeline or the `hive` command on a script, and reads what it prints."""

import html
import re
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from connections.connectors.catalog import Column, Result
from connections.connectors.children import Tail
from connections.connectors.errors import Problem, Transient
from connections.connectors.hive import beeline, errors, launching
from connections.connectors.hive.quoting import HQL
from connections.connectors.monitor import Monitor
from connections.connectors.scripts import QUERY
from connections.connectors.ssh.login import SshLogin
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.hive.cli import HiveCli

LARGEST_OUTPUT = 64 << 20
_NUMBER = re.compile(r"(?!-0$)-?(0|[1-9][0-9]{0,37})(\.[0-9]+)?")
_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ECHO = re.compile(r"\d+: jdbc:hive2://\S*>")
# The hive command prints its results with nothing between them. Asking for an unset name prints a line.
_MARK, _MARK_LINE = "SET hivehub_next_result;\n", "hivehub_next_result is undefined\n"
_IN_TEXT = str.maketrans({"\n": r"\n", "\r": r"\r", "\t": r"\t", ";": r"\073"})


def safe_script(hql: str) -> str:
    """One statement to a line, so that these programs, which split and trim carelessly, change nothing."""
    lines = []
    for tokens in HQL.statements(hql):
        code = "".join("''" if token[0] in "'\"" else token for token in tokens).strip()
        if re.search(r"(?im)\Asource\b|\A[^a-z(]|^\s*!", code):
            raise Problem("The HQL holds a ! command or source, which would act on the machine itself. Remove it.")
        if any(token[0] not in "'\"" and ";" in token for token in tokens):
            raise Problem("Beeline would split the HQL at the ; inside backticks or a hint. Remove it.")
        pieces = (token.translate(_IN_TEXT) if token[0] in "'\"" else re.sub(r"\s", " ", token) for token in tokens)
        lines.append("".join(pieces).strip() + ";\n")
    if re.search(r"[\x00-\x09\x0b-\x1f\x7f]", script := "".join(lines)):
        raise Problem("The HQL holds a control character, which Beeline takes for a key. Write it as \\001.")
    return script


def run(connector: HiveCli, hql: str, monitor: Monitor, seconds: float = float("inf"), proxy_user: str = "") -> Result:
    """Returns the last result."""
    script = safe_script(connector.init_script.lstrip("\ufeff")) + safe_script(hql)
    statements = re.findall(".*\n", script)
    monitor.statement(script)
    marked = "".join(_MARK + line for line in statements) if connector.program == "hive" else script
    deadline, proxy_user = time.monotonic() + seconds, connector.acts_as(proxy_user)
    with connector.reaching():
        endpoints = connector.endpoints(Stages())
    for endpoint in endpoints:
        with beeline.prepared(connector, endpoint, marked, proxy_user) as launch:
            status, output, log = _supervise(connector, launch, monitor, deadline)
        # With -f, Beeline exits with 0 when it could not connect.
        if connector.program == "hive" or "Connected to: " in log:
            break
        problem = beeline.not_connected(connector, endpoint, log)
        if endpoint is endpoints[-1] or not isinstance(problem, Transient):
            with connector.reaching():
                raise problem
    if status:
        reasons = re.findall(r"(?m)^(?:Error|FAILED): (.*)", log)
        raise errors.explain(reasons[-1] if reasons else log[-1000:], connector.described)
    if connector.program == "beeline":
        return _parse_xml(output)
    printed = zip(statements, output.split(_MARK_LINE)[1:], strict=False)
    return _parse_tabs(["", *(text for statement, text in printed if QUERY.match(statement))][-1])


def _supervise(connector: HiveCli, launch: launching.Launch, monitor: Monitor, deadline: float) -> tuple[int, str, str]:
    def relay(line: str) -> None:
        # The echo of a statement is wrapped at any point, where a secret could no longer be masked.
        if (line := _TERMINAL_CODE.sub("", line)).strip("- ") and not _ECHO.match(line):
            monitor.server_log(line)

    def look() -> None:
        tail.relay()
        if (folder / "output").stat().st_size > LARGEST_OUTPUT:
            raise Problem(f"The result is over {LARGEST_OUTPUT >> 20} MB. Use a HiveServer2 Connection.")

    def check() -> None:
        look()
        monitor.check()
        if time.monotonic() > deadline:
            raise TimeoutError

    with tempfile.TemporaryDirectory(prefix="hivehub-") as name:
        folder = Path(name)
        tail = Tail(folder / "log", relay)
        with (folder / "output").open("wb", 0) as output, (folder / "log").open("wb", 0) as log:
            if connector.runs_on == "ssh" and (edge := connector.linked("tunnel", SshLogin)):
                status = launching.on_edge(launch, edge, output, log, check)
            else:
                status = launching.on_worker(launch, folder, output, log, check)
        look()
        printed, logged = ((folder / file).read_bytes().decode(errors="replace") for file in ("output", "log"))
        return status, printed, logged


def _parse_xml(output: str) -> Result:
    """Beeline leaves control characters as they are, which an XML parser would refuse."""
    last = output.rpartition("<resultset>")[2]
    rows = [
        re.findall(r"(?s)<([^<>]+)>([^<]*)</\1>", row)
        for row in re.findall(r"(?ms)^  <result>$(.*?)^  </result>$", last)
    ]
    return _typed(
        [name for name, _ in rows[0]] if rows else [],
        [[html.unescape(cell) for _, cell in row] for row in rows],
    )


def _parse_tabs(output: str) -> Result:
    header, *rows = [line.split("\t") for line in output.removesuffix("\n").split("\n")]
    if any(len(row) != len(header) for row in rows):
        raise Problem("The hive command cannot return values with tabs or line breaks. Use Beeline.")
    return _typed(list(filter(None, header)), rows)


def _typed(names: list[str], rows: list[list[str]]) -> Result:
    """These programs print no types. A column of numbers that would print back the same is taken as numbers."""
    columns, cells = [], list[list[Any]]()
    for index, name in enumerate(names):
        texts = [None if row[index] == "NULL" else row[index] for row in rows]
        is_number = all(text is None or _NUMBER.fullmatch(text) for text in texts)
        columns.append(Column(name.rpartition(".")[2], "number" if is_number else "string"))
        cells.append([text and (Decimal(text) if "." in text else int(text)) for text in texts] if is_number else texts)
    return Result(columns, list(zip(*cells, strict=True)))
