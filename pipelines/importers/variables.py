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
    with rehearsing(is_preview):
        existing = {variable.name: variable for variable in Variable.objects.all()}
        for key, given in values.items():
            entry, value = _read(key, given)
            if only is not None and entry.name not in only:
                continue
            report.entries.append(entry)
            known = existing.get(entry.name)
            is_secret = texts.sounds_secret(key) or bool(_HOLDS_A_SECRET.search(value))
            entry.described = "Secret" if is_secret or (known and known.is_secret) else f"{len(value):,} characters"
            try:
                if entry.name in seen:
                    raise Problem("An earlier one in the file gets this name too. Rename one.")
                seen.add(entry.name)
                if known and known.value == value:
                    entry.outcome = "unchanged"
                    continue
                if known and not replace:
                    raise Problem("A variable of this name has another value. Rename one, or choose to replace it.")
                shared.set_variable(entry.name, value, is_secret, actor)
                entry.outcome = "updated" if known else "created"
            except Problem as problem:
                entry.problem = problem.message
    report.notes += [f"There is no “{name}” in it." for name in sorted({*(only or ())} - seen)]
    return report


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
