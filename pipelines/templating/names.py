"""Checks, before a Pipeline is saved, that its templates use only names that will exist."""

from collections.abc import Iterator
from typing import Any

from jinja2 import TemplateSyntaxError, meta, nodes

from pipelines.definition import Definition
from pipelines.schema import Fault, Place, Templated, did_you_mean
from pipelines.templating import sandbox

NAMES = [
    *("ds", "ds_nodash", "ts", "data_interval_start", "data_interval_end", "params", "var", "steps", "run"),
    *("ds_add", "max_partition", "closest_ds_partition", "macros", "range"),
]
STEP_FACTS = [
    "value",
    "values",
    "rows",
    "columns",
    "status",
    "error",
    "rows_read",
    "rows_written",
    "rows_verified",
]


def uses_item(expression: str) -> bool:
    return any(node.name == "item" for node in sandbox.parse(expression, is_expression=True).find_all(nodes.Name))


def template_faults(definition: Definition, variables: list[str]) -> Iterator[Fault]:
    for name in definition.steps:
        step = definition.step(name)
        members = {
            "params": list(definition.params),
            "var": variables,
            "steps": sorted(definition.ancestors[name]),
        }
        for field, used in step.steps_used.items():
            for other in set(used) - definition.ancestors[name]:
                yield Fault(("steps", name, field), f"No Step “{other}” runs before this one. Add it to “after”.")
        for place, value, marker in step.marked(Templated):
            known = NAMES + ["item"] * (bool(step.for_each) and place != ("for_each",))
            for inner, source in _texts(value, ("steps", name, *place)):
                for message in _messages(source, marker.is_expression, known, members, definition):
                    yield Fault(inner, message)


def _texts(value: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str) and value:
        yield place, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*place, key))


def _messages(
    source: str, is_expression: bool, known: list[str], members: dict[str, list[str]], definition: Definition
) -> Iterator[str]:
    def line(number: int) -> str:
        return f" (its line {number})" if "\n" in source.strip() else ""

    try:
        sandbox.compiled(source, is_expression)
    except (TemplateSyntaxError, RecursionError, SyntaxError) as error:
        reason = error.message if isinstance(error, TemplateSyntaxError) else "it is nested too deeply"
        yield f"The template is not valid{line(getattr(error, 'lineno', 1))}: {str(reason).removesuffix('.')}."
        return
    tree = sandbox.parse(source, is_expression)
    for name in sorted(meta.find_undeclared_variables(tree) - set(known)):
        remedy = "It exists only with “for_each”." if name == "item" else f"Templates have {', '.join(known)}."
        yield f"“{name}” is not defined. {did_you_mean(name, known, remedy)}"
    guarded = {id(test.node) for test in tree.find_all((nodes.Test, nodes.Filter)) if test.name in _GUARDS}
    for node in tree.find_all((nodes.Getattr, nodes.Getitem)):
        match _path(node):
            case ["steps", step] if step in definition.steps and step not in members["steps"]:
                yield f"Step “{step}” may not have run yet{line(node.lineno)}. Add it to “after”."
            case [group, key] if group in members and key not in members[group] and id(node) not in guarded:
                remedy = did_you_mean(key, members[group], _REMEDIES[group])
                yield f"“{group}.{key}” is not defined{line(node.lineno)}. {remedy}"
            case ["steps", _, fact] if fact not in STEP_FACTS:
                remedy = did_you_mean(fact, STEP_FACTS, f"A Step has {', '.join(STEP_FACTS)}.")
                yield f"A Step has no “{fact}”{line(node.lineno)}. {remedy}"


_GUARDS = ("defined", "undefined", "default", "d")
_REMEDIES = {
    "params": "Declare it under “params”.",
    "var": "Add it under Settings, or with `hivehub variables set`.",
    "steps": "Name a Step that runs before this one.",
}


def _path(node: nodes.Node) -> list[str]:
    """["a", "b"] for a.b and a['b']; empty for anything else."""
    if isinstance(node, nodes.Name):
        return [node.name]
    if isinstance(node, nodes.Getattr) and (start := _path(node.node)):
        return [*start, node.attr]
    if isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const) and (start := _path(node.node)):
        return [*start, str(node.arg.value)]
    return []
