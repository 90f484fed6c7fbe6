"""Lays Steps out from left to right, each after those it waits for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

WIDTH, HEIGHT, GAP_X, GAP_Y, MARGIN = 168, 48, 48, 18, 12


@dataclass
class Node:
    name: str
    caption: str
    icon: str
    url: str
    status: str = ""
    is_selected: bool = False
    x: int = 0
    y: int = 0


@dataclass
class Graph:
    nodes: list[Node]
    edges: list[str]
    width: int
    height: int


def lay_out(nodes: list[Node], upstream: Mapping[str, Sequence[str]]) -> Graph:
    by_name = {node.name: node for node in nodes}
    links = {name: [other for other in upstream[name] if other in by_name] for name in by_name}
    columns = _columns(links)
    stacks: dict[int, list[Node]] = defaultdict(list)
    for node in nodes:
        stacks[columns[node.name]].append(node)
    for column, stack in sorted(stacks.items()):
        wanted = {n.name: min((by_name[other].y for other in links[n.name]), default=MARGIN) for n in stack}
        y = MARGIN
        for node in sorted(stack, key=lambda node: wanted[node.name]):
            node.x, node.y = MARGIN + column * (WIDTH + GAP_X), max(y, wanted[node.name])
            y = node.y + HEIGHT + GAP_Y
    edges = [_edge(by_name[other], by_name[name]) for name, earlier in links.items() for other in earlier]
    width = max((node.x for node in nodes), default=0) + WIDTH + MARGIN
    return Graph(nodes, edges, width, max((node.y for node in nodes), default=0) + HEIGHT + 3 * MARGIN)


def _columns(links: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """A Draft may hold cycles, which are cut here only for the layout."""
    acyclic = {name: set(earlier) for name, earlier in links.items()}
    while True:
        try:
            order = list(TopologicalSorter(acyclic).static_order())
            break
        except CycleError as error:
            acyclic[error.args[1][-1]].discard(error.args[1][-2])
    columns: dict[str, int] = {}
    for name in order:
        columns[name] = max((columns[other] + 1 for other in acyclic[name]), default=0)
    return columns


def _edge(start: Node, end: Node) -> str:
    x1, y1, x2, y2 = start.x + WIDTH, start.y + HEIGHT // 2, end.x - 2, end.y + HEIGHT // 2
    bend = GAP_X // 2
    if 0 < x2 - x1 <= GAP_X:
        return f"M{x1},{y1} C{x1 + bend},{y1} {x2 - bend},{y2} {x2},{y2}"
    # A longer link runs in the gap below its row, so that it passes behind no Step.
    lane, left, right = y1 + (HEIGHT + GAP_Y) // 2, x1 + 2 * bend, x2 - 2 * bend
    return (
        f"M{x1},{y1} C{x1 + bend},{y1} {x1 + bend},{lane} {left},{lane} L{right},{lane} "
        f"C{x2 - bend},{lane} {x2 - bend},{y2} {x2},{y2}"
    )
