"""Numbers, dates and times as people write them, respelled as Arrow reads them. Nothing ambiguous is guessed."""

import calendar
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

_NUMBER = re.compile(r"(?a)([-+]?)([\d.,' \u00a0\u202f]*\d[.,]?)([eE][-+]?\d{1,4})?")
_GROUPED = r"[1-9]\d{{0,2}}(?:([{0}' \u00a0\u202f])\d{{3}})(?:\1\d{{3}})*"
_WITH_POINT = re.compile(rf"(?:{_GROUPED.format(',')}|\d*)(?:\.\d*)?")
_WITH_COMMA = re.compile(rf"(?:{_GROUPED.format('.')}|\d*)(?:,\d*)?")
_MONTHS = {name.lower(): n for names in (calendar.month_name, calendar.month_abbr) for n, name in enumerate(names) if n}
_MOMENT = re.compile(
    r"(?ai)(?:(?P<year>\d{4})(?P<a>[-/.])(?P<month>\d\d?)(?P=a)(?P<day>\d\d?)"
    r"|(?P<first>\d\d?|[a-z]{3,9})(?P<b>[-/. ]|\. )(?P<second>\d\d?|[a-z]{3,9})(?:(?P=b)|, )(?P<late_year>\d{4}))"
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[ap]m)? ?(?:(?P<utc>Z|UTC|GMT)|(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?"
)


class Unreadable(ValueError):
    """Why, and the remedy, where there is more to say than that the type cannot hold it."""


@dataclass(frozen=True)
class Habits:
    """Each is empty where the file leaves it open."""

    decimal_mark: str = "."
    date_order: str = ""


def _marks(digits: str) -> list[str]:
    """The decimal marks with which it is a number."""
    return [mark for mark, pattern in ((".", _WITH_POINT), (",", _WITH_COMMA)) if pattern.fullmatch(digits)]


def number(text: str, habits: Habits) -> str:
    if not (found := _NUMBER.fullmatch(text.replace("\u2212", "-"))) or not (marks := _marks(digits := found[2])):
        raise Unreadable
    if habits.decimal_mark not in marks and habits.decimal_mark:
        raise Unreadable(f"since the decimal mark here is “{habits.decimal_mark}”. Correct it, or give “decimal_mark”")
    if not habits.decimal_mark and len(marks) > 1 and re.search("[.,]", digits):
        raise Unreadable("since it may have thousands or decimals. Give “decimal_mark”")
    whole, _, fraction = digits.partition(habits.decimal_mark or marks[0])
    return found[1].strip("+") + (re.sub(r"\D", "", whole) or "0") + (fraction and f".{fraction}") + (found[3] or "")


def moment(text: str, habits: Habits) -> datetime:
    """One that names its offset is given in UTC."""
    if not (found := _MOMENT.fullmatch(text)):
        raise Unreadable
    fraction, hour = (found["fraction"] or "").rstrip("0"), int(found["hour"] or 0)
    if len(fraction) > 6:
        raise Unreadable("since it is finer than a microsecond. Make the column a string")
    if found["half"]:
        if not 1 <= hour <= 12:
            raise Unreadable
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    clock = hour, int(found["minute"] or 0), int(found["seconds"] or 0), int(fraction.ljust(6, "0"))
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    day = _day(found, habits)
    try:
        return datetime(*day, *clock) + (offset if found["sign"] == "-" else -offset)
    except ValueError, OverflowError:
        raise Unreadable from None


def _day(found: re.Match[str], habits: Habits) -> tuple[int, int, int]:
    if found["year"]:
        return int(found["year"]), int(found["month"]), int(found["day"])
    first, second = (
        int(part) if part.isdigit() else _MONTHS.get(part.lower(), 0) for part in found.group("first", "second")
    )
    if found["first"].isalpha() or found["second"].isalpha():
        order = "mdy" if found["first"].isalpha() else "dmy"
    elif not (order := habits.date_order or ("dmy" if "." in found["b"] or first == second else "")):
        raise Unreadable("since its day and month may be either way round. Give “date_order”")
    return (int(found["late_year"]), first, second) if order == "mdy" else (int(found["late_year"]), second, first)


def names_offset(text: str) -> bool:
    return bool((found := _MOMENT.fullmatch(text)) and (found["utc"] or found["sign"]))


def habits_in(columns: Iterable[list[str]], delimiter: str) -> Habits:
    """From the columns that hold only numbers or only dates."""
    marks, orders, has_commas = set[str](), set[str](), False
    for values in columns:
        # Whole numbers tell nothing.
        values = [value for value in values if not value.isdecimal()]
        numbers = [found[2] for value in values if (found := _NUMBER.fullmatch(value))]
        readings = list(map(_marks, numbers))
        if len(numbers) == len(values) and all(readings):
            marks |= {possible[0] for possible in readings if len(possible) == 1}
            has_commas |= any("," in digits for digits in numbers)
        for found in filter(None, map(_MOMENT.fullmatch, values)):
            if found["late_year"] and found["first"].isdigit() and found["second"].isdigit():
                orders |= {order for order, day in (("dmy", "first"), ("mdy", "second")) if int(found[day]) > 12}
    if delimiter == ",":
        mark = "."
    else:
        mark = marks.pop() if len(marks) == 1 else "" if marks or has_commas or delimiter == ";" else "."
    return Habits(mark, orders.pop() if len(orders) == 1 else "")
