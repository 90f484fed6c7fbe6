"""Importing a Sqoop command, a shell script or an options file: its Connections, and one Pipeline."""

import re
from collections.abc import Mapping
from typing import Any

from django.db import transaction

from connections.connectors.errors import Problem
from connections.connectors.hive.server import HiveServer2
from connections.importers.found import Found
from connections.models import Connection
from pipelines import library, yaml_files
from pipelines.definition import MOST_STEPS, Definition
from pipelines.importers import texts
from pipelines.importers.connections import Saver
from pipelines.importers.previews import rehearsing
from pipelines.importers.report import Entry, Question, Report
from pipelines.importers.shell import holes
from pipelines.importers.sqoop import logins, options_files
from pipelines.importers.sqoop.commands import Command, Commands, naming_the_line
from pipelines.importers.sqoop.inbound import AllTables, Import
from pipelines.importers.sqoop.outbound import Export
from pipelines.importers.sqoop.pipeline import Understood, assemble
from pipelines.importers.sqoop.translation import Eval
from pipelines.models import Pipeline

USUAL_HIVE = "hiveserver2_default"
_TRANSLATIONS = {"import": Import, "import-all-tables": AllTables, "export": Export, "eval": Eval}
_MOVED_ON = (
    "A saved job's last value moves on in Sqoop's metastore. If the job has run, put today's value, from "
    "`sqoop job --show`, into “start_after”."
)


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
    files: Mapping[str, str] | None = None,
) -> Report:
    """Saves all or nothing. `answers` gives the script's variables by name, and settings as CONNECTION.SETTING.

    The options and password files that the script names are looked for in `files`, and nowhere else.
    """
    answers = answers or {}
    reading = _Reading(texts.decode(source), answers, options_files.among(files or {}), bool(hive.strip()))
    entry, unknown = reading.entry, reading.values.unknown
    with rehearsing(is_preview):
        saver = Saver(actor, answers)
        saver.name(reading.logins)
        report = Report([*map(saver.save, reading.logins), entry])
        try:
            if any(one.problem for one in report.entries):
                raise Problem("It needs each of those Connections, so nothing is saved.")
            content, notes = assemble(reading.commands, name.strip(), hive.strip() or USUAL_HIVE, unknown)
            entry.name, entry.notes, count = content["pipeline"], entry.notes + notes, len(content["steps"])
            entry.described, report.pipeline_yaml = f"{count:,} Step{'s' * (count > 1)}", yaml_files.write([content])
            _save(content, actor, entry, replace) if saves_pipeline else _check(content, entry)
        except Problem as problem:
            entry.problem = problem.message
            transaction.set_rollback(True)
            for undone in (one for one in report.entries if one.outcome == "created" and not is_preview):
                undone.outcome = "skipped"
    entry.questions = reading.questions()
    report.note_unused(answers, saver.answered | unknown.keys())
    return report


def _check(content: dict[str, Any], entry: Entry) -> None:
    # Scripts can be converted before Hive is set up.
    if Connection.objects.that_are(HiveServer2).exists():
        library.check(content)
    else:
        Definition.parse(content)
        entry.notes.append("There is no HiveServer2 Connection yet. Add it before you apply the Pipeline.")
    entry.outcome = "printed"


def _save(content: dict[str, Any], actor: str, entry: Entry, replace: bool) -> None:
    known = Pipeline.objects.filter(name__iexact=entry.name).first()
    if known and not replace and known.definition.content != content:
        raise Problem("Another Pipeline has this name. Give this one its own, or choose to replace it.")
    is_same = library.save(content, actor)[1] == "unchanged"
    entry.outcome = "unchanged" if is_same else "updated" if known else "created"


class _Reading:
    def __init__(
        self, text: str, answers: Mapping[str, str], read_file: options_files.ReadFile, has_hive: bool
    ) -> None:
        self._answers, self._read_file, self._has_hive = answers, read_file, has_hive
        script = Commands(text, answers, read_file)
        self.values, self.entry = script.values, Entry("sqoop", "Pipeline", left_out=script.left_out)
        self.logins: list[Found] = []
        # The expressions of the holes in what the commands use.
        self._used: set[str] = set()
        if not script.found:
            reasons = [f"{what}: {why}" for what, why in script.left_out.items()][:5]
            raise Problem("\n".join(["That has no sqoop import, import-all-tables, export or job --create.", *reasons]))
        if len(script.found) >= MOST_STEPS:
            raise Problem(f"That makes too many Steps, since a Pipeline has at most {MOST_STEPS:,}. Split the script.")
        self.commands = [self._understand(command, len(script.found) > 1) for command in script.found]

    def _understand(self, command: Command, is_one_of_many: bool) -> Understood:
        options, entry = command.options, self.entry
        # A password is asked for as one, so that it is not shown while it is typed.
        shown = [value for name, value in options.values.items() if "password" not in name]
        self._used.update(holes.expressions("".join(shown + options.rest)), command.call.conditions)
        with naming_the_line(command.call):
            database = self._shared(logins.database_of(options, self._read_file))
            hive = self._shared(logins.hive_of(options)) if "hs2-url" in options and not self._has_hive else None
            translation = _TRANSLATIONS[command.tool](options, logins.usual_schema(database), self._ask)
        for what, why in translation.left_out.items():
            entry.left_out[f"line {command.call.line}: {what}" if is_one_of_many else what] = why
        notes = translation.notes + [_MOVED_ON] * bool(command.job and translation.step.get("watermark"))
        entry.notes += [note for note in notes if note not in entry.notes]
        return Understood(command, translation, database, hive)

    def _ask(self, name: str, origin: str) -> str:
        answer = self.values.ask(name, origin)
        self._used.update(holes.expressions(answer))
        return answer

    def _shared(self, found: Found) -> Found:
        """Commands that sign in alike share a Connection."""
        for known in self.logins:
            if (known.connector, known.settings, known.refusal) == (found.connector, found.settings, found.refusal):
                known.left_out |= found.left_out
                return known
        self.logins.append(found)
        return found

    def questions(self) -> list[Question]:
        wanted = {*re.findall(r"params\.(\w+)", " ".join(self._used)), *self.values.optional, *self._answers}
        return [
            Question(name, origin, texts.sounds_secret(name))
            for name, origin in self.values.unknown.items()
            if name in wanted
        ]
