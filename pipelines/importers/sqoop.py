"""Importing Sqoop commands: a command, a shell script or an options file becomes one Pipeline."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction

from connections.connectors.errors import Problem
from connections.connectors.hive.server import HiveServer2
from connections.importers.found import Found
from connections.models import Connection
from pipelines import library, yaml_files
from pipelines.definition import MOST_STEPS, Definition
from pipelines.importers import dates, holes, sqoop_logins, sqoop_options, texts
from pipelines.importers.connections import Saver
from pipelines.importers.report import Entry, Question, Report, rehearsing
from pipelines.importers.shell import Call, Script
from pipelines.importers.sqoop_options import Options, ReadFile, sqoop_arguments
from pipelines.importers.sqoop_steps import Translation
from pipelines.models import Pipeline

USUAL_HIVE = "hiveserver2_default"
_TEMPLATED = (
    "table",
    "tables",
    "exclude",
    "query",
    "where",
    "partition",
    "location",
    "yarn_queue",
    "start_after",
    "sql",
)


@dataclass
class _Command:
    call: Call
    tool: str
    options: Options
    job: str = ""


@dataclass
class _Copy:
    """A command, once it is understood."""

    call: Call
    name: str
    step: dict[str, Any]
    is_export: bool
    database: Found
    hive: Found | None


def import_sqoop(
    source: bytes | str,
    actor: str,
    *,
    is_preview: bool = False,
    hive: str = "",
    name: str = "",
    saves_pipeline: bool = False,
    replace: bool = False,
    answers: Mapping[str, str] | None = None,
    read_file: ReadFile | None = None,
) -> Report:
    """Saves all or nothing. `answers` gives the script's variables by name, and settings as CONNECTION.SETTING."""
    answers = answers or {}
    reading = _Reading(texts.decode(source), answers, read_file or sqoop_options.among({}), bool(hive))
    entry, report = reading.entry, Report(ignored=reading.ignored)
    with rehearsing(is_preview):
        saver = Saver(actor, answers)
        saver.name(reading.logins)
        report.entries = [*map(saver.save, reading.logins), entry]
        try:
            if any(one.problem for one in report.entries):
                raise Problem("It needs those Connections, so nothing is saved.")
            content = reading.pipeline(name.strip(), hive.strip() or USUAL_HIVE)
            count = len(content["steps"])
            entry.name, entry.described = content["pipeline"], f"{count:,} Step{'s' * (count > 1)}"
            report.pipeline_yaml = yaml_files.write([content])
            _save(content, actor, entry, saves_pipeline, replace)
        except Problem as problem:
            entry.problem = problem.message
            transaction.set_rollback(True)
            for undone in (one for one in report.entries if one.outcome == "created" and not is_preview):
                undone.outcome = "skipped"
    entry.questions = reading.questions()
    report.note_unused(answers, saver.answered | reading.script.values.unknown.keys())
    return report


def _save(content: dict[str, Any], actor: str, entry: Entry, saves_pipeline: bool, replace: bool) -> None:
    if not saves_pipeline:
        # So that scripts can be converted before Hive is set up.
        if Connection.objects.that_are(HiveServer2).exists():
            library.check(content)
        else:
            Definition.parse(content)
            entry.notes.append("There is no HiveServer2 Connection yet. Add it before you apply the Pipeline.")
        entry.outcome = "printed"
        return
    known = Pipeline.objects.filter(name__iexact=entry.name).first()
    if known and not replace and known.definition.content != content:
        raise Problem("Another Pipeline has this name. Give this one its own, or choose to replace it.")
    entry.outcome = library.save(content, actor)[1]  # type: ignore[assignment]


@contextmanager
def _at(call: Call) -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise Problem(f"The Sqoop command on line {call.line} cannot be read. {problem.message}") from None


class _Reading:
    def __init__(self, text: str, answers: Mapping[str, str], read_file: ReadFile, has_hive: bool) -> None:
        self._answers, self._read_file, self._has_hive = answers, read_file, has_hive
        self.entry, self.ignored, self.logins = Entry("sqoop", "Pipeline"), list[str](), list[Found]()
        self._asked: set[str] = set()
        is_options = sqoop_options.is_options_file(text)
        self.script = Script("" if is_options else text, answers, lambda words: sqoop_arguments(words) is not None)
        calls = [Call(1, ["sqoop", *sqoop_options.read_options_file(text)], [])] if is_options else self.script.calls
        commands = self._commands(calls)
        if not commands:
            raise Problem(
                "There is no sqoop import, import-all-tables, export or job --create in that."
                + "".join(f"\n{what}: {why}" for what, why in list(self.entry.left_out.items())[:5])
            )
        if len(commands) > MOST_STEPS:
            raise Problem(f"That makes over {MOST_STEPS:,} Steps, the most that a Pipeline has. Split the script.")
        self._copies = [self._understand(command, len(commands) > 1) for command in commands]

    def _commands(self, calls: list[Call]) -> list[_Command]:
        left_out, commands, jobs = self.entry.left_out, list[_Command](), dict[str, _Command]()
        for call in calls:
            if (words := sqoop_arguments(call.words)) is None:
                left_out[f"line {call.line}: {_program(call)}"] = "It is no Sqoop command, and was left out."
                continue
            with _at(call):
                words = sqoop_options.with_options_files(words, self._read_file, self.script.values.spend)
                if command := self._command(call, words, jobs):
                    commands.append(command)
        for call in self.script.unreached:
            if sqoop_arguments(call.words) is not None:
                left_out[f"line {call.line}: sqoop"] = "With the values given, the script does not reach it."
        left_out |= {f"line {line}": doubt for line, doubt in self.script.doubts.items()}
        # A job that is only created still says what is to be run.
        executed = {command.job for command in commands}
        for job in (job for name, job in jobs.items() if name not in executed):
            commands.insert(
                next((at for at, one in enumerate(commands) if one.call.line > job.call.line), len(commands)), job
            )
        return commands

    def _command(self, call: Call, words: list[str], jobs: dict[str, _Command]) -> _Command | None:
        if not words or words[0].startswith("-"):
            words = ["export" if {"--export-dir", "--update-key"} & set(words) else "import", *words]
        tool = words[0].lower()
        if tool not in sqoop_options.TOOLS:
            self.entry.left_out[f"line {call.line}: sqoop {_shown(tool)}"] = "HiveHub has no Step for this tool."
            return None
        if tool != "job":
            return _Command(call, tool, sqoop_options.parse(words[1:]))
        # `--import`, for `-- import`, is a common slip.
        at = next(
            (
                at
                for at, word in enumerate(words)
                if word.removeprefix("--") in ("", *sqoop_options.TOOLS[:3]) and word[:2] == "--"
            ),
            len(words),
        )
        own, rest = (
            sqoop_options.parse(words[1:at]),
            [*filter(None, [word[2:] for word in words[at : at + 1]]), *words[at + 1 :]],
        )
        if name := own.take("create"):
            if rest[:1] == ["job"] or not (job := rest and self._command(call, rest, {})):
                raise Problem("After “job --create NAME --” it needs import, import-all-tables or export.")
            job.options.values = own.values | job.options.values
            jobs[name] = replace(job, job=name)
        elif (name := own.take("exec")) in jobs:
            values = own.values | jobs[name].options.values | sqoop_options.parse(rest).values
            return replace(jobs[name], call=call, options=replace(jobs[name].options, values=values))
        else:
            why = "Its definition is in Sqoop's metastore. Give the `job --create` command, with today's last value."
            self.entry.left_out[f"line {call.line}: sqoop job"] = why if name else "It only manages Sqoop's own jobs."
        return None

    def _understand(self, command: _Command, is_one_of_many: bool) -> _Copy:
        options, call = command.options, command.call
        secret = ("password", "hs2-password", "meta-password")
        self._asked |= {
            text for name, value in options.values.items() if name not in secret for text in holes.expressions(value)
        }
        with _at(call):
            database = self._login(sqoop_logins.database_of(options, self._read_file))
            hive = self._login(sqoop_logins.hive_of(options)) if "hs2-url" in options and not self._has_hive else None
            translation = Translation(options, self._ask)
            translation.translate(command.tool, _usual_schema(database))
            step = translation.step
        if command.job and step.get("watermark"):
            translation.notes.append(
                "A saved job's last value moves on in Sqoop's metastore. If it has run, put today's value, from "
                "`sqoop job --show`, into `start_after`."
            )
        for what, why in translation.left_out.items():
            self.entry.left_out[f"line {call.line}: {what}" if is_one_of_many else what] = why
        self.entry.notes += [note for note in translation.notes if note not in self.entry.notes]
        return _Copy(call, _shown(command.job or translation.name), step, command.tool == "export", database, hive)

    def _ask(self, name: str, origin: str) -> str:
        answer = self.script.values.ask(name, origin)
        self._asked.update(holes.expressions(answer))
        return answer

    def _login(self, found: Found) -> Found:
        """Commands that sign in alike share a Connection."""
        for known in self.logins:
            if (known.connector, known.settings, known.refusal) == (found.connector, found.settings, found.refusal):
                known.left_out |= found.left_out
                return known
        self.logins.append(found)
        return found

    def questions(self) -> list[Question]:
        values = self.script.values
        used = " ".join([*self._asked, *(text for copy in self._copies for text in copy.call.conditions)])
        wanted = {*re.findall(r"params\.(\w+)", used), *values.optional, *self._answers}
        return [Question(name, origin) for name, origin in values.unknown.items() if name in wanted]

    def pipeline(self, name: str, hive: str) -> dict[str, Any]:
        steps: dict[str, dict[str, Any]] = {}
        after: list[str] = []
        # A Step that follows only skipped ones is skipped too.
        if self._copies[0].call.conditions and len(self._copies) > 1:
            steps["start"], after = {"kind": "value", "expression": "true"}, ["start"]
        for copy in self._copies:
            label = _free(copy.name, steps)
            flow = {"after": after, "when": " and ".join(copy.call.conditions)}
            steps[label] = {"kind": copy.step["kind"]} | _pruned(flow) | _connected(copy, hive)
            after = [*after, label] if copy.call.conditions else [label]
        if len(self._copies) > 1:
            self.entry.notes.append("Each Step waits for the one before it, and does not run if that one fails.")
        written = json.dumps(steps)
        params = {
            key: self._parameter(key)
            for key in dict.fromkeys(re.findall(r"\bparams\.(\w+)", written))
            if key in self.script.values.unknown
        }
        if params:
            self.entry.notes.append(f"The script does not say what these are, so each Run asks: {', '.join(params)}.")
        if dates.TODAY in written:
            self.entry.notes.append("`date` became `run.day`, which is in UTC until the Pipeline has a `timezone`.")
        first = self._copies[0]
        usual = first.name if len(self._copies) == 1 else _shown(first.database.settings.get("database", ""))
        return _pruned({"pipeline": name or usual, "params": params}) | {"steps": steps}

    def _parameter(self, name: str) -> dict[str, str]:
        kind = "boolean" if name.startswith("if_line_") else "text"
        return {"type": kind, "description": self.script.values.unknown[name]}


def _connected(copy: _Copy, hive: str) -> dict[str, Any]:
    with _at(copy.call):
        step = _templated(copy.step)
    names = [copy.database.name, copy.hive.name if copy.hive else hive]
    if step["kind"] == "sql":
        return {"connection": names[0]} | step
    ends = zip(("source", "target"), reversed(names) if copy.is_export else names, strict=True)
    return step | {end: {"connection": name} | step[end] for end, name in ends}


def _usual_schema(database: Found) -> str:
    if not database.connector:
        return "unknown"
    if field := database.connector.model_fields.get("default_schema"):
        return database.settings.get("default_schema") or field.default
    return database.settings.get("database", "")


def _templated(value: Any, key: str = "", takes_templates: bool = False) -> Any:
    takes_templates = takes_templates or key in _TEMPLATED
    if isinstance(value, dict):
        return _pruned({_templated(name, key): _templated(item, name, takes_templates) for name, item in value.items()})
    if isinstance(value, list):
        return [_templated(item, key, takes_templates) for item in value]
    if isinstance(value, str) and holes.has_hole(value) and not takes_templates:
        raise Problem(f"Its “{key}” comes from a variable that the script does not set. Give that a value.")
    return holes.template(value) if isinstance(value, str) and takes_templates else value


def _pruned(content: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if value}


def _free(name: str, taken: Mapping[str, Any]) -> str:
    return next(label for label in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3))) if label not in taken)


def _shown(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", re.sub(r"\0\w*\0", "", text)).strip("_-")[:80] or "sqoop"


def _program(call: Call) -> str:
    """Only a command's name is shown, since its arguments may hold a password."""
    name = PurePosixPath(call.words[0]).name or call.words[0]
    return name if re.fullmatch(r"[a-z.][a-z0-9_.-]{0,40}", name) else "a command"
