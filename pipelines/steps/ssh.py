"""Runs a command on the machine of an SSH Connection."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors.base import Traits
from connections.connectors.errors import Problem
from connections.connectors.ssh.connector import Ssh
from pipelines.results import StepResult
from pipelines.schema import Template
from pipelines.steps.base import Step

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext
    from pipelines.templating.rendering import Renderer

LONGEST_LINE = 100_000


class SshCommand(Step):
    label = "SSH command"
    summary = "Run a command, such as a Sqoop job, on an edge node."
    icon = "terminal"
    rank = 14
    is_for_admins = True

    connection: Annotated[str, Traits(refers_to=Ssh)] = ""
    command: Annotated[Template, Field(pattern=r"\S"), Traits(multiline=True, placeholder="sqoop job --exec orders")]

    @property
    def is_repeatable(self) -> bool:
        return False

    @property
    def described(self) -> str:
        return " ".join(self.command.split())

    @property
    def effect(self) -> str:
        return f"Runs a command on {self.connection or 'the usual SSH Connection'}."

    def preview(self, renderer: Renderer) -> str:
        return renderer.shell(self.command)

    def run(self, context: StepContext) -> StepResult:
        from connections.connectors.ssh import commands

        login, script = context.connector(self.connection, Ssh), self.preview(context.renderer)
        context.log(f"Running on {login.address}:\n{script}")
        output, errors = _Lines(context), _Lines(context)
        try:
            status = commands.run(login, script, output.add, errors.add, context.check)
        finally:
            output.add(b"\n")
            errors.add(b"\n")
        if status:
            how = f"with status {status}" if status > 0 else "by a signal"
            raise Problem(f"The command ended {how}. The log has its output.", errors.last or output.last)
        return StepResult(context.masked(output.last))


class _Lines:
    def __init__(self, context: StepContext) -> None:
        self._context, self._unfinished, self.last = context, b"", ""

    def add(self, data: bytes) -> None:
        *lines, self._unfinished = (self._unfinished + data).replace(b"\r", b"\n").split(b"\n")
        if len(self._unfinished) > LONGEST_LINE:
            lines, self._unfinished = [*lines, self._unfinished], b""
        for line in filter(bytes.strip, lines):
            self.last = line.decode(errors="replace").rstrip()
            self._context.log(self.last)


STEP = SshCommand
