"""Importing Airflow's variables."""

import json
import re
from collections.abc import Collection
from typing import Any

from connections.connectors.errors import Problem
from pipelines import shared
from pipelines.importers import exports, texts
from pipelines.importers.previews import rehearsing
from pipelines.importers.report import Entry, Report
from pipelines.models import Variable

PREFIX = "AIRFLOW_VAR_"
_HOLDS_A_SECRET = re.compile(
    rf'(?i)({texts.SENSITIVE})\w{{0,100}}"?\s*[:=]|://[^/\s:@]*+:[^/\s@]{{1,200}}@|PRIVATE KEY-----'
)


def import_variables(
    source: bytes | str,
    actor: str,
    *,
    is_preview: bool = False,
    replace: bool = False,
    only: Collection[str] | None = None,
) -> Report:
    values, ignored = exports.read(texts.decode(source), PREFIX, "variables")
    report, seen = Report(ignored=ignored), set[str]()
    existing = {variable.name: variable for variable in Variable.objects.all()}
    for entry, value in (_read(key, given) for key, given in values.items()):
        if only is None or entry.name in only:
            report.entries.append(entry)
            if entry.name in seen:
                entry.problem = "An earlier one in the file gets this name too. Rename one."
                continue
            seen.add(entry.name)
            with rehearsing(is_preview):
                _save(entry, value, existing.get(entry.name), actor, replace)
    report.note_absent(only, seen)
    return report


def _save(entry: Entry, value: str, known: Variable | None, actor: str, replace: bool) -> None:
    is_secret = texts.sounds_secret(entry.name) or bool(_HOLDS_A_SECRET.search(value[: shared.LONGEST_VALUE]))
    entry.described = "Secret" if is_secret or (known and known.is_secret) else f"{len(value):,} characters"
    try:
        if known and known.value == value:
            entry.outcome = "unchanged"
        elif known and not replace:
            entry.problem = "A variable of this name has another value. Rename one, or choose to replace it."
        else:
            shared.set_variable(entry.name, value, is_secret, actor)
            entry.outcome = "updated" if known else "created"
    except Problem as problem:
        entry.problem = problem.message


def _read(key: str, given: Any) -> tuple[Entry, str]:
    name = re.sub(r"[^A-Za-z0-9_]", "_", key.strip())
    entry = Entry((name if name[:1].isalpha() else f"v_{name}")[:100], "Variable")
    if entry.name != key.strip():
        entry.notes.append(f"It was “{key[:250]}”, which cannot be a name here.")
    if isinstance(given, dict) and "value" in given and given.keys() <= {"key", "value", "description", "is_encrypted"}:
        if given.get("description"):
            entry.left_out["description"] = "A variable has only its value."
        given = given["value"]
    if isinstance(given, dict | list):
        entry.notes.append("It is kept as JSON text.")
    return entry, given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
