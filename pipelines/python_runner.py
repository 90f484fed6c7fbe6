"""The process in which a `python` Step's function runs."""

import importlib.util
import inspect
import sys
import traceback
from multiprocessing.connection import Connection
from types import SimpleNamespace
from typing import Any

from connections.connectors.errors import Problem
from pipelines import results


class Context(SimpleNamespace):
    """Has `params`, `ds`, `item` and the other names of templates."""

    def step(self, name: str) -> SimpleNamespace:
        """An earlier Step's `value`, `values`, `rows`, `columns` and `status`."""
        return SimpleNamespace(**self._ask("step", name))

    def query(self, connection: str, sql: str, /, **values: Any) -> list[results.Row]:
        """Given `values`, the SQL is a template, so that they stay text: '{{ name }}'."""
        return self._ask("query", connection, sql, values)

    def _ask(self, *question: Any) -> Any:
        self._link.send_bytes(results.pack(list(question)).encode())
        problem, answer = results.unpack(self._link.recv_bytes().decode())
        if problem:
            raise Problem(problem)
        return answer


def _call(link: Connection) -> Any:
    call, arguments, names = results.unpack(link.recv_bytes().decode())
    sys.path.insert(0, call["folder"])
    # By its file, so that a name such as os can never mean Python's own module.
    spec = importlib.util.spec_from_file_location(call["module"], call["path"])
    assert spec and spec.loader
    sys.modules.setdefault(spec.name, module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    function = getattr(module, call["function"], None)
    if not callable(function) or getattr(function, "__module__", None) != call["module"]:
        raise Problem(f"{call['path']} defines no function “{call['function']}”.")
    if "context" in inspect.signature(function).parameters:
        arguments["context"] = Context(**names, _link=link)
    return function(**arguments)


def main() -> None:
    link = Connection(int(sys.argv[1]))
    try:
        answer = results.pack(["return", _call(link)])
    except Exception as error:
        traceback.print_exc()
        answer = results.pack(
            ["raise", str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}"]
        )
    link.send_bytes(answer.encode())


if __name__ == "__main__":
    main()
