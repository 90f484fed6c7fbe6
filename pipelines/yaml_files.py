"""Pipelines as YAML: read with the line of each key, and written back."""

import io
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

from connections.connectors.errors import Problem
from pipelines.schema import Fault, Place

LARGEST_FILE = 2 << 20
MOST_VALUES = 200_000
DEEPEST = 30
type Scripts = Path | Mapping[str, str] | None
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}


@dataclass
class Document:
    origin: str
    content: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    # By each `sql_file`, what it held.
    scripts: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return name_in(self.content)

    def locate(self, fault: Fault) -> str:
        place = fault.place
        while place not in self.lines:
            place = place[:-1]
        return f"{self.origin}, line {self.lines[place]}: {fault}"


def name_in(content: Any) -> str:
    """The Pipeline's, before anything is checked, and so in a form that any database can look for."""
    name = str(content.get("pipeline", "")).strip() if isinstance(content, dict) else ""
    return name if name.isprintable() else ""


def decoded(source: bytes | str, origin: str) -> str:
    if len(source) > LARGEST_FILE:
        raise Problem(f"{origin} is over {LARGEST_FILE >> 20} MB. Split it into several files.")
    try:
        # YAML tells its encoding as JSON does.
        return source if isinstance(source, str) else source.decode(json.detect_encoding(source))
    except UnicodeDecodeError:
        raise Problem(f"{origin} is not UTF-8 text. Save it as UTF-8.") from None


def read(source: bytes | str, origin: str, scripts: Scripts = None) -> list[Document]:
    """`scripts` are those that `sql_file` may name: a folder, or their texts by name."""
    source = decoded(source, origin)
    try:
        converter = _Converter(origin)
        documents = [converter.document(node) for node in YAML(typ="safe", pure=True).compose_all(source)]
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        remedy = "Indent with spaces, not tabs." if "'\\t'" in error.problem else "Check the indentation and quotes."
        raise Problem(f"{origin}, line {line}: this is not valid YAML ({error.problem}). {remedy}") from None
    except YAMLError:
        raise Problem(f"{origin} holds control characters. Save it as plain UTF-8 text.") from None
    except RecursionError:
        raise Problem(f"{origin} is nested more than {DEEPEST} levels deep. Flatten it.") from None
    if documents := [document for document in documents if document.content is not None]:
        return [_with_scripts(document, scripts) for document in documents]
    raise Problem(f"{origin} holds no Pipeline. It should start with “pipeline: NAME”.")


def within_limits(content: Any) -> Any:
    """For a definition that came as JSON, so that it can be exported and applied again."""
    if len(json.dumps(content, ensure_ascii=False).encode()) > LARGEST_FILE:
        raise Problem(f"The definition is over {LARGEST_FILE >> 20} MB. Split the Pipeline.")
    level = [content]
    for _ in range(DEEPEST + 1):
        lists = (list(one.values()) if isinstance(one, dict) else one for one in level)
        level = [item for one in lists if isinstance(one, list) for item in one]
    if level:
        raise Problem(f"The definition is nested more than {DEEPEST} levels deep. Flatten it.")
    return content


def _with_scripts(document: Document, scripts: Scripts) -> Document:
    """A script is stored with the Pipeline, so that a Run does not depend on a file that may change."""
    steps = document.content.get("steps") if isinstance(document.content, dict) else None
    if not isinstance(steps, dict):
        return document
    for name, step in steps.items():
        if isinstance(step, dict) and "sql_file" in step:
            place = ("steps", name, "sql_file")
            try:
                script = document.scripts[str(step["sql_file"])] = _script(step, scripts)
            except Problem as problem:
                raise Problem(document.locate(Fault(place, problem.message))) from None
            steps[name] = dict(("sql", script) if key == "sql_file" else (key, step[key]) for key in step)
            document.lines["steps", name, "sql"] = document.lines[place]
    return document


def _script(step: dict[str, Any], scripts: Scripts) -> str:
    if "sql" in step:
        raise Problem("Give either “sql” or “sql_file”.")
    name = str(step["sql_file"])
    if isinstance(scripts, Path):
        return _read_script(scripts / name, scripts)
    if scripts is None:
        raise Problem("This works only with `hivehub apply`. Paste the script under “sql”.")
    if name not in scripts:
        raise Problem(f"“{name}” was not sent with the file. Add it to “scripts”.")
    return scripts[name]


def _read_script(path: Path, folder: Path) -> str:
    try:
        if not path.resolve().is_relative_to(folder.resolve()):
            raise Problem("The script must be beside the YAML file, or in a folder below it. Move it there.")
        if path.stat().st_size > LARGEST_FILE:
            raise Problem(f"{path} is over {LARGEST_FILE >> 20} MB. Split it.")
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise Problem(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Problem(f"{path} cannot be read: {error.strerror}. Check its name.") from None


class _Converter:
    def __init__(self, origin: str) -> None:
        self._origin, self._values = origin, 0

    def document(self, node: Node) -> Document:
        self._document = Document(self._origin, lines={(): node.start_mark.line + 1})
        self._document.content = self._convert(node, (), 0)
        return self._document

    def _convert(self, node: Node, place: Place, depth: int) -> Any:
        self._values += 1
        # Counted as aliases are expanded, since a small file can stand for a huge one.
        if self._values > MOST_VALUES or depth > DEEPEST:
            raise self._refuse(node, f"more than {MOST_VALUES:,} values or {DEEPEST} levels. Split or flatten it.")
        if isinstance(node, ScalarNode):
            return node.value if node.style else plain_value(node.value)
        if isinstance(node, MappingNode):
            return self._mapping(node, place, depth + 1)
        for index, item in enumerate(node.value):
            self._document.lines[*place, index] = item.start_mark.line + 1
        return [self._convert(item, (*place, index), depth + 1) for index, item in enumerate(node.value)]

    def _mapping(self, node: Node, place: Place, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self._refuse(key, "a value that starts with {{ must be in quotes.")
            if key.value in own:
                raise self._refuse(key, f"“{key.value}” is given twice. Remove or rename one.")
            if key.value == "<<":
                for other in [value] if isinstance(value, MappingNode | ScalarNode) else value.value:
                    if not isinstance(other, MappingNode):
                        raise self._refuse(key, "<< takes an alias of keys with values.")
                    merged = self._convert(other, place, depth) | merged
            else:
                self._document.lines[*place, key.value] = key.start_mark.line + 1
                own[key.value] = self._convert(value, (*place, key.value), depth)
        return merged | own

    def _refuse(self, node: Node, why: str) -> Problem:
        return Problem(f"{self._origin}, line {node.start_mark.line + 1}: {why}")


def plain_value(text: str) -> Any:
    """A number only where it prints back the same, so that 007, 1.10 and dates keep every character."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,40})(\.[0-9]+)?", text) and str(number := json.loads(text)) == text:
        return number
    return text


def write(contents: Iterable[dict[str, Any]]) -> str:
    yaml, output = YAML(), io.StringIO()
    yaml.width = 10_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump_all([_styled(yaml, content) for content in contents], output)
    return output.getvalue()


def _styled(yaml: YAML, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _styled(yaml, item) for key, item in value.items()}
    if isinstance(value, list):
        sequence = yaml.seq([_styled(yaml, item) for item in value])
        if all(isinstance(item, str | int) and re.fullmatch(r"[\w.@-]{1,40}", str(item)) for item in value):
            sequence.fa.set_flow_style()
        return sequence
    if not isinstance(value, str) or value.isprintable():
        return value
    is_script = "\n" in value and re.sub("[\n\t]", "", value).isprintable() and value[0] not in " \t\n"
    return LiteralScalarString(value) if is_script else DoubleQuotedScalarString(value)
