"""Spans of time as bars, in percent of a window: the Gantt and the Overview's timeline."""

from dataclasses import dataclass
from datetime import datetime

THINNEST = 0.4


@dataclass(frozen=True)
class Bar:
    x: str
    width: str
    status: str
    title: str
    url: str = ""


@dataclass(frozen=True)
class Window:
    start: datetime
    end: datetime

    def percent(self, moment: datetime) -> float:
        whole = max((self.end - self.start).total_seconds(), 0.001)
        return min(max((moment - self.start).total_seconds() / whole * 100, 0), 100)

    def bar(self, start: datetime, end: datetime | None, status: str, title: str, url: str = "") -> Bar:
        width = max(self.percent(end or self.end) - self.percent(start), THINNEST)
        return Bar(f"{min(self.percent(start), 100 - width):.2f}%", f"{width:.2f}%", status, title, url)
