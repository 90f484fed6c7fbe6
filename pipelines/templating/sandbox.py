"""Jinja's sandbox, with caps on what a template may spend."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, nodes, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError
from jinja2.visitor import NodeTransformer

from pipelines.results import Row

LARGEST_VALUE = 4_000_000
MOST_LOOPS = 200_000
WIDEST_PADDING = 10_000
LARGEST_NUMBER_BITS = 4096
FILTERS = [
    "abs",
    "capitalize",
    "count",
    "d",
    "default",
    "dictsort",
    "e",
    "escape",
    "first",
    "float",
    "format",
    "int",
    "items",
    "join",
    "last",
    "length",
    "list",
    "lower",
    "map",
    "max",
    "min",
    "reject",
    "rejectattr",
    "replace",
    "reverse",
    "round",
    "safe",
    "select",
    "selectattr",
    "sort",
    "string",
    "sum",
    "title",
    "trim",
    "truncate",
    "unique",
    "upper",
    "urlencode",
]
# With these, text that was already filled in could be fed back as a value, or a template could recurse.
_REFUSED = (nodes.Macro, nodes.CallBlock, nodes.FilterBlock, nodes.AssignBlock, nodes.Block, nodes.Extends)
_PADDING = {"ljust", "rjust", "center", "zfill", "expandtabs", "to_bytes", "do_round"}
_MULTIPLYING = {"join", "replace", "translate", "do_replace", "do_join", "sync_do_join"}


class Rendering:
    """The state of one rendering: its budget, and what is done with each {{ value }}."""

    def __init__(self, on_value: Callable[[Any], Any]) -> None:
        self.on_value, self.loops = on_value, 0


current: ContextVar[Rendering] = ContextVar("rendering")


def _too_large() -> SecurityError:
    return SecurityError(f"it builds a value of over {LARGEST_VALUE:,} characters or elements, or a huge number")


def _size(value: Any) -> int:
    """Counts a list's elements as often as they occur, since that is what printing it costs."""
    size, waiting = 0, [value]
    while waiting and size <= LARGEST_VALUE:
        value = waiting.pop()
        size += len(value) if isinstance(value, str | bytes | list | tuple | dict) else 0
        if isinstance(value, list | tuple | dict) and size <= LARGEST_VALUE:
            waiting += value.values() if isinstance(value, dict) else value
    return size


def _bounded(value: Any) -> Any:
    if _size(value) > LARGEST_VALUE or (isinstance(value, int) and value.bit_length() > LARGEST_NUMBER_BITS):
        raise _too_large()
    return value


def _counted(values: Iterable[Any]) -> Iterator[Any]:
    rendering = current.get()
    for value in values:
        rendering.loops += 1
        if rendering.loops > MOST_LOOPS:
            raise SecurityError(f"it loops more than {MOST_LOOPS:,} times")
        yield value


def _check_widths(pattern: Any) -> None:
    if isinstance(pattern, str) and re.search(r"%[-+ #0]*(\*|\d{5}|\d*\.(\*|\d{5}))", pattern):
        raise _too_large()


def _check_arguments(name: str, arguments: list[Any]) -> None:
    if name in _PADDING and any(isinstance(a, int) and abs(a) > WIDEST_PADDING for a in arguments[1:]):
        raise _too_large()
    if name in _MULTIPLYING:
        *_, second, first = sorted([1, 1, *(_size(a) for a in arguments if isinstance(a, Sized))])
        if first * second > 25 * LARGEST_VALUE:
            raise _too_large()
    if name == "do_format":
        _check_widths(arguments[0])


def _guarded(filter: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(filter)
    def guarded(*arguments: Any, **options: Any) -> Any:
        arguments = tuple(list(a) if isinstance(a, Iterator | range) else a for a in arguments)
        _check_arguments(filter.__name__, [*arguments, *options.values()])
        result = filter(*arguments, **options)
        return _bounded(result) if isinstance(result, str) else result

    return guarded


@pass_context  # also keeps Jinja from filling in constants while it compiles
def _finalize(context: Context, value: Any) -> Any:
    if isinstance(value, StrictUndefined):
        value._fail_with_undefined_error()
    return current.get().on_value(_bounded(value))


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**", "%"])

    def __init__(self, autoescape: bool) -> None:
        super().__init__(
            undefined=StrictUndefined,
            finalize=_finalize,
            autoescape=autoescape,
            keep_trailing_newline=True,
            optimized=False,
        )
        self.filters = {name: _guarded(self.filters[name]) for name in FILTERS}
        self.filters |= {"_bounded": _bounded, "_counted": _counted}
        self.globals = {"range": self.globals["range"]}

    def getattr(self, obj: Any, attribute: str) -> Any:
        # Data wins over methods, so that a column or parameter may be called count, items or values.
        if isinstance(obj, Row) or (isinstance(obj, dict) and attribute in obj):
            return self.getitem(obj, attribute)
        return super().getattr(obj, attribute)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return not isinstance(obj, Row) and super().is_safe_attribute(obj, attr, value)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        if not (safe_format := super().wrap_str_format(value)):
            return None
        if re.search(r":[^{}]*(\d{5}|\{)", value.__self__):
            raise _too_large()
        return safe_format

    def call(self, context: Context, function: Any, /, *arguments: Any, **options: Any) -> Any:
        owner = getattr(function, "__self__", None)
        _check_arguments(getattr(function, "__name__", ""), [owner, *arguments, *options.values()])
        return _bounded(super().call(context, function, *arguments, **options))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and isinstance(right, int) and abs(right) > LARGEST_NUMBER_BITS:
            raise _too_large()
        for sequence, times in ((left, right), (right, left)):
            if operator == "*" and isinstance(times, int) and _size(sequence) * times > LARGEST_VALUE:
                raise _too_large()
        if operator == "%":
            _check_widths(left)
        return _bounded(super().call_binop(context, operator, left, right))


class _Capping(NodeTransformer):
    def visit_For(self, node: nodes.For) -> nodes.For:
        self.generic_visit(node)
        node.iter = _through("_counted", node.iter)
        return node

    def visit_Assign(self, node: nodes.Assign) -> nodes.Assign:
        node.node = _through("_bounded", node.node)
        return node

    def visit_With(self, node: nodes.With) -> nodes.With:
        self.generic_visit(node)
        node.values = [_through("_bounded", value) for value in node.values]
        return node


def _through(filter: str, value: nodes.Node) -> nodes.Filter:
    return nodes.Filter(value, filter, [], [], None, None, lineno=value.lineno)


_PLAIN, _HTML = _Sandbox(autoescape=False), _Sandbox(autoescape=True)


def parse(source: str, is_expression: bool = False) -> nodes.Template:
    if is_expression:
        source = "{{ " + re.sub(r"(?s)\A\{\{(.*)\}\}\Z", r"\1", source.strip()) + " }}"
    try:
        tree = _PLAIN.parse(source)
    except RecursionError:
        raise TemplateSyntaxError("it is nested too deeply", 1) from None
    for node in tree.find_all((*_REFUSED, nodes.Include, nodes.Import, nodes.FromImport, nodes.For)):
        if not isinstance(node, nodes.For) or node.recursive:
            raise TemplateSyntaxError("only {% if %}, {% for %} and {% set x = … %} can be used", node.lineno)
    if is_expression and [len(output.nodes) for output in tree.find_all(nodes.Output)] != [1]:
        raise TemplateSyntaxError("write one expression, without {{ }} inside it", 1)
    return tree


@functools.lru_cache(maxsize=512)
def compiled(source: str, is_expression: bool = False, is_html: bool = False) -> Template:
    return (_HTML if is_html else _PLAIN).from_string(_Capping().visit(parse(source, is_expression)))
