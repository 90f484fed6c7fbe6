"""When a Pipeline is due. Times go in and come out as instants in UTC."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from pipelines import durations

PRESETS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@quarterly": "0 0 1 */3 *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
SECOND, DAY = timedelta(seconds=1), timedelta(days=1)
# Intervals count from here unless there is a start date. It is a Monday.
_ORIGIN = date(2001, 1, 1)
_HOW = "Write five cron fields such as “0 2 * * *”, a preset such as @daily, or an interval such as “every 10m”."


@dataclass(frozen=True)
class Interval:
    """The span that a Run covers. It is due at the end."""

    start: datetime
    end: datetime


class Schedule:
    def __init__(self, text: str, zone: ZoneInfo, first_day: date | None = None, last_day: date | None = None) -> None:
        text = " ".join(text.lower().split())
        self.zone, self._first_day, self._last_day = zone, first_day, last_day
        self._period, self._cron = timedelta(), PRESETS.get(text) or PRESETS.get(f"@{text}") or text
        if text.startswith("every "):
            length = text.removeprefix("every ")
            self._period = durations.parse(length if length[0].isdigit() else f"1 {length}")
            if self._period < SECOND or self._period % SECOND:
                raise ValueError("An interval is a whole number of seconds, at least one.")
            return
        try:
            if len(self._cron.split()) != 5:
                raise CronSimError("It needs five fields")
            next(CronSim(self._cron, self.midnight(_ORIGIN)))
        except (CronSimError, StopIteration) as error:
            raise ValueError(f"That is not a schedule. {str(error) or 'It is never due'}. {_HOW}") from None

    @property
    def in_words(self) -> str:
        if self._period:
            return f"Every {durations.in_words(self._period.total_seconds())}"
        return CronSim(self._cron, self.midnight(_ORIGIN)).explain()

    def midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.zone).astimezone(UTC)

    def _ticks_after(self, moment: datetime) -> Iterator[datetime]:
        if not self._period:
            ticks = (tick.astimezone(UTC) for tick in CronSim(self._cron, moment.astimezone(self.zone)))
        else:
            origin = self._first_day or _ORIGIN
            numbers = itertools.count((moment - self.midnight(origin)) // self._period - 1)
            # Whole days keep to midnight when the clocks change.
            by_days = not self._period % DAY
            ticks = (
                self.midnight(origin + n * self._period) if by_days else self.midnight(origin) + n * self._period
                for n in numbers
            )
        # In a repeated hour, cron's wall clock can name a time that has passed.
        for tick in ticks:
            if tick > moment:
                yield (moment := tick)

    def latest_tick(self, moment: datetime) -> datetime:
        """At or before the moment. Found by looking forward, so that both directions agree at a clock change."""
        reach = self._period or timedelta(minutes=1)
        while not (ticks := list(itertools.takewhile(lambda t: t <= moment, self._ticks_after(moment - reach)))):
            reach *= 2
        return ticks[-1]

    def intervals_from(self, moment: datetime) -> Iterator[Interval]:
        """Those that start at or after the moment, whatever the start and end dates say."""
        return itertools.starmap(Interval, itertools.pairwise(self._ticks_after(moment - SECOND)))

    def due_after(self, moment: datetime | None) -> Iterator[Interval]:
        """Those that end after the moment, within the start and end dates. None: from the start date."""
        starts = [self.latest_tick(moment)] if moment else []
        starts += [self.midnight(self._first_day)] if self._first_day else []
        intervals = self.intervals_from(max(starts))
        if not (last_day := self._last_day):
            return intervals
        return itertools.takewhile(lambda interval: interval.start < self.midnight(last_day + DAY), intervals)
