"""What changed from one definition to another, as a unified diff of their YAML."""

import difflib
import json
from typing import Any

from pipelines import yaml_files
from pipelines.definition import in_usual_order
from pipelines.models import PipelineVersion


def between(old: PipelineVersion | None, new: PipelineVersion | None) -> str:
    """None stands for no Pipeline."""
    return "" if old == new else _unified(_lines_of(old), _lines_of(new))


def of_contents(old: dict[str, Any], new: dict[str, Any]) -> str:
    return _unified(_lines(old), _lines(new))


def _lines_of(version: PipelineVersion | None) -> list[str]:
    if not version:
        return []
    variables = [f"# var.{name} is {json.dumps(value)}" for name, value in json.loads(version.variables).items()]
    return variables + _lines(json.loads(version.content))


def _lines(content: dict[str, Any]) -> list[str]:
    return yaml_files.write([in_usual_order(content)]).splitlines()


def _unified(old: list[str], new: list[str]) -> str:
    _, _, *lines = [*difflib.unified_diff(old, new, lineterm="")] or ["", ""]
    return "".join(f"{line}\n" for line in lines)
