"""A figure over Runs, as a line in percent of its box."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any


@dataclass(frozen=True)
class Point:
    x: str
    y: str
    run_id: int
    value: Any


@dataclass(frozen=True)
class Line:
    title: str
    points: list[Point]
    low: Any
    high: Any

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        return list(pairwise(self.points))


def line(title: str, values: Sequence[tuple[int, Any]]) -> Line:
    """`values` pairs a Run's id with its figure. The axis includes zero, so that no change looks larger than it is."""
    low, high = min(0, *(value for _, value in values)), max(0, *(value for _, value in values))
    points = [
        Point(
            f"{3 + 94 * index / (len(values) - 1) if len(values) > 1 else 50:.2f}%",
            f"{92 - 84 * (float(value) - float(low)) / (float(high) - float(low) or 1):.2f}%",
            run_id,
            value,
        )
        for index, (run_id, value) in enumerate(values)
    ]
    return Line(title, points, low, high)
