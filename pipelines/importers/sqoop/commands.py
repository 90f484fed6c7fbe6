"""Finds the Sqoop commands that a script or an options file holds."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from heapq import merge
from pathlib import PurePosixPath

from connections.connectors.errors import Problem
from pipelines.importers.shell.holes import has_hole
from pipelines.importers.shell.script import Call, Script
from pipelines.importers.sqoop import options_files
from pipelines.importers.sqoop.options import TOOLS, Options, parse
from pipelines.importers.sqoop.options_files import ReadFile

_WRAPPERS = ("nohup", "time", "sudo", "env", "exec", "nice", "timeout", "command", "flock", "sh", "bash", "$", "%")
_PROGRAM = re.compile(r"(?is)(?:.*/|\0\w*\0)?sqoop(?:\.sh|\.cmd|-([a-z-]+))?")
# `--import`, for `-- import`, is a common slip.
_ENDS_A_JOBS_OPTIONS = ("--", "--import", "--import-all-tables", "--export")


@dataclass
class Command:
    call: Call
    tool: str
    options: Options
    job: str = ""


@contextmanager
def naming_the_line(call: Call) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise Problem(f"The Sqoop command on line {call.line} cannot be imported. {problem.message}") from None


class Commands:
    def __init__(self, text: str, answers: Mapping[str, str], read_file: ReadFile) -> None:
        self._read_file, self._jobs = read_file, dict[str, Command]()
        self.found: list[Command] = []
        self.left_out: dict[str, str] = {}
        is_options = options_files.is_one(text)
        script = Script("" if is_options else text, answers, lambda words: _arguments(words) is not None)
        self.values = script.values
        for call in [Call(1, ["sqoop", *options_files.read(text)], [])] if is_options else script.calls:
            with naming_the_line(call):
                self._add(call)
        self._add_idle_jobs()
        for call in (call for call in script.unreached if _arguments(call.words) is not None):
            self.left_out[f"line {call.line}: sqoop"] = "With the values given, the script does not reach it."
        self.left_out |= {f"line {line}": doubt for line, doubt in script.doubts.items()}

    def _add(self, call: Call) -> None:
        if (words := _arguments(call.words)) is None:
            self.left_out[f"line {call.line}: {_shown(call.words[0])}"] = "It is no Sqoop command. Give it a Step."
            return
        words = options_files.expand(words, self._read_file, self.values.spend)
        if not words or words[0].startswith("-"):
            words = ["export" if {"--export-dir", "--update-key"} & set(words) else "import", *words]
        if (tool := words[0].lower()) == "job":
            self._job(call, words[1:])
        elif tool in TOOLS:
            self.found.append(Command(call, tool, parse(words[1:])))
        else:
            self.left_out[f"line {call.line}: sqoop {_shown(tool)}"] = "HiveHub has no Step for this tool."

    def _job(self, call: Call, words: list[str]) -> None:
        end = next((at for at, word in enumerate(words) if word in _ENDS_A_JOBS_OPTIONS), len(words))
        own, rest = parse(words[:end]), [word[2:] for word in words[end : end + 1] if word[2:]] + words[end + 1 :]
        if name := own.take("create"):
            if not rest or rest[0] not in TOOLS or rest[0] == "job":
                raise Problem("After “job --create NAME --” it needs import, import-all-tables or export.")
            options = parse(rest[1:])
            if (earlier := self._jobs.get(name)) and all(command.job != name for command in self.found):
                self.left_out[f"line {earlier.call.line}: sqoop job"] = "A later job takes its name before it runs."
            self._jobs[name] = Command(call, rest[0], replace(options, values=own.values | options.values), name)
        elif job := self._jobs.get(name := own.take("exec")):
            values = own.values | job.options.values | parse(rest).values
            self.found.append(replace(job, call=call, options=replace(job.options, values=values)))
        else:
            why = "Its definition is in Sqoop's metastore. Give the `job --create` command, with today's last value."
            self.left_out[f"line {call.line}: sqoop job"] = why if name else "It only manages Sqoop's own jobs."

    def _add_idle_jobs(self) -> None:
        """A job that the script creates and does not execute still says what is to be run."""
        executed = {command.job for command in self.found}
        idle = [job for name, job in self._jobs.items() if name not in executed]
        self.found = list(merge(self.found, idle, key=lambda command: command.call.line))


def files_named(text: str, answers: Mapping[str, str], read_file: ReadFile) -> dict[str, str]:
    """The options and password files of a script, to send along with it."""
    files: dict[str, str] = {}

    def keep(path: str) -> str | None:
        if (content := None if has_hole(path) else read_file(path)) is not None:
            files[path] = content
        return content

    def keep_by_name(path: str) -> str | None:
        return keep(PurePosixPath(path).name if has_hole(path) else path)

    for command in Commands(text, answers, keep_by_name).found:
        if path := command.options.take("password-file"):
            keep_by_name(options_files.local_path(path))
    return files


def _arguments(words: list[str]) -> list[str] | None:
    """The tool and its arguments, if the command is Sqoop's."""
    if not words or words[0] in TOOLS[:2]:
        return words or None
    # Such as $SQOOP, which another script sets.
    if has_hole(words[0]) and words[1:2] and words[1] in TOOLS:
        return words[1:]
    for at, word in enumerate(words[: 8 if PurePosixPath(words[0]).name in _WRAPPERS else 1]):
        # In `sudo -u sqoop sqoop import`, the first is a user.
        if (program := _PROGRAM.fullmatch(word)) and not (at and words[at - 1] == "-u"):
            return [*filter(None, [program[1]]), *words[at + 1 :]]
    return None


def _shown(program: str) -> str:
    """Only a command's name is shown, since its arguments may hold a password."""
    name = PurePosixPath(program).name or program
    return name if re.fullmatch(r"[a-z.][a-z0-9_.-]{0,40}", name) else "a command"
