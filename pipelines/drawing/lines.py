"""A figure over time, as a line in percent of its box."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple


class Reading(NamedTuple):
    position: float
    value: Any
    label: str
    url: str
    is_flagged: bool = False


@dataclass(frozen=True)
class Point:
    x: str
    y: str
    reading: Reading


@dataclass(frozen=True)
class Line:
    title: str
    points: list[Point]
    low: Any
    high: Any

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        return list(pairwise(self.points))


def line(title: str, readings: Sequence[Reading]) -> Line:
    """The axis includes zero, so that no change looks larger than it is."""
    values = [reading.value for reading in readings]
    low, high = min(0, *values), max(0, *values)
    start, length = readings[0].position, readings[-1].position - readings[0].position
    points = [
        Point(
            f"{3 + 94 * (reading.position - start) / length if length else 50:.2f}%",
            f"{92 - 84 * (float(reading.value) - float(low)) / (float(high) - float(low) or 1):.2f}%",
            reading,
        )
        for reading in readings
    ]
    return Line(title, points, low, high)
