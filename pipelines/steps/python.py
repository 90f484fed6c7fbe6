"""Calls a function from the administrator's folder, in a process of its own."""

import sys
import tempfile
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from django.conf import settings
from pydantic import Field

from connections.connectors.base import Queryable, Traits, matching
from connections.connectors.children import Tail, child
from connections.connectors.errors import Problem
from pipelines import results
from pipelines.schema import Templated
from pipelines.steps.base import Step
from pipelines.templating.rendering import Renderer

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext

_SHARED = ("ds", "ds_nodash", "ts", "data_interval_start", "data_interval_end", "params", "item")


class Python(Step):
    label = "Python"
    summary = "Call a function from the administrator's folder."
    icon = "code"
    is_for_admins = True
    rank = 13

    function: Annotated[
        str,
        matching(r"[A-Za-z]\w*(\.[A-Za-z]\w*)*[.:][A-Za-z]\w*", "Write module.function, such as reports.summarise."),
        Field(description="Its module is in the folder that HIVEHUB_PYTHON_FOLDER names."),
        Traits(placeholder="reports.summarise"),
    ]
    arguments: Annotated[dict[str, Any], Templated(), Traits(placeholder="limit={{ params.limit }}")] = {}

    @property
    def is_repeatable(self) -> bool:
        return False

    @property
    def described(self) -> str:
        return self.function

    @property
    def effect(self) -> str:
        return f"Calls {self.function}."

    def run(self, context: StepContext) -> results.StepResult:
        module, _, function = self.function.replace(":", ".").rpartition(".")
        if not settings.PYTHON_FOLDER:
            raise Problem("Python Steps are off. The administrator turns them on with HIVEHUB_PYTHON_FOLDER.")
        folder = Path(settings.PYTHON_FOLDER).expanduser().resolve()
        if not (path := folder / f"{module.replace('.', '/')}.py").is_file():
            raise Problem(f"The worker has no file {path}. Put the module there, or correct “function”.")
        names = context.renderer.names
        call = {"folder": str(folder), "path": str(path), "module": module, "function": function}
        request = [call, context.renderer.native(self.arguments), {name: names.get(name) for name in _SHARED}]
        ours, theirs = Pipe()
        argv = [sys.executable, "-P", "-u", "-B", "-m", "pipelines.python_runner", str(theirs.fileno())]
        with ours, theirs, tempfile.NamedTemporaryFile() as output:
            tail = Tail(Path(output.name), context.log)
            try:
                with child(argv, cwd=folder, stdout=output, stderr=output, pass_fds=[theirs.fileno()]) as process:
                    theirs.close()
                    ours.send_bytes(results.pack(request).encode())
                    return results.StepResult(self._serve(ours, tail, context))
            except EOFError, ConnectionError:
                raise Problem(
                    f"{self.function} ended with status {process.poll()} before it returned. See the log."
                ) from None
            finally:
                tail.relay(is_last=True)

    def _serve(self, link: Connection, tail: Tail, context: StepContext) -> Any:
        """The function asks and this process answers, so that it never holds a password."""
        while True:
            context.check()
            tail.relay()
            if not link.poll(0.1):
                continue
            match results.unpack(link.recv_bytes().decode()):
                case ["return", value]:
                    return value
                case ["raise", reason]:
                    raise Problem(f"{self.function} failed: {reason}", "The log has the traceback.")
                case question:
                    try:
                        answer = [None, _answer(question, context)]
                    except Problem as problem:
                        answer = [context.masked(str(problem)), None]
                    link.send_bytes(results.pack(answer).encode())


def _answer(question: list[Any], context: StepContext) -> Any:
    match question:
        case ["step", name]:
            if name not in context.run.version.definition.ancestors[context.step_run.name]:
                raise Problem(f"Step “{name}” does not run before this one. Add it to “after”.")
            return context.renderer.names["steps"][name]
        case _, connection, sql, values:
            connector = context.connector(connection, Queryable)
            context.wait_for_connection(connector)  # a function cannot give its worker back in the middle
            script = Renderer(values).sql(sql, connector.dialect) if values else sql
            return results.unpack_result(results.pack_result(context.ask(connector, script))).rows


STEP = Python
