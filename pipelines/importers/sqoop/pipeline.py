"""Joins the Steps of a script's commands into one Pipeline."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from connections.connectors.errors import Problem
from connections.importers.found import Found
from pipelines.importers.shell import dates, holes
from pipelines.importers.sqoop.commands import Command, naming_the_line
from pipelines.importers.sqoop.translation import Translation

_TEMPLATED = {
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
}


@dataclass
class Understood:
    command: Command
    translation: Translation
    database: Found
    # Where the command names a HiveServer2 itself.
    hive: Found | None

    @property
    def name(self) -> str:
        return _as_name(self.command.job or self.translation.name)


def assemble(
    commands: list[Understood], name: str, hive: str, unknown: Mapping[str, str]
) -> tuple[dict[str, Any], list[str]]:
    """Also returns what a person should know of it. `unknown` describes each parameter that may occur."""
    steps, notes, first = _steps(commands, hive), [], commands[0]
    written = json.dumps(steps)
    params = {
        key: {"type": "boolean" if key.startswith("if_line_") else "text", "description": unknown[key]}
        for key in re.findall(r"\bparams\.(\w+)", written)
        if key in unknown
    }
    if len(commands) > 1:
        notes.append("Each Step waits for the one before it, and does not run if that one fails.")
    if params:
        notes.append(f"The script does not say what these are, so each Run asks for them: {', '.join(params)}.")
    if dates.TODAY in written:
        notes.append("“date” became “run.day”, which is in UTC until the Pipeline has a “timezone”.")
    usual = first.name if len(commands) == 1 else _as_name(first.database.settings.get("database", ""))
    return _pruned({"pipeline": name or usual, "params": params, "steps": steps}), notes


def _steps(commands: list[Understood], hive: str) -> dict[str, dict[str, Any]]:
    steps: dict[str, dict[str, Any]] = {}
    after: list[str] = []
    # A Step that follows only skipped ones is skipped too, so each also follows one that always runs.
    if commands[0].command.call.conditions and len(commands) > 1:
        steps["start"], after = {"kind": "value", "expression": "true"}, ["start"]
    for one in commands:
        label, conditions, step = _free(one.name, steps), one.command.call.conditions, _connected(one, hive)
        steps[label] = _pruned({"kind": step["kind"], "after": after, "when": " and ".join(conditions)}) | step
        after = [*after[:1], label] if conditions else [label]
    return steps


def _connected(one: Understood, hive: str) -> dict[str, Any]:
    with naming_the_line(one.command.call):
        step = _templated(one.translation.step)
    names = [one.database.name, one.hive.name if one.hive else hive]
    if step["kind"] == "sql":
        return {"connection": names[0]} | step
    ends = zip(("source", "target"), reversed(names) if one.command.tool == "export" else names, strict=True)
    return step | {end: {"connection": name} | step[end] for end, name in ends}


def _templated(value: Any, key: str = "", takes_templates: bool = False) -> Any:
    takes_templates = takes_templates or key in _TEMPLATED
    if isinstance(value, dict):
        items = ((_templated(name, f"{key} name"), name, item) for name, item in value.items())
        return _pruned({checked: _templated(item, name, takes_templates) for checked, name, item in items})
    if isinstance(value, list):
        return [_templated(item, key, takes_templates) for item in value]
    if isinstance(value, str) and holes.has_hole(value) and not takes_templates:
        raise Problem(f"Its “{key}” comes from a variable that the script does not set. Give that a value.")
    return holes.template(value) if isinstance(value, str) and takes_templates else value


def _pruned(content: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in content.items() if value}


def _free(name: str, taken: Collection[str]) -> str:
    return next(label for label in chain([name], (f"{name}_{n}" for n in count(2))) if label not in taken)


def _as_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", holes.without_holes(text)).strip("_-")[:80] or "sqoop"
