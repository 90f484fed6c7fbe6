"""Lengths of time as people write them: 90, 30s, 5m, 1h30m, 2 days."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator

LONGEST = timedelta(days=36_600)
_UNITS = {
    1: ("", "s", "sec", "secs", "second", "seconds"),
    60: ("m", "min", "mins", "minute", "minutes"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    86_400: ("d", "day", "days"),
    604_800: ("w", "week", "weeks"),
}
_SECONDS = {name: seconds for seconds, names in _UNITS.items() for name in names}
_PART = r"(\d{1,9}+(?:\.\d+)?)\s*([a-z]++|\Z)[\s,]*"


def parse(text: str) -> timedelta:
    text = text.strip().lower()
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
    if not parts or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError("Give a length of time, such as 30s, 5m, 1h30m or 7d.")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    if seconds > LONGEST.total_seconds():
        raise ValueError("Give a length of time under 100 years.")
    return timedelta(seconds=seconds)


def in_words(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.2f} s" if 0 < seconds < 1 else f"{seconds:.1f}".removesuffix(".0") + " s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "min"), (seconds, "s")]
    first = next(index for index, (number, _) in enumerate(parts) if number)
    return " ".join(f"{number} {unit}" for number, unit in parts[first : first + 2] if number)


def _checked(text: str) -> str:
    parse(text)
    return text.strip()


Duration = Annotated[str, AfterValidator(_checked)]
